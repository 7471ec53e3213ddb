/* The public calls that make shared matrices from callbacks, models and files, and write rows. Each is one
 * stage of the team. */
#include "mpi/collective.h"

ritz_status collective_hand_over(const ritz_context *context, ritz_status status, scope *s, matrix *const *a,
                                 ritz_matrix **result)
{
    *result = NULL;
    TRY(team_settle(context->team, status));
    (*a)->owned = scope_move(s);
    *result = *a;
    return RITZ_OK;
}

ritz_status collective_name_rank(const ritz_context *context, ritz_status status)
{
    return status == RITZ_OK ? RITZ_OK
                             : FAIL(status, "on rank %d: %s", context->team->rank, status_message());
}

ritz_status collective_line_up(scope *s, const ritz_context *context, int64_t rows, int64_t **starts)
{
    TRY(collective_name_rank(context, matrix_check_shape(rows, rows)));
    TRY(ranks_line_up(s, ranks_of(context->team), rows, starts));
    return matrix_check_shape((*starts)[context->team->size], (*starts)[context->team->size]);
}

static ritz_status take_callback(scope *s, ritz_context *context, const matrix *description, matrix **a)
{
    int64_t *starts = NULL;
    if (!description->apply)
        return collective_name_rank(context, FAIL(RITZ_BAD_INPUT, "the callback is null"));
    *a = NEW(s, matrix, 1);
    TRY(s->status);
    **a = *description;
    TRY(collective_line_up(s, context, description->rows, &starts));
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
    return collective_hand_over(context, take_callback(&owned, context, &description, &a), &owned, &a,
                                result);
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
    TRY(collective_hand_over(context, status, &owned, &a, result));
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
    return collective_hand_over(context, spread_read(&owned, ranks_of(context->team), path, format, &a),
                                &owned, &a, result);
}

ritz_rows ritz_mpi_matrix_rows(const ritz_matrix *a)
{
    return (ritz_rows){matrix_first_row(a), a->rows};
}

static ritz_status write_rows(ritz_context *context, const matrix *rows, const ritz_headings *headings,
                              const char *path)
{
    double extremes[] = {(double)rows->columns, -(double)rows->columns};
    TRY(collective_name_rank(context, context_check_table(rows, headings)));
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

ritz_status ritz_complex_mpi_table_write(ritz_context *context, int64_t rows, int64_t columns,
                                         const double *values, const ritz_headings *headings,
                                         const char *path)
{
    REQUIRE_RANKS(context);
    REQUIRE(path);
    ENTER_LIBRARY(context);
    const matrix own = {.kind = MATRIX_DENSE,
                        .rows = rows,
                        .columns = columns,
                        .is_complex = true,
                        .values = (double *)values};
    return team_settle(context->team, write_rows(context, &own, headings, path));
}
