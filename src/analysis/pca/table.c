#include "analysis/pca/table.h"

#include <limits.h>

#include "backend/kernels/analysis.h"
#include "base/arithmetic.h"
#include "sparse/csr.h"

/* Within this range of a column's sum of squares, the square of a variance is still a float64. */
static const double least_squares = 1e-100, most_squares = 1e100;
/* If its mean makes up more of a column's sum of squares than this, over four bits would cancel. */
static const double most_mean_share = 15.0 / 16;
/* Of the mean: the rounding of a few steps of arithmetic, some of which cancel. */
static const double double_noise = 1000 * DBL_EPSILON, single_noise = 4 * FLT_EPSILON;

/* One number for each column of X. */
typedef struct {
    double *sums, *squares;
    double *powers;  /* of two: X is the user's column times this */
    double *offsets; /* m */
    double *factors; /* what brings the columns to their final scale */
} column_facts;

static ritz_status create_facts(scope *s, centred_table *t, column_facts *f)
{
    const int64_t p = t->a.columns.global;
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

static ritz_status read_column(scope *s, const matrix *a, int64_t j, const double **column)
{
    if (!a->borrowed) {
        double *copy = NEW(s, double, a->rows);
        for (int64_t i = 0; copy && i < a->rows; i++)
            copy[i] = matrix_entry(a, i, j);
        *column = copy;
        return s->status;
    }
    backend *b = a->borrowed->backend;
    const view unit = view_create(b, s, a->columns, 1), picked = view_create(b, s, a->rows, 1);
    TRY(s->status);
    TRY(KERNEL(b, fill, 0, 0, unit));
    TRY(KERNEL(b, fill, 1, 1, view_rows(unit, j, 1)));
    TRY(resident_multiply(a->borrowed, PRODUCT_PLAIN, unit, picked));
    *column = backend_fetch(b, s, picked.data, a->rows, sizeof **column);
    return s->status;
}

/* Whole numbers that float32 holds are exact. */
static ritz_status was_rounded_to_single(const matrix *a, int64_t j, bool *is_single)
{
    LOCAL_SCOPE(temporary);
    const double *column = NULL;
    bool is_whole = true;
    TRY(read_column(&temporary, a, j, &column));
    *is_single = true;
    for (int64_t i = 0; i < a->rows; i++) {
        *is_single &= fabs(column[i]) <= FLT_MAX && column[i] == (float)column[i];
        is_whole &= column[i] == rint(column[i]);
    }
    *is_single &= !is_whole;
    return RITZ_OK;
}

/* A column that varies only in the last bits of its mean, as totals of shares do, is constant. Standardizing
 * would make a component of its rounding. */
static ritz_status clear_noise(const matrix *a, const centred_table *t, const column_facts *f)
{
    for (int64_t j = 0; j < t->a.columns.global; j++) {
        const double deviation = sqrt(f->squares[j] / (double)(t->a.rows.global - 1));
        const double mean = fabs(t->means[j] * f->powers[j]);
        const bool may_be_counts = deviation >= 0.25 * f->powers[j] && fabs(t->means[j]) < 2 / DBL_EPSILON;
        bool is_noise = deviation <= double_noise * mean && !may_be_counts;
        if (!is_noise && deviation <= single_noise * mean)
            TRY(was_rounded_to_single(a, j, &is_noise));
        f->squares[j] = is_noise ? 0 : f->squares[j];
    }
    return RITZ_OK;
}

/* From the powers and the centred sums of squares. */
static void choose_factors(centred_table *t, bool standardize, const column_facts *f)
{
    const int64_t p = t->a.columns.global;
    int64_t top = INT_MIN;
    for (int64_t j = 0; j < p; j++)
        if (f->squares[j] > 0)
            top = most(top, ilogb(f->squares[j]) / 2 - ilogb(f->powers[j]));
    const bool in_range = top == INT_MIN || fabs(2.0 * (double)top) < log2(most_squares) + 2;
    t->a.exponent = standardize || in_range ? 0 : (int)top;
    t->a.squares = 0;
    for (int64_t j = 0; j < p; j++) {
        const double deviation = sqrt(f->squares[j] / (double)(t->a.rows.global - 1));
        t->scales[j] = standardize && deviation > 0 ? deviation / f->powers[j] : 1;
        f->factors[j] = deviation == 0 ? !standardize
                        : standardize  ? 1 / deviation
                                       : ldexp(1, -ilogb(f->powers[j]) - t->a.exponent);
        t->a.squares += f->squares[j] * f->factors[j] * f->factors[j];
    }
}

static ritz_status keep_offsets(scope *s, centred_table *t, const double *offsets)
{
    t->a.ones = block_create(s, &t->a.rows, 1);
    t->a.offsets = block_create(s, &t->a.columns, 1);
    TRY(s->status);
    TRY(KERNEL(t->a.rows.backend, fill, 1, 1, block_view(t->a.ones)));
    return block_upload(offsets, t->a.offsets);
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
    for (int64_t j = 0; j < t->a.columns.global; j++)
        if (f->sums[j] * f->sums[j] > most_mean_share * (double)t->a.rows.global * f->squares[j])
            return false;
    return true;
}

static ritz_status centre_implicitly(scope *s, centred_table *t, const column_facts *f)
{
    for (int64_t j = 0; j < t->a.columns.global; j++) {
        t->means[j] = f->sums[j] / (double)t->a.rows.global;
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
        f->sums[j] /= (double)t->a.rows.global;
        t->means[j] += f->sums[j] / f->powers[j];
    }
    const block means = repeated_row(&temporary, y, f->sums);
    TRY(temporary.status);
    return block_add(-1, means, 1, y);
}

/* The second mean is the rounding of the first. Without it a constant column would not come out as zero. */
static ritz_status centre_explicitly(const matrix *a, centred_table *t, block x, bool standardize,
                                     const column_facts *f, block y)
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
    if (standardize)
        TRY(clear_noise(a, t, f));
    choose_factors(t, standardize, f);
    t->a.dense = block_view(y);
    return in_range && !standardize && t->a.exponent == 0 ? RITZ_OK
                                                          : block_add_scaled_columns(y, f->factors, 0, y);
}

static ritz_status fill_dense(scope *s, const matrix *a, bool resident, bool standardize, centred_table *t,
                              const column_facts *f)
{
    backend *b = t->a.rows.backend;
    const double bytes = sizeof(double) * (double)a->rows * (double)a->columns;
    double *values = a->borrowed ? a->borrowed->dense.data : a->values;
    block x = {&t->a.rows, values, (int)a->columns, (int)a->columns};
    if (!resident) {
        TRY(backend_require(b, bytes, "the table"));
        x = block_create(s, &t->a.rows, x.width);
        TRY(s->status);
        TRY(block_upload(values, x));
    }
    t->a.dense = block_view(x);
    TRY(sum_columns(x, f->sums));
    TRY(block_dots(x, x, f->squares));
    if (!standardize && a->rows >= a->columns && is_in_range(x.width, f->squares, false) &&
        has_small_means(t, f))
        return centre_implicitly(s, t, f);
    if (resident)
        TRY(backend_require(b, bytes, "a centred copy of the table"));
    const block y = resident ? block_create(s, &t->a.rows, x.width) : x;
    TRY(s->status);
    return centre_explicitly(a, t, x, standardize, f, y);
}

/* ---- Sparse tables ---- */

static ritz_status take_columns(scope *s, backend *b, const matrix *a, csr_view *columns)
{
    LOCAL_SCOPE(temporary);
    resident_matrix *given = NULL;
    TRY(resident_create(&temporary, b, a, &given));
    return csr_transpose(s, b, &given->sparse, columns);
}

static ritz_status take_surveys(const matrix *a, centred_table *t, const column_survey *surveys,
                                bool standardize, const column_facts *f)
{
    for (int64_t j = 0; j < t->a.columns.global; j++) {
        const column_survey *c = surveys + j;
        t->means[j] = (c->mean + c->rounding + c->offset) / c->power;
        f->powers[j] = c->power;
        f->squares[j] = c->squares;
    }
    if (standardize)
        TRY(clear_noise(a, t, f));
    choose_factors(t, standardize, f);
    for (int64_t j = 0; j < t->a.columns.global; j++)
        f->offsets[j] = surveys[j].offset * f->factors[j];
    return RITZ_OK;
}

/* Makes Xᵀ. */
static ritz_status centre_columns(scope *s, const matrix *a, bool standardize, centred_table *t,
                                  const column_facts *f, csr_view *centred)
{
    LOCAL_SCOPE(temporary);
    backend *b = t->a.rows.backend;
    csr_view columns;
    csr_draft draft;
    column_survey *surveys = NEW_ON(b, &temporary, column_survey, a->columns);
    TRY(take_columns(&temporary, b, a, &columns));
    *centred = columns;
    TRY(draft_lengths(s, b, centred, &draft));
    TRY(RUN_SUBGROUPS(b, analysis, survey_column, a->columns, columns, surveys, draft.offsets));
    const column_survey *fetched = backend_fetch(b, &temporary, surveys, a->columns, sizeof *surveys);
    TRY(temporary.status);
    TRY(take_surveys(a, t, fetched, standardize, f));
    const double *factors = backend_borrow(b, &temporary, f->factors, a->columns, sizeof *factors);
    TRY(temporary.status);
    TRY(draft_entries(s, b, centred, &draft));
    return RUN_SUBGROUPS(b, analysis, centre_column, a->columns, columns, surveys, factors, draft);
}

static ritz_status fill_sparse(scope *s, const matrix *a, bool standardize, centred_table *t,
                               const column_facts *f)
{
    backend *b = t->a.rows.backend;
    csr_view by_columns, by_rows;
    TRY(centre_columns(s, a, standardize, t, f, &by_columns));
    TRY(csr_transpose(s, b, &by_columns, &by_rows));
    TRY(resident_wrap(s, b, &by_rows, false, &t->a.sparse));
    TRY(resident_wrap(s, b, &by_columns, false, &t->a.transposed));
    return keep_offsets(s, t, f->offsets);
}

ritz_status centred_table_fill(scope *s, const matrix *a, bool resident, bool standardize, centred_table *t)
{
    LOCAL_SCOPE(temporary);
    column_facts f;
    TRY(create_facts(&temporary, t, &f));
    return a->kind == MATRIX_DENSE || (a->borrowed && a->borrowed->is_dense)
               ? fill_dense(s, a, resident, standardize, t, &f)
               : fill_sparse(s, a, standardize, t, &f);
}
