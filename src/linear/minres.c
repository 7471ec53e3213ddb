/* MINRES: Lanczos in the inner product of the preconditioner, and a QR factorization that grows with it. */
#include "linear/iteration.h"

enum { X, Q, U, OTHER_U, DIRECTION, OTHER_DIRECTION, PLAIN_COUNT, Z = PLAIN_COUNT, COUNT };

static ritz_status start(iteration *it)
{
    const block *w = it->work, z = w[it->precond ? Z : U];
    TRY(vector_clear(w[X]));
    for (int i = OTHER_U; i < PLAIN_COUNT; i++)
        TRY(vector_clear(w[i]));
    TRY(vector_add(1, it->r, 0, w[U]));
    TRY(iteration_precondition(it, w[U], z));
    return iteration_sweep(it, SWEEP_MINRES_START, (krylov_vectors){.u = w[U].data, .z = z.data});
}

enum { MULTIPLY, ORTHOGONALIZE, MOVE, STAGES };

static ritz_status step(iteration *it, int stage)
{
    block *w = it->work;
    const block z = w[it->precond ? Z : U];
    krylov_vectors v = {
        .x = w[X].data, .r = it->r.data, .q = w[Q].data, .u = w[U].data, .w = w[OTHER_U].data, .z = z.data};
    if (stage == MULTIPLY)
        return iteration_ask(it, it->a, z, w[Q]);
    if (stage == ORTHOGONALIZE) {
        TRY(iteration_sweep(it, SWEEP_MINRES_ALPHA, v));
        TRY(iteration_sweep(it, SWEEP_MINRES_LANCZOS, v));
        block_swap(&w[U], &w[OTHER_U]);
        if (it->precond)
            block_swap(&w[Z], &w[Q]);
        return iteration_ask(it, it->precond, w[U], w[Z]);
    }
    if (it->precond)
        TRY(iteration_sweep(it, SWEEP_MINRES_BETA, v));
    v.z = w[it->precond ? Q : OTHER_U].data; /* that of the first stage */
    v.p = w[DIRECTION].data;
    v.w = w[OTHER_DIRECTION].data;
    block_swap(&w[DIRECTION], &w[OTHER_DIRECTION]);
    return iteration_sweep(it, SWEEP_MINRES_UPDATE, v);
}

const linear_method minres_method = {"minres",           PLAIN_COUNT,        COUNT, start, STAGES, step,
                                     iteration_download, iteration_add_first};
