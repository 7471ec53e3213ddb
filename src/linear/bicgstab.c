/* BiCGSTAB, preconditioned from the right so that its residual is the system's own. */
#include "linear/iteration.h"

enum { X, P, Q, U, SHADOW, PLAIN_COUNT, MP = PLAIN_COUNT, MR, COUNT };

static ritz_status start(iteration *it)
{
    const block *w = it->work;
    TRY(vector_clear(w[X]));
    TRY(vector_clear(w[P]));
    TRY(vector_clear(w[Q]));
    /* The usual shadow can be orthogonal to later residuals by the structure of A, and a random one cannot.
     */
    if (it->runs == 0)
        TRY(vector_add(1, it->r, 0, w[SHADOW]));
    else
        TRY(block_random((uint64_t)it->runs, -1, 1, w[SHADOW]));
    return iteration_sweep(it, SWEEP_BICGSTAB_START, (krylov_vectors){.r = it->r.data, .w = w[SHADOW].data});
}

enum { TURN, MULTIPLY_DIRECTION, HALF_STEP, MULTIPLY_RESIDUAL, MOVE, STAGES };

static ritz_status step(iteration *it, int stage)
{
    const block *w = it->work, mp = w[it->precond ? MP : P], mr = it->precond ? w[MR] : it->r;
    krylov_vectors v = {.x = w[X].data,
                        .r = it->r.data,
                        .p = w[P].data,
                        .q = w[Q].data,
                        .u = w[U].data,
                        .w = w[SHADOW].data,
                        .z = mr.data};
    switch (stage) {
    case TURN:
        TRY(iteration_sweep(it, SWEEP_BICGSTAB_DIRECTION, v));
        return iteration_ask(it, it->precond, w[P], mp);
    case MULTIPLY_DIRECTION:
        return iteration_ask(it, it->a, mp, w[Q]);
    case HALF_STEP:
        TRY(iteration_sweep(it, SWEEP_BICGSTAB_ALPHA, v));
        TRY(iteration_sweep(it, SWEEP_BICGSTAB_HALF, v));
        return iteration_ask(it, it->precond, it->r, mr);
    case MULTIPLY_RESIDUAL:
        return iteration_ask(it, it->a, mr, w[U]);
    default:
        TRY(iteration_sweep(it, SWEEP_BICGSTAB_OMEGA, v));
        v.p = mp.data;
        return iteration_sweep(it, SWEEP_BICGSTAB_UPDATE, v);
    }
}

const linear_method bicgstab_method = {"bicgstab",         PLAIN_COUNT,        COUNT, start, STAGES, step,
                                       iteration_download, iteration_add_first};
