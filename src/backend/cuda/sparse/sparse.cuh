/* What the products of all formats share. V is the type of the matrix's values, T that of vectors and sums.
 */
#ifndef RITZ_BACKEND_CUDA_SPARSE_SPARSE_CUH
#define RITZ_BACKEND_CUDA_SPARSE_SPARSE_CUH

#include <type_traits>

#include "backend/cuda/cuda.cuh"
#include "backend/kernels/sparse.h"

/* Neighbouring numbers that move in one instruction. */
template <typename T, int N> struct alignas(N * sizeof(T)) pack {
    T at[N];
};

template <typename T> constexpr int FULL_PACK = 16 / sizeof(T);

enum cache_policy { KEPT, STREAMED };

/* Through the read-only path. What is streamed leaves the caches first. */
template <int N, cache_policy policy = KEPT, typename T>
__device__ static inline pack<T, N> read(const T *from)
{
    using bits =
        std::conditional_t<N * sizeof(T) == 16, int4, std::conditional_t<N * sizeof(T) == 8, int2, int>>;
    const bits word = policy == STREAMED ? __ldcs((const bits *)from) : __ldg((const bits *)from);
    pack<T, N> p;
    memcpy(&p, &word, sizeof p);
    return p;
}

/* A recurrence in its own type. */
template <typename T> struct update {
    T alpha, shift, beta;
    int width;
    const T *x, *forcing, *weights;
    T *y;
    csr_view
        csr; /* to sum a row again without its padding, as layout.h explains; no offsets, if there is none */
};

template <typename T> static inline update<T> update_of(const sparse_layout *a, const recurrence *r)
{
    return {(T)r->alpha,           (T)r->shift,           (T)r->beta, r->width, (const T *)r->x,
            (const T *)r->forcing, (const T *)r->weights, (T *)r->y,  a->csr};
}

__device__ static inline void prefetch(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* Asks early for what the end of a row will read, if that is y or the forcing. */
template <typename T> __device__ static inline void prefetch_terms(const update<T> &u, int64_t row, int j)
{
    const int64_t at = row * u.width + j;
    prefetch(u.beta != 0 ? u.y + at : u.forcing + at);
    prefetch(u.forcing ? u.forcing + at : u.y + at);
}

template <typename T> static inline bool are_aligned(const update<T> &u)
{
    return ((uintptr_t)u.x | (uintptr_t)u.y | (uintptr_t)u.forcing | (uintptr_t)u.weights) % 16 == 0;
}

template <typename T> static inline bool takes_full_packs(const update<T> &u)
{
    return u.width % FULL_PACK<T> == 0 && are_aligned(u);
}

/* What a recurrence adds to columns j … j + N − 1 of a row. Reading comes apart from using, so that the reads
 * of several rows can overlap. */
template <typename T, int N> struct row_terms {
    pack<T, N> own, old, forcing;
};

template <int N, typename T>
__device__ static inline row_terms<T, N> read_terms(const update<T> &u, int64_t row, int j)
{
    const int64_t at = row * u.width + j;
    row_terms<T, N> t = {};
    if (u.shift != 0)
        t.own = read<N>(u.x + at);
    if (u.beta != 0)
        t.old = read<N, STREAMED>(u.y + at);
    if (u.forcing)
        t.forcing = read<N, STREAMED>(u.forcing + at);
    return t;
}

template <typename T, int N>
__device__ static inline void finish(const update<T> &u, int64_t row, int j, pack<T, N> sum,
                                     row_terms<T, N> t)
{
    if (u.forcing && u.weights) {
        const pack<T, N> weights = read<N>(u.weights + j);
        for (int n = 0; n < N; n++)
            t.forcing.at[n] *= weights.at[n];
    }
    for (int n = 0; n < N; n++)
        sum.at[n] = u.alpha * (sum.at[n] - u.shift * t.own.at[n]) + (u.beta * t.old.at[n] + t.forcing.at[n]);
    *(pack<T, N> *)(u.y + row * u.width + j) = sum;
}

template <typename T, int N>
__device__ static inline void finish(const update<T> &u, int64_t row, int j, pack<T, N> sum)
{
    finish(u, row, j, sum, read_terms<N>(u, row, j));
}

template <typename V, typename T>
__device__ static inline T sum_without_padding(const update<T> &u, int64_t row, int j)
{
    T sum = 0;
#pragma unroll 1
    for (int64_t p = u.csr.offsets[row]; p < u.csr.offsets[row + 1]; p++)
        sum += (V)u.csr.values[p] * u.x[(int64_t)u.csr.indices[p] * u.width + j];
    return sum;
}

/* For the B rows from `row` on. */
template <typename V, typename T, int N, int B>
__device__ static inline void finish_padded(const update<T> &u, int64_t row, int j,
                                            const pack<T, N> (&sums)[B])
{
    T total = 0;
#pragma unroll
    for (int k = 0; k < B * N; k++)
        total += sums[k / N].at[k % N];
    if (isnan(total) && u.csr.offsets) {
#pragma unroll 1
        for (int k = 0; k < B * N; k++)
            finish(u, row + k / N, j + k % N, pack<T, 1>{sum_without_padding<V>(u, row + k / N, j + k % N)});
        return;
    }
    constexpr int TOGETHER = B > 3 ? 2 : B;
#pragma unroll
    for (int first = 0; first < B; first += TOGETHER) {
        row_terms<T, N> terms[TOGETHER];
#pragma unroll
        for (int i = 0; i < TOGETHER; i++)
            terms[i] = read_terms<N>(u, row + first + i, j);
#pragma unroll
        for (int i = 0; i < TOGETHER; i++)
            finish(u, row + first + i, j, sums[first + i], terms[i]);
    }
}

template <typename V, typename T, int N>
__device__ static inline void finish_padded(const update<T> &u, int64_t row, int j, pack<T, N> sum)
{
    const pack<T, N> sums[] = {sum};
    finish_padded<V>(u, row, j, sums);
}

/* The least power of two that reaches `wanted`, or else `limit`. */
static inline int lanes_for(int64_t wanted, int limit)
{
    int lanes = 1;
    while (lanes < limit && lanes < wanted)
        lanes *= 2;
    return lanes;
}

/* For kernels with a thread for each column of each item: x runs along the columns, and y along the items. */
struct column_launch {
    dim3 blocks, threads;
};

static inline column_launch launch_by_columns(int64_t items, int columns)
{
    const int across = lanes_for(columns, WARP);
    return {dim3((unsigned)groups_of(items, THREADS / across), (unsigned)groups_of(columns, across)),
            dim3(across, THREADS / across)};
}

__device__ static inline int64_t own_item()
{
    return (int64_t)blockIdx.x * blockDim.y + threadIdx.y;
}

__device__ static inline int own_column()
{
    return blockIdx.y * blockDim.x + threadIdx.x;
}

/* Calls the instance of a function template for the product's precision. */
#define IN_PRECISION(function, d, a, r)                                                                      \
    (precision_of(a, r) == PRECISION_DOUBLE  ? function<double, double>(d, a, update_of<double>(a, r))       \
     : precision_of(a, r) == PRECISION_MIXED ? function<float, double>(d, a, update_of<double>(a, r))        \
                                             : function<float, float>(d, a, update_of<float>(a, r)))

ritz_status cuda_sparse_recur(device *d, const sparse_layout *a, const recurrence *r);
ritz_status cuda_sparse_convert(device *d, conversion_step step, const layout_conversion *c, int64_t count);
ritz_status cuda_sparse_triad(device *d, int64_t count, const double *x, double alpha, double *y);

ritz_status cuda_rows_times_vector(device *d, const sparse_layout *a, const recurrence *r);
ritz_status cuda_rows_times_block(device *d, const sparse_layout *a, const recurrence *r);
ritz_status cuda_groups_times_block(device *d, const sparse_layout *a, const recurrence *r);
ritz_status cuda_multiply_slices(device *d, const sparse_layout *a, const recurrence *r);
ritz_status cuda_multiply_diagonals(device *d, const sparse_layout *a, const recurrence *r);
ritz_status cuda_multiply_columns(device *d, const sparse_layout *a, const recurrence *r);
ritz_status cuda_multiply_stream(device *d, const sparse_layout *a, const recurrence *r);

#endif
