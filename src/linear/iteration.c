#include "linear/iteration.h"

#include "backend/kernels/krylov_sweeps.h"
#include "base/arithmetic.h"

ritz_status krylov_state_create(scope *s, backend *b, krylov_state **state)
{
    static const krylov_state zeros;
    *state = NEW_ON(b, s, krylov_state, 1);
    TRY(s->status);
    return backend_upload(b, &zeros, *state, sizeof zeros);
}

ritz_status krylov_run_sweep(const row_space *space, krylov_sweep sweep, krylov_vectors v,
                             krylov_state *state)
{
    backend *b = space->backend;
    v.count = space->local;
    TRY(KERNEL_OF(b, krylov, sweep, sweep, &v, !space->group, state));
    if (!space->group || !sweep_has_sums(sweep))
        return RITZ_OK;
    krylov_scalars s;
    TRY(backend_download(b, &state->scalars, &s, sizeof s));
    if (s.outcome != KRYLOV_RUNNING)
        return RITZ_OK;
    TRY(space->sum(space->group, (double *)s.sums, (int64_t)SCALAR_PARTS * KRYLOV_SUMS));
    sweep_scalars(sweep, &s);
    return backend_upload(b, &s, &state->scalars, sizeof s);
}

ritz_status krylov_sums(const row_space *space, krylov_sweep sweep, krylov_vectors v, krylov_state *state,
                        double *sums)
{
    TRY(krylov_run_sweep(space, sweep, v, state));
    scalar found[KRYLOV_SUMS];
    TRY(backend_download(space->backend, state->scalars.sums, found, sizeof found));
    for (int k = 0; k < KRYLOV_SUMS; k++)
        sums[k] = scalar_real(found[k]);
    return RITZ_OK;
}

ritz_status iteration_create(scope *s, iteration *it)
{
    const int count = it->precond ? it->method->preconditioned_vectors : it->method->vectors;
    TRY(backend_require(it->space->backend, (double)sizeof(scalar) * count * (double)it->space->local,
                        "the iteration"));
    it->memory = s;
    for (int i = 0; i < count; i++)
        it->work[i] = block_create(s, it->space, 1);
    return krylov_state_create(s, it->space->backend, &it->state);
}

ritz_status iteration_start(iteration *it, block r, double norm, const krylov_scalars *settings)
{
    it->r = r;
    it->norm = norm;
    it->room = INT64_MAX;
    it->scalars = *settings;
    it->scalars.preconditioned = it->precond && !(it->diagonal && it->method == &cg_method);
    TRY(backend_upload(it->space->backend, &it->scalars, &it->state->scalars, sizeof it->scalars));
    TRY(it->method->start(it));
    it->runs++;
    return RITZ_OK;
}

ritz_status iteration_run_stage(iteration *it, int stage)
{
    it->asked.op = NULL;
    return it->method->step(it, stage);
}

ritz_status iteration_advance(iteration *it, int64_t steps)
{
    for (int64_t i = least(steps, it->room - it->scalars.steps); i > 0; i--) {
        for (int stage = 0; stage < it->method->stages; stage++) {
            TRY(iteration_run_stage(it, stage));
            if (it->asked.op)
                TRY(operator_apply(it->asked.op, it->asked.x, it->asked.y));
        }
    }
    return it->method->poll(it);
}

ritz_status iteration_precondition(const iteration *it, block x, block z)
{
    return it->precond ? operator_apply(it->precond, x, z) : RITZ_OK;
}

ritz_status iteration_download(iteration *it)
{
    return backend_download(it->space->backend, &it->state->scalars, &it->scalars, sizeof it->scalars);
}

ritz_status iteration_add_first(iteration *it, block x, block y)
{
    return vector_combine(1, x, 1, it->work[0], 0, y);
}
