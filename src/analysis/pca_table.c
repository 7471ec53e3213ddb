#include "analysis/pca_table.h"

#include <limits.h>

#include "base/arithmetic.h"
#include "matrix/assemble.h"

/* Within this range of a column's sum of squares, the square of a variance is still a float64. */
static const double least_squares = 1e-100, most_squares = 1e100;
/* If its mean makes up more of a column's sum of squares than this, over four bits would cancel. */
static const double most_mean_share = 15.0 / 16;

/* One number for each column of X. */
typedef struct {
    double *sums, *squares;
    double *powers;  /* of two: X is the user's column times this */
    double *offsets; /* m */
    double *factors; /* what brings the columns to their final scale */
} column_facts;

static ritz_status create_facts(scope *s, centred_table *t, column_facts *f)
{
    const int64_t p = t->columns.global;
    double *all = NEW_ZEROS(s, double, 5 * p);
    TRY(s->status);
    *f = (column_facts){all, all + p, all + 2 * p, all + 3 * p, all + 4 * p};
    for (int64_t j = 0; j < p; j++) {
        f->powers[j] = 1;
        t->means[j] = 0;
    }
    return RITZ_OK;
}

static double power_for(double size)
{
    return size > 0 ? ldexp(1, -(int)most(ilogb(size), DBL_MIN_EXP)) : 1;
}

/* From the powers and the centred sums of squares. */
static void choose_factors(centred_table *t, bool standardize, const column_facts *f)
{
    const int64_t p = t->columns.global;
    int64_t top = INT_MIN;
    for (int64_t j = 0; j < p; j++)
        if (f->squares[j] > 0)
            top = most(top, ilogb(f->squares[j]) / 2 - ilogb(f->powers[j]));
    const bool in_range = top == INT_MIN || fabs(2.0 * (double)top) < log2(most_squares) + 2;
    t->exponent = standardize || in_range ? 0 : (int)top;
    t->squares = 0;
    for (int64_t j = 0; j < p; j++) {
        const double deviation = sqrt(f->squares[j] / (double)(t->rows.global - 1));
        t->scales[j] = standardize && deviation > 0 ? deviation / f->powers[j] : 1;
        f->factors[j] = deviation == 0 ? 1
                        : standardize  ? 1 / deviation
                                       : ldexp(1, -ilogb(f->powers[j]) - t->exponent);
        t->squares += f->squares[j] * f->factors[j] * f->factors[j];
    }
}

static ritz_status keep_offsets(scope *s, centred_table *t, const double *offsets)
{
    t->ones = block_create(s, &t->rows, 1);
    t->offsets = block_create(s, &t->columns, 1);
    TRY(s->status);
    TRY(KERNEL(t->rows.backend, fill, 1, 1, block_view(t->ones)));
    return block_upload(offsets, t->offsets);
}

/* ---- Dense tables ---- */

/* A block whose rows are all the same host row. Fails like NEW. */
static block repeated_row(scope *s, block shape, const double *row)
{
    const double *data = backend_borrow(shape.space->backend, s, row, shape.width, sizeof *row);
    return (block){shape.space, (double *)data, shape.width, 0};
}

static ritz_status sum_columns(block x, double *sums)
{
    LOCAL_SCOPE(temporary);
    const view ones = view_create(x.space->backend, &temporary, 1, x.width);
    TRY(temporary.status);
    TRY(KERNEL(x.space->backend, fill, 1, 1, ones));
    return block_dots(x, (block){x.space, ones.data, x.width, 0}, sums);
}

/* Whether the sums of squares neither overflow nor lose a column that matters. */
static bool is_in_range(int64_t p, const double *squares, bool standardize)
{
    bool any = false;
    for (int64_t j = 0; j < p; j++) {
        if (!(squares[j] <= most_squares) || (standardize && squares[j] < least_squares))
            return false;
        any |= squares[j] >= least_squares;
    }
    return any;
}

static bool has_small_means(const centred_table *t, const column_facts *f)
{
    for (int64_t j = 0; j < t->columns.global; j++)
        if (f->sums[j] * f->sums[j] > most_mean_share * (double)t->rows.global * f->squares[j])
            return false;
    return true;
}

static ritz_status centre_implicitly(scope *s, centred_table *t, const column_facts *f)
{
    for (int64_t j = 0; j < t->columns.global; j++) {
        t->means[j] = f->sums[j] / (double)t->rows.global;
        f->squares[j] -= t->means[j] * f->sums[j];
    }
    choose_factors(t, false, f);
    return keep_offsets(s, t, t->means);
}

static ritz_status find_powers(block x, const column_facts *f)
{
    LOCAL_SCOPE(temporary);
    const block sizes = block_create(&temporary, x.space, x.width);
    TRY(temporary.status);
    TRY(block_entrywise(ENTRY_ABSOLUTE, x, sizes));
    TRY(block_add(1 / (double)x.space->global, sizes, 0, sizes));
    TRY(sum_columns(sizes, f->sums));
    for (int j = 0; j < x.width; j++) {
        if (!isfinite(f->sums[j]))
            return FAIL(RITZ_BAD_INPUT, "column %d of the table, counted from 1, holds a NaN or an infinity",
                        j + 1);
        f->powers[j] = power_for(f->sums[j]);
    }
    return RITZ_OK;
}

/* By the sums, which it leaves spoilt. */
static ritz_status subtract_means(centred_table *t, block y, const column_facts *f)
{
    LOCAL_SCOPE(temporary);
    for (int j = 0; j < y.width; j++) {
        f->sums[j] /= (double)t->rows.global;
        t->means[j] += f->sums[j] / f->powers[j];
    }
    const block means = repeated_row(&temporary, y, f->sums);
    TRY(temporary.status);
    return block_add(-1, means, 1, y);
}

/* The second mean is the rounding of the first. Without it a constant column would not come out as zero. */
static ritz_status centre_explicitly(centred_table *t, block x, bool standardize, const column_facts *f,
                                     block y)
{
    const bool in_range = is_in_range(x.width, f->squares, standardize);
    if (!in_range)
        TRY(find_powers(x, f));
    if (!in_range || x.data != y.data)
        TRY(block_add_scaled_columns(x, f->powers, 0, y));
    if (!in_range)
        TRY(sum_columns(y, f->sums));
    TRY(subtract_means(t, y, f));
    TRY(sum_columns(y, f->sums));
    TRY(subtract_means(t, y, f));
    TRY(block_dots(y, y, f->squares));
    choose_factors(t, standardize, f);
    t->dense = block_view(y);
    return in_range && !standardize && t->exponent == 0 ? RITZ_OK
                                                        : block_add_scaled_columns(y, f->factors, 0, y);
}

static ritz_status fill_dense(scope *s, const matrix *a, bool resident, bool standardize, centred_table *t,
                              const column_facts *f)
{
    backend *b = t->rows.backend;
    const double bytes = sizeof(double) * (double)a->rows * (double)a->columns;
    block x = {&t->rows, a->values, (int)a->columns, (int)a->columns};
    if (!resident) {
        TRY(backend_require(b, bytes, "the table"));
        x = block_create(s, &t->rows, x.width);
        TRY(s->status);
        TRY(block_upload(a->values, x));
    }
    t->dense = block_view(x);
    TRY(sum_columns(x, f->sums));
    TRY(block_dots(x, x, f->squares));
    if (!standardize && a->rows >= a->columns && is_in_range(x.width, f->squares, false) &&
        has_small_means(t, f))
        return centre_implicitly(s, t, f);
    if (resident)
        TRY(backend_require(b, bytes, "a centred copy of the table"));
    const block y = resident ? block_create(s, &t->rows, x.width) : x;
    TRY(s->status);
    return centre_explicitly(t, x, standardize, f, y);
}

/* ---- Sparse tables ---- */

static ritz_status transpose(scope *s, const matrix *a, matrix **transposed)
{
    LOCAL_SCOPE(temporary);
    triplets entries;
    TRY(triplets_create(&temporary, a->columns, a->rows, matrix_entries(a), &entries));
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
            triplets_add(&entries, a->indices[p], i, a->values[p]);
    return assemble(s, &entries, MIRROR_NONE, transposed);
}

/* A column whose mean can exceed its spread is over half full, so filling it at most doubles it. */
static int64_t stored_length(matrix_row column, int64_t rows)
{
    return 2 * column.count > rows ? rows : column.count;
}

static double mean_of(const double *values, int64_t count, int64_t rows)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)rows;
}

/* Writes row j of Xᵀ. */
static void centre_column(centred_table *t, matrix_row column, int64_t j, const column_facts *f, matrix *y)
{
    const int64_t n = t->rows.global, length = stored_length(column, n);
    double *values = y->values + y->offsets[j], size = 0;
    for (int64_t p = 0; p < column.count; p++)
        size = larger(size, fabs(column.values[p]));
    f->powers[j] = power_for(size);
    for (int64_t p = 0; p < length; p++) {
        y->indices[y->offsets[j] + p] = length == n ? (int32_t)p : column.indices[p];
        values[p] = 0;
    }
    for (int64_t p = 0; p < column.count; p++)
        values[length == n ? column.indices[p] : p] = column.values[p] * f->powers[j];
    for (int pass = 0; pass < 2 && length == n; pass++) {
        const double mean = mean_of(values, n, n);
        t->means[j] += mean / f->powers[j];
        for (int64_t p = 0; p < n; p++)
            values[p] -= mean;
    }
    const double offset = f->offsets[j] = mean_of(values, length, n);
    t->means[j] += offset / f->powers[j];
    f->squares[j] = (double)(n - length) * offset * offset;
    for (int64_t p = 0; p < length; p++)
        f->squares[j] += (values[p] - offset) * (values[p] - offset);
}

static ritz_status fill_sparse(scope *s, const matrix *a, bool standardize, centred_table *t,
                               const column_facts *f)
{
    LOCAL_SCOPE(temporary);
    matrix *given = NULL, *by_columns = NULL, *by_rows = NULL;
    TRY(transpose(&temporary, a, &given));
    int64_t entries = 0;
    for (int64_t j = 0; j < a->columns; j++)
        entries += stored_length(matrix_row_at(given, j), a->rows);
    TRY(matrix_create_sparse(s, a->columns, a->rows, entries, &by_columns));
    by_columns->offsets[0] = 0;
    for (int64_t j = 0; j < a->columns; j++)
        by_columns->offsets[j + 1] = by_columns->offsets[j] + stored_length(matrix_row_at(given, j), a->rows);
#pragma omp parallel for schedule(dynamic, 64)
    for (int64_t j = 0; j < a->columns; j++)
        centre_column(t, matrix_row_at(given, j), j, f, by_columns);
    scope_close(&temporary);
    choose_factors(t, standardize, f);
    for (int64_t j = 0; j < a->columns; j++) {
        f->offsets[j] *= f->factors[j];
        for (int64_t p = by_columns->offsets[j]; p < by_columns->offsets[j + 1]; p++)
            by_columns->values[p] *= f->factors[j];
    }
    TRY(transpose(s, by_columns, &by_rows));
    TRY(resident_create(s, t->rows.backend, by_rows, &t->sparse));
    TRY(resident_create(s, t->rows.backend, by_columns, &t->transposed));
    return keep_offsets(s, t, f->offsets);
}

ritz_status centred_table_fill(scope *s, const matrix *a, bool resident, bool standardize, centred_table *t)
{
    LOCAL_SCOPE(temporary);
    column_facts f;
    TRY(create_facts(&temporary, t, &f));
    return a->kind == MATRIX_DENSE ? fill_dense(s, a, resident, standardize, t, &f)
                                   : fill_sparse(s, a, standardize, t, &f);
}

ritz_status centred_table_tune(scope *s, const centred_table *t, const ritz_pca_options *options)
{
    const product_use use = {.format = options->format, .width = 8, .products = 100};
    if (!t->sparse)
        return RITZ_OK;
    TRY(resident_tune(s, t->sparse, &use));
    return resident_tune(s, t->transposed, &use);
}

ritz_status centred_table_multiply(const centred_table *t, orientation op, block x, block y)
{
    LOCAL_SCOPE(temporary);
    backend *b = t->rows.backend;
    if (t->sparse)
        TRY(resident_multiply(op == AS_IS ? t->sparse : t->transposed, PRODUCT_PLAIN, block_view(x),
                              block_view(y)));
    else
        TRY(KERNEL(b, gemm, 1, op, t->dense, AS_IS, block_view(x), 0, block_view(y)));
    if (!t->offsets.data)
        return RITZ_OK;
    double *weights = NEW(&temporary, double, x.width);
    TRY(temporary.status);
    TRY(block_inner(op == AS_IS ? t->offsets : t->ones, x, weights));
    return block_combine(-1, op == AS_IS ? t->ones : t->offsets, weights, 1, y);
}
