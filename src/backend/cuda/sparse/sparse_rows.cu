/* CSR and BSR × one vector. A team of lanes takes a block row, and each lane one row of a block at a time. */
#include "backend/cuda/sparse/sparse.cuh"

enum { ROWS_A_MULTIPROCESSOR = 256 };

/* A lane's share of the rows of blocks first … end − 1, counted as if the blocks were stacked. */
template <typename V, typename T, int B>
__device__ static inline T sum_share(const row_layout &a, const T *x, int64_t first, int64_t end, int lane,
                                     int sharers)
{
    constexpr int BATCH = B <= 2 ? 4 : B == 3 ? 3 : 2;
    const int count = (int)(end - first);
    const int32_t *indices = a.indices + first;
    const V *values = (const V *)a.values + (first * B + lane % B) * B;
    T sum = 0;
    for (int p = lane / B; p < count; p += BATCH * sharers) {
        int index[BATCH];
        V value[BATCH][B];
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            const bool present = k * sharers < count - p;
            const int64_t q = p + k * sharers;
            index[k] = present ? __ldg(indices + q) : -1;
#pragma unroll
            for (int c = 0; c < B; c++)
                value[k][c] = present ? __ldg(values + q * B * B + c) : 0;
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++)
#pragma unroll
            for (int c = 0; c < B; c++)
                sum += value[k][c] * (index[k] >= 0 ? __ldg(x + (int64_t)index[k] * B + c) : 0);
    }
    return sum;
}

template <typename V, typename T, int B> __global__ static void rows(row_layout a, update<T> u)
{
    const int64_t row = own_item();
    const int lane = threadIdx.x, team = blockDim.x, sharers = team / B;
    int64_t first = 0, end = 0;
    if (row < a.count) {
        first = __ldg(a.offsets + row);
        end = __ldg(a.offsets + row + 1);
    }
    const bool active =
        row < a.count && lane < sharers * B && (a.long_count == 0 || end - first <= a.longer_than);
    T sum = active ? sum_share<V, T, B>(a, u.x, first, end, lane, sharers) : 0;
    for (int distance = B; distance < sharers * B; distance *= 2) {
        const T other = __shfl_down_sync(FULL_WARP, sum, distance, team);
        sum += lane + distance < team ? other : 0;
    }
    if (active && lane < B && B == 1)
        finish(u, row, 0, pack<T, 1>{sum});
    else if (active && lane < B)
        finish_padded<V>(u, row * B + lane, 0, pack<T, 1>{sum});
}

/* A block of threads takes a row. */
template <typename V, typename T> __global__ static void long_rows(row_layout a, update<T> u)
{
    __shared__ T sums[THREADS / WARP];
    const int64_t row = a.long_rows[blockIdx.x];
    T sum = sum_share<V, T, 1>(a, u.x, a.offsets[row], a.offsets[row + 1], threadIdx.x, THREADS);
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(FULL_WARP, sum, distance);
    if (threadIdx.x % WARP == 0)
        sums[threadIdx.x / WARP] = sum;
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    for (int warp = 1; warp < THREADS / WARP; warp++)
        sum += sums[warp];
    finish(u, row, 0, pack<T, 1>{sum});
}

template <typename V, typename T>
static ritz_status multiply(device *d, const sparse_layout *layout, update<T> u)
{
    const row_layout &a = layout->rows;
    const auto kernel = a.size == 1   ? rows<V, T, 1>
                        : a.size == 2 ? rows<V, T, 2>
                        : a.size == 3 ? rows<V, T, 3>
                        : a.size == 4 ? rows<V, T, 4>
                                      : rows<V, T, 6>;
    /* A small matrix has lanes to spare, and gains from taking one entry with each, unless its rows alone
     * fill the chip. */
    const bool has_many_rows = a.count * a.size > ROWS_A_MULTIPROCESSOR * d->multiprocessors;
    const int each = a.blocks * a.size < FILLS_A_GPU && !has_many_rows ? 1 : a.size == 1 ? 16 : 8;
    const int team = lanes_for(a.size * groups_of(a.blocks + 1, each * a.count), WARP);
    const column_launch launch = launch_by_columns(a.count, team);
    if (a.long_count > 0)
        long_rows<V><<<(unsigned)a.long_count, THREADS, 0, d->stream>>>(a, u);
    kernel<<<launch.blocks, launch.threads, 0, d->stream>>>(a, u);
    return LAUNCHED();
}

ritz_status cuda_rows_times_vector(device *d, const sparse_layout *a, const recurrence *r)
{
    return IN_PRECISION(multiply, d, a, r);
}
