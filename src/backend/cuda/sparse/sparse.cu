/* The table of sparse kernels, and CSR × block for checks. There a team of lanes takes one row: `across` of
 * them lie along the block's columns, so that a row of x is one coalesced read, and the rest share out the
 * row's entries. */
#include "backend/cuda/sparse/sparse.cuh"
#include "backend/kernels/layout_steps.h"

enum { HUB_ENTRIES = 8192, HUB_THREADS = 512 };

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

template <product_mode mode>
__device__ static inline running_sum sum_share(csr_view a, view x, int64_t row, int64_t j, int sharer,
                                               int sharers)
{
    running_sum sum = {0, 0};
    const int64_t end = a.offsets[row + 1];
#pragma unroll 4
    for (int64_t p = a.offsets[row] + sharer; p < end; p += sharers)
        add_product<mode>(&sum, __ldg(a.values + p), __ldg(x.data + __ldg(a.indices + p) * x.stride + j));
    return sum;
}

__device__ static inline bool is_hub(csr_view a, int64_t row)
{
    return a.offsets[row + 1] - a.offsets[row] > HUB_ENTRIES;
}

/* A block looks through as many rows as it has threads, and takes each hub among them with all of those. Its
 * rows lie far apart, since hubs are often numbered together. */
template <product_mode mode> __global__ static void multiply_hubs(csr_view a, view x, view y, int across)
{
    __shared__ running_sum sums[HUB_THREADS];
    __shared__ int hubs[HUB_THREADS], count;
    const int own = threadIdx.x;
    const int64_t row = (int64_t)own * gridDim.x + blockIdx.x,
                  j = (int64_t)blockIdx.y * across + own % across;
    if (own == 0)
        count = 0;
    __syncthreads();
    if (row < a.rows && is_hub(a, row))
        hubs[atomicAdd(&count, 1)] = (int)row;
    __syncthreads();
    for (int h = 0; h < count; h++) {
        running_sum sum = {0, 0};
        if (j < x.columns)
            sum = sum_share<mode>(a, x, hubs[h], j, own / across, HUB_THREADS / across);
        for (int half = HUB_THREADS / 2; half >= across; half /= 2) {
            if (own >= half && own < 2 * half)
                sums[own] = sum;
            __syncthreads();
            if (own < half)
                accumulate<mode>(&sum, sums[own + half].value, sums[own + half].error);
        }
        if (own < across && j < x.columns)
            *view_at(y, hubs[h], j) = sum.value + sum.error;
        __syncthreads();
    }
}

template <product_mode mode>
__global__ static void multiply_rows(csr_view a, view x, view y, int across, int team)
{
    const int64_t row = thread_index() >> (__ffs(team) - 1);
    const int lane = threadIdx.x & (team - 1);
    const int64_t j = (int64_t)blockIdx.y * across + (lane & (across - 1));
    const bool active = row < a.rows && j < x.columns && !is_hub(a, row);
    running_sum sum =
        active ? sum_share<mode>(a, x, row, j, lane / across, team / across) : running_sum{0, 0};
    for (int distance = team / 2; distance >= across; distance /= 2) {
        const double error =
            mode == PRODUCT_COMPENSATED ? __shfl_down_sync(FULL_WARP, sum.error, distance, team) : 0;
        accumulate<mode>(&sum, __shfl_down_sync(FULL_WARP, sum.value, distance, team), error);
    }
    if (active && lane < across)
        y.data[row * y.stride + j] = sum.value + sum.error;
}

template <product_mode mode> static ritz_status multiply(device *d, const csr_view *a, view x, view y)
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
    multiply_rows<mode><<<grid, THREADS, 0, d->stream>>>(*a, x, y, across, team);
    const unsigned spacing =
        (unsigned)groups_of(a->rows, HUB_THREADS) | 1; /* hubs can lie at powers of two */
    multiply_hubs<mode><<<dim3(spacing, grid.y), HUB_THREADS, 0, d->stream>>>(*a, x, y, across);
    return LAUNCHED();
}

static ritz_status cuda_sparse_multiply(device *d, const csr_view *a, product_mode mode, view x, view y)
{
    const auto by_mode = mode == PRODUCT_PLAIN      ? multiply<PRODUCT_PLAIN>
                         : mode == PRODUCT_ABSOLUTE ? multiply<PRODUCT_ABSOLUTE>
                                                    : multiply<PRODUCT_COMPENSATED>;
    return by_mode(d, a, x, y);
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

static ritz_status cuda_sparse_recur(device *d, const sparse_layout *a, const recurrence *r)
{
    switch (a->by) {
    case BY_ROWS:
        return r->width == 1 ? cuda_rows_times_vector(d, a, r) : cuda_rows_times_block(d, a, r);
    case BY_SLICES:
        TRY(cuda_multiply_slices(d, a, r));
        return a->stream.items > 0 ? cuda_multiply_stream(d, a, r) : RITZ_OK;
    case BY_DIAGONALS:
        return cuda_multiply_diagonals(d, a, r);
    case BY_STREAM:
        return cuda_multiply_stream(d, a, r);
    default:
        return cuda_multiply_columns(d, a, r);
    }
}

__global__ static void take_steps(conversion_step step, const __grid_constant__ layout_conversion c,
                                  int64_t count)
{
    for (int64_t i = thread_index(); i < count; i += thread_count())
        take_step(step, &c, i);
}

static ritz_status cuda_sparse_convert(device *d, conversion_step step, const layout_conversion *c,
                                       int64_t count)
{
    take_steps<<<blocks_for(d, count), THREADS, 0, d->stream>>>(step, *c, count);
    return LAUNCHED();
}

__global__ static void triad(int64_t pairs, const double2 *x, double alpha, double2 *y)
{
    const int64_t i = thread_index();
    if (i < pairs)
        y[i] = {x[i].x + alpha * y[i].x, x[i].y + alpha * y[i].y};
}

static ritz_status cuda_sparse_triad(device *d, int64_t count, const double *x, double alpha, double *y)
{
    triad<<<(unsigned)groups_of(count / 2, THREADS), THREADS, 0, d->stream>>>(count / 2, (const double2 *)x,
                                                                              alpha, (double2 *)y);
    return LAUNCHED();
}

const struct sparse_kernels cuda_sparse_kernels = {.multiply = cuda_sparse_multiply,
                                                   .add_to_dense = cuda_sparse_add_to_dense,
                                                   .recur = cuda_sparse_recur,
                                                   .convert = cuda_sparse_convert,
                                                   .triad = cuda_sparse_triad};
