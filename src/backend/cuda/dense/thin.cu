/* GEMM for a result of few columns, which is bound by reading the other factor. cuBLAS's tiles leave most of
 * the chip idle on it. Operands go straight from global memory to the tensor cores, with no alignment needed.
 */
#include <algorithm>

#include "backend/cuda/cuda.cuh"
#include "backend/cuda/tensor.cuh"

enum { TILE = 8, TALL_TILE = 16, THIN_THREADS = 128, STRIP = 32, FEWEST_ROWS = 64, SUMMING_WARPS = 16 };

__device__ static inline double entry_or_zero(view v, int64_t i, int64_t j, int64_t row_end)
{
    return i < row_end && j < v.columns ? __ldg(view_at(v, i, j)) : 0;
}

__device__ static inline void update(double alpha, double sum, double beta, double *entry)
{
    *entry = beta == 0 ? alpha * sum : alpha * sum + beta * *entry;
}

/* A warp takes a strip of the columns of a, over one part of the rows, and writes that part's share of aᵀb.
 */
template <int TILES, int DEPTH>
__global__ static void __launch_bounds__(THIN_THREADS)
    transposed_parts(view a, view b, int strips, int64_t rows_each, double *shares)
{
    const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
    const int64_t part = thread_index() / WARP / strips, column = thread_index() / WARP % strips * STRIP + g;
    const int64_t first = part * rows_each, end = min(first + rows_each, a.rows);
    if (first >= a.rows)
        return;
    double sums[STRIP / TALL_TILE][TILES][4] = {};
    for (int64_t row = first + t; row - t < end; row += DEPTH * TILE) {
        double left[DEPTH][STRIP / TALL_TILE][4];
        double2 right[DEPTH][TILES];
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
#pragma unroll
            for (int e = 0; e < STRIP / 4; e++)
                left[k][e / 4][e % 4] = entry_or_zero(a, row + k * TILE + e % 4 / 2 * 4,
                                                      column + e / 4 * TALL_TILE + e % 2 * 8, end);
#pragma unroll
            for (int n = 0; n < TILES; n++)
                right[k][n] = {entry_or_zero(b, row + k * TILE, n * TILE + g, end),
                               entry_or_zero(b, row + k * TILE + 4, n * TILE + g, end)};
        }
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
#pragma unroll
            for (int p = 0; p < STRIP / TALL_TILE * TILES; p++)
                tensor_multiply(left[k][p / TILES], right[k][p % TILES], sums[p / TILES][p % TILES]);
    }
#pragma unroll
    for (int p = 0; p < STRIP / TALL_TILE * TILES * 4; p++) {
        const int m = p / (4 * TILES), n = p / 4 % TILES, e = p % 4;
        const int64_t i = column + m * TALL_TILE + e / 2 * 8, j = n * TILE + 2 * t + e % 2;
        if (i < a.columns && j < b.columns)
            shares[(part * a.columns + i) * b.columns + j] = sums[m][n][e];
    }
}

/* A block takes WARP entries of c, and its rows of threads share out the parts in a fixed order. */
__global__ static void sum_parts(double alpha, const double *shares, int parts, double beta, view c)
{
    __shared__ double sums[SUMMING_WARPS][WARP];
    const int64_t entries = c.rows * c.columns, entry = (int64_t)blockIdx.x * WARP + threadIdx.x;
    double sum = 0;
#pragma unroll 8
    for (int part = threadIdx.y; part < parts && entry < entries; part += blockDim.y)
        sum += shares[part * entries + entry];
    sums[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.y > 0 || entry >= entries)
        return;
    for (unsigned w = 1; w < blockDim.y; w++)
        sum += sums[w][threadIdx.x];
    update(alpha, sum, beta, view_at(c, entry / c.columns, entry % c.columns));
}

template <int TILES, int DEPTH>
static ritz_status multiply_transposed(device *d, double alpha, view a, view b, double beta, view c)
{
    int blocks_each = 0;
    TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, transposed_parts<TILES, DEPTH>,
                                                      THIN_THREADS, 0));
    const int strips = (int)groups_of(a.columns, STRIP);
    const int resident = blocks_each * d->multiprocessors * (THIN_THREADS / WARP);
    /* One wave of warps if they fill it, and otherwise so many waves that the last one hardly matters. */
    const int wanted = 4 * strips <= resident ? resident / strips : 4 * resident / strips + 1;
    const int64_t rows_each = std::max<int64_t>(FEWEST_ROWS, groups_of(a.rows, wanted * STRIP) * STRIP);
    const int parts = (int)groups_of(a.rows, rows_each);
    workspace shares = {d};
    TRY(cuda_allocate(d, parts * c.rows * c.columns * sizeof(double), &shares.memory));
    transposed_parts<TILES, DEPTH>
        <<<(unsigned)groups_of((int64_t)parts * strips, THIN_THREADS / WARP), THIN_THREADS, 0, d->stream>>>(
            a, b, strips, rows_each, (double *)shares.memory);
    const dim3 threads(WARP, (unsigned)std::min<int64_t>(SUMMING_WARPS, groups_of(parts, 8)));
    sum_parts<<<(unsigned)groups_of(c.rows * c.columns, WARP), threads, 0, d->stream>>>(
        alpha, (const double *)shares.memory, parts, beta, c);
    return LAUNCHED();
}

/* Entries j and j + 1 of a row. An aligned pair may end one past the view, within the stride that every row
 * is allocated with. */
template <bool aligned> __device__ static inline double2 pair_or_zeros(view v, int64_t i, int64_t j)
{
    if (!aligned)
        return {entry_or_zero(v, i, j, v.rows), entry_or_zero(v, i, j + 1, v.rows)};
    const double2 pair =
        i < v.rows && j < v.columns ? __ldg((const double2 *)view_at(v, i, j)) : double2{0, 0};
    return {pair.x, j + 1 < v.columns ? pair.y : 0};
}

/* A warp takes a strip of the rows of a. A lane has two neighbouring depths, so that one load can bring both.
 */
template <int TILES, int DEPTH, bool aligned>
__global__ static void __launch_bounds__(THIN_THREADS, 3)
    rows_times_thin(double alpha, view a, view b, double beta, view c)
{
    const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
    const int64_t row = thread_index() / WARP * STRIP + g;
    double sums[STRIP / TALL_TILE][TILES][4] = {};
    for (int64_t column = 2 * t; column - 2 * t < a.columns; column += DEPTH * TILE) {
        double2 left[DEPTH][STRIP / TILE], right[DEPTH][TILES];
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
#pragma unroll
            for (int e = 0; e < STRIP / TILE; e++)
                left[k][e] = pair_or_zeros<aligned>(a, row + e * TILE, column + k * TILE);
#pragma unroll
            for (int n = 0; n < TILES; n++)
                right[k][n] = {entry_or_zero(b, column + k * TILE, n * TILE + g, b.rows),
                               entry_or_zero(b, column + k * TILE + 1, n * TILE + g, b.rows)};
        }
#pragma unroll
        for (int p = 0; p < DEPTH * STRIP / TALL_TILE * TILES; p++) {
            const int k = p / (STRIP / TALL_TILE * TILES), m = p / TILES % (STRIP / TALL_TILE), n = p % TILES;
            const double2 upper = left[k][2 * m], lower = left[k][2 * m + 1];
            tensor_multiply({upper.x, lower.x, upper.y, lower.y}, right[k][n], sums[m][n]);
        }
    }
#pragma unroll
    for (int pass = 0; pass < 2; pass++) { /* all loads first, so that they overlap */
#pragma unroll
        for (int p = 0; p < STRIP / TALL_TILE * TILES * 4; p++) {
            const int m = p / (4 * TILES), n = p / 4 % TILES, e = p % 4;
            const int64_t i = row + m * TALL_TILE + e / 2 * 8, j = n * TILE + 2 * t + e % 2;
            if (i < c.rows && j < c.columns && pass == 0)
                sums[m][n][e] = alpha * sums[m][n][e] + (beta == 0 ? 0 : beta * *view_at(c, i, j));
            else if (i < c.rows && j < c.columns)
                *view_at(c, i, j) = sums[m][n][e];
        }
    }
}

template <int TILES, int DEPTH>
static ritz_status multiply(device *d, double alpha, orientation op_a, view a, view b, double beta, view c)
{
    if (op_a != AS_IS)
        return multiply_transposed<TILES, DEPTH>(d, alpha, a, b, beta, c);
    const bool aligned = (uintptr_t)a.data % sizeof(double2) == 0 && a.stride % 2 == 0;
    const auto kernel = aligned ? rows_times_thin<TILES, DEPTH, true> : rows_times_thin<TILES, DEPTH, false>;
    kernel<<<(unsigned)groups_of(a.rows, STRIP * THIN_THREADS / WARP), THIN_THREADS, 0, d->stream>>>(
        alpha, a, b, beta, c);
    return LAUNCHED();
}

ritz_status cuda_thin_gemm(device *d, double alpha, orientation op_a, view a, view b, double beta, view c)
{
    const auto by_width = c.columns <= TILE       ? multiply<1, 4>
                          : c.columns <= 2 * TILE ? multiply<2, 2>
                                                  : multiply<THIN_COLUMNS / TILE, 2>;
    return by_width(d, alpha, op_a, a, b, beta, c);
}
