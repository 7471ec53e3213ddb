/* The three kernels of a round of block Jacobi, for tiles of T. */
#ifndef RITZ_BACKEND_CUDA_DENSE_JACOBI_ROUND_CUH
#define RITZ_BACKEND_CUDA_DENSE_JACOBI_ROUND_CUH

#include <cuda_pipeline.h>

#include "backend/cuda/dense/jacobi_patch.cuh"
#include "backend/cuda/dense/jacobi_small.cuh"

constexpr int SQUARE = JACOBI_PAIR * JACOBI_PAIR, TURN_THREADS = small_shape<JACOBI_PAIR>::threads;
constexpr int UPDATE_WARPS = 4, UPDATE_THREADS = UPDATE_WARPS * WARP;

struct jacobi_round {
    jacobi_matrix m;
    int count; /* of pairs */
    int run;   /* how many squares of the matrix one thread block updates */
    const jacobi_partners *pairs;
    void *rotations; /* for each pair: R in patches, where its rows become R times themselves */
    int *is_active;  /* for each pair: whether R is other than the identity */
};

/* The row and the column, within a pair, of entry e of its three tiles in the order of memory. */
__device__ static inline int2 entry_of_pair(int e)
{
    const int tile = e / JACOBI_TILE, patch = e % JACOBI_TILE / PATCH;
    return {tile / 2 * JACOBI_BLOCK + patch / TILE_PATCHES * PATCH_SIDE + e % PATCH / PATCH_SIDE,
            (tile > 0) * JACOBI_BLOCK + patch % TILE_PATCHES * PATCH_SIDE + e % PATCH_SIDE};
}

template <typename T>
__device__ static inline T &stored_entry(const jacobi_matrix &m, jacobi_partners blocks, int e)
{
    const int tile = e / JACOBI_TILE;
    return (
        (T *)m.entries)[entry_tile(tile == 2 ? blocks.high : blocks.low, tile ? blocks.high : blocks.low) +
                        e % JACOBI_TILE];
}

template <typename T> __global__ static void __launch_bounds__(TURN_THREADS, 2) turn_pairs(jacobi_round r)
{
    using work = typename precision<T>::sum;
    constexpr int passes = 3 * JACOBI_TILE / TURN_THREADS;
    __shared__ small_matrix<work, JACOBI_PAIR> s;
    __shared__ small_order<JACOBI_PAIR> order;
    const jacobi_partners blocks = r.pairs[blockIdx.x];
    const int own = threadIdx.x;
    T loaded[passes];
#pragma unroll
    for (int pass = 0; pass < passes; pass++)
        loaded[pass] = stored_entry<T>(r.m, blocks, pass * TURN_THREADS + own);
    if (own < JACOBI_PAIR)
        s.at(own, own) = (work)r.m.diagonal[row_of_pair(blocks, own)];
#pragma unroll
    for (int pass = 0; pass < passes; pass++)
        if (const int2 at = entry_of_pair(pass * TURN_THREADS + own); at.x < at.y)
            s.at(at.x, at.y) = (work)loaded[pass];
    __syncthreads();
    vector_part<work, JACOBI_PAIR> vectors;
    bool is_active = is_restless<ACROSS_HALVES>(s, r.m.threshold);
    if (is_active)
        small_sweep<ACROSS_HALVES>(s, vectors, r.m.threshold);
    for (int more = 0;
         blocks.is_thorough && more < JACOBI_THOROUGH_SWEEPS && is_restless<ALL_ROWS>(s, r.m.threshold);
         more++) {
        small_sweep<ALL_ROWS>(s, vectors, r.m.threshold);
        is_active = true;
    }
    order.sort(s, r.m.sorts_by_size, is_active ? real_rows(&r.m, blocks) : 0);
    T *rotation = (T *)r.rotations + (int64_t)blockIdx.x * SQUARE;
#pragma unroll
    for (int c = 0; c < vectors.held; c++) {
        const int *ranks = order.ranks + vectors.column(c);
        rotation[place_in_patches(ranks[0], vectors.row(), STRIP_PATCHES)] = (T)vectors.even[c];
        rotation[place_in_patches(ranks[JACOBI_BLOCK], vectors.row(), STRIP_PATCHES)] = (T)vectors.odd[c];
    }
    if (own == 0)
        r.is_active[blockIdx.x] = is_active;
    if (!is_active)
        return;
    if (own < JACOBI_PAIR)
        r.m.diagonal[row_of_pair(blocks, own)] = order.diagonal[order.origins[own]];
#pragma unroll 4
    for (int e = own; e < 3 * JACOBI_TILE; e += TURN_THREADS) {
        const int2 at = entry_of_pair(e);
        stored_entry<T>(r.m, blocks, e) =
            (T)(at.x == at.y ? 0 : s.at(order.origins[at.x], order.origins[at.y]));
    }
}

/* Starts a copy to shared memory, as one group, by `threads` threads of which this is number `own`. */
template <int bytes, int threads>
__device__ static inline void start_copy(void *to, const void *from, int own)
{
#pragma unroll
    for (int done = 0; done < bytes; done += 16 * threads)
        __pipeline_memcpy_async((char *)to + done + 16 * own, (const char *)from + done + 16 * own, 16);
    __pipeline_commit();
}

template <typename T> struct alignas(16) patch_square {
    patch_of<T> patches[STRIP_PATCHES * STRIP_PATCHES][WARP];

    __device__ void fetch_rotation(const jacobi_round &r, int pair)
    {
        start_copy<sizeof patches, UPDATE_THREADS>(patches, (const T *)r.rotations + (int64_t)pair * SQUARE,
                                                   threadIdx.x);
    }

    __device__ patch_of<T> operator()(int n, int k) const
    {
        return patches[n * STRIP_PATCHES + k][threadIdx.x % WARP];
    }
};

/* The four tiles where two pairs meet. Each warp fetches one. */
template <typename T> struct alignas(16) tile_square {
    patch_of<T> tiles[UPDATE_WARPS][TILE_PATCHES][TILE_PATCHES][WARP];

    /* Returns whether the warp's tile will arrive transposed. */
    __device__ bool fetch(const jacobi_matrix &m, jacobi_partners rows, jacobi_partners columns)
    {
        const int warp = threadIdx.x / WARP;
        const int down = warp / 2 ? rows.high : rows.low, across = warp % 2 ? columns.high : columns.low;
        start_copy<sizeof tiles[0], WARP>(tiles[warp], (const T *)m.entries + entry_tile(down, across),
                                          threadIdx.x % WARP);
        return down > across;
    }

    __device__ void transpose_tile()
    {
        auto &tile = tiles[threadIdx.x / WARP];
        const int lane = threadIdx.x % WARP;
#pragma unroll
        for (int i = 0; i < TILE_PATCHES; i++) {
            tile[i][i][lane] = precision<T>::transposed(tile[i][i][lane]);
#pragma unroll
            for (int j = 0; j < i; j++) {
                const patch_of<T> lower = tile[i][j][lane];
                tile[i][j][lane] = precision<T>::transposed(tile[j][i][lane]);
                tile[j][i][lane] = precision<T>::transposed(lower);
            }
        }
    }

    __device__ patch_of<T> operator()(int n, int k) const
    {
        return tiles[n / TILE_PATCHES * 2 + k / TILE_PATCHES][n % TILE_PATCHES][k % TILE_PATCHES]
                    [threadIdx.x % WARP];
    }
};

/* Column n of this warp's strip of the square where two pairs meet. */
template <typename T>
__device__ static inline void store_patches(const jacobi_matrix &m, jacobi_partners rows,
                                            jacobi_partners columns, int n, patch_of<T> top,
                                            patch_of<T> bottom)
{
    const int warp = threadIdx.x / WARP, i = warp % 2 * 2, j = n % TILE_PATCHES;
    const int down = warp / 2 ? rows.high : rows.low, across = n / TILE_PATCHES ? columns.high : columns.low;
    patch_of<T> *tile = (patch_of<T> *)((T *)m.entries + entry_tile(down, across)) + threadIdx.x % WARP;
    if (down < across) {
        tile[(i * TILE_PATCHES + j) * WARP] = top;
        tile[((i + 1) * TILE_PATCHES + j) * WARP] = bottom;
    } else {
        tile[(j * TILE_PATCHES + i) * WARP] = precision<T>::transposed(top);
        tile[(j * TILE_PATCHES + i + 1) * WARP] = precision<T>::transposed(bottom);
    }
}

/* Pair p updates the squares that it shares with the next half of the pairs, round the circle. This gives the
 * first of those from `distance` on that has work and is this thread block's, or 0. */
__device__ static inline int next_distance(const jacobi_round &r, int distance)
{
    const int p = blockIdx.x, last = min((int)(blockIdx.y + 1) * r.run, (r.count - (2 * p >= r.count)) / 2);
    for (; distance <= last; distance++)
        if (r.is_active[p] || r.is_active[(p + distance) % r.count])
            return distance;
    return 0;
}

/* X ← Rp X Rqᵀ. Rp stays in registers; the next X arrives during the second product, and Rq during the first.
 */
template <typename T> __global__ static void __launch_bounds__(UPDATE_THREADS) update_entries(jacobi_round r)
{
    extern __shared__ __align__(16) char shared[];
    tile_square<T> &transposed_x = *(tile_square<T> *)shared;
    patch_square<T> &right = *(patch_square<T> *)(shared + sizeof transposed_x);
    const int p = blockIdx.x;
    int distance = next_distance(r, blockIdx.y * r.run + 1);
    if (distance == 0)
        return;
    const jacobi_partners rows = r.pairs[p];
    jacobi_partners next = r.pairs[(p + distance) % r.count];
    bool flipped = transposed_x.fetch(r.m, next, rows);
    const patch_of<T> *own = (const patch_of<T> *)((const T *)r.rotations + (int64_t)p * SQUARE) +
                             threadIdx.x / WARP * 2 * STRIP_PATCHES * WARP + threadIdx.x % WARP;
    strip_of<T> left, middle;
#pragma unroll
    for (int k = 0; k < 2 * STRIP_PATCHES; k++)
        left[k / STRIP_PATCHES][k % STRIP_PATCHES] = own[k * WARP];
    while (distance) {
        const jacobi_partners columns = next;
        right.fetch_rotation(r, (p + distance) % r.count);
        distance = next_distance(r, distance + 1);
        next = r.pairs[(p + distance) % r.count];
        __pipeline_wait_prior(1);
        __syncwarp();
        if (flipped)
            transposed_x.transpose_tile();
        __syncthreads();
        multiply_strip<T>(
            left, [&](int n, int k) { return transposed_x(n, k); },
            [&](int n, patch_of<T> top, patch_of<T> bottom) { middle[0][n] = top, middle[1][n] = bottom; });
        __pipeline_wait_prior(0);
        __syncthreads();
        if (distance)
            flipped = transposed_x.fetch(r.m, next, rows);
        multiply_strip<T>(
            middle, [&](int n, int k) { return right(n, k); },
            [&](int n, patch_of<T> top, patch_of<T> bottom) {
                store_patches<T>(r.m, rows, columns, n, top, bottom);
            });
        __syncthreads();
    }
}

/* How many strips of the vectors a warp updates with one copy of R. */
template <typename T> constexpr int strips_per_warp = sizeof(T) == sizeof(double) ? 2 : 4;

/* V ← V Rᵀ. In float64 a diagonal entry near 1 gives up its 1, and the vector is added after the product: so
 * a small turn rounds it once, and not once for each term. */
template <typename T>
__global__ static void __launch_bounds__(UPDATE_THREADS, 3) update_vectors(jacobi_round r)
{
    constexpr bool is_fine = sizeof(T) == sizeof(double);
    __shared__ patch_square<T> right;
    __shared__ __align__(16) double kept[JACOBI_PAIR];
    if (!r.is_active[blockIdx.y])
        return;
    const jacobi_partners blocks = r.pairs[blockIdx.y];
    const int lane = threadIdx.x % WARP, strips = (int)(r.m.padded / (2 * PATCH_SIDE));
    right.fetch_rotation(r, blockIdx.y);
    const int first = blockIdx.x * UPDATE_WARPS * strips_per_warp<T>;
#pragma unroll 1
    for (int start = first; start < min(strips, first + UPDATE_WARPS * strips_per_warp<T>);
         start += UPDATE_WARPS) {
        T *top_row = (T *)r.m.vectors + (int64_t)(start + threadIdx.x / WARP) * (JACOBI_TILE / 2);
        patch_of<T> *const halves[2] = {(patch_of<T> *)(top_row + vector_tile(&r.m, 0, blocks.low)) + lane,
                                        (patch_of<T> *)(top_row + vector_tile(&r.m, 0, blocks.high)) + lane};
        const auto stored = [&](int i, int n) {
            return halves[n / TILE_PATCHES] + (i * TILE_PATCHES + n % TILE_PATCHES) * WARP;
        };
        strip_of<T> left;
#pragma unroll
        for (int k = 0; k < 2 * STRIP_PATCHES; k++)
            left[k / STRIP_PATCHES][k % STRIP_PATCHES] = __ldcs(stored(k / STRIP_PATCHES, k % STRIP_PATCHES));
        if (start == first) {
            __pipeline_wait_prior(0);
            __syncthreads();
            if (is_fine && threadIdx.x < JACOBI_PAIR) {
                double &entry =
                    ((double *)right.patches)[place_in_patches(threadIdx.x, threadIdx.x, STRIP_PATCHES)];
                entry -= kept[threadIdx.x] = entry > 0.5;
            }
            __syncthreads();
        }
        multiply_strip<T>(
            left, [&](int n, int k) { return right(n, k); },
            [&](int n, patch_of<T> top, patch_of<T> bottom) {
                if constexpr (is_fine) {
                    const double2 ones = ((const double2 *)kept)[n * 4 + lane % 4];
                    top = {top.x + ones.x * left[0][n].x, top.y + ones.y * left[0][n].y};
                    bottom = {bottom.x + ones.x * left[1][n].x, bottom.y + ones.y * left[1][n].y};
                }
                __stcs(stored(0, n), top);
                __stcs(stored(1, n), bottom);
            });
    }
}

#endif
