/* Dense matrices that need not be symmetric, on the host. Unlike the rest of the library they are
 * column-major, as LAPACK has them. Of a conjugate pair, the value with the positive part comes first. */
#ifndef RITZ_DENSE_SCHUR_H
#define RITZ_DENSE_SCHUR_H

#include <complex.h>

#include "base/scope.h"

/* H = Z T Zᵀ. Both arrays are packed at the present size. */
typedef struct {
    int capacity, size;
    double *t, *z, *real, *imaginary;
    double *work;
} schur;

/* Smaller comes first. It must be the same for both values of a pair. */
typedef double (*schur_key)(const void *context, double complex value);

ritz_status schur_create(scope *s, int capacity, schur *f);
ritz_status schur_compute(schur *f, const double *h, int pitch, int size);
void schur_sort(schur *f, schur_key key, const void *context);

static inline double complex schur_value(const schur *f, int i)
{
    return f->real[i] + f->imaginary[i] * I;
}

/* `count`, or one more if that would split a pair. */
static inline int schur_whole_pairs(const schur *f, int count)
{
    return count > 0 && f->imaginary[count - 1] > 0 ? count + 1 : count;
}

/* The first `count` columns of Z, row-major, as the backends take coefficients. */
void schur_leading_vectors(const schur *f, int count, double *rows);

/* A condition number from which on it matters. */
enum { FAR_FROM_NORMAL = 1000 };

/* All eigenvalues of a matrix, and perhaps their vectors. */
typedef struct {
    double *real, *imaginary;
    double *vectors;    /* null for values only; a pair's columns hold the parts of the first one's vector */
    double *conditions; /* of each value, 1 or more; given with the vectors */
} dense_spectrum;

ritz_status dense_spectrum_create(scope *s, int64_t order, bool with_vectors, dense_spectrum *result);

/* Overwrites `a`. */
ritz_status dense_spectrum_compute(int order, double *a, bool balances, const dense_spectrum *result);

/* Replaces the pairs that (A − shift·I)⁻¹ holds better than A does. Overwrites `a`. */
ritz_status dense_spectrum_mend_small(int order, double *a, double shift, const dense_spectrum *all);

/* That of the one nearest to `value`. */
double dense_spectrum_condition(const dense_spectrum *spectrum, int count, double complex value);

/* The spectrum of the first `count` rows and columns of T, with arrays from `s`. */
ritz_status schur_leading_spectrum(scope *s, const schur *f, int count, dense_spectrum *result);

#endif
