/* Products of patches on the tensor cores. Lane 4g + t of a warp holds entries (g, 2t) and (g, 2t + 1) of a
 * patch, which is the order in memory, and suits both factors and the result. */
#ifndef RITZ_BACKEND_CUDA_DENSE_JACOBI_PATCH_CUH
#define RITZ_BACKEND_CUDA_DENSE_JACOBI_PATCH_CUH

#include "backend/cuda/cuda.cuh"
#include "backend/cuda/tensor.cuh"
#include "backend/kernels/jacobi_tiles.h"

constexpr int STRIP_PATCHES = JACOBI_PAIR / PATCH_SIDE;

template <typename T> struct precision;

template <> struct precision<double> {
    using sum = double;
    using patch = double2;

    __device__ static patch rounded(double x, double y)
    {
        return {x, y};
    }

    /* Lanes of even and of odd rows take turns to give either of their entries. */
    __device__ static patch transposed(patch p)
    {
        const int lane = threadIdx.x % WARP, g = lane / 4, t = lane % 4, is_odd = g % 2;
        const double first = __shfl_sync(FULL_WARP, is_odd ? p.y : p.x, 4 * (2 * t + is_odd) + g / 2);
        const double second = __shfl_sync(FULL_WARP, is_odd ? p.x : p.y, 4 * (2 * t + 1 - is_odd) + g / 2);
        return {is_odd ? second : first, is_odd ? first : second};
    }

    __device__ static void multiply(const patch *top, const patch *bottom, const patch (&right)[2],
                                    sum (&c)[4])
    {
#pragma unroll
        for (int k = 0; k < 2; k++) {
            const double left[4] = {top[k].x, top[k].y, bottom[k].x, bottom[k].y};
            tensor_multiply_result(left, right[k], c);
        }
    }
};

template <> struct precision<__half> {
    using sum = float;
    using patch = unsigned;

    __device__ static patch rounded(float x, float y)
    {
        patch p;
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(p) : "f"(y), "f"(x));
        return p;
    }

    __device__ static patch transposed(patch p)
    {
        asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(p));
        return p;
    }

    __device__ static void multiply(const patch *top, const patch *bottom, const patch (&right)[2],
                                    sum (&c)[4])
    {
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
            "{%0,%1,%2,%3};"
            : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
            : "r"(top[0]), "r"(bottom[0]), "r"(top[1]), "r"(bottom[1]), "r"(right[0]), "r"(right[1]));
    }
};

template <typename T> using patch_of = typename precision<T>::patch;

/* 16 × 64, held by one warp. */
template <typename T> using strip_of = patch_of<T>[2][STRIP_PATCHES];

/* The product of a strip and the transpose of a 64 × 64 matrix, whose patch (n, k) is `right(n, k)`. The two
 * patches in column n of it go to `take(n, top, bottom)`. */
template <typename T, typename Source, typename Sink>
__device__ static inline void multiply_strip(const strip_of<T> &left, Source right, Sink take)
{
    using P = precision<T>;
    constexpr int together = 4; /* independent sums, to cover the latency of one */
#pragma unroll
    for (int first = 0; first < STRIP_PATCHES; first += together) {
        typename P::sum sums[together][4] = {};
#pragma unroll
        for (int k = 0; k < STRIP_PATCHES; k += 2)
#pragma unroll
            for (int n = 0; n < together; n++)
                P::multiply(&left[0][k], &left[1][k], {right(first + n, k), right(first + n, k + 1)},
                            sums[n]);
#pragma unroll
        for (int n = 0; n < together; n++)
            take(first + n, P::rounded(sums[n][0], sums[n][1]), P::rounded(sums[n][2], sums[n][3]));
    }
}

#endif
