/* The public calls that make shared matrices, and write rows. Each is one stage of the team. */
#include <inttypes.h>

#include "mpi/collective.h"

#define REQUIRE_RANKS(context)                                                                               \
    do {                                                                                                     \
        REQUIRE(context);                                                                                    \
        if (!(context)->team)                                                                                \
            return FAIL(RITZ_BAD_INPUT, "%s needs a context from ritz_mpi_context_create", __func__);        \
    } while (0)

/* The matrix takes over the scope that it was built in. */
static ritz_status hand_over(const ritz_context *context, ritz_status status, scope *s, matrix *const *a,
                             ritz_matrix **result)
{
    *result = NULL;
    TRY(team_settle(context->team, status));
    (*a)->owned = scope_move(s);
    *result = *a;
    return RITZ_OK;
}

/* For a message that counts within this rank's arrays. */
static ritz_status name_rank(const ritz_context *context, ritz_status status)
{
    return status == RITZ_OK ? RITZ_OK
                             : FAIL(status, "on rank %d: %s", context->team->rank, status_message());
}

static ritz_status line_up(scope *s, const ritz_context *context, int64_t rows, int64_t **starts)
{
    TRY(name_rank(context, matrix_check_shape(rows, rows)));
    TRY(ranks_line_up(s, ranks_of(context->team), rows, starts));
    return matrix_check_shape((*starts)[context->team->size], (*starts)[context->team->size]);
}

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
    TRY(line_up(&temporary, context, u->rows, &starts));
    const int64_t order = starts[context->team->size];
    TRY(name_rank(context, u->kind == MATRIX_DENSE
                               ? ritz_matrix_from_dense(context, u->rows, order, u->values, u->memory, &rows)
                               : ritz_matrix_from_csr(context, u->rows, order, u->offsets, u->indices,
                                                      u->values, u->memory, &rows)));
    const ritz_status status = spread_rows(s, ranks_of(context->team), starts, rows, NULL, a);
    ritz_matrix_free(rows);
    return status;
}

ritz_status ritz_mpi_matrix_from_csr(ritz_context *context, int64_t rows, const int64_t *offsets,
                                     const int32_t *indices, const double *values, ritz_memory memory,
                                     ritz_matrix **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE_RANKS(context);
    REQUIRE(result);
    ENTER_LIBRARY(context);
    matrix *a = NULL;
    const user_rows u = {MATRIX_SPARSE, rows, offsets, indices, values, memory};
    return hand_over(context, take_rows(&owned, context, &u, &a), &owned, &a, result);
}

ritz_status ritz_mpi_matrix_from_dense(ritz_context *context, int64_t rows, const double *values,
                                       ritz_memory memory, ritz_matrix **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE_RANKS(context);
    REQUIRE(result);
    ENTER_LIBRARY(context);
    matrix *a = NULL;
    const user_rows u = {MATRIX_DENSE, rows, NULL, NULL, values, memory};
    return hand_over(context, take_rows(&owned, context, &u, &a), &owned, &a, result);
}

static ritz_status take_entries(scope *s, ritz_context *context, int64_t rows, const triplets *given,
                                ritz_memory memory, matrix **a)
{
    LOCAL_SCOPE(temporary);
    const double order = (double)given->rows, is_balanced = rows == RITZ_BALANCED_ROWS;
    double extremes[] = {order, -order, is_balanced, -is_balanced};
    int64_t *starts = NULL;
    triplets t;
    TRY(name_rank(context, context_copy_entries(&temporary, context, given, memory, &t)));
    TRY(team_max(context->team, extremes, 4));
    if (extremes[0] != -extremes[1] || extremes[2] != -extremes[3])
        return FAIL(RITZ_BAD_INPUT,
                    "all ranks must give the same order, and either all or none RITZ_BALANCED_ROWS");
    if (rows != RITZ_BALANCED_ROWS)
        TRY(line_up(&temporary, context, rows, &starts));
    if (starts && starts[context->team->size] != t.rows)
        return FAIL(RITZ_BAD_INPUT,
                    "the ranks are to hold %" PRId64 " rows in all, and the order is %" PRId64,
                    starts[context->team->size], t.rows);
    return spread_entries(s, ranks_of(context->team), starts, &t, MIRROR_NONE, MATRIX_SPARSE, NULL, a);
}

ritz_status ritz_mpi_matrix_from_coo(ritz_context *context, int64_t order, int64_t rows, int64_t entries,
                                     const int32_t *row_indices, const int32_t *column_indices,
                                     const double *values, ritz_memory memory, ritz_matrix **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE_RANKS(context);
    REQUIRE(result);
    ENTER_LIBRARY(context);
    matrix *a = NULL;
    const triplets given = {
        order, order, entries, (int32_t *)row_indices, (int32_t *)column_indices, (double *)values};
    return hand_over(context, take_entries(&owned, context, rows, &given, memory, &a), &owned, &a, result);
}

static ritz_status take_callback(scope *s, ritz_context *context, const matrix *description, matrix **a)
{
    int64_t *starts = NULL;
    if (!description->apply)
        return name_rank(context, FAIL(RITZ_BAD_INPUT, "the callback is null"));
    *a = NEW(s, matrix, 1);
    TRY(s->status);
    **a = *description;
    TRY(line_up(s, context, description->rows, &starts));
    return spread_callback(s, ranks_of(context->team), starts, *a);
}

ritz_status ritz_mpi_matrix_from_callback(ritz_context *context, int64_t rows, ritz_apply_callback apply,
                                          void *user, ritz_memory memory, ritz_matrix **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE_RANKS(context);
    REQUIRE(result);
    matrix *a = NULL;
    const matrix description = {.kind = MATRIX_CALLBACK,
                                .rows = rows,
                                .columns = rows,
                                .apply = apply,
                                .user = user,
                                .callback_memory = memory};
    return hand_over(context, take_callback(&owned, context, &description, &a), &owned, &a, result);
}

ritz_status ritz_mpi_matrix_generate(ritz_context *context, const char *model, ritz_matrix **result,
                                     ritz_matrix **mass)
{
    LOCAL_SCOPE(owned);
    LOCAL_SCOPE(mass_owned);
    REQUIRE_RANKS(context);
    REQUIRE(model);
    REQUIRE(result);
    ENTER_LIBRARY(context);
    matrix *a = NULL, *m = NULL;
    if (mass)
        *mass = NULL;
    const ritz_status status =
        spread_model(ranks_of(context->team), model, &owned, &a, &mass_owned, mass ? &m : NULL);
    TRY(hand_over(context, status, &owned, &a, result));
    if (mass && m) {
        m->owned = scope_move(&mass_owned);
        *mass = m;
    }
    return RITZ_OK;
}

ritz_status ritz_mpi_matrix_read(ritz_context *context, const char *path, const char *format,
                                 ritz_matrix **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE_RANKS(context);
    REQUIRE(path);
    REQUIRE(result);
    ENTER_LIBRARY(context);
    matrix *a = NULL;
    return hand_over(context, spread_read(&owned, ranks_of(context->team), path, format, &a), &owned, &a,
                     result);
}

ritz_rows ritz_mpi_matrix_rows(const ritz_matrix *a)
{
    return (ritz_rows){matrix_first_row(a), a->rows};
}

static ritz_status write_rows(ritz_context *context, const matrix *rows, const ritz_headings *headings,
                              const char *path)
{
    double extremes[] = {(double)rows->columns, -(double)rows->columns};
    TRY(name_rank(context, context_check_table(rows, headings)));
    TRY(team_max(context->team, extremes, 2));
    if (extremes[0] != -extremes[1])
        return FAIL(RITZ_BAD_INPUT, "all ranks must write the same number of columns");
    return spread_write(ranks_of(context->team), rows, headings, path);
}

ritz_status ritz_mpi_table_write(ritz_context *context, int64_t rows, int64_t columns, const double *values,
                                 const ritz_headings *headings, const char *path)
{
    REQUIRE_RANKS(context);
    REQUIRE(path);
    ENTER_LIBRARY(context);
    const matrix own = {.kind = MATRIX_DENSE, .rows = rows, .columns = columns, .values = (double *)values};
    return team_settle(context->team, write_rows(context, &own, headings, path));
}
