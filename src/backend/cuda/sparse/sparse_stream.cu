/* The merge path and COO. Every tile is the same work. It finishes the rows that lie wholly inside it, and
 * leaves the sums of its first row and of its unfinished last one for a second pass, which adds them in
 * order. */
#include "backend/cuda/sparse/sparse.cuh"

enum { RUN = 4, ROUND = RUN * WARP, HOT_THREADS = 1024, HOTTEST_BYTES = 128 << 10 };

template <typename T> struct stream_work {
    const T *hot;                 /* the packed rows of x */
    int hot_count, hottest_count; /* the hottest are kept in shared memory too */
    T *heads, *tails;             /* tiles × width each */
};

template <typename V> struct run {
    pack<int32_t, RUN> indices;
    V values[RUN];
};

template <typename V>
__device__ static inline run<V> read_run(const stream_layout &a, int64_t item, pack<int32_t, RUN> indices)
{
    run<V> r = {indices};
#pragma unroll
    for (int k = 0; k < RUN; k += FULL_PACK<V>) {
        const auto values = read<FULL_PACK<V>, STREAMED>((const V *)a.values + item + k);
        memcpy(r.values + k, &values, sizeof values);
    }
    return r;
}

template <typename T> __global__ static void pack_hot_rows(hot_columns hot, update<T> u, T *packed)
{
    if (own_item() < hot.count && own_column() < u.width)
        packed[own_item() * u.width + own_column()] =
            u.x[(int64_t)hot.columns[own_item()] * u.width + own_column()];
}

/* The state of a warp between the rounds of its tile. */
template <typename T> struct tile_progress {
    int64_t tile;
    int first_row, ended;
    T carry; /* of the row that has not ended */
};

/* Sums a round's terms by rows: first within each lane, then across the lanes since the last end of a row. */
template <typename V, typename T>
__device__ static inline void sum_round(const stream_layout &a, const update<T> &u, const stream_work<T> &w,
                                        int64_t item, const run<V> &r, T (&sums)[RUN], tile_progress<T> *t)
{
    const int lane = threadIdx.x % WARP;
    unsigned enders = 0;
    int number = t->ended;
    T open = lane == 0 ? t->carry : 0;
#pragma unroll
    for (int k = 0; k < RUN; k++) {
        const unsigned ends = __ballot_sync(FULL_WARP, r.indices.at[k] < 0);
        enders |= ends;
        number += __popc(ends & ((1U << lane) - 1));
        t->ended += __popc(ends);
        sums[k] = open + r.values[k] * sums[k];
        open = r.indices.at[k] < 0 ? 0 : sums[k];
    }
    const int start = WARP - 1 - __clz(enders & (FULL_WARP >> (WARP - 1 - lane)) | 1);
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
        const T other = __shfl_up_sync(FULL_WARP, open, distance);
        open += lane - distance >= start ? other : 0;
    }
    const T turned = __shfl_sync(FULL_WARP, open, (lane + WARP - 1) % WARP);
    T before = lane > 0 ? turned : 0;
    t->carry = turned; /* lane 0 has that of the last lane */
#pragma unroll
    for (int k = 0; k < RUN; k++) {
        if (r.indices.at[k] >= 0)
            continue;
        if (number == 0)
            w.heads[t->tile] = before + sums[k];
        else
            finish_padded<V>(u, a.owners ? a.owners[item + k] : t->first_row + number, 0,
                             pack<T, 1>{before + sums[k]});
        before = 0;
        number++;
    }
}

/* A warp takes a tile. Gathering x is what costs, and shared memory does that several times faster than L1.
 */
template <typename V, typename T>
__global__ static void __launch_bounds__(HOT_THREADS)
    tiles_times_vector(stream_layout a, update<T> u, stream_work<T> w)
{
    extern __shared__ int4 shared[];
    constexpr int ROUNDS = STREAM_TILE / ROUND;
    T *hottest = (T *)shared;
    for (int k = threadIdx.x; k < w.hottest_count; k += blockDim.x)
        hottest[k] = w.hot[k];
    __syncthreads();
    for (int64_t tile = thread_index() / WARP; tile < a.tiles; tile += thread_count() / WARP) {
        const int64_t item = tile * STREAM_TILE + threadIdx.x % WARP * RUN;
        tile_progress<T> t = {tile, __ldg(a.first_rows + tile), 0, 0};
        run<V> runs[ROUNDS];
        T factors[ROUNDS][RUN];
#pragma unroll
        for (int round = 0; round < ROUNDS; round++)
            runs[round] =
                read_run<V>(a, item + round * ROUND, read<RUN, STREAMED>(a.indices + item + round * ROUND));
#pragma unroll
        for (int k = 0; k < ROUNDS * RUN; k++) {
            const int index = runs[k / RUN].indices.at[k % RUN] & INT32_MAX;
            const T *from = index < w.hot_count ? w.hot + index : u.x + (index - w.hot_count);
            factors[k / RUN][k % RUN] = index < w.hottest_count ? hottest[index] : __ldg(from);
        }
#pragma unroll
        for (int round = 0; round < ROUNDS; round++)
            sum_round(a, u, w, item + round * ROUND, runs[round], factors[round], &t);
        if (threadIdx.x % WARP == 0)
            w.tails[tile] = t.carry;
    }
}

/* Cold rows of x are streamed, so that the hot ones stay in L2. `cold` lies as many rows before x as are hot.
 */
template <int N, typename T>
__device__ static inline pack<T, N> read_either(const T *hot, const T *cold, uint32_t index,
                                                uint32_t hot_count, uint32_t row_bytes)
{
    const T *from = (const T *)((const char *)(index < hot_count ? hot : cold) + (uint64_t)index * row_bytes);
    return index < hot_count ? read<N>(from) : read<N, STREAMED>(from);
}

/* A thread takes N columns of a tile. It reads indices one run ahead, so that it waits only once a run. */
template <typename V, typename T, int N, int WIDE_RUN>
__global__ static void __launch_bounds__(THREADS, WIDE_RUN > RUN ? 2 : 4)
    tiles_times_block(stream_layout a, update<T> u, stream_work<T> w)
{
    const int64_t tile = own_item(), end = (tile + 1) * STREAM_TILE;
    const int j = own_column() * N;
    if (tile >= a.tiles || j >= u.width)
        return;
    const int first_row = a.first_rows[tile];
    int number = 0;
    const T *hot = (w.hot_count > 0 ? w.hot : u.x) + j, *cold = u.x + j - (int64_t)w.hot_count * u.width;
    const uint32_t hot_count = w.hot_count > 0 ? w.hot_count : UINT32_MAX;
    pack<T, N> sum = {};
    pack<int32_t, RUN> ahead[WIDE_RUN / RUN];
    for (int k = 0; k < WIDE_RUN / RUN; k++)
        ahead[k] = read<RUN>(a.indices + tile * STREAM_TILE + k * RUN);
    for (int64_t item = tile * STREAM_TILE; item < end; item += WIDE_RUN) {
        run<V> runs[WIDE_RUN / RUN];
        pack<T, N> factors[WIDE_RUN];
#pragma unroll
        for (int k = 0; k < WIDE_RUN / RUN; k++) {
            runs[k] = read_run<V>(a, item + k * RUN, ahead[k]);
            ahead[k] = read<RUN, STREAMED>(a.indices + min(item + WIDE_RUN, end - WIDE_RUN) + k * RUN);
        }
#pragma unroll
        for (int k = 0; k < WIDE_RUN; k++)
            factors[k] = read_either<N>(hot, cold, runs[k / RUN].indices.at[k % RUN] & INT32_MAX, hot_count,
                                        u.width * sizeof(T));
#pragma unroll
        for (int k = 0; k < WIDE_RUN; k++) {
            for (int n = 0; n < N; n++)
                sum.at[n] += runs[k / RUN].values[k % RUN] * factors[k].at[n];
            if (runs[k / RUN].indices.at[k % RUN] >= 0)
                continue;
            if (number == 0)
                *(pack<T, N> *)(w.heads + tile * u.width + j) = sum;
            else
                finish_padded<V>(u, a.owners ? a.owners[item + k] : first_row + number, j, sum);
            sum = {};
            number++;
        }
    }
    *(pack<T, N> *)(w.tails + tile * u.width + j) = sum;
}

template <typename V, typename T>
__global__ static void join_tiles(stream_layout a, update<T> u, stream_work<T> w)
{
    const int64_t tile = own_item();
    const int j = own_column();
    if (tile >= a.tiles || j >= u.width || a.first_rows[tile] == a.first_rows[tile + 1])
        return;
    const int64_t row = a.first_rows[tile];
    T sum = 0;
#pragma unroll 16
    for (int64_t earlier = a.starts[row] / STREAM_TILE; earlier < tile; earlier++)
        sum += w.tails[earlier * u.width + j];
    finish_padded<V>(u, row, j, pack<T, 1>{sum + w.heads[tile * u.width + j]});
}

template <typename T> __global__ static void start_rows(update<T> u)
{
    if (own_item() < u.csr.rows && own_column() < u.width)
        finish(u, own_item(), own_column(), pack<T, 1>{});
}

template <typename V, typename T>
static ritz_status sweep_vector(device *d, const stream_layout &a, update<T> u, stream_work<T> w)
{
    const auto kernel = tiles_times_vector<V, T>;
    if (w.hot_count == 0) {
        kernel<<<(unsigned)groups_of(a.tiles, THREADS / WARP), THREADS, 0, d->stream>>>(a, u, w);
        return LAUNCHED();
    }
    int bytes = 0;
    TRY(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, d->index));
    bytes = min(bytes, (int)HOTTEST_BYTES);
    w.hottest_count = min(w.hot_count, bytes / (int)sizeof(T));
    TRY(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    kernel<<<d->multiprocessors, HOT_THREADS, bytes, d->stream>>>(a, u, w);
    return LAUNCHED();
}

template <typename V, typename T, int N>
static ritz_status sweep_block(device *d, const stream_layout &a, update<T> u, stream_work<T> w)
{
    const column_launch launch = launch_by_columns(a.tiles, u.width / N);
    /* Short rows of x need more loads in flight, and long ones more warps. */
    const auto kernel =
        u.width * sizeof(T) <= 64 ? tiles_times_block<V, T, N, 2 * RUN> : tiles_times_block<V, T, N, RUN>;
    kernel<<<launch.blocks, launch.threads, 0, d->stream>>>(a, u, w);
    return LAUNCHED();
}

template <typename V, typename T>
static ritz_status multiply(device *d, const sparse_layout *layout, update<T> u)
{
    const stream_layout &a = layout->stream;
    const column_launch rows = launch_by_columns(u.csr.rows, u.width),
                        hot = launch_by_columns(layout->hot.count, u.width),
                        tiles = launch_by_columns(a.tiles, u.width);
    if (a.owners && layout->by == BY_STREAM)
        start_rows<<<rows.blocks, rows.threads, 0, d->stream>>>(u);
    if (a.owners)
        u = update<T>{u.alpha, 0, 1, u.width, u.x, nullptr, nullptr, u.y, {}};
    workspace memory = {d};
    TRY(cuda_allocate(d, (layout->hot.count + 2 * a.tiles) * u.width * sizeof(T), &memory.memory));
    T *packed = (T *)memory.memory, *heads = packed + layout->hot.count * u.width;
    const stream_work<T> w = {packed, (int)layout->hot.count, 0, heads, heads + a.tiles * u.width};
    if (layout->hot.count > 0)
        pack_hot_rows<<<hot.blocks, hot.threads, 0, d->stream>>>(layout->hot, u, packed);
    const auto sweep = u.width == 1          ? sweep_vector<V, T>
                       : takes_full_packs(u) ? sweep_block<V, T, FULL_PACK<T>>
                                             : sweep_block<V, T, 1>;
    TRY(sweep(d, a, u, w));
    join_tiles<V><<<tiles.blocks, tiles.threads, 0, d->stream>>>(a, u, w);
    return LAUNCHED();
}

ritz_status cuda_multiply_stream(device *d, const sparse_layout *a, const recurrence *r)
{
    return IN_PRECISION(multiply, d, a, r);
}
