/* BSR × a wide block of vectors. A warp takes a group of block rows, with 16 bytes of each row of x to a
 * lane. It reads the rows of x for two columns at a time, while the next chunk's values are on their way to
 * shared memory. All its branches are the same for the whole warp. */
#include <cuda_pipeline.h>

#include "backend/cuda/sparse/sparse.cuh"

enum { CHUNK = 8, WARPS = 4, MEMBER_BITS = (1 << GROUP_ROWS) - 1 };

template <typename V, int B> struct alignas(16) padded {
    V at[B * B];
};

template <typename T, int B> struct block_of_rows {
    pack<T, FULL_PACK<T>> row[B];
};

template <typename T, int B>
__device__ static inline block_of_rows<T, B> read_rows(const T *x, int width, uint32_t word)
{
    block_of_rows<T, B> rows;
#pragma unroll
    for (int k = 0; k < B; k++)
        rows.row[k] =
            read<FULL_PACK<T>>((const T *)((const char *)x + (uint64_t)((word >> GROUP_ROWS) * B + k) *
                                                                 (uint32_t)(width * sizeof(T))));
    return rows;
}

template <typename V, typename T, int B>
__device__ static inline void add_column(uint32_t word, const block_of_rows<T, B> &x,
                                         const padded<V, B> *&values, block_of_rows<T, B> (&sums)[GROUP_ROWS])
{
#pragma unroll
    for (int m = 0; m < GROUP_ROWS; m++) {
        if (!(word >> m & 1))
            continue;
        const padded<V, B> block = *values++;
#pragma unroll
        for (int k = 0; k < B; k++)
#pragma unroll
            for (int i = 0; i < B; i++)
#pragma unroll
                for (int n = 0; n < FULL_PACK<T>; n++)
                    sums[m].row[i].at[n] += block.at[i * B + k] * x.row[k].at[n];
    }
}

/* The first CHUNK lanes hold the chunk's columns. Moves `from` past its blocks. */
template <typename V, int B>
__device__ static inline void request_values(uint32_t words, const padded<V, B> *&from, padded<V, B> *to)
{
    const int blocks = __reduce_add_sync(FULL_WARP, threadIdx.x < CHUNK ? __popc(words & MEMBER_BITS) : 0);
#pragma unroll 1
    for (int k = threadIdx.x; k < blocks * (int)(sizeof *to / sizeof(int4)); k += WARP)
        __pipeline_memcpy_async((int4 *)to + k, (const int4 *)from + k, sizeof(int4));
    __pipeline_commit();
    from += blocks;
}

/* Each member has a share of the lanes, and each lane some sectors of its rows. */
template <int B, typename T>
__device__ static inline void prefetch_group(const update<T> &u, const int32_t *members, int first_column)
{
    constexpr int SHARE = WARP / GROUP_ROWS, SECTOR = 32 / sizeof(T);
    const int64_t member = __ldg(members + threadIdx.x / SHARE);
    const int end = member < 0 ? 0 : min(u.width, first_column + WARP * FULL_PACK<T>);
#pragma unroll 1
    for (int j = first_column + threadIdx.x % SHARE * SECTOR; j < end; j += SHARE * SECTOR)
        for (int i = 0; i < B; i++)
            prefetch_terms(u, member * B + i, j);
}

template <typename V, typename T, int B>
__global__ static void __launch_bounds__(WARPS *WARP, 16 / WARPS)
    groups_times_block(group_layout a, update<T> u, unsigned panels)
{
    __shared__ padded<V, B> staged[WARPS][2][CHUNK * GROUP_ROWS];
    const int64_t group = (int64_t)(blockIdx.x / panels) * WARPS + threadIdx.y;
    if (group >= a.count)
        return;
    const int j = (blockIdx.x % panels * WARP + threadIdx.x) * FULL_PACK<T>, lane = threadIdx.x;
    const T *x = u.x + (j < u.width ? j : 0);
    const pack<int32_t, GROUP_ROWS> members = read<GROUP_ROWS>(a.members + group * GROUP_ROWS);
    const uint32_t *columns = a.columns + a.offsets[group] + lane;
    const padded<V, B> *from = (const padded<V, B> *)a.values + a.block_offsets[group];
    int left = (int)(a.offsets[group + 1] - a.offsets[group]);
    uint32_t words = lane < left ? __ldg(columns) : 0, word = __shfl_sync(FULL_WARP, words, 0);
    request_values(words, from, staged[threadIdx.y][0]);
    block_of_rows<T, B> even = read_rows<T, B>(x, u.width, word), sums[GROUP_ROWS] = {};
    if (u.beta != 0 || u.forcing)
        prefetch_group<B>(u, a.members + group * GROUP_ROWS, j - lane * FULL_PACK<T>);
    for (int half = 0; left > 0; left -= CHUNK, half ^= 1) {
        columns += CHUNK;
        const uint32_t later_words = lane < left - CHUNK ? __ldg(columns) : 0;
        request_values(__shfl_down_sync(FULL_WARP, words, CHUNK), from, staged[threadIdx.y][half ^ 1]);
        __pipeline_wait_prior(1);
        __syncwarp();
        const padded<V, B> *values = staged[threadIdx.y][half];
#pragma unroll 1
        for (int k = 0; k < min(left, (int)CHUNK); k += 2) {
            const uint32_t odd_word = __shfl_sync(FULL_WARP, words, k + 1),
                           even_word = __shfl_sync(FULL_WARP, words, k + 2);
            const block_of_rows<T, B> odd = read_rows<T, B>(x, u.width, odd_word);
            add_column(word, even, values, sums);
            even = read_rows<T, B>(x, u.width, word = even_word);
            add_column(odd_word, odd, values, sums);
        }
        __syncwarp();
        words = later_words;
    }
#pragma unroll
    for (int m = 0; m < GROUP_ROWS; m++)
        if (members.at[m] >= 0 && j < u.width)
            finish_padded<V>(u, (int64_t)members.at[m] * B, j, sums[m].row);
}

template <typename V, typename T> static ritz_status multiply(device *d, const sparse_layout *a, update<T> u)
{
    const unsigned panels = (unsigned)groups_of(u.width, WARP * FULL_PACK<T>);
    const auto kernel = a->rows.size == 2 ? groups_times_block<V, T, 2> : groups_times_block<V, T, 3>;
    kernel<<<(unsigned)groups_of(a->groups.count, WARPS) * panels, dim3(WARP, WARPS), 0, d->stream>>>(
        a->groups, u, panels);
    return LAUNCHED();
}

ritz_status cuda_groups_times_block(device *d, const sparse_layout *a, const recurrence *r)
{
    return IN_PRECISION(multiply, d, a, r);
}
