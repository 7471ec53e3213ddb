/* Bisection and twisted factorizations take O(n²) and fill the lanes. LAPACK takes over in clusters. */
#include "backend/cpu/dense/tridiagonal.h"

#include <lapacke.h>
#include <omp.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/simd/simd.h"
#include "backend/cpu/threads.h"
#include "base/arithmetic.h"
#include "base/scope.h"

enum { LEAST_BISECTED_ORDER = 16, MOST_PARTINGS = 3 };
/* Past this order the workspace of dstedc, n² numbers, overflows a 32-bit LAPACK. */
enum { LARGEST_DIVIDE_AND_CONQUER = 46000 };

/* Two vectors overlap by about ε over the distance of their values. */
static const double least_gap = 1e-11;

void host_tridiagonal_scale(host_tridiagonal *t)
{
    double norm = 0;
    int exponent = 0;
    for (int i = 0; i < t->order; i++)
        norm = larger(norm, fabs(t->diagonal[i]) + fabs(t->off_diagonal[i]) +
                                (i > 0 ? fabs(t->off_diagonal[i - 1]) : 0));
    frexp(larger(norm * (1 + ROUNDING), DBL_MIN), &exponent);
    const double unit = ldexp(1, -exponent);
    for (int i = 0; i < t->order; i++) {
        t->diagonal[i] *= unit;
        t->off_diagonal[i] *= unit;
    }
    t->exponent += exponent;
}

static unit_tridiagonal for_kernels(const host_tridiagonal *t)
{
    return (unit_tridiagonal){t->order, t->diagonal, t->off_diagonal};
}

/* LAPACK takes it apart, and gives the entries of a diagonal matrix as they are. */
static bool falls_apart(const host_tridiagonal *t)
{
    for (int i = 0; i + 1 < t->order; i++)
        if (t->off_diagonal[i] == 0)
            return true;
    return false;
}

static double *copy_entries(scope *s, const host_tridiagonal *t)
{
    double *copy = NEW(s, double, 2 * (int64_t)t->order);
    if (copy) {
        memcpy(copy, t->diagonal, (size_t)t->order * sizeof *copy);
        memcpy(copy + t->order, t->off_diagonal, (size_t)t->order * sizeof *copy);
    }
    return copy;
}

static ritz_status values_by_rotations(const host_tridiagonal *t, int first, int count, double *values)
{
    LOCAL_SCOPE(temporary);
    double *copy = copy_entries(&temporary, t);
    TRY(temporary.status);
    if (LAPACKE_dsterf_work(t->order, copy, copy + t->order) != 0)
        return FAIL(RITZ_LIBRARY_ERROR, "LAPACK's sterf did not converge");
    memcpy(values, copy + first, (size_t)count * sizeof *values);
    return RITZ_OK;
}

ritz_status host_tridiagonal_values(const host_tridiagonal *t, int first, int count, double *values)
{
    if (t->order < LEAST_BISECTED_ORDER || falls_apart(t))
        return values_by_rotations(t, first, count, values);
    const unit_tridiagonal unit = for_kernels(t);
    PARALLEL_FOR_IF(
        (int64_t)count * t->order > PARALLEL_WORK, (int done = 0; done < count; done += BISECTED_AT_ONCE),
        simd_best()->bisect(&unit, first + done, (int)least(BISECTED_AT_ONCE, count - done), values + done));
    for (int i = 1; i < count; i++) /* rounding may turn the counts within a cluster */
        values[i] = larger(values[i], values[i - 1]);
    return RITZ_OK;
}

/* How many of the next vectors each must be made orthogonal to; more than MOST_NEIGHBOURS if that cannot be
 * done. */
static int count_neighbours(const double *values, int count, int order)
{
    const double window = larger(1e-3, 1.0 / order);
    int reach = 0;
    for (int i = 1, first = 0; i < count; i++) {
        while (values[i] - values[first] > window)
            first++;
        reach = (int)most(reach, values[i] - values[i - 1] < least_gap ? MOST_NEIGHBOURS + 1 : i - first);
    }
    return reach;
}

static ritz_status vectors_by_dividing(const host_tridiagonal *t, const int32_t *ranks, real_view z)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = t->order;
    if (n > LARGEST_DIVIDE_AND_CONQUER)
        return FAIL(RITZ_BAD_INPUT, "LAPACK finds dense eigenvectors up to order %d, and this is %d",
                    LARGEST_DIVIDE_AND_CONQUER, t->order);
    const lapack_int reals = (lapack_int)(1 + 4 * n + n * n), integers = (lapack_int)(3 + 5 * n);
    double *copy = copy_entries(&temporary, t), *all = NEW(&temporary, double, n * n),
                                                           *work = NEW(&temporary, double, reals);
    lapack_int *integer_work = NEW(&temporary, lapack_int, integers);
    TRY(temporary.status);
    WITH_BLAS_THREADS(pow((double)n, 3));
    if (LAPACKE_dstedc_work(LAPACK_COL_MAJOR, 'I', t->order, copy, copy + n, all, t->order, work, reals,
                            integer_work, integers) != 0)
        return FAIL(RITZ_LIBRARY_ERROR, "LAPACK's stedc did not converge");
    return cpu_gather(NULL, TRANSPOSED, (view){all, n, n, n}, ranks, z);
}

ritz_status host_tridiagonal_twist(const host_tridiagonal *t, const double *values, real_view z)
{
    LOCAL_SCOPE(temporary);
    const unit_tridiagonal unit = for_kernels(t);
    const int parts = z.rows * z.columns > 4L * PARALLEL_WORK ? omp_get_max_threads() : 1;
    const int64_t room = 2L * MOST_LANES * t->order,
                  share = round_up((z.columns + parts - 1) / parts, MOST_LANES);
    double *work = NEW(&temporary, double, parts * room);
    TRY(temporary.status);
    PARALLEL_FOR_IF(
        parts > 1, (int64_t left = 0; left < z.columns; left += share),
        simd_best()->twist(&unit, values + left,
                           (view){z.data + left, z.rows, least(share, z.columns - left), z.stride},
                           work + left / share * room));
    return RITZ_OK;
}

ritz_status host_tridiagonal_vectors(const host_tridiagonal *t, const double *values, const int32_t *ranks,
                                     real_view z)
{
    const int reach = count_neighbours(values, (int)z.columns, t->order);
    if (reach > MOST_NEIGHBOURS)
        return vectors_by_dividing(t, ranks, z);
    TRY(host_tridiagonal_twist(t, values, z));
    for (int pass = 0; pass < MOST_PARTINGS; pass++)
        if (reach == 0 || simd_best()->part_neighbours(z, reach) < 1e-9)
            return RITZ_OK;
    return vectors_by_dividing(t, ranks, z);
}

ritz_status host_tridiagonal_graded_pairs(const host_tridiagonal *t, graded_method method, double *values,
                                          real_view z)
{
    enum { REALS_A_ROW = 18, INTEGERS_A_ROW = 10 };
    LOCAL_SCOPE(temporary);
    const int64_t n = t->order;
    double *copy = copy_entries(&temporary, t), *all = NEW(&temporary, double, (n + REALS_A_ROW) * n);
    lapack_int *supports = NEW(&temporary, lapack_int, (2 + INTEGERS_A_ROW) * n), found = t->order;
    lapack_logical is_relative = 1;
    TRY(temporary.status);
    const lapack_int failure =
        method == BY_QL
            ? LAPACKE_dsteqr_work(LAPACK_COL_MAJOR, 'I', t->order,
                                  memcpy(values, copy, (size_t)n * sizeof *copy), copy + n, all, t->order,
                                  all + n * n)
            : LAPACKE_dstemr_work(LAPACK_COL_MAJOR, 'V', 'A', t->order, copy, copy + n, 0, 0, 0, 0, &found,
                                  values, all, t->order, t->order, supports, &is_relative, all + n * n,
                                  REALS_A_ROW * t->order, supports + 2 * n, INTEGERS_A_ROW * t->order);
    if (failure != 0 || found != n)
        return FAIL(RITZ_NOT_CONVERGED, "LAPACK did not converge on a tridiagonal matrix");
    return cpu_gather(NULL, TRANSPOSED, (view){all, n, n, n}, NULL, z);
}
