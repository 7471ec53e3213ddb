#include "api/dense/stack.h"
#include "backend/kernels/jacobi.h"
#include "backend/kernels/summary.h"
#include "dense/jacobi.h"
#include "dense/sketch.h"
#include "sparse/csr.h"

/* Jacobi's rotations are real, so a complex matrix is first reduced to a real one. */
static ritz_status diagonalize(backend *b, const stack *s, double *errors)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = s->order;
    jacobi_batch batch = {s->count, (int)n, (const double *)s->a, s->values, (double *)s->vectors, errors};
    if (SCALAR_PARTS == 1)
        return jacobi_solve_batch(b, &batch);
    const int64_t entries = s->count * n * n;
    scalar *reflectors = NEW_ON(b, &temporary, scalar, entries + s->count * n);
    double *tridiagonal = NEW_ON(b, &temporary, double, entries);
    batch.matrices = tridiagonal;
    batch.vectors = s->vectors ? NEW_ON(b, &temporary, double, entries) : NULL;
    TRY(temporary.status);
    TRY(RUN_SUBGROUPS(b, summary, reduce_small, s->count, n, s->a, reflectors, tridiagonal));
    TRY(jacobi_solve_batch(b, &batch));
    return RUN_SUBGROUPS(b, summary, restore_small, s->count, n, s->a, reflectors, s->values, batch.vectors,
                         s->vectors, errors);
}

/* A GPU can also reduce a batch. Its Jacobi kernel pads the order to a power of two, which shows once the
 * matrices fill the card. */
static bool suits_jacobi(const stack *s, const backend *b)
{
    enum { FILLS_THE_CARD = 256 };
    const int largest = b->tuning->largest_batched_order;
    if (!backend_groups(b)->block->symmetric_eigen_batch)
        return s->order <= largest / SCALAR_PARTS;
    if (SCALAR_PARTS == 2)
        return s->order <= largest / 4;
    return s->order <= largest / 2 ||
           (s->order <= largest && (s->count < FILLS_THE_CARD || 8 * s->order > 7 * largest));
}

/* On the host a lone matrix leaves lanes empty. On a GPU the QL iteration of one takes as long as that of
 * hundreds. */
bool stack_suits_side_by_side(const stack *s, const backend *b)
{
    enum { LARGEST_LONE_IN_LANES = 4, ORDERS_A_MATRIX = 48 };
    if (s->b || s->part.count < s->order || s->part.low < s->part.high)
        return false;
    if (!backend_groups(b)->block->symmetric_eigen_batch)
        return suits_jacobi(s, b) && (s->order <= LARGEST_LONE_IN_LANES || 2 * s->count >= s->order);
    return s->order <= LARGEST_REDUCED_BATCH && s->order <= ORDERS_A_MATRIX * (s->count + 1);
}

ritz_status stack_solve_side_by_side(const stack *s, backend *b, int *found)
{
    LOCAL_SCOPE(temporary);
    const bool travels = b != s->home;
    const int64_t n = s->order, rows = s->count * n, entries = rows * n;
    stack there = *s;
    double *errors = NEW_ON(b, &temporary, double, s->count);
    int *found_there = NEW_ON(b, &temporary, int, s->count);
    scalar *mirrored = s->options->upper ? NEW_ON(b, &temporary, scalar, entries) : NULL;
    if (travels) {
        there.a = backend_borrow(b, &temporary, s->a, entries, sizeof(scalar));
        there.values = NEW_ON(b, &temporary, double, rows);
        there.vectors = s->vectors ? NEW_ON(b, &temporary, scalar, entries) : NULL;
    }
    TRY(temporary.status);
    if (mirrored) {
        TRY(RUN_STEP(b, summary, flip_member, entries, n, there.a, mirrored));
        there.a = mirrored;
    }
    const bool is_reduced = !suits_jacobi(s, b);
    TRY(is_reduced ? KERNEL(b, symmetric_eigen_batch,
                            &(eigen_batch){s->count, (int)n, there.a, there.values, there.vectors, errors})
                   : diagonalize(b, &there, errors));
    TRY(RUN_SUBGROUPS(b, summary, accept_member, s->count, (int)n, is_reduced || SCALAR_PARTS == 2, there.a,
                      there.values, errors, 2 * reduction_rounding(n), found_there));
    TRY(backend_download(b, found_there, found, (size_t)s->count * sizeof *found));
    if (travels)
        TRY(backend_download(b, there.values, s->values, (size_t)rows * sizeof(double)));
    return travels && s->vectors
               ? backend_download(b, there.vectors, s->vectors, (size_t)entries * sizeof(scalar))
               : RITZ_OK;
}
