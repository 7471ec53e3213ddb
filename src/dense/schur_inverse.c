/* The small eigenvalues of a dense matrix are the large ones of its inverse, where no penalty drowns them. */
#include <float.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

#include "backend/cpu/blas.h"
#include "base/sort.h"
#include "dense/schur.h"

/* The spectrum of (A − σI)⁻¹, as one of A. `exists` is false if σ is an eigenvalue. */
static ritz_status spectrum_by_inverse(int n, scalar *a, scalar shift, dense_spectrum *all, bool *exists)
{
    LOCAL_SCOPE(temporary);
    const int64_t entries = (int64_t)n * n;
    lapack_int *pivots = NEW(&temporary, lapack_int, n);
    scalar *copy = NEW(&temporary, scalar, entries);
    TRY(temporary.status);
    for (int64_t i = 0; i < n; i++)
        a[i * n + i] -= shift;
    *exists = SCALAR_LAPACK(getrf_work)(LAPACK_COL_MAJOR, n, n, a, n, pivots) == 0 &&
              SCALAR_LAPACK(getri)(LAPACK_COL_MAJOR, n, a, n, pivots) == 0;
    if (!*exists)
        return RITZ_OK;
    memcpy(copy, a, (size_t)entries * sizeof *a);
    TRY(dense_spectrum_compute(n, copy, true, all));
    /* One more product makes the tiny entries in the penalties' rows right. */
    memcpy(copy, all->vectors, (size_t)entries * sizeof *a);
    blas_gemm(1, AS_IS, (view){copy, n, n, n}, AS_IS, (view){a, n, n, n}, n, 0,
              (view){all->vectors, n, n, n});
    dense_spectrum_invert(all, n, n, shift);
    return RITZ_OK;
}

static void sort_by_distance(const dense_spectrum *all, int n, scalar shift, double *keys, int32_t *order)
{
    for (int i = 0; i < n; i++)
        keys[i] = cabs(all->real[i] + all->imaginary[i] * I - shift);
    sort_positions(n, keys, order);
}

static bool pairs_are_whole(const double *imaginary, int n)
{
    for (int i = 0; i < n; i += 1 + (imaginary[i] != 0))
        if (imaginary[i] < 0 || (imaginary[i] > 0 && (i + 1 == n || imaginary[i + 1] >= 0)))
            return false;
    return true;
}

ritz_status dense_spectrum_mend_small(int n, scalar *a, scalar shift, const dense_spectrum *all)
{
    LOCAL_SCOPE(temporary);
    const size_t column = (size_t)n * sizeof *a;
    double *keys = NEW(&temporary, double, n);
    int32_t *own = NEW(&temporary, int32_t, n), *other = NEW(&temporary, int32_t, n);
    dense_spectrum inverted, merged;
    bool exists = false;
    TRY(dense_spectrum_create(&temporary, n, true, &inverted));
    TRY(dense_spectrum_create(&temporary, n, false, &merged));
    TRY(spectrum_by_inverse(n, a, shift, &inverted, &exists));
    if (!exists)
        return RITZ_OK;
    sort_by_distance(all, n, shift, keys, own);
    const double farthest = keys[own[n - 1]];
    sort_by_distance(&inverted, n, shift, keys, other);
    const double border = sqrt(farthest) * sqrt(keys[other[0]]); /* where both are equally accurate */
    for (int64_t rank = 0; rank < n; rank++) {
        const bool is_small = keys[other[rank]] < border;
        const dense_spectrum *from = is_small ? &inverted : all;
        const int64_t c = is_small ? other[rank] : own[rank];
        merged.real[rank] = from->real[c];
        merged.imaginary[rank] = from->imaginary[c];
        merged.conditions[rank] = from->conditions[c];
        memcpy(a + rank * n, from->vectors + c * n, column);
    }
    if (SCALAR_PARTS == 1 && !pairs_are_whole(merged.imaginary, n))
        return RITZ_OK;
    memcpy(all->real, merged.real, column / SCALAR_PARTS);
    memcpy(all->imaginary, merged.imaginary, column / SCALAR_PARTS);
    memcpy(all->conditions, merged.conditions, column / SCALAR_PARTS);
    memcpy(all->vectors, a, (size_t)n * column);
    return RITZ_OK;
}
