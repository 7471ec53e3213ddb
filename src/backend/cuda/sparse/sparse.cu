/* The table of sparse kernels, and plain CSR × block, which serves checks and all complex products. A team of
 * lanes takes one row: `across` of them lie along the block's columns, so that a row of x is one coalesced
 * read, and the rest share out the row's entries. */
#ifdef SCALAR_IS_COMPLEX
#include "backend/cuda/cuda.cuh"
#include "backend/kernels/sparse.h"
#else
#include "backend/cuda/sparse/sparse.cuh"
#endif

enum { HUB_ENTRIES = 8192, HUB_THREADS = 512 };

/* The rounded sum, and with PRODUCT_COMPENSATED what rounding took from it. */
struct running_sum {
    scalar value, error;
};

template <product_mode mode>
__device__ static inline void accumulate(running_sum *s, scalar term, scalar term_error)
{
    const scalar sum = s->value + term;
    if (mode == PRODUCT_COMPENSATED) {
        const scalar taken = sum - s->value;
        s->error += term_error + ((s->value - (sum - taken)) + (term - taken));
    }
    s->value = sum;
}

/* The intrinsic keeps the compiler from fusing the product into the sum, which would lose the errors. */
__device__ static inline void add_exactly(running_sum *s, double a, scalar x)
{
    accumulate<PRODUCT_COMPENSATED>(
        s, by_parts(x, [=](double part) { return __dmul_rn(a, part); }),
        by_parts(x, [=](double part) { return fma(a, part, -__dmul_rn(a, part)); }));
}

template <product_mode mode> __device__ static inline void add_product(running_sum *s, scalar a, scalar x)
{
    if (mode != PRODUCT_COMPENSATED) {
        s->value += mode == PRODUCT_ABSOLUTE ? scalar_abs(a) * x : a * x;
        return;
    }
    add_exactly(s, scalar_real(a), x);
    if (SCALAR_PARTS == 2)
        add_exactly(s, scalar_imaginary(a), scalar_of(-scalar_imaginary(x), scalar_real(x)));
}

template <product_mode mode>
__device__ static inline running_sum sum_share(csr_view a, value_codes coded, const recurrence &r,
                                               int64_t row, int64_t j, int sharer, int sharers)
{
    running_sum sum = {0, 0};
    const int64_t end = a.offsets[row + 1];
    const scalar_word *values = (const scalar_word *)a.values, *x = (const scalar_word *)r.x + j;
#pragma unroll 4
    for (int64_t p = a.offsets[row] + sharer; p < end; p += sharers) {
        const int code = SCALAR_PARTS == 2 && coded.codes ? __ldg(coded.codes + p) : NO_CODE;
        add_product<mode>(
            &sum, scalar_from(__ldg(code == NO_CODE ? values + p : (const scalar_word *)coded.table + code)),
            scalar_from(__ldg(x + (int64_t)__ldg(a.indices + p) * r.width)));
    }
    return sum;
}

__device__ static inline void finish_entry(const recurrence &r, int64_t row, int64_t j, running_sum sum)
{
    const int64_t p = row * r.width + j;
    const scalar *x = (const scalar *)r.x, *forcing = (const scalar *)r.forcing,
                 *weights = (const scalar *)r.weights;
    scalar *y = (scalar *)r.y, result = sum.value + sum.error;
    result = r.alpha * (r.shift != 0 ? result - r.shift * x[p] : result);
    if (r.beta != 0)
        result += r.beta * y[p];
    if (forcing)
        result += weights ? weights[j] * forcing[p] : forcing[p];
    y[p] = result;
}

__device__ static inline bool is_hub(csr_view a, int64_t row)
{
    return a.offsets[row + 1] - a.offsets[row] > HUB_ENTRIES;
}

/* A block looks through as many rows as it has threads, and takes each hub among them with all of those. Its
 * rows lie far apart, since hubs are often numbered together. */
template <product_mode mode> __global__ static void multiply_hubs(csr_view a, recurrence r, int across)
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
        if (j < r.width)
            sum = sum_share<mode>(a, {}, r, hubs[h], j, own / across, HUB_THREADS / across);
        for (int half = HUB_THREADS / 2; half >= across; half /= 2) {
            if (own >= half && own < 2 * half)
                sums[own] = sum;
            __syncthreads();
            if (own < half)
                accumulate<mode>(&sum, sums[own + half].value, sums[own + half].error);
        }
        if (own < across && j < r.width)
            finish_entry(r, hubs[h], j, sum);
        __syncthreads();
    }
}

template <product_mode mode>
__global__ static void multiply_rows(csr_view a, value_codes coded, recurrence r, int across, int team)
{
    const int64_t row = thread_index() >> (__ffs(team) - 1);
    const int lane = threadIdx.x & (team - 1);
    const int64_t j = (int64_t)blockIdx.y * across + (lane & (across - 1));
    const bool active = row < a.rows && j < r.width && !is_hub(a, row);
    running_sum sum =
        active ? sum_share<mode>(a, coded, r, row, j, lane / across, team / across) : running_sum{0, 0};
    for (int distance = team / 2; distance >= across; distance /= 2) {
        const auto from_above = [=](double part) {
            return __shfl_down_sync(FULL_WARP, part, distance, team);
        };
        accumulate<mode>(&sum, by_parts(sum.value, from_above),
                         mode == PRODUCT_COMPENSATED ? by_parts(sum.error, from_above) : 0);
    }
    if (active && lane < across)
        finish_entry(r, row, j, sum);
}

template <product_mode mode>
static ritz_status multiply(device *d, const csr_view *a, value_codes coded, recurrence r)
{
    if (a->rows == 0 || r.width == 0)
        return RITZ_OK;
    int across = 1;
    while (across < WARP && across < r.width)
        across *= 2;
    int team = across;
    while (team < WARP && 4 * (team / across) * a->rows < a->entries)
        team *= 2;
    const dim3 grid((unsigned)groups_of(a->rows * team, THREADS), (unsigned)groups_of(r.width, across));
    multiply_rows<mode><<<grid, THREADS, 0, d->stream>>>(*a, coded, r, across, team);
    const unsigned spacing =
        (unsigned)groups_of(a->rows, HUB_THREADS) | 1; /* hubs can lie at powers of two */
    multiply_hubs<mode><<<dim3(spacing, grid.y), HUB_THREADS, 0, d->stream>>>(*a, r, across);
    return LAUNCHED();
}

static ritz_status cuda_sparse_multiply(device *d, const csr_view *a, product_mode mode, view x, view y)
{
    const auto by_mode = mode == PRODUCT_PLAIN      ? multiply<PRODUCT_PLAIN>
                         : mode == PRODUCT_ABSOLUTE ? multiply<PRODUCT_ABSOLUTE>
                                                    : multiply<PRODUCT_COMPENSATED>;
    return by_mode(d, a, {}, {.width = (int)x.columns, .alpha = 1, .x = x.data, .y = y.data});
}

__global__ static void add_to_dense(scalar alpha, csr_view a, view y)
{
    for (int64_t row = thread_index() / WARP; row < a.rows; row += thread_count() / WARP)
        for (int64_t p = a.offsets[row] + threadIdx.x % WARP; p < a.offsets[row + 1]; p += WARP)
            y.data[row * y.stride + a.indices[p]] += alpha * a.values[p];
}

static ritz_status cuda_sparse_add_to_dense(device *d, scalar alpha, const csr_view *a, view y)
{
    add_to_dense<<<blocks_for(d, a->rows * WARP), THREADS, 0, d->stream>>>(alpha, *a, y);
    return LAUNCHED();
}

#ifdef SCALAR_IS_COMPLEX
static ritz_status recur(device *d, const sparse_layout *a, const recurrence *r)
{
    return multiply<PRODUCT_PLAIN>(d, &a->csr, a->coded, *r);
}

const struct sparse_kernels cuda_sparse_kernels = {cuda_sparse_multiply, cuda_sparse_add_to_dense, recur};
#else
const struct sparse_kernels cuda_sparse_kernels = {cuda_sparse_multiply, cuda_sparse_add_to_dense,
                                                   cuda_sparse_recur, cuda_sparse_convert, cuda_sparse_triad};
#endif
