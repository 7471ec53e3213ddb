/* Dense LDLᵀ by LAPACK. A row-major lower triangle is, once conjugated, its column-major upper one. */
#include <lapacke.h>
#include <string.h>

#include "backend/cpu/blas.h"
#include "base/memory.h"
#include "factor/engine.h"

enum { WORK_COLUMNS = 64 };

typedef struct {
    int order;
    scalar *a, *off_diagonal, *work;
    lapack_int *pivots;
} bunch_kaufman;

static int64_t count_negative(const bunch_kaufman *f)
{
    int64_t negative = 0;
    for (int64_t i = 0; i < f->order; i++) {
        /* The pivoting rule takes a 2 × 2 block only if it has one eigenvalue of each sign. */
        const bool starts_block = f->pivots[i] < 0;
        negative += starts_block || scalar_real(f->a[i * f->order + i]) < 0;
        i += starts_block;
    }
    return negative;
}

static ritz_status compute(void *state, const combination *c, const double *d, inertia *counts)
{
    bunch_kaufman *f = state;
    const int64_t n = f->order;
    for (int64_t i = 0; i < n; i++) {
        scalar *row = memset(f->a + i * n, 0, (size_t)(i + 1) * sizeof *row);
        for (int64_t p = combination_row(c, i, i + 1, f->pivots, f->work); p-- > 0;)
            row[f->pivots[p]] = scalar_conj(f->work[p]) * d[i] * d[f->pivots[p]];
    }
    const lapack_int info = REAL_OR_COMPLEX(LAPACKE_dsytrf_rk_work, LAPACKE_zhetrf_rk_work)(
        LAPACK_COL_MAJOR, 'U', f->order, f->a, f->order, f->off_diagonal, f->pivots, f->work,
        WORK_COLUMNS * f->order);
    *counts = (inertia){.singular = info != 0, .negative = count_negative(f)};
    return RITZ_OK;
}

static ritz_status solve(void *state, int count, scalar *vectors)
{
    const bunch_kaufman *f = state;
    const lapack_int info = REAL_OR_COMPLEX(LAPACKE_dsytrs_3_work, LAPACKE_zhetrs_3_work)(
        LAPACK_COL_MAJOR, 'U', f->order, count, f->a, f->order, f->off_diagonal, f->pivots, vectors,
        f->order);
    return info == 0 ? RITZ_OK : FAIL(RITZ_LIBRARY_ERROR, "LAPACK's sytrs_3 failed with code %d", (int)info);
}

ritz_status bunch_kaufman_create(scope *s, int64_t order, host_engine *engine)
{
    const double n = (double)order;
    const factor_cost cost = {.host_bytes = sizeof(scalar) * n * (n + WORK_COLUMNS),
                              .flops = SCALAR_FLOPS * n * n * n / 3,
                              .entries = n * n / 2,
                              .runs_on_host = true};
    TRY(memory_require(cost.host_bytes, "the dense factorization"));
    bunch_kaufman made = {.order = (int)order};
    made.a = NEW(s, scalar, lapack_room(order, order));
    made.off_diagonal = NEW(s, scalar, order);
    made.work = NEW(s, scalar, lapack_room(order, WORK_COLUMNS));
    made.pivots = NEW(s, lapack_int, order);
    bunch_kaufman *f = NEW(s, bunch_kaufman, 1);
    TRY(s->status);
    *f = made;
    *engine = (host_engine){"dense LDLt", f, cost, compute, solve};
    return RITZ_OK;
}
