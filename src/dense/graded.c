#include "dense/graded.h"

#include "backend/cpu/blas.h"
#include "backend/cpu/dense/one_stage.h"
#include "base/sort.h"
#include "dense/sketch.h"

/* Past this order QL, which has one thread and no blocks, takes as long as Jacobi. */
enum { LARGEST_BY_QL = 1000 };

/* Of a coupling between two vectors, over the geometric mean of their sizes. */
static const double tolerance = 1e-12;

/* Rounding the entries moves a value by ε |x|ᵀ|A||x|, so one that is zero to rounding goes by that. */
static ritz_status allow_for_rounding(backend *host, view a, view x, double *sizes)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = a.rows;
    scalar *room = NEW(&temporary, scalar, 3 * n * n + n);
    TRY(temporary.status);
    const view entries = view_packed(room, n, n), vectors = view_packed(room + n * n, n, n),
               products = view_packed(room + 2 * n * n, n, n);
    scalar *sums = room + 3 * n * n;
    TRY(KERNEL(host, entrywise, ENTRY_ABSOLUTE, a, entries));
    TRY(KERNEL(host, entrywise, ENTRY_ABSOLUTE, x, vectors));
    TRY(KERNEL(host, gemm, 1, AS_IS, entries, AS_IS, vectors, 0, products));
    TRY(KERNEL(host, column_dots, vectors, products, sums));
    for (int64_t j = 0; j < n; j++)
        sizes[j] = larger(sizes[j], ROUNDING / 4 / tolerance * scalar_real(sums[j]));
    return RITZ_OK;
}

/* With S the sizes and Y = X S^(−1/2), each value is right to its size if YᵀA Y is Λ S⁻¹. */
static ritz_status check_couplings(backend *host, view a, const double *values, const double *sizes, view x,
                                   bool *holds)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = a.rows;
    const view scaled = view_create(host, &temporary, n, SKETCH_PROBES);
    sketch k;
    TRY(temporary.status);
    TRY(sketch_create(&temporary, host, n, &k));
    for (int64_t i = 0; i < n; i++)
        for (int p = 0; p < SKETCH_PROBES; p++)
            *view_at(scaled, i, p) = *view_at(k.probes, i, p) / sqrt(sizes[i]);
    TRY(KERNEL(host, gemm, 1, AS_IS, x, AS_IS, scaled, 0, k.products));
    TRY(KERNEL(host, gemm, 1, AS_IS, a, AS_IS, k.products, 0, scaled));
    TRY(KERNEL(host, gemm, 1, TRANSPOSED, x, AS_IS, scaled, 0, k.products));
    *holds = true;
    for (int64_t i = 0; i < n; i++) {
        const double unit = 1 / sqrt(sizes[i]), own = values[i] / sizes[i];
        double missed = 0;
        for (int p = 0; p < SKETCH_PROBES; p++)
            missed += scalar_abs_squared(unit * *view_at(k.products, i, p) - own * *view_at(k.probes, i, p));
        *holds &= sqrt(missed / SKETCH_PROBES) <= tolerance * (1 + sqrt((double)n) / 4);
    }
    return RITZ_OK;
}

static ritz_status check(backend *host, view a, const double *values, view x, bool *holds)
{
    LOCAL_SCOPE(temporary);
    double *sizes = NEW(&temporary, double, a.rows);
    TRY(temporary.status);
    for (int64_t j = 0; j < a.rows; j++)
        sizes[j] = larger(fabs(values[j]), DBL_MIN);
    TRY(check_couplings(host, a, values, sizes, x, holds));
    if (*holds)
        return RITZ_OK;
    TRY(allow_for_rounding(host, a, x, sizes));
    return check_couplings(host, a, values, sizes, x, holds);
}

ritz_status graded_solve(backend *host, view a, double *values, view x, bool *holds)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = a.rows;
    const view sorted = view_packed(NEW(&temporary, scalar, lapack_room(n, n)), n, n);
    int32_t *order = NEW(&temporary, int32_t, n);
    one_stage reduced;
    TRY(temporary.status);
    for (int64_t i = 0; i < n; i++)
        values[i] = -scalar_abs(*view_at(a, i, i));
    sort_positions(n, values, order);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            *view_at(sorted, i, j) = *view_at(a, order[i], order[j]);
    TRY(one_stage_reduce(&temporary, sorted, false, &reduced));
    *holds = false;
    for (graded_method method = BY_MRRR; method <= (n <= LARGEST_BY_QL ? BY_QL : BY_MRRR) && !*holds;
         method++) {
        const ritz_status status = one_stage_graded_pairs(&reduced, method, values, sorted);
        if (status == RITZ_NOT_CONVERGED)
            continue;
        TRY(status);
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = 0; j < n; j++)
                *view_at(x, order[i], j) = *view_at(sorted, i, j);
        TRY(check(host, a, values, x, holds));
    }
    return RITZ_OK;
}
