/* A linear system across ranks. */
#include <inttypes.h>
#include <string.h>

#include "mpi/collective.h"

typedef struct {
    arrangement calls;
    ranks *ranks;
    ritz_solve_callback progress;
    void *progress_user;
    reordering order;
    const matrix *given; /* as the user has it */
    int64_t rows;        /* of this rank, as the solver has them */
    scope *latest;       /* holds the solver's matrix, where that is a copy */
} spread_system;

static int tell_progress(void *user, const ritz_solve_progress *progress)
{
    const spread_system *y = user;
    return collective_stop(y->ranks, y->progress && y->progress(y->progress_user, progress) != 0);
}

static ritz_status solve_reordered(const spread_system *y, linear_solver *solver, const linear_request *q,
                                   ritz_solve_result **result)
{
    LOCAL_SCOPE(temporary);
    double *b = NEW(&temporary, double, y->rows * q->width), *x = NEW(&temporary, double, y->rows * q->width);
    TRY(temporary.status);
    TRY(reordering_enter(y->ranks, &y->order, q->width, q->b, b));
    if (q->guess)
        TRY(reordering_enter(y->ranks, &y->order, q->width, q->guess, x));
    const linear_request moved = {q->width, b, q->guess ? x : NULL, x, RITZ_HOST_MEMORY};
    const ritz_status status = linear_solver_solve(solver, &moved, result);
    if (status_has_result(status))
        TRY(reordering_leave(y->ranks, &y->order, q->width, x, q->x));
    return status;
}

static ritz_status solve(arrangement *self, linear_solver *solver, const linear_request *q,
                         ritz_solve_result **result)
{
    const spread_system *y = (spread_system *)self;
    y->ranks->traffic = (ritz_traffic){0};
    const ritz_status status =
        y->order.places ? solve_reordered(y, solver, q, result) : linear_solver_solve(solver, q, result);
    y->ranks->wants_stop = y->ranks->stops = false;
    return status;
}

/* One rank alone has the factorizations of one process. */
static ritz_status lay_out(scope *s, const spread_system *y, const matrix **a)
{
    if (*a && y->ranks->team.size == 1)
        return spread_gather(s, *a, (matrix **)a);
    return reordering_apply(s, &y->order, y->given, a);
}

static bool have_same_pattern(const matrix *a, const matrix *b)
{
    if (!a->coupling || !b->coupling)
        return matrix_same_pattern(a, b);
    return matrix_same_pattern(a, b) && matrix_same_pattern(a->coupling, b->coupling) &&
           memcmp(a->share->ghosts, b->share->ghosts,
                  (size_t)a->coupling->columns * sizeof *a->share->ghosts) == 0;
}

static ritz_status update(arrangement *self, linear_solver *solver, const matrix *a)
{
    LOCAL_SCOPE(copy);
    spread_system *y = (spread_system *)self;
    const matrix *given = a;
    bool is_same = have_same_pattern(a, y->given);
    TRY(team_all(&y->ranks->team, &is_same));
    if (!is_same)
        return FAIL(RITZ_BAD_INPUT,
                    "the solver was set up for another pattern, or for other rows on each rank");
    TRY(lay_out(&copy, y, &a));
    const ritz_status status = linear_solver_update(solver, a);
    scope_close(y->latest);
    *y->latest = scope_move(&copy);
    y->given = given;
    return status;
}

/* Those of the nodes whose unknowns this rank holds. */
static ritz_status take_coordinates(scope *s, const matrix *a, const matrix **coordinates)
{
    const matrix *all = *coordinates;
    const int64_t unknowns = matrix_total_rows(a) / all->rows;
    matrix *own = NULL;
    for (int64_t i = 0; i < a->rows; i++)
        if (a->rows % unknowns != 0 ||
            matrix_row_number(a, i) !=
                matrix_row_number(a, i - i % unknowns) / unknowns * unknowns + i % unknowns)
            return FAIL(RITZ_BAD_INPUT,
                        "with coordinates, one rank must hold all %" PRId64
                        " unknowns of a node, and this `partition` splits one",
                        unknowns);
    TRY(matrix_create_dense(s, a->rows / unknowns, all->columns, &own));
    for (int64_t node = 0; node < own->rows; node++)
        matrix_expand_row(all, matrix_row_number(a, node * unknowns) / unknowns,
                          own->values + node * own->columns);
    *coordinates = own;
    return RITZ_OK;
}

ritz_status collective_arrange(ritz_context *context, scope *s, const matrix **a, ritz_solve_options *o,
                               arrangement **made)
{
    spread_system *y = NEW(s, spread_system, 1);
    scope *latest = scope_child(s);
    TRY(s->status);
    *y = (spread_system){.calls = {.solve = solve, .update = update},
                         .ranks = ranks_of(context->team),
                         .progress = o->progress,
                         .progress_user = o->progress_user,
                         .given = *a,
                         .latest = latest};
    if (!is_callback(o->preconditioner) && !o->wants_iterates)
        TRY(reordering_find(s, *a, &y->order));
    TRY(lay_out(latest, y, a));
    TRY(lay_out(s, y, &o->preconditioner));
    if (o->coordinates)
        TRY(take_coordinates(s, *a, &o->coordinates));
    y->rows = (*a)->rows;
    y->calls.moves_rows = y->order.places;
    if ((*a)->share) {
        o->progress = tell_progress;
        o->progress_user = y;
    }
    *made = &y->calls;
    return RITZ_OK;
}
