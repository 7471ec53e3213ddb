/* The type of an entry of a matrix or a vector. Code that is written over `scalar` serves complex problems
 * when it is compiled a second time, with RITZ_COMPLEX. There every transpose is the conjugate one, and
 * symmetric means Hermitian. Norms, tolerances and the values of a Hermitian problem stay `double`. */
#ifndef RITZ_BASE_SCALAR_H
#define RITZ_BASE_SCALAR_H

#include <math.h>

#ifdef RITZ_COMPLEX
#include <complex.h>

typedef double complex scalar;
enum { SCALAR_PARTS = 2 }; /* doubles, for code that only moves or adds them */
#define SCALAR_LAPACK(name) LAPACKE_z##name
#define scalar_conj conj
#define scalar_real creal
#define scalar_abs cabs
#else
typedef double scalar;
enum { SCALAR_PARTS = 1 };
#define SCALAR_LAPACK(name) LAPACKE_d##name
#define scalar_conj(x) (x)
#define scalar_real(x) (x)
#define scalar_abs fabs
#endif

static inline double scalar_abs_squared(scalar x)
{
    return scalar_real(scalar_conj(x) * x);
}

#endif
