#include "backend/cuda/sparse/walk.cuh"
#include "base/random.h"

__global__ static void fill(scalar value, scalar diagonal, view y)
{
    FOR_EACH_ENTRY (w, y)
        at(y, w) = w.i == w.j ? diagonal : value;
}

ritz_status cuda_fill(device *d, scalar value, scalar diagonal, view y)
{
    return LAUNCH_OVER(y, fill, value, diagonal, y);
}

__global__ static void draw(uint64_t seed, int64_t first_row, double low, double high, view y)
{
    FOR_EACH_ENTRY (w, y)
        for (int part = 0; part < SCALAR_PARTS; part++)
            ((double *)&at(y, w))[part] =
                low +
                __dmul_rn(high - low,
                          random_uniform(seed, SCALAR_PARTS * ((first_row + w.i) * y.columns + w.j) + part));
}

ritz_status cuda_random(device *d, uint64_t seed, int64_t first_row, double low, double high, view y)
{
    return LAUNCH_OVER(y, draw, seed, first_row, low, high, y);
}

__global__ static void add(scalar alpha, const scalar *column_factors, view x, scalar beta, view y)
{
    FOR_EACH_ENTRY (w, y) {
        const scalar scaled = (column_factors ? column_factors[w.j] : alpha) * at(x, w);
        at(y, w) = beta == 0 ? scaled : scaled + beta * at(y, w);
    }
}

ritz_status cuda_add(device *d, scalar alpha, view x, scalar beta, view y)
{
    return LAUNCH_OVER(y, add, alpha, nullptr, x, beta, y);
}

ritz_status cuda_add_scaled_columns(device *d, view x, const scalar *alpha, scalar beta, view y)
{
    return LAUNCH_OVER(y, add, 0, alpha, x, beta, y);
}

__global__ static void entrywise(entry_operation operation, view x, view y)
{
    FOR_EACH_ENTRY (w, y)
        at(y, w) = operation == ENTRY_ABSOLUTE ? scalar(scalar_abs(at(x, w))) : at(x, w) * at(y, w);
}

ritz_status cuda_entrywise(device *d, entry_operation operation, view x, view y)
{
    return LAUNCH_OVER(y, entrywise, operation, x, y);
}

__global__ static void gather(view x, const int32_t *picks, view y)
{
    FOR_EACH_ENTRY (w, y)
        at(y, w) = *view_at(x, w.i, picks ? picks[w.j] : w.j);
}

/* A tile passes through shared memory, so that both sides move whole rows. */
__global__ static void gather_transposed(orientation op, view x, const int32_t *picks, view y,
                                         unsigned tiles_across)
{
    __shared__ scalar tile[WARP][WARP + 1];
    const int64_t row = (int64_t)(blockIdx.x / tiles_across) * WARP,
                  column = blockIdx.x % tiles_across * WARP;
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    for (int k = warp; k < WARP && column + k < y.columns && row + lane < y.rows; k += THREADS / WARP)
        tile[k][lane] = *view_at(x, picks ? picks[column + k] : column + k, row + lane);
    __syncthreads();
    for (int k = warp; k < WARP && row + k < y.rows && column + lane < y.columns; k += THREADS / WARP)
        *view_at(y, row + k, column + lane) = op == TRANSPOSED ? scalar_conj(tile[lane][k]) : tile[lane][k];
}

ritz_status cuda_gather(device *d, orientation op, view x, const int32_t *picks, view y)
{
    if (op == AS_IS || y.rows * y.columns == 0)
        return LAUNCH_OVER(y, gather, x, picks, y);
    const unsigned across = (unsigned)groups_of(y.columns, WARP);
    gather_transposed<<<across *(unsigned)groups_of(y.rows, WARP), THREADS, 0, d->stream>>>(op, x, picks, y,
                                                                                            across);
    return LAUNCHED();
}

/* Row blockIdx.y of `sums` gets this block's share of the column sums of conj(x)∘y, or of x if y has no data.
 */
__global__ static void sum_columns(view x, view y, scalar *sums)
{
    __shared__ scalar shares[THREADS];
    const int64_t j = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned slot = threadIdx.y * blockDim.x + threadIdx.x;
    scalar sum = 0;
    if (j < x.columns) {
#pragma unroll 4
        for (int64_t i = blockIdx.y * blockDim.y + threadIdx.y; i < x.rows; i += gridDim.y * blockDim.y)
            sum += y.data ? scalar_conj(*view_at(x, i, j)) * *view_at(y, i, j) : *view_at(x, i, j);
    }
    shares[slot] = sum;
    for (unsigned half = THREADS / 2; half >= blockDim.x; half /= 2) {
        __syncthreads();
        if (slot < half)
            shares[slot] += shares[slot + half];
    }
    if (threadIdx.y == 0 && j < x.columns)
        sums[blockIdx.y * x.columns + j] = shares[slot];
}

/* Two passes and no atomics, so that the order of the sum is fixed. */
ritz_status cuda_column_dots(device *d, view x, view y, scalar *dots)
{
    if (x.columns == 0)
        return RITZ_OK;
    unsigned across = 1;
    while (across < WARP && across < x.columns)
        across *= 2;
    const dim3 threads(across, THREADS / across);
    const unsigned tiles = (unsigned)groups_of(x.columns, across);
    const unsigned parts = (unsigned)groups_of(blocks_for(d, x.rows * x.columns), 4 * tiles);
    workspace partial = {d};
    TRY(cuda_allocate(d, parts * x.columns * sizeof(scalar), &partial.memory));
    const view shares = {(scalar *)partial.memory, parts, x.columns, x.columns};
    sum_columns<<<dim3(tiles, parts), threads, 0, d->stream>>>(x, y, shares.data);
    sum_columns<<<tiles, threads, 0, d->stream>>>(shares, view{}, dots);
    return LAUNCHED();
}
