#include "eigen/jacobi.h"

#include "backend/kernels_jacobi.h"
#include "base/sort.h"

enum { MOST_SWEEPS = 100 };

static ritz_status sweep(job *j, jacobi_round r, jacobi_outcome *on_host, jacobi_outcome *total)
{
    backend *b = j->space.backend;
    const int64_t pairs = r.a.rows / JACOBI_PAIR;
    const jacobi_outcome *first = r.outcomes;
    for (r.round = 0; r.round < 2 * pairs - 1 && j->stop == RITZ_OK; r.round++, r.outcomes += pairs) {
        TRY(KERNEL_OF(b, jacobi, turn_pairs, &r));
        TRY(KERNEL_OF(b, jacobi, apply, &r));
        job_poll(j, 0);
    }
    TRY(KERNEL(b, download, first, on_host, (size_t)(r.round * pairs) * sizeof *on_host));
    *total = (jacobi_outcome){0};
    for (int64_t i = 0; i < r.round * pairs; i++)
        *total = (jacobi_outcome){total->turns + on_host[i].turns, total->squares + on_host[i].squares};
    return job_step(j, 0);
}

/* The vectors pass through the matrix, which is of no more use, since only columns can be gathered. */
static ritz_status sort_pairs(backend *b, const jacobi_round *r, view a, double *values)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = a.rows;
    const view diagonal = view_create(b, &temporary, n, 1), turned = view_part(r->a, 0, n, 0, n);
    double *unsorted = NEW(&temporary, double, n);
    int32_t *order = NEW(&temporary, int32_t, n);
    TRY(temporary.status);
    TRY(KERNEL(b, add, 1, (view){r->a.data, n, 1, r->a.stride + 1}, 0, diagonal));
    TRY(KERNEL(b, download, diagonal.data, unsorted, (size_t)n * sizeof *unsorted));
    sort_positions(n, unsorted, order);
    for (int64_t i = 0; i < n; i++)
        values[i] = unsorted[order[i]];
    if (!r->vectors.data)
        return RITZ_OK;
    const int32_t *picks = backend_borrow(b, &temporary, order, n, sizeof *order);
    TRY(temporary.status);
    TRY(KERNEL(b, gather, TRANSPOSED, r->vectors, picks, turned));
    return KERNEL(b, gather, TRANSPOSED, turned, NULL, a);
}

ritz_status jacobi_diagonalize(job *j, view a, bool with_vectors, double *values)
{
    LOCAL_SCOPE(temporary);
    backend *b = j->space.backend;
    /* The padding is zero, so no rotation ever touches it. */
    const int64_t padded = round_up(a.rows, JACOBI_PAIR), pairs = padded / JACOBI_PAIR;
    jacobi_round r = {.a = view_create(b, &temporary, padded, padded)};
    r.vectors = with_vectors ? view_create(b, &temporary, padded, padded) : (view){0};
    r.rotations = NEW_ON(b, &temporary, double, padded * JACOBI_PAIR);
    r.outcomes = NEW_ON(b, &temporary, jacobi_outcome, 2 * pairs * pairs);
    jacobi_outcome *on_host = NEW(&temporary, jacobi_outcome, 2 * pairs * pairs), total = {.turns = 1};
    TRY(temporary.status);
    TRY(KERNEL(b, fill, 0, 0, r.a));
    TRY(KERNEL(b, fill, 0, 1, r.vectors));
    TRY(KERNEL(b, add, 1, a, 0, view_part(r.a, 0, a.rows, 0, a.rows)));
    int sweeps = 0;
    for (; total.turns > 0 && j->stop == RITZ_OK; sweeps++) {
        TRY(sweep(j, r, on_host, &total));
        if (sweeps == MOST_SWEEPS)
            job_give_up(j, "Jacobi's rotations did not come to rest");
    }
    TRY(sort_pairs(b, &r, a, values));
    const double norm = larger(-values[0], values[a.rows - 1]);
    return job_note(j,
                    "Jacobi took %d sweeps, and left an off-diagonal norm of %.1e times the largest value.",
                    sweeps, norm > 0 ? sqrt(2 * total.squares) / norm : 0);
}
