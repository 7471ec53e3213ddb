#include <mma.h>

#include "backend/cuda/cuda.cuh"
#include "backend/kernels_jacobi.h"

namespace wmma = nvcuda::wmma;

/* Rows are padded against bank conflicts: by one for single entries, and by four for the tensor cores. */
enum { SIDE = JACOBI_PAIR, HALF = JACOBI_BLOCK, TURN_PITCH = SIDE + 1, APPLY_PITCH = SIDE + 4 };

struct turn_memory {
    double a[SIDE][TURN_PITCH], rotation[SIDE][TURN_PITCH];
    jacobi_angle angles[HALF];
    double tangents[HALF], shares[HALF];
    jacobi_partners rows[HALF];
};

__device__ static jacobi_partners blocks_of(const jacobi_round &r, int pair)
{
    return jacobi_pairing((int)(r.a.rows / HALF), r.round, pair);
}

/* The same sum in every thread of a block of HALF × HALF. */
__device__ static double sum_over_block(double value, double *shares)
{
    for (int pass = 0; pass < 2; pass++) {
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            value += __shfl_xor_sync(FULL_WARP, value, distance);
        __syncthreads();
        if (pass == 0 && threadIdx.x == 0)
            shares[threadIdx.y] = value;
        __syncthreads();
        value = pass == 0 ? shares[threadIdx.x] : value;
    }
    return value;
}

/* Thread (x, y) turns the 2 × 2 block where the rows of pair y meet the columns of pair x. */
__device__ static void update_block(turn_memory &m)
{
    const int x = threadIdx.x, y = threadIdx.y;
    const int p = m.rows[y].low, q = m.rows[y].high, u = m.rows[x].low, v = m.rows[x].high;
    const jacobi_angle angle = m.angles[y];
    if (x == y && m.tangents[y] != 0) {
        m.a[p][p] -= m.tangents[y] * m.a[p][q];
        m.a[q][q] += m.tangents[y] * m.a[p][q];
        m.a[p][q] = m.a[q][p] = 0;
    } else if (x != y) {
        double entries[4] = {m.a[p][u], m.a[p][v], m.a[q][u], m.a[q][v]};
        jacobi_turn(angle, &entries[0], &entries[2]);
        jacobi_turn(angle, &entries[1], &entries[3]);
        jacobi_turn(m.angles[x], &entries[0], &entries[1]);
        jacobi_turn(m.angles[x], &entries[2], &entries[3]);
        m.a[p][u] = entries[0], m.a[p][v] = entries[1], m.a[q][u] = entries[2], m.a[q][v] = entries[3];
    }
    for (int j = x; j < SIDE; j += HALF)
        jacobi_turn(angle, &m.rotation[p][j], &m.rotation[q][j]);
}

__global__ static void __launch_bounds__(HALF *HALF) turn_each_pair(jacobi_round r)
{
    extern __shared__ __align__(32) double shared[];
    turn_memory &m = *(turn_memory *)shared;
    const jacobi_partners blocks = blocks_of(r, blockIdx.x);
    const int x = threadIdx.x, y = threadIdx.y;
    double squares = 0, turns = 0;
    for (int quarter = 0; quarter < 4; quarter++) {
        const int i = y + quarter / 2 * HALF, j = x + quarter % 2 * HALF;
        m.rotation[i][j] = i == j;
        if (i <= j) {
            const double entry = m.a[i][j] = m.a[j][i] =
                r.a.data[jacobi_row(blocks, i) * r.a.stride + jacobi_row(blocks, j)];
            squares += jacobi_counts_entry(r.round, i, j) ? entry * entry : 0;
        }
    }
    for (int round = 0; round < SIDE - 1; round++) {
        __syncthreads();
        if (y == 0) {
            const jacobi_partners k = m.rows[x] = jacobi_pairing(SIDE, round, x);
            const double tangent = m.tangents[x] =
                jacobi_tangent(m.a[k.low][k.low], m.a[k.low][k.high], m.a[k.high][k.high]);
            m.angles[x] = jacobi_angle_of(tangent);
            turns += tangent != 0;
        }
        __syncthreads();
        update_block(m);
    }
    const jacobi_outcome outcome = {sum_over_block(turns, m.shares), sum_over_block(squares, m.shares)};
    if (x == 0 && y == 0)
        r.outcomes[blockIdx.x] = outcome;
    for (int quarter = 0; quarter < 4; quarter++) {
        const int i = y + quarter / 2 * HALF, j = x + quarter % 2 * HALF;
        r.rotations[((int64_t)blockIdx.x * SIDE + i) * SIDE + j] = m.rotation[i][j];
        if (i <= j)
            r.a.data[jacobi_row(blocks, i) * r.a.stride + jacobi_row(blocks, j)] = m.a[i][j];
    }
}

static ritz_status turn_pairs(device *d, const jacobi_round *r)
{
    TRY(cudaFuncSetAttribute(turn_each_pair, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             sizeof(turn_memory)));
    turn_each_pair<<<(unsigned)(r->a.rows / SIDE), dim3(HALF, HALF), sizeof(turn_memory), d->stream>>>(*r);
    return LAUNCHED();
}

typedef double padded_tile[SIDE][APPLY_PITCH];

/* Rows of the storage are read and written whole. A quarter below the diagonal lies there transposed. */
template <bool stores>
__device__ static void exchange(view a, bool is_triangle, jacobi_partners rows, jacobi_partners columns,
                                padded_tile &tile)
{
#pragma unroll
    for (int pass = 0; pass < SIDE * SIDE / THREADS; pass++) {
        const int e = pass * THREADS + threadIdx.x, line = e / HALF % HALF, along = e % HALF;
        const int top = e / (2 * HALF * HALF) * HALF, left = e / (HALF * HALF) % 2 * HALF;
        const int64_t i = jacobi_row(rows, top), j = jacobi_row(columns, left);
        const bool flipped = is_triangle && i > j;
        double &stored = a.data[((flipped ? j : i) + line) * a.stride + (flipped ? i : j) + along];
        double &held = tile[top + (flipped ? along : line)][left + (flipped ? line : along)];
        (stores ? stored : held) = stores ? held : stored;
    }
}

/* tile ← R tile, or tile Rᵀ. Each of the eight warps makes 16 × 32 of it on the tensor cores. */
template <bool from_left>
__device__ static void rotate_tile(const double *rotation, padded_tile &held, padded_tile &tile)
{
    for (int e = threadIdx.x; e < SIDE * SIDE; e += THREADS)
        held[e / SIDE][e % SIDE] = rotation[e];
    __syncthreads();
    const int top = threadIdx.x / WARP / 2 * 16, left = threadIdx.x / WARP % 2 * 32;
    wmma::fragment<wmma::accumulator, 8, 8, 4, double> sums[8];
#pragma unroll
    for (int f = 0; f < 8; f++)
        wmma::fill_fragment(sums[f], 0.0);
#pragma unroll 4
    for (int k = 0; k < SIDE; k += 4) {
        wmma::fragment<wmma::matrix_a, 8, 8, 4, double, wmma::row_major> a[2];
        wmma::fragment<wmma::matrix_b, 8, 8, 4, double,
                       std::conditional_t<from_left, wmma::row_major, wmma::col_major>>
            b;
#pragma unroll
        for (int i = 0; i < 2; i++)
            wmma::load_matrix_sync(a[i], &(from_left ? held : tile)[top + 8 * i][k], APPLY_PITCH);
#pragma unroll
        for (int j = 0; j < 4; j++) {
            wmma::load_matrix_sync(b, from_left ? &tile[k][left + 8 * j] : &held[left + 8 * j][k],
                                   APPLY_PITCH);
            wmma::mma_sync(sums[j], a[0], b, sums[j]);
            wmma::mma_sync(sums[4 + j], a[1], b, sums[4 + j]);
        }
    }
    __syncthreads();
#pragma unroll
    for (int f = 0; f < 8; f++)
        wmma::store_matrix_sync(&tile[top + f / 4 * 8][left + f % 4 * 8], sums[f], APPLY_PITCH,
                                wmma::mem_row_major);
}

/* Layer 0 of the grid takes the matrix, and layer 1 the vectors. */
__global__ static void __launch_bounds__(THREADS) apply_to_tiles(jacobi_round r)
{
    extern __shared__ __align__(32) double shared[];
    padded_tile &tile = ((padded_tile *)shared)[0], &held = ((padded_tile *)shared)[1];
    const int down = blockIdx.y, across = blockIdx.x;
    const bool in_matrix = blockIdx.z == 0;
    const bool turns_rows = r.outcomes[down].turns > 0,
               turns_columns = in_matrix && r.outcomes[across].turns > 0;
    if ((in_matrix && down >= across) || !(turns_rows || turns_columns))
        return;
    const jacobi_partners rows = blocks_of(r, down);
    const jacobi_partners columns =
        in_matrix ? blocks_of(r, across) : jacobi_partners{2 * across, 2 * across + 1};
    const view target = in_matrix ? r.a : r.vectors;
    exchange<false>(target, in_matrix, rows, columns, tile);
    if (turns_rows)
        rotate_tile<true>(r.rotations + (int64_t)down * SIDE * SIDE, held, tile);
    if (turns_columns)
        rotate_tile<false>(r.rotations + (int64_t)across * SIDE * SIDE, held, tile);
    __syncthreads();
    exchange<true>(target, in_matrix, rows, columns, tile);
}

static ritz_status apply(device *d, const jacobi_round *r)
{
    const unsigned pairs = (unsigned)(r->a.rows / SIDE);
    TRY(cudaFuncSetAttribute(apply_to_tiles, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             2 * sizeof(padded_tile)));
    apply_to_tiles<<<dim3(pairs, pairs, r->vectors.data ? 2 : 1), THREADS, 2 * sizeof(padded_tile),
                     d->stream>>>(*r);
    return LAUNCHED();
}

const struct jacobi_kernels cuda_jacobi_kernels = {turn_pairs, apply};
