/* CSR × block. A team of lanes takes one row: `across` of them lie along the block's columns, so that a row
 * of x is one coalesced read, and the rest share out the row's entries. */
#include "backend/cuda/cuda.cuh"
#include "backend/kernels_sparse.h"

/* The rounded sum, and with PRODUCT_COMPENSATED what rounding took from it. */
struct running_sum {
    double value, error;
};

/* The intrinsics keep the compiler from fusing, which would lose the errors. */
template <product_mode mode>
__device__ static inline void accumulate(running_sum *s, double term, double term_error)
{
    const double sum = __dadd_rn(s->value, term);
    if (mode == PRODUCT_COMPENSATED) {
        const double taken = __dsub_rn(sum, s->value);
        s->error +=
            term_error + __dadd_rn(__dsub_rn(s->value, __dsub_rn(sum, taken)), __dsub_rn(term, taken));
    }
    s->value = sum;
}

template <product_mode mode> __device__ static inline void add_product(running_sum *s, double a, double x)
{
    if (mode == PRODUCT_COMPENSATED) {
        const double product = __dmul_rn(a, x);
        accumulate<mode>(s, product, fma(a, x, -product));
    } else {
        s->value = fma(mode == PRODUCT_ABSOLUTE ? fabs(a) : a, x, s->value);
    }
}

template <product_mode mode> __global__ static void multiply(csr_view a, view x, view y, int across, int team)
{
    const int64_t row = thread_index() >> (__ffs(team) - 1);
    const int lane = threadIdx.x & (team - 1), sharers = team / across;
    const int64_t j = (int64_t)blockIdx.y * across + (lane & (across - 1));
    const bool active = row < a.rows && j < x.columns;
    running_sum sum = {0, 0};
    if (active) {
        const int64_t end = a.offsets[row + 1];
#pragma unroll 4
        for (int64_t p = a.offsets[row] + lane / across; p < end; p += sharers)
            add_product<mode>(&sum, __ldg(a.values + p), __ldg(x.data + __ldg(a.indices + p) * x.stride + j));
    }
    for (int distance = team / 2; distance >= across; distance /= 2) {
        const double error =
            mode == PRODUCT_COMPENSATED ? __shfl_down_sync(FULL_WARP, sum.error, distance, team) : 0;
        accumulate<mode>(&sum, __shfl_down_sync(FULL_WARP, sum.value, distance, team), error);
    }
    if (active && lane < across)
        y.data[row * y.stride + j] = sum.value + sum.error;
}

static ritz_status cuda_sparse_multiply(device *d, const csr_view *a, product_mode mode, view x, view y)
{
    if (a->rows == 0 || x.columns == 0)
        return RITZ_OK;
    int across = 1;
    while (across < WARP && across < x.columns)
        across *= 2;
    int team = across;
    while (team < WARP && 4 * (team / across) * a->rows < a->entries)
        team *= 2;
    const dim3 grid((unsigned)groups_of(a->rows * team, THREADS), (unsigned)groups_of(x.columns, across));
    const auto kernel = mode == PRODUCT_PLAIN      ? multiply<PRODUCT_PLAIN>
                        : mode == PRODUCT_ABSOLUTE ? multiply<PRODUCT_ABSOLUTE>
                                                   : multiply<PRODUCT_COMPENSATED>;
    kernel<<<grid, THREADS, 0, d->stream>>>(*a, x, y, across, team);
    return LAUNCHED();
}

__global__ static void add_to_dense(double alpha, csr_view a, view y)
{
    for (int64_t row = thread_index() / WARP; row < a.rows; row += thread_count() / WARP)
        for (int64_t p = a.offsets[row] + threadIdx.x % WARP; p < a.offsets[row + 1]; p += WARP)
            y.data[row * y.stride + a.indices[p]] += alpha * a.values[p];
}

static ritz_status cuda_sparse_add_to_dense(device *d, double alpha, const csr_view *a, view y)
{
    add_to_dense<<<blocks_for(d, a->rows * WARP), THREADS, 0, d->stream>>>(alpha, *a, y);
    return LAUNCHED();
}

template <typename T> __global__ static void recur(csr_view a, recurrence r)
{
    const T *x = (const T *)r.x;
    for (int64_t at = thread_index(); at < a.rows * r.width; at += thread_count()) {
        const int64_t i = at / r.width, j = at % r.width;
        T sum = r.shift != 0 ? (T)-r.shift * x[at] : 0;
        for (int64_t p = a.offsets[i]; p < a.offsets[i + 1]; p++)
            sum += (T)a.values[p] * x[(int64_t)a.indices[p] * r.width + j];
        sum = (T)r.alpha * sum + (r.beta != 0 ? (T)r.beta * ((T *)r.y)[at] : 0);
        if (r.forcing)
            sum += ((const T *)r.forcing)[at] * (r.weights ? ((const T *)r.weights)[j] : 1);
        ((T *)r.y)[at] = sum;
    }
}

static ritz_status cuda_sparse_recur(device *d, const csr_view *a, const recurrence *r)
{
    const auto kernel = r->type == FLOAT32 ? recur<float> : recur<double>;
    kernel<<<blocks_for(d, a->rows * r->width), THREADS, 0, d->stream>>>(*a, *r);
    return LAUNCHED();
}

const struct sparse_kernels cuda_sparse_kernels = {
    .recur = cuda_sparse_recur, .multiply = cuda_sparse_multiply, .add_to_dense = cuda_sparse_add_to_dense};
