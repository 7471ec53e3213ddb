/* What the kernels of the factorization and of its solves share. */
#ifndef RITZ_BACKEND_CUDA_FRONT_CUH
#define RITZ_BACKEND_CUDA_FRONT_CUH

#include "backend/cuda/cuda.cuh"
#include "backend/cuda/tensor.cuh"
#include "backend/kernels/front.h"

enum { BLOCK = WARP, TILE = 32, SLICE = 8 /* of the depth, for one multiplication */ };

/* A warp's share of TILE rows and 16 columns for each of HALVES, as results of tensor_multiply. */
template <int HALVES> using tile_sums = scalar[TILE / 16][2 * HALVES][4];

static inline size_t combining_bytes(int warps)
{
    return warps / 2 * 16 * WARP * sizeof(scalar);
}

/* Sums the shares of a block's warps into the first `kept`, a power of two, in a fixed order. */
template <int HALVES> __device__ static inline void combine_warps(int kept, tile_sums<HALVES> &sums)
{
    extern __shared__ scalar shares[][16][WARP];
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    for (int half = blockDim.x / WARP / 2; half >= kept; half /= 2) {
#pragma unroll
        for (int m = 0; m < TILE / 16; m++) {
            __syncthreads();
#pragma unroll
            for (int e = 0; e < 8 * HALVES; e++)
                if (warp >= half && warp < 2 * half)
                    shares[warp - half][e][lane] = sums[m][e / 4][e % 4];
            __syncthreads();
#pragma unroll
            for (int e = 0; e < 8 * HALVES; e++)
                if (warp < half)
                    sums[m][e / 4][e % 4] += shares[warp][e][lane];
        }
    }
}

ritz_status cuda_front_solve(device *d, const front_plan *p, front_pass pass, const front_tile *tiles,
                             int count, front_vectors v);

#endif
