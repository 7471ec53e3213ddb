#include <inttypes.h>
#include <stdio.h>

#include "backend/kernels/precond.h"
#include "precond/method.h"

/* Then a process without rows takes part too. */
static bool is_collective(const precond *p)
{
    return p->method == &shared_amg_method;
}

static ritz_status apply(void *state, product_mode mode, block x, block y)
{
    const precond *p = state;
    (void)mode;
    return p->a.rows == 0 && !is_collective(p) ? RITZ_OK : p->method->apply(p, x, y);
}

static ritz_status take_matrix(precond *p, const resident_matrix *a)
{
    scope_close(p->numbers);
    p->a = a->sparse;
    p->host = a->host;
    p->exactly_symmetric = a->symmetric;
    return a->is_dense ? csr_from_dense(p->numbers, p->backend, a->dense, &p->a) : RITZ_OK;
}

static ritz_status check_options(const precond_options *o, const row_space *space)
{
    if ((unsigned)o->kind > PRECOND_AMG || (unsigned)o->ordering > ORDERING_COLOURS)
        return FAIL(RITZ_BAD_INPUT, "there is no such preconditioner or ordering");
    if (o->block_size < 0 || o->block_size > LARGEST_BLOCK)
        return FAIL(RITZ_BAD_INPUT, "a block has 1 to %d unknowns, not %d", LARGEST_BLOCK, o->block_size);
    if (!o->coordinates)
        return RITZ_OK;
    if (o->dimensions < 1 || o->dimensions > 3)
        return FAIL(RITZ_BAD_INPUT, "a point has 1 to 3 coordinates, not %d", o->dimensions);
    if (o->points < 1 || space->local % o->points != 0 || space->local / o->points > LARGEST_BLOCK)
        return FAIL(RITZ_BAD_INPUT,
                    "the coordinates are of %" PRId64 " points, and %" PRId64
                    " unknowns do not give each the same number, from 1 to %d",
                    o->points, space->local, LARGEST_BLOCK);
    for (int64_t k = 0; k < o->points * o->dimensions; k++)
        if (!isfinite(o->coordinates[k]))
            return FAIL(RITZ_BAD_INPUT, "a coordinate of point %" PRId64 ", counted from 0, is not finite",
                        k / o->dimensions);
    return RITZ_OK;
}

ritz_status precond_survey_diagonal(const precond *p, int32_t *found)
{
    LOCAL_SCOPE(temporary);
    int32_t *counters = counters_create(&temporary, p->backend, DIAGONAL_KINDS);
    TRY(temporary.status);
    TRY(RUN_STEP(p->backend, precond, survey_diagonal, p->a.rows, p->a, counters));
    return counters_read(p->backend, counters, DIAGONAL_KINDS, found);
}

ritz_status precond_create(scope *s, const resident_matrix *a, const row_space *space,
                           const precond_options *options, precond **result)
{
    static const precond_method *const methods[] = {NULL, &jacobi_method, &block_jacobi_method, &ilu_method,
                                                    &amg_method};
    if (space->local > 0)
        TRY(check_options(options, space));
    precond *p = NEW(s, precond, 1);
    scope *memory = scope_child(s), *numbers = scope_child(s);
    TRY(s->status);
    *p = (precond){.method = methods[options->kind],
                   .options = *options,
                   .space = space,
                   .backend = space->backend,
                   .memory = memory,
                   .numbers = numbers,
                   .op = {apply, p},
                   .name = "none"};
    if (options->kind == PRECOND_AMG && a->host && a->host->share && a->host->share->calls->multigrid &&
        !a->is_dense && !options->may_be_indefinite)
        p->method = &shared_amg_method;
    *result = p;
    if (!p->method)
        return RITZ_OK;
    /* A process without rows must still take the steps that the others take with a diagonal. */
    static const double no_rows;
    if (space->local == 0 && !is_collective(p)) {
        p->diagonal = options->kind == PRECOND_JACOBI ? &no_rows : NULL;
        return RITZ_OK;
    }
    TRY(take_matrix(p, a));
    TRY(p->method->analyse(p));
    return p->method->compute(p);
}

ritz_status precond_refresh(precond *p, const resident_matrix *a)
{
    if (!p->method || (p->space->local == 0 && !is_collective(p)))
        return RITZ_OK;
    const csr_view before = p->a;
    TRY(take_matrix(p, a));
    if (p->a.rows != before.rows || p->a.entries != before.entries) {
        p->a = before;
        return FAIL(RITZ_BAD_INPUT,
                    "the preconditioner was set up for another pattern, of %" PRId64 " rows and %" PRId64
                    " entries",
                    before.rows, before.entries);
    }
    return p->method->compute(p);
}

const linear_operator *precond_operator(const precond *p)
{
    return p->method ? &p->op : NULL;
}

const double *precond_diagonal(const precond *p)
{
    return p->diagonal;
}

const char *precond_name(const precond *p)
{
    return p->name;
}
