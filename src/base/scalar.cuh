/* C's `double complex` for CUDA. Unlike the standard library's it has no constructor to run, so it can lie in
 * shared memory, and it mixes with any real number. */
#ifndef RITZ_BASE_SCALAR_CUH
#define RITZ_BASE_SCALAR_CUH

#include "base/shared.h"

struct alignas(16) scalar {
    double re, im;

    scalar() = default;
    __host__ __device__ constexpr scalar(double real, double imaginary = 0) : re(real), im(imaginary)
    {
    }
};

#define scalar_of(re, im) scalar(re, im)

SHARED_FUNCTION double scalar_real(scalar x)
{
    return x.re;
}

SHARED_FUNCTION double scalar_imaginary(scalar x)
{
    return x.im;
}

SHARED_FUNCTION scalar scalar_conj(scalar x)
{
    return {x.re, -x.im};
}

SHARED_FUNCTION bool operator==(scalar x, scalar y)
{
    return x.re == y.re && x.im == y.im;
}

SHARED_FUNCTION bool operator!=(scalar x, scalar y)
{
    return !(x == y);
}

SHARED_FUNCTION scalar operator-(scalar x)
{
    return {-x.re, -x.im};
}

SHARED_FUNCTION scalar operator+(scalar x, scalar y)
{
    return {x.re + y.re, x.im + y.im};
}

SHARED_FUNCTION scalar operator-(scalar x, scalar y)
{
    return {x.re - y.re, x.im - y.im};
}

SHARED_FUNCTION scalar operator*(scalar x, scalar y)
{
    return {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
}

SHARED_FUNCTION scalar operator*(double x, scalar y)
{
    return {x * y.re, x * y.im};
}

SHARED_FUNCTION scalar operator*(scalar x, double y)
{
    return y * x;
}

SHARED_FUNCTION scalar operator/(scalar x, double y)
{
    return {x.re / y, x.im / y};
}

SHARED_FUNCTION scalar operator/(scalar x, scalar y)
{
    const double size = hypot(y.re, y.im);
    return x * scalar_conj(y / size) / size;
}

SHARED_FUNCTION void operator+=(scalar &x, scalar y)
{
    x = x + y;
}

SHARED_FUNCTION void operator-=(scalar &x, scalar y)
{
    x = x - y;
}

#endif
