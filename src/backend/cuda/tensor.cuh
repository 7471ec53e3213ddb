/* The float64 tensor cores. Lane 4g + t of a warp holds these entries:
 *
 *   a, 16 × 8: (g, t), (g + 8, t), (g, t + 4), (g + 8, t + 4)
 *   b,  8 × 8: (t, g), (t + 4, g)
 *   c, 16 × 8: (g, 2t), (g, 2t + 1), (g + 8, 2t), (g + 8, 2t + 1) */
#ifndef RITZ_BACKEND_CUDA_TENSOR_CUH
#define RITZ_BACKEND_CUDA_TENSOR_CUH

#include "base/scalar.h"

#if __CUDA_ARCH__ < 900
__device__ static inline void multiply_8x8x4(double a, double b, double &c0, double &c1)
{
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(c0), "+d"(c1)
        : "d"(a), "d"(b));
}
#endif

/* c += a b. Hopper needs its own, larger shape for its full rate. */
__device__ static inline void tensor_multiply(const double (&a)[4], double2 b, double (&c)[4])
{
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b.x), "d"(b.y));
#else
    multiply_8x8x4(a[0], b.x, c[0], c[1]);
    multiply_8x8x4(a[1], b.x, c[2], c[3]);
    multiply_8x8x4(a[2], b.y, c[0], c[1]);
    multiply_8x8x4(a[3], b.y, c[2], c[3]);
#endif
}

#ifdef SCALAR_IS_COMPLEX
struct scalar_pair {
    scalar x, y;
};

__device__ static inline void tensor_multiply(const scalar (&a)[4], scalar_pair b, scalar (&c)[4])
{
    const double a_re[4] = {a[0].re, a[1].re, a[2].re, a[3].re},
                 a_im[4] = {a[0].im, a[1].im, a[2].im, a[3].im};
    double re[4] = {c[0].re, c[1].re, c[2].re, c[3].re}, im[4] = {c[0].im, c[1].im, c[2].im, c[3].im};
    tensor_multiply(a_re, double2{b.x.re, b.y.re}, re);
    tensor_multiply(a_re, double2{b.x.im, b.y.im}, im);
    tensor_multiply(a_im, double2{-b.x.im, -b.y.im}, re);
    tensor_multiply(a_im, double2{b.x.re, b.y.re}, im);
#pragma unroll
    for (int e = 0; e < 4; e++)
        c[e] = {re[e], im[e]};
}
#else
using scalar_pair = double2;
#endif

/* The same with an earlier result as the left factor, which needs no exchange between lanes. Here b holds
 * (2t, g) and (2t + 1, g). */
__device__ static inline void tensor_multiply_result(const double (&a)[4], double2 b, double (&c)[4])
{
    const double reordered[4] = {a[0], a[2], a[1], a[3]};
    tensor_multiply(reordered, b, c);
}

#endif
