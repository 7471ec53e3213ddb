#include "matrix/matrix.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "matrix/assemble.h"
#include "matrix/share.h"

int label_compare(const void *left, const void *right)
{
    const ritz_label *a = left, *b = right;
    if (a->node != b->node)
        return a->node < b->node ? -1 : 1;
    return (a->direction > b->direction) - (a->direction < b->direction);
}

labelled_row *labels_sorted(scope *s, int64_t order, const ritz_label *labels)
{
    labelled_row *sorted = NEW(s, labelled_row, order);
    if (!sorted)
        return NULL;
    for (int64_t i = 0; i < order; i++)
        sorted[i] = (labelled_row){labels[i], i};
    qsort(sorted, (size_t)order, sizeof *sorted, label_compare);
    return sorted;
}

ritz_status matrix_check_shape(int64_t rows, int64_t columns)
{
    if (rows < 0 || columns < 0)
        return FAIL(RITZ_BAD_INPUT, "a matrix cannot be %" PRId64 " x %" PRId64, rows, columns);
    if (rows > INT32_MAX || columns > INT32_MAX)
        return FAIL(RITZ_BAD_INPUT,
                    "the size %" PRId64 " x %" PRId64 " is past the limit of %d rows or columns", rows,
                    columns, INT32_MAX);
    return RITZ_OK;
}

static ritz_status create(scope *s, matrix description, int64_t entries, matrix **a)
{
    description.values = NEW(s, scalar, entries);
    description.is_complex = SCALAR_PARTS == 2;
    *a = NEW(s, matrix, 1);
    TRY(s->status);
    **a = description;
    return RITZ_OK;
}

ritz_status matrix_create_sparse(scope *s, int64_t rows, int64_t columns, int64_t entries, matrix **a)
{
    TRY(matrix_check_shape(rows, columns));
    TRY(memory_require(8.0 * (double)rows + (4.0 + sizeof(scalar)) * (double)entries, "the matrix"));
    matrix description = {.kind = MATRIX_SPARSE, .rows = rows, .columns = columns};
    description.offsets = NEW(s, int64_t, rows + 1);
    description.indices = NEW(s, int32_t, entries);
    return create(s, description, entries, a);
}

ritz_status matrix_create_dense(scope *s, int64_t rows, int64_t columns, matrix **a)
{
    TRY(matrix_check_shape(rows, columns));
    TRY(memory_require(sizeof(scalar) * (double)rows * (double)columns, "the dense matrix"));
    return create(s, (matrix){.kind = MATRIX_DENSE, .rows = rows, .columns = columns}, rows * columns, a);
}

ritz_status matrix_create_diagonal(scope *s, int64_t order, const double *diagonal, matrix **a)
{
    TRY(matrix_create_sparse(s, order, order, order, a));
    matrix *d = *a;
    for (int64_t i = 0; i < order; i++) {
        d->offsets[i] = i;
        d->indices[i] = (int32_t)i;
        d->values[i] = diagonal ? diagonal[i] : 1;
    }
    d->offsets[order] = order;
    d->symmetric = true;
    return RITZ_OK;
}

int64_t matrix_entries(const matrix *a)
{
    return a->kind == MATRIX_SPARSE  ? a->offsets[a->rows]
           : a->kind == MATRIX_DENSE ? a->rows * a->columns
                                     : a->borrowed_entries;
}

bool matrix_same_pattern(const matrix *a, const matrix *b)
{
    if (a->kind != b->kind || a->rows != b->rows || a->columns != b->columns)
        return false;
    return a->kind != MATRIX_SPARSE ||
           (memcmp(a->offsets, b->offsets, (size_t)(a->rows + 1) * sizeof *a->offsets) == 0 &&
            memcmp(a->indices, b->indices, (size_t)matrix_entries(a) * sizeof *a->indices) == 0);
}

int64_t matrix_position(const matrix *a, int64_t i, int64_t j)
{
    if (a->kind == MATRIX_DENSE)
        return i * a->columns + j;
    int64_t low = a->offsets[i], high = a->offsets[i + 1];
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (a->indices[middle] < j)
            low = middle + 1;
        else
            high = middle;
    }
    return low < a->offsets[i + 1] && a->indices[low] == j ? low : -1;
}

scalar matrix_entry(const matrix *a, int64_t i, int64_t j)
{
    if (a->diagonal && i == j)
        return a->diagonal[i];
    const int64_t position = matrix_position(a, i, j);
    return position < 0 ? 0 : a->values[position];
}

ritz_status matrix_renumber(scope *s, const matrix *a, int64_t rows, const int32_t *row_places,
                            int64_t columns, const int32_t *column_places, matrix **result)
{
    if (a->share)
        return a->share->calls->renumber(s, a, rows, row_places, result);
    LOCAL_SCOPE(temporary);
    const bool is_dense = a->kind == MATRIX_DENSE;
    triplets t = {0};
    TRY(is_dense ? matrix_create_dense(s, rows, columns, result)
                 : triplets_create(&temporary, rows, columns, matrix_entries(a), &t));
    scalar *dense = is_dense ? memset((*result)->values, 0, (size_t)(rows * columns) * sizeof *dense) : NULL;
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        const int64_t place = row_places ? row_places[i] : i;
        for (int64_t p = 0; place >= 0 && p < row.count; p++) {
            const int32_t j = column_places[row_column(row, p)];
            if (j >= 0 && is_dense)
                dense[place * columns + j] = row.values[p];
            else if (j >= 0)
                triplets_add(&t, place, j, row.values[p]);
        }
    }
    if (!is_dense)
        TRY(assemble(s, &t, MIRROR_NONE, result));
    (*result)->symmetric = a->symmetric && row_places == column_places;
    (*result)->name = a->name;
    return RITZ_OK;
}

void matrix_expand_row(const matrix *a, int64_t i, scalar *values)
{
    const matrix_row row = matrix_row_at(a, i);
    if (row.indices)
        memset(values, 0, (size_t)a->columns * sizeof *values);
    for (int64_t p = 0; p < row.count; p++)
        values[row_column(row, p)] = row.values[p];
}

ritz_status matrix_scale(scope *s, const matrix *a, int exponent, matrix **scaled)
{
    const int64_t entries = matrix_entries(a);
    TRY(create(s, *a, entries, scaled));
    scalar *values = (*scaled)->values;
#pragma omp parallel for
    for (int64_t p = 0; p < entries; p++)
        values[p] = scalar_ldexp(a->values[p], exponent);
    return a->coupling ? matrix_scale(s, a->coupling, exponent, (matrix **)&(*scaled)->coupling) : RITZ_OK;
}

ritz_status matrix_add(scope *s, const matrix *a, scalar beta, const matrix *b, matrix **sum)
{
    LOCAL_SCOPE(temporary);
    triplets t;
    TRY(triplets_create(&temporary, a->rows, a->columns, matrix_entries(a) + matrix_entries(b), &t));
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row first = matrix_row_at(a, i), second = matrix_row_at(b, i);
        for (int64_t p = 0; p < first.count; p++)
            triplets_add(&t, i, row_column(first, p), first.values[p]);
        for (int64_t p = 0; p < second.count; p++)
            triplets_add(&t, i, row_column(second, p), beta * second.values[p]);
    }
    TRY(assemble(s, &t, MIRROR_NONE, sum));
    (*sum)->symmetric = a->symmetric && b->symmetric && scalar_imaginary(beta) == 0;
    return RITZ_OK;
}

ritz_status matrix_add_diagonal(scope *s, const matrix *a, const double *diagonal, matrix **sum)
{
    LOCAL_SCOPE(temporary);
    matrix *d = NULL;
    TRY(matrix_create_diagonal(&temporary, a->rows, diagonal, &d));
    TRY(matrix_add(s, a, 1, d, sum));
    (*sum)->share = a->share;
    (*sum)->coupling = a->coupling;
    return RITZ_OK;
}

ritz_status matrix_check_finite(const matrix *a)
{
    return matrix_check_finite_rows(a, 0);
}

ritz_status matrix_check_finite_rows(const matrix *a, int64_t first_row)
{
    const int64_t entries = matrix_entries(a);
    int64_t first = entries;
#pragma omp parallel for reduction(min : first)
    for (int64_t p = 0; p < entries; p++)
        if (!scalar_is_finite(a->values[p]))
            first = least(first, p);
    if (first == entries)
        return RITZ_OK;
    int64_t i = 0;
    while (matrix_row_at(a, i).values + matrix_row_at(a, i).count <= a->values + first)
        i++;
    const matrix_row row = matrix_row_at(a, i);
    return FAIL(RITZ_BAD_INPUT,
                "the entry in row %" PRId64 ", column %" PRId64 " (counted from 1) is %g, not finite",
                first_row + i + 1, row_column(row, a->values + first - row.values) + 1,
                isfinite(scalar_real(a->values[first])) ? scalar_imaginary(a->values[first])
                                                        : scalar_real(a->values[first]));
}
