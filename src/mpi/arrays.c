/* The public calls that make shared matrices from arrays. Each is one stage of the team. */
#include <inttypes.h>

#include "mpi/collective.h"

typedef struct {
    matrix_kind kind;
    int64_t rows;
    const int64_t *offsets;
    const int32_t *indices;
    const double *values;
    ritz_memory memory;
} user_rows;

static ritz_status take_rows(scope *s, ritz_context *context, const user_rows *u, matrix **a)
{
    LOCAL_SCOPE(temporary);
    int64_t *starts = NULL;
    matrix *rows = NULL;
    TRY(collective_line_up(&temporary, context, u->rows, &starts));
    const int64_t order = starts[context->team->size];
    TRY(collective_name_rank(
        context, u->kind == MATRIX_DENSE
                     ? SCALAR_PUBLIC(matrix_from_dense)(context, u->rows, order, u->values, u->memory, &rows)
                     : SCALAR_PUBLIC(matrix_from_csr)(context, u->rows, order, u->offsets, u->indices,
                                                      u->values, u->memory, &rows)));
    const ritz_status status = spread_rows(s, ranks_of(context->team), starts, rows, NULL, a);
    ritz_matrix_free(rows);
    return status;
}

ritz_status SCALAR_PUBLIC(mpi_matrix_from_csr)(ritz_context *context, int64_t rows, const int64_t *offsets,
                                               const int32_t *indices, const double *values,
                                               ritz_memory memory, ritz_matrix **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE_RANKS(context);
    REQUIRE(result);
    ENTER_LIBRARY(context);
    matrix *a = NULL;
    const user_rows u = {MATRIX_SPARSE, rows, offsets, indices, values, memory};
    return collective_hand_over(context, take_rows(&owned, context, &u, &a), &owned, &a, result);
}

ritz_status SCALAR_PUBLIC(mpi_matrix_from_dense)(ritz_context *context, int64_t rows, const double *values,
                                                 ritz_memory memory, ritz_matrix **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE_RANKS(context);
    REQUIRE(result);
    ENTER_LIBRARY(context);
    matrix *a = NULL;
    const user_rows u = {MATRIX_DENSE, rows, NULL, NULL, values, memory};
    return collective_hand_over(context, take_rows(&owned, context, &u, &a), &owned, &a, result);
}

static ritz_status take_entries(scope *s, ritz_context *context, int64_t rows, const triplets *given,
                                ritz_memory memory, matrix **a)
{
    LOCAL_SCOPE(temporary);
    const double order = (double)given->rows, is_balanced = rows == RITZ_BALANCED_ROWS;
    double extremes[] = {order, -order, is_balanced, -is_balanced};
    int64_t *starts = NULL;
    triplets t;
    TRY(collective_name_rank(context, context_copy_entries(&temporary, context, given, memory, &t)));
    TRY(team_max(context->team, extremes, 4));
    if (extremes[0] != -extremes[1] || extremes[2] != -extremes[3])
        return FAIL(RITZ_BAD_INPUT,
                    "all ranks must give the same order, and either all or none RITZ_BALANCED_ROWS");
    if (rows != RITZ_BALANCED_ROWS)
        TRY(collective_line_up(&temporary, context, rows, &starts));
    if (starts && starts[context->team->size] != t.rows)
        return FAIL(RITZ_BAD_INPUT,
                    "the ranks are to hold %" PRId64 " rows in all, and the order is %" PRId64,
                    starts[context->team->size], t.rows);
    return spread_entries(s, ranks_of(context->team), starts, &t, MIRROR_NONE, MATRIX_SPARSE, NULL, a);
}

ritz_status SCALAR_PUBLIC(mpi_matrix_from_coo)(ritz_context *context, int64_t order, int64_t rows,
                                               int64_t entries, const int32_t *row_indices,
                                               const int32_t *column_indices, const double *values,
                                               ritz_memory memory, ritz_matrix **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE_RANKS(context);
    REQUIRE(result);
    ENTER_LIBRARY(context);
    matrix *a = NULL;
    const triplets given = {
        order, order, entries, (int32_t *)row_indices, (int32_t *)column_indices, (scalar *)values};
    return collective_hand_over(context, take_entries(&owned, context, rows, &given, memory, &a), &owned, &a,
                                result);
}
