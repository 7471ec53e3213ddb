/* Dense matrices that need not be symmetric, on the host. Unlike the rest of the library they are
 * column-major, as LAPACK has them. Of a real one's conjugate pair, the value with the positive part comes
 * first. */
#ifndef RITZ_DENSE_SCHUR_H
#define RITZ_DENSE_SCHUR_H

#include <complex.h>

#include "base/scalar.h"
#include "base/scope.h"

/* Where the other value of a pair lies, counted from this one: 1, −1, or 0 if there is none. */
static inline int conjugate_partner(double imaginary)
{
    return SCALAR_PARTS == 1 ? (imaginary > 0) - (imaginary < 0) : 0;
}

/* Entry i of the vector in a column that has no partner before it. Its next column lies `pitch` further on.
 */
static inline double complex conjugate_entry(const scalar *column, int64_t pitch, double imaginary, int64_t i)
{
    return conjugate_partner(imaginary) > 0 ? column[i] + column[i + pitch] * I : column[i];
}

/* H = Z T Zᵀ. Both arrays are packed at the present size. */
typedef struct {
    int capacity, size;
    scalar *t, *z, *work;
    double *real, *imaginary;
} schur;

/* Smaller comes first. It must be the same for both values of a pair. */
typedef double (*schur_key)(const void *context, double complex value);

ritz_status schur_create(scope *s, int capacity, schur *f);
ritz_status schur_compute(schur *f, const scalar *h, int pitch, int size);
void schur_sort(schur *f, int count, schur_key key, const void *context);

static inline double complex schur_value(const schur *f, int i)
{
    return f->real[i] + f->imaginary[i] * I;
}

/* `count`, or one more if that would split a pair. */
static inline int schur_whole_pairs(const schur *f, int count)
{
    return count > 0 && conjugate_partner(f->imaginary[count - 1]) > 0 ? count + 1 : count;
}

/* The first `count` columns of Z, row-major, as the backends take coefficients. */
void schur_leading_vectors(const schur *f, int count, scalar *rows);

/* A condition number from which on it matters. */
enum { FAR_FROM_NORMAL = 1000 };

/* All eigenvalues of a matrix, and perhaps their vectors. */
typedef struct {
    double *real, *imaginary;
    scalar *vectors;    /* null for values only; a pair's columns hold the parts of the first one's vector */
    double *conditions; /* of each value, 1 or more; given with the vectors */
} dense_spectrum;

ritz_status dense_spectrum_create(scope *s, int64_t order, bool with_vectors, dense_spectrum *result);

/* Overwrites `a`. */
ritz_status dense_spectrum_compute(int order, scalar *a, bool balances, const dense_spectrum *result);
/* The vectors and the conditions of a Schur form, whose values are given. */
ritz_status dense_spectrum_of_triangle(int n, scalar *t, int pitch, const dense_spectrum *r);

/* From the spectrum of (A − σB)⁻¹B to that of the pencil. Each vector has `length` entries. */
void dense_spectrum_invert(const dense_spectrum *spectrum, int count, int64_t length, scalar shift);

/* Of A x = λ B x. Overwrites both. The values that are infinite to rounding get an infinite real part. A
 * condition is against ‖Ax − λBx‖ / ‖Bx‖. It refuses a singular pencil. */
ritz_status dense_pencil_spectrum(int order, scalar *a, scalar *b, bool balances,
                                  const dense_spectrum *result);

/* Replaces the pairs that (A − shift·I)⁻¹ holds better than A does. Overwrites `a`. */
ritz_status dense_spectrum_mend_small(int order, scalar *a, scalar shift, const dense_spectrum *all);

/* That of the one nearest to `value`. */
double dense_spectrum_condition(const dense_spectrum *spectrum, int count, double complex value);

/* The spectrum of the first `count` rows and columns of T, with arrays from `s`. */
ritz_status schur_leading_spectrum(scope *s, const schur *f, int count, dense_spectrum *result);

#endif
