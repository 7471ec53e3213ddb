/* All eigenvalues of a dense matrix or pencil that need not be symmetric. */
#include <lapacke.h>
#include <string.h>

#include "backend/cpu/blas.h"
#include "backend/cpu/threads.h"
#include "base/arithmetic.h"
#include "dense/schur.h"

/* In units of ε times a norm: what QZ can leave of a zero. */
enum { QZ_ROUNDING = 64 };

ritz_status dense_spectrum_create(scope *s, int64_t order, bool with_vectors, dense_spectrum *result)
{
    *result = (dense_spectrum){.vectors = with_vectors ? NEW(s, scalar, order * order) : NULL};
    result->real = NEW(s, double, order);
    result->imaginary = NEW(s, double, order);
    result->conditions = NEW(s, double, order);
    return s->status;
}

/* Of column j of one array with that of another, as complex vectors. */
static double complex column_product(int64_t n, const scalar *x, const scalar *y, const dense_spectrum *r,
                                     int64_t j)
{
    double complex product = 0;
    j -= conjugate_partner(r->imaginary[j]) < 0;
    for (int64_t i = 0; i < n; i++)
        product += conj(conjugate_entry(x + j * n, n, r->imaginary[j], i)) *
                   conjugate_entry(y + j * n, n, r->imaginary[j], i);
    return product;
}

static double column_length(int64_t n, const scalar *x, const dense_spectrum *r, int64_t j)
{
    return sqrt(creal(column_product(n, x, x, r, j)));
}

static ritz_status lapack_outcome(lapack_int info, const char *name)
{
    if (info == LAPACK_WORK_MEMORY_ERROR)
        return FAIL(RITZ_NO_MEMORY, "out of memory for LAPACK's work space");
    return info == 0 ? RITZ_OK : FAIL(RITZ_LIBRARY_ERROR, "LAPACK's %s failed with code %d", name, (int)info);
}

/* LAPACK gives real problems' values in two arrays. */
#define VALUE_ARRAYS(r, values) REAL_OR_COMPLEX(REAL_ARRAYS(r), values)
#define REAL_ARRAYS(r) (r)->real, (r)->imaginary

static void split_values(int n, const scalar *values, const dense_spectrum *r)
{
    for (int j = 0; j < n && SCALAR_PARTS == 2; j++) {
        r->real[j] = scalar_real(values[j]);
        r->imaginary[j] = scalar_imaginary(values[j]);
    }
}

/* A condition is ‖x‖‖y‖ / |yᴴx|, and the vectors have unit length. LAPACK's own figure is of the balanced
 * matrix. */
ritz_status dense_spectrum_compute(int n, scalar *a, bool balances, const dense_spectrum *r)
{
    LOCAL_SCOPE(temporary);
    WITH_BLAS_THREADS(2 * pow(n, 3));
    const char job = r->vectors ? 'V' : 'N';
    scalar *left = NEW(&temporary, scalar, r->vectors ? (int64_t)n * n : 1),
                       *values = NEW(&temporary, scalar, n);
    double *scales = NEW(&temporary, double, n), norm = 0;
    lapack_int low = 0, high = 0;
    TRY(temporary.status);
    if (n == 0)
        return RITZ_OK;
    TRY(lapack_outcome(SCALAR_LAPACK(geevx)(LAPACK_COL_MAJOR, balances ? 'B' : 'P', job, job, 'N', n, a, n,
                                            VALUE_ARRAYS(r, values), left, n, r->vectors, n, &low, &high,
                                            scales, &norm, NULL, NULL),
                       "geevx"));
    split_values(n, values, r);
    for (int j = 0; j < n && r->vectors; j++)
        r->conditions[j] = 1 / larger(cabs(column_product(n, left, r->vectors, r, j)), DBL_EPSILON);
    return RITZ_OK;
}

ritz_status dense_spectrum_of_triangle(int n, scalar *t, int pitch, const dense_spectrum *r)
{
    LOCAL_SCOPE(temporary);
    scalar *left = NEW(&temporary, scalar, (int64_t)n * (n + 4)), *work = left + (int64_t)n * n;
    lapack_int found = 0;
    TRY(temporary.status);
    if (n == 0)
        return RITZ_OK;
    TRY(lapack_outcome(
        REAL_OR_COMPLEX(LAPACKE_dtrevc_work(LAPACK_COL_MAJOR, 'B', 'A', NULL, n, t, pitch, left, n,
                                            r->vectors, n, n, &found, work),
                        LAPACKE_ztrevc_work(LAPACK_COL_MAJOR, 'B', 'A', NULL, n, t, pitch, left, n,
                                            r->vectors, n, n, &found, work, (double *)(work + 2L * n))),
        "trevc"));
    for (int64_t j = 0, width = 0; j < n; j += width) {
        const double unit = 1 / column_length(n, r->vectors, r, j);
        width = 1 + conjugate_partner(r->imaginary[j]);
        for (int64_t i = j * n; i < (j + width) * n; i++)
            r->vectors[i] *= unit;
        r->conditions[j] = r->conditions[j + width - 1] =
            1 / larger(cabs(column_product(n, left, r->vectors, r, j)) / column_length(n, left, r, j),
                       DBL_EPSILON);
    }
    return RITZ_OK;
}

/* A value at infinity that lacks vectors splits into finite ones, far above the others. Rounding B can undo
 * that. */
static void measure_pencil(int n, const scalar *b, const scalar *left, scalar *images, double typical,
                           const dense_spectrum *r)
{
    const double norm = SCALAR_LAPACK(lange_work)(LAPACK_COL_MAJOR, '1', n, n, b, n, NULL);
    const view vectors = {r->vectors, n, n, n}, matrix = {(scalar *)b, n, n, n};
    blas_gemm(1, AS_IS, vectors, AS_IS, matrix, n, 0, (view){images, n, n, n});
    for (int j = 0; j < n; j++) {
        const double product = cabs(column_product(n, left, images, r, j)) / column_length(n, left, r, j);
        r->conditions[j] = larger(1, column_length(n, images, r, j) / larger(product, DBL_MIN));
        if (hypot(r->real[j], r->imaginary[j]) > 1e4 * typical &&
            product <= QZ_ROUNDING * DBL_EPSILON * norm * column_length(n, r->vectors, r, j))
            r->real[j] = INFINITY;
    }
}

ritz_status dense_pencil_spectrum(int n, scalar *a, scalar *b, bool balances, const dense_spectrum *r)
{
    LOCAL_SCOPE(temporary);
    WITH_BLAS_THREADS(2 * pow(n, 3));
    const char job = r->vectors ? 'V' : 'N';
    const int64_t entries = r->vectors ? (int64_t)n * n : 1;
    scalar *left = NEW(&temporary, scalar, entries), *given = NEW(&temporary, scalar, entries);
    scalar *alpha = NEW(&temporary, scalar, n), *beta = NEW(&temporary, scalar, n);
    double *scales = NEW(&temporary, double, 2 * (int64_t)n), norms[2] = {0};
    lapack_int low = 0, high = 0;
    TRY(temporary.status);
    memcpy(given, b, (size_t)entries * sizeof *b);
    const double typical = SCALAR_LAPACK(lange_work)(LAPACK_COL_MAJOR, '1', n, n, a, n, NULL) /
                           SCALAR_LAPACK(lange_work)(LAPACK_COL_MAJOR, '1', n, n, b, n, NULL);
    TRY(lapack_outcome(SCALAR_LAPACK(ggevx)(LAPACK_COL_MAJOR, balances ? 'B' : 'P', job, job, 'N', n, a, n, b,
                                            n, VALUE_ARRAYS(r, alpha), beta, left, n, r->vectors, n, &low,
                                            &high, scales, scales + n, norms, norms + 1, NULL, NULL),
                       "ggevx"));
    split_values(n, alpha, r);
    for (int j = 0; j < n; j++) {
        const double complex top = r->real[j] + r->imaginary[j] * I;
        const double noise = QZ_ROUNDING * DBL_EPSILON;
        if (scalar_abs(beta[j]) <= n * noise * norms[1] && cabs(top) <= n * noise * norms[0])
            return FAIL(RITZ_BAD_INPUT, "the pencil is singular: A - lambda B has no inverse for any lambda, "
                                        "so its eigenvalues are not defined");
        const bool is_second = conjugate_partner(r->imaginary[j]) < 0,
                   is_infinite = scalar_abs(beta[j]) <= DBL_EPSILON * norms[1];
        const double complex value = is_infinite ? top : top / beta[j];
        r->real[j] = is_second ? r->real[j - 1] : is_infinite ? INFINITY : creal(value);
        r->imaginary[j] = is_second ? -r->imaginary[j - 1] : cimag(value);
    }
    if (r->vectors)
        measure_pencil(n, given, left, a, typical, r);
    return RITZ_OK;
}

/* In a real pair, the conjugate of 1 / θ comes first, with the conjugate vector. */
void dense_spectrum_invert(const dense_spectrum *r, int count, int64_t length, scalar shift)
{
    for (int64_t c = 0; c < count; c++) {
        const double complex theta = r->real[c] + r->imaginary[c] * I;
        const double complex value = cabs(theta) > DBL_MIN / DBL_EPSILON
                                         ? shift + 1 / REAL_OR_COMPLEX(conj(theta), theta)
                                         : DBL_MAX * DBL_EPSILON + r->imaginary[c] * I;
        for (int64_t i = 0; i < length && conjugate_partner(r->imaginary[c]) < 0; i++)
            r->vectors[c * length + i] *= -1;
        r->real[c] = creal(value);
        r->imaginary[c] = cimag(value) + 0.0;
    }
}

double dense_spectrum_condition(const dense_spectrum *spectrum, int count, double complex value)
{
    double nearest = INFINITY, condition = 1;
    for (int i = 0; i < count; i++) {
        const double distance = cabs(spectrum->real[i] + spectrum->imaginary[i] * I - value);
        condition = distance < nearest ? spectrum->conditions[i] : condition;
        nearest = fmin(distance, nearest);
    }
    return condition;
}
