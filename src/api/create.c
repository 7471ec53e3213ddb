/* Matrices from the caller's arrays and callbacks. */
#include <inttypes.h>
#include <string.h>

#include "api/context.h"
#include "base/arithmetic.h"
#include "matrix/assemble.h"

static ritz_status copy_to_host(ritz_context *context, ritz_memory memory, const void *from, int64_t count,
                                size_t size, void *to)
{
    backend *b = NULL;
    if (count > 0 && !from)
        return FAIL(RITZ_BAD_INPUT, "an array of the matrix is null");
    TRY(context_backend(context, memory, &b));
    return b->kernels->download(b->device, from, to, (size_t)count * size);
}

ritz_status context_copy_entries(scope *s, ritz_context *context, const triplets *given, ritz_memory memory,
                                 triplets *t)
{
    if (given->count < 0)
        return FAIL(RITZ_BAD_INPUT, "a matrix cannot have %" PRId64 " entries", given->count);
    TRY(matrix_check_shape(given->rows, given->columns));
    TRY(triplets_create(s, context->team ? 0 : given->rows, given->columns, given->count, t));
    t->rows = given->rows;
    t->count = given->count;
    TRY(copy_to_host(context, memory, given->value, t->count, sizeof *t->value, t->value));
    TRY(copy_to_host(context, memory, given->column, t->count, sizeof *t->column, t->column));
    TRY(copy_to_host(context, memory, given->row, t->count, sizeof *t->row, t->row));
    for (int64_t p = 0; p < t->count; p++)
        if (t->row[p] < 0 || t->row[p] >= t->rows || t->column[p] < 0 || t->column[p] >= t->columns)
            return FAIL(RITZ_BAD_INPUT,
                        "entry %" PRId64 " is at (%d, %d), out of range for a %" PRId64 " x %" PRId64
                        " matrix counted from 0",
                        p, t->row[p], t->column[p], t->rows, t->columns);
    return RITZ_OK;
}

static ritz_status check_columns(const matrix *a)
{
    const int64_t entries = matrix_entries(a);
    int64_t first = entries;
#pragma omp parallel for reduction(min : first)
    for (int64_t p = 0; p < entries; p++)
        if (a->indices[p] < 0 || a->indices[p] >= a->columns)
            first = least(first, p);
    if (first < entries)
        return FAIL(RITZ_BAD_INPUT,
                    "entry %" PRId64 " is in column %d, out of range for %" PRId64 " columns counted from 0",
                    first, a->indices[first], a->columns);
    return RITZ_OK;
}

static ritz_status check_offsets(int64_t rows, const int64_t *offsets)
{
    if (offsets[0] != 0)
        return FAIL(RITZ_BAD_INPUT, "the row offsets start at %" PRId64 ", not at 0", offsets[0]);
    for (int64_t i = 0; i < rows; i++)
        if (offsets[i + 1] < offsets[i])
            return FAIL(RITZ_BAD_INPUT, "the row offsets decrease after row %" PRId64, i);
    return RITZ_OK;
}

ritz_status SCALAR_PUBLIC(matrix_from_csr)(ritz_context *context, int64_t rows, int64_t columns,
                                           const int64_t *offsets, const int32_t *indices,
                                           const double *values, ritz_memory memory, ritz_matrix **result)
{
    LOCAL_SCOPE(temporary);
    REQUIRE(context);
    REQUIRE(result);
    ENTER_LIBRARY(context);
    *result = NULL;
    TRY(matrix_check_shape(rows, columns));
    int64_t *starts = NEW(&temporary, int64_t, rows + 1);
    TRY(temporary.status);
    TRY(copy_to_host(context, memory, offsets, rows + 1, sizeof *offsets, starts));
    TRY(check_offsets(rows, starts));
    LOCAL_SCOPE(owned);
    ritz_matrix *a = NULL;
    TRY(matrix_create_sparse(&owned, rows, columns, starts[rows], &a));
    memcpy(a->offsets, starts, (size_t)(rows + 1) * sizeof *starts);
    TRY(copy_to_host(context, memory, indices, starts[rows], sizeof *indices, a->indices));
    TRY(copy_to_host(context, memory, values, starts[rows], sizeof *a->values, a->values));
    TRY(check_columns(a));
    TRY(assemble_tidy_rows(a));
    TRY(matrix_check_finite(a));
    return context_hand_over(&owned, a, result);
}

ritz_status SCALAR_PUBLIC(matrix_from_coo)(ritz_context *context, int64_t rows, int64_t columns,
                                           int64_t entries, const int32_t *row_indices,
                                           const int32_t *column_indices, const double *values,
                                           ritz_memory memory, ritz_matrix **result)
{
    LOCAL_SCOPE(temporary);
    REQUIRE(context);
    REQUIRE(result);
    ENTER_LIBRARY(context);
    *result = NULL;
    const triplets given = {
        rows, columns, entries, (int32_t *)row_indices, (int32_t *)column_indices, (scalar *)values};
    triplets t;
    TRY(context_copy_entries(&temporary, context, &given, memory, &t));
    LOCAL_SCOPE(owned);
    matrix *a = NULL;
    TRY(assemble(&owned, &t, MIRROR_NONE, &a));
    TRY(matrix_check_finite(a));
    return context_hand_over(&owned, a, result);
}

ritz_status SCALAR_PUBLIC(matrix_from_dense)(ritz_context *context, int64_t rows, int64_t columns,
                                             const double *values, ritz_memory memory, ritz_matrix **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE(context);
    REQUIRE(result);
    ENTER_LIBRARY(context);
    ritz_matrix *a = *result = NULL;
    TRY(matrix_create_dense(&owned, rows, columns, &a));
    TRY(copy_to_host(context, memory, values, rows * columns, sizeof *a->values, a->values));
    TRY(matrix_check_finite(a));
    return context_hand_over(&owned, a, result);
}

ritz_status SCALAR_PUBLIC(matrix_from_callback)(int64_t order, ritz_apply_callback apply, void *user,
                                                ritz_memory memory, ritz_matrix **result)
{
    return SCALAR_PUBLIC(matrix_from_callbacks)(order, order, apply, apply, user, memory, result);
}

ritz_status SCALAR_PUBLIC(matrix_from_callbacks)(int64_t rows, int64_t columns, ritz_apply_callback apply,
                                                 ritz_apply_callback apply_transposed, void *user,
                                                 ritz_memory memory, ritz_matrix **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE(result);
    *result = NULL;
    REQUIRE(apply);
    REQUIRE(apply_transposed);
    TRY(matrix_check_shape(rows, columns));
    ritz_matrix *a = NEW(&owned, ritz_matrix, 1);
    TRY(owned.status);
    *a = (ritz_matrix){.kind = MATRIX_CALLBACK,
                       .rows = rows,
                       .columns = columns,
                       .is_complex = SCALAR_PARTS == 2,
                       .apply = apply,
                       .apply_transposed = apply_transposed,
                       .user = user,
                       .callback_memory = memory};
    return context_hand_over(&owned, a, result);
}
