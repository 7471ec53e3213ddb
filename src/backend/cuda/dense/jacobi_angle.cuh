/* The angle of one rotation. A whole thread block waits for it, so its arithmetic has no branches. */
#ifndef RITZ_BACKEND_CUDA_DENSE_JACOBI_ANGLE_CUH
#define RITZ_BACKEND_CUDA_DENSE_JACOBI_ANGLE_CUH

#include "backend/kernels/jacobi.h"

/* Rutishauser's form. A cosine that rounds to 1 would lengthen the vectors a little with every small turn. */
template <typename T> struct alignas(2 * sizeof(T)) angle {
    T sine, half_tangent;

    __device__ void turn(T &x, T &y) const
    {
        const T first = x, second = y;
        x = first - sine * (second + half_tangent * first);
        y = second + sine * (first - half_tangent * second);
    }
};

/* The power of two that brings the larger of two numbers between 1 and 2, if it is normal. */
__device__ static inline double inverse_power(double x, double y)
{
    return __hiloint2double(0x7fe00000 - max(__double2hiint(x) & 0x7ff00000, __double2hiint(y) & 0x7ff00000),
                            0);
}

__device__ static inline float inverse_power(float x, float y)
{
    return __int_as_float(0x7f000000 - max(__float_as_int(x) & 0x7f800000, __float_as_int(y) & 0x7f800000));
}

/* These four are for numbers near 1. In float64 the hardware gives 20 bits, and one step triples them. */
__device__ static inline double inverse_root(double x)
{
    double y;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
    const double error = fma(-x, y * y, 1.0);
    return fma(fma(0.375, error, 0.5), y * error, y);
}

__device__ static inline double inverse(double x)
{
    double y;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
    const double error = fma(-x, y, 1.0);
    return fma(fma(error, error, error), y, y);
}

__device__ static inline float inverse_root(float x)
{
    return rsqrtf(x);
}

__device__ static inline float inverse(float x)
{
    return __fdividef(1, x);
}

template <typename T> __device__ static inline bool needs_turn(T a, T b, T d, jacobi_threshold threshold)
{
    const T unit = inverse_power(b, b), scaled = unit * b, share = unit * (T)threshold.relative;
    return (fabs(b) > (T)threshold.absolute) & !(scaled * scaled <= fabs((share * a) * (share * d)));
}

/* Clears b in [a b; b d] by the smaller angle. Scaling keeps the squares in range. */
template <typename T>
__device__ static inline angle<T> clear_entry(T &a, T &b, T &d, jacobi_threshold threshold)
{
    const bool turns = needs_turn(a, b, d, threshold);
    const T half_gap = d / 2 - a / 2, unit = inverse_power(half_gap, b);
    const T along = unit * fabs(half_gap), across = copysign(unit, half_gap) * b;
    const T root = inverse_root(along * along + across * across);
    const T cosine_squared = T(0.5) + along / 2 * root, secant = inverse_root(cosine_squared);
    const T sine = across / 2 * root * secant, half_tangent = sine * inverse(1 + cosine_squared * secant);
    const T moved = turns ? sine * secant * b : 0;
    a -= moved;
    d += moved;
    b = turns ? 0 : b;
    return {turns ? sine : 0, turns ? half_tangent : 0};
}

#endif
