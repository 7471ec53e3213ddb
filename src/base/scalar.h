/* The type of an entry of a matrix or a vector. The core of the library is compiled a second time, with
 * SCALAR_IS_COMPLEX. There a transpose is the conjugate one, and symmetric means Hermitian. Norms, tolerances
 * and the values of a Hermitian problem stay `double`. */
#ifndef RITZ_BASE_SCALAR_H
#define RITZ_BASE_SCALAR_H

#include <math.h>
#include <stdbool.h>

#include "base/shared.h"

#ifndef SCALAR_IS_COMPLEX
typedef double scalar;
enum { SCALAR_PARTS = 1 }; /* doubles, for code that only moves or adds them */
/* Picks between what differs in more than a type, such as two names of LAPACK's. */
#define REAL_OR_COMPLEX(if_real, if_complex) if_real
#define scalar_of(re, im) ((void)(im), (double)(re))
#define scalar_real(x) (x)
#define scalar_imaginary(x) ((void)(x), 0.0)
#define scalar_conj(x) (x)
#else
enum { SCALAR_PARTS = 2 };
#define REAL_OR_COMPLEX(if_real, if_complex) if_complex
#ifdef __CUDACC__
#include "base/scalar.cuh"
#else
#include <complex.h>
typedef double complex scalar;
#define scalar_of(re, im) __builtin_complex((double)(re), (double)(im))
#define scalar_real creal
#define scalar_imaginary cimag
#define scalar_conj conj
#endif
#endif

/* The real operations in one of these. */
enum { SCALAR_FLOPS = SCALAR_PARTS * SCALAR_PARTS };

#define SCALAR_LAPACK(name) REAL_OR_COMPLEX(LAPACKE_d##name, LAPACKE_z##name)

/* A symbol that the other compilation can reach. All others of the complex one are its own. */
#define SCALAR_ENTRY __attribute__((visibility("default")))
#define SCALAR_NAME(name) REAL_OR_COMPLEX(name, complex_##name)
#define SCALAR_PUBLIC(name) REAL_OR_COMPLEX(ritz_##name, ritz_complex_##name)

/* For a member of a struct that C and CUDA share. */
#define SCALAR_ALIGNED __attribute__((aligned(sizeof(scalar))))

SHARED_FUNCTION scalar conjugate_if(bool condition, scalar x)
{
    return condition ? scalar_conj(x) : x;
}

SHARED_FUNCTION double scalar_abs_squared(scalar x)
{
    return REAL_OR_COMPLEX(x * x,
                           scalar_real(x) * scalar_real(x) + scalar_imaginary(x) * scalar_imaginary(x));
}

/* The root of the square is several times as fast as hypot, where the square is in range. */
SHARED_FUNCTION double scalar_abs(scalar x)
{
    if (SCALAR_PARTS == 1 || scalar_imaginary(x) == 0)
        return fabs(scalar_real(x));
    const double squared = scalar_abs_squared(x);
    return squared > 1e-290 && squared < 1e290 ? sqrt(squared) : hypot(scalar_real(x), scalar_imaginary(x));
}

/* Within √2 of that, and cheaper still. */
SHARED_FUNCTION double scalar_abs_bound(scalar x)
{
    return REAL_OR_COMPLEX(fabs(x), fabs(scalar_real(x)) + fabs(scalar_imaginary(x)));
}

/* x / |x|, and ±1 for a zero. */
SHARED_FUNCTION scalar scalar_sign(scalar x)
{
    return scalar_imaginary(x) == 0 ? scalar_of(copysign(1.0, scalar_real(x)), 0) : x / scalar_abs(x);
}

SHARED_FUNCTION scalar scalar_ldexp(scalar x, int exponent)
{
    return scalar_of(ldexp(scalar_real(x), exponent), ldexp(scalar_imaginary(x), exponent));
}

SHARED_FUNCTION bool scalar_is_finite(scalar x)
{
    return isfinite(scalar_real(x)) && isfinite(scalar_imaginary(x));
}

#endif
