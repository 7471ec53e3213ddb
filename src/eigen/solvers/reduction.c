#include "eigen/solvers/reduction.h"

#include "dense/sketch.h"

ritz_status reduction_create(scope *s, dense_solver solver, int64_t order, bool has_b, reduction *r)
{
    *r = (reduction){.solver = solver};
    r->values = NEW(s, double, order);
    r->matrix_memory = scope_child(s);
    r->stage_memory = scope_child(s);
    TRY(s->status);
    r->a = view_create(solver.backend, r->matrix_memory, order, order);
    r->u = has_b ? view_create(solver.backend, r->matrix_memory, order, order) : (view){0};
    return r->matrix_memory->status;
}

void reduction_release(reduction *r)
{
    scope_close(r->stage_memory);
    scope_close(r->matrix_memory);
}

ritz_status reduction_solve(reduction *r, bool with_vectors, bool *definite)
{
    const dense_solver *d = &r->solver;
    backend *b = d->backend;
    *definite = true;
    if (r->u.data) {
        TRY(KERNEL(b, cholesky, r->u, definite));
        if (!*definite)
            return RITZ_OK;
        TRY(KERNEL(b, trsm, FROM_LEFT, TRANSPOSED, r->u, r->a));
        TRY(KERNEL(b, trsm, FROM_RIGHT, AS_IS, r->u, r->a));
    }
    scope_close(r->stage_memory);
#ifndef SCALAR_IS_COMPLEX
    if (d->method == RITZ_METHOD_JACOBI)
        return jacobi_diagonalize(d->monitor, b, d->double_only, r->a, with_vectors, r->values, d->record);
#endif
    if (d->method == RITZ_METHOD_TWO_STAGE)
        return two_stage_values(r->stage_memory, b, r->a, r->values, with_vectors ? &r->stages : NULL);
    if (!backend_is_host(b))
        return KERNEL(b, symmetric_eigen, r->a, with_vectors, r->values);
    TRY(one_stage_reduce(r->stage_memory, r->a, true, &r->on_host));
    return one_stage_values(&r->on_host, 0, (int)r->a.rows, r->values);
}

ritz_status reduction_solve_shared(scope *s, dense_solver solver, const matrix *a, const matrix *b,
                                   int64_t count, reduction *r, bool *definite)
{
    TRY(reduction_create(s, solver, 0, false, r));
    r->values = NEW(s, double, a->share->order);
    r->shared = view_packed(NEW(r->matrix_memory, scalar, a->rows * count), a->rows, count);
    TRY(s->status);
    TRY(r->matrix_memory->status);
    return a->share->calls->diagonalize(a, b, solver.backend->tuning->queues_work, count, r->values,
                                        r->shared.data, definite);
}

static ritz_status pick_shared(const reduction *r, const int32_t *picks, view x)
{
    LOCAL_SCOPE(temporary);
    backend *b = r->solver.backend;
    const int32_t *sent = backend_borrow(b, &temporary, picks, x.columns, sizeof *picks);
    const scalar *all =
        backend_borrow(b, &temporary, r->shared.data, x.rows * r->shared.columns, sizeof *all);
    TRY(temporary.status);
    return x.rows == 0 ? RITZ_OK
                       : KERNEL(b, gather, AS_IS, view_packed(all, x.rows, r->shared.columns), sent, x);
}

ritz_status reduction_vectors(const reduction *r, const int32_t *picks, view x)
{
    LOCAL_SCOPE(temporary);
    backend *b = r->solver.backend;
    if (r->shared.columns > 0)
        return pick_shared(r, picks, x);
    const int32_t *sent = backend_borrow(b, &temporary, picks, x.columns, sizeof *picks);
    TRY(temporary.status);
    TRY(r->solver.method == RITZ_METHOD_TWO_STAGE ? two_stage_vectors(&r->stages, sent, x)
        : r->on_host.taus                         ? one_stage_vectors(&r->on_host, picks, x)
                                                  : KERNEL(b, gather, TRANSPOSED, r->a, sent, x));
    return r->u.data ? KERNEL(b, trsm, FROM_LEFT, AS_IS, r->u, x) : RITZ_OK;
}

/* Jacobi touches each entry more often. */
double reduction_error(ritz_method method, int64_t order)
{
    return (method == RITZ_METHOD_JACOBI ? 8 : 1) * reduction_rounding(order);
}
