/* Conjugate gradients, in three sweeps and a product. A diagonal preconditioner goes into the sweeps. */
#include "linear/iteration.h"

enum { X, P, Q, COUNT };

/* z and q are never needed at once, so they share their storage. */
static krylov_vectors vectors_of(const iteration *it)
{
    return (krylov_vectors){.x = it->work[X].data,
                            .r = it->r.data,
                            .p = it->work[P].data,
                            .q = it->work[Q].data,
                            .z = it->scalars.preconditioned ? it->work[Q].data : it->r.data,
                            .diagonal = it->diagonal};
}

static ritz_status start(iteration *it)
{
    TRY(vector_clear(it->work[X]));
    TRY(vector_clear(it->work[P]));
    return it->scalars.preconditioned ? RITZ_OK : iteration_sweep(it, SWEEP_CG_RHO, vectors_of(it));
}

enum { PRECONDITION, TURN, MOVE, STAGES };

static ritz_status step(iteration *it, int stage)
{
    const krylov_vectors v = vectors_of(it);
    if (stage == PRECONDITION)
        return iteration_ask(it, it->scalars.preconditioned ? it->precond : NULL, it->r, it->work[Q]);
    if (stage == MOVE) {
        TRY(iteration_sweep(it, SWEEP_CG_CURVATURE, v));
        return iteration_sweep(it, SWEEP_CG_RESIDUAL, v);
    }
    if (it->scalars.preconditioned)
        TRY(iteration_sweep(it, SWEEP_CG_RHO, v));
    TRY(iteration_sweep(it, SWEEP_CG_DIRECTION, v));
    return iteration_ask(it, it->a, it->work[P], it->work[Q]);
}

static ritz_status correct(iteration *it, block x, block y)
{
    if (y.data != x.data)
        TRY(vector_add(1, x, 0, y));
    return vector_combine(1, it->work[X], it->scalars.alpha, it->work[P], 1, y);
}

const linear_method cg_method = {"cg", COUNT, COUNT, start, STAGES, step, iteration_download, correct};
