#include "api/dense/stack.h"
#include "backend/kernels/jacobi.h"
#include "backend/kernels/summary.h"
#include "dense/jacobi.h"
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

ritz_status stack_solve_side_by_side(const stack *s, backend *b, int *found)
{
    LOCAL_SCOPE(temporary);
    const bool travels = b != s->home;
    const int64_t n = s->order, rows = s->count * n, entries = rows * n;
    stack there = *s;
    double *errors = NEW_ON(b, &temporary, double, s->count);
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
    TRY(diagonalize(b, &there, errors));
    TRY(RUN_STEP(b, summary, mark_drowned, s->count, (int)n, there.a, there.values, errors));
    const double *fetched = backend_fetch(b, &temporary, errors, s->count, sizeof *errors);
    TRY(temporary.status);
    const double allowed = 2 * ROUNDING * (4 + sqrt((double)n));
    for (int64_t i = 0; i < s->count; i++)
        found[i] = fetched[i] >= 0 && fetched[i] <= allowed ? (int)n : -1;
    if (travels)
        TRY(backend_download(b, there.values, s->values, (size_t)rows * sizeof(double)));
    return travels && s->vectors
               ? backend_download(b, there.vectors, s->vectors, (size_t)entries * sizeof(scalar))
               : RITZ_OK;
}
