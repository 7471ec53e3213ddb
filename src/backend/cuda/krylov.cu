#include "backend/cuda/cuda.cuh"
#include "backend/kernels/krylov_sweeps.h"

enum { WARPS = THREADS / WARP, RESIDENT_BLOCKS = REAL_OR_COMPLEX(6, 4), TILE = 1024 };

/* No more blocks than run at once, so that there is no tail and few partial sums. */
static unsigned one_wave(const device *d, int64_t wanted)
{
    int64_t limit = (int64_t)RESIDENT_BLOCKS * d->multiprocessors;
    limit = limit < KRYLOV_MOST_PARTS ? limit : (int64_t)KRYLOV_MOST_PARTS;
    return (unsigned)(wanted < 1 ? 1 : wanted < limit ? wanted : limit);
}

/* Right in the first warp. */
__device__ static inline sweep_terms sum_over_block(sweep_terms terms)
{
    __shared__ sweep_terms of_warp[WARPS];
    terms = terms_of(sum_over_warp(terms.first), sum_over_warp(terms.second));
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = terms;
    __syncthreads();
    terms = threadIdx.x < WARPS ? of_warp[threadIdx.x] : terms_of(0, 0);
    __syncthreads();
    return terms_of(sum_over_warp(terms.first), sum_over_warp(terms.second));
}

/* True in the block that comes last, which then sees the sums of all. */
__device__ static inline bool hand_in(sweep_terms sums, krylov_state *state)
{
    bool last = false;
    if (threadIdx.x == 0) {
        state->parts[0][blockIdx.x] = sums.first;
        state->parts[1][blockIdx.x] = sums.second;
        __threadfence();
        last = atomicInc(&state->arrived, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    return __syncthreads_or(last);
}

/* Whichever block comes last adds the parts, but always in the same order. By then every block has read the
 * scalars, so it may change them. */
template <krylov_sweep sweep>
__global__ static void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    run_sweep(krylov_vectors v, bool steps_scalars, krylov_state *state)
{
    const krylov_scalars s = state->scalars;
    if (s.outcome != KRYLOV_RUNNING)
        return;
    sweep_terms sums = {};
    for (int64_t i = thread_index(); i < v.count; i += thread_count()) {
        const sweep_terms terms = sweep_entry(sweep, &v, &s, i);
        sums = terms_of(sums.first + terms.first, sums.second + terms.second);
    }
    if (!sweep_has_sums(sweep) || !hand_in(sum_over_block(sums), state))
        return;
    sums = {};
    for (unsigned part = threadIdx.x; part < gridDim.x; part += THREADS)
        sums = terms_of(sums.first + scalar_from(__ldcg((const scalar_word *)&state->parts[0][part])),
                        sums.second + scalar_from(__ldcg((const scalar_word *)&state->parts[1][part])));
    sums = sum_over_block(sums);
    if (threadIdx.x != 0)
        return;
    state->scalars.sums[0] = sums.first;
    state->scalars.sums[1] = sums.second;
    if (steps_scalars)
        sweep_scalars(sweep, &state->scalars);
}

static ritz_status cuda_sweep(device *d, krylov_sweep sweep, const krylov_vectors *v, bool steps_scalars,
                              krylov_state *state)
{
#define SWEEP_KERNEL(name) run_sweep<name>,
    static void (*const kernels[])(krylov_vectors, bool, krylov_state *) = {EACH_SWEEP(SWEEP_KERNEL)};
    kernels[sweep]<<<one_wave(d, groups_of(v->count, THREADS)), THREADS, 0, d->stream>>>(*v, steps_scalars,
                                                                                         state);
    return LAUNCHED();
}

__global__ static void combine(int64_t count, double alpha, const scalar *x, double beta, const scalar *y,
                               double gamma, scalar *z)
{
    for (int64_t i = thread_index(); i < count; i += thread_count())
        z[i] = alpha * x[i] + (y ? beta * y[i] : 0) + (gamma != 0 ? gamma * z[i] : 0);
}

static ritz_status cuda_combine(device *d, int64_t count, double alpha, const scalar *x, double beta,
                                const scalar *y, double gamma, scalar *z)
{
    combine<<<blocks_for(d, count), THREADS, 0, d->stream>>>(count, alpha, x, beta, y, gamma, z);
    return LAUNCHED();
}

/* `norm` may be null, for no scaling. */
__global__ static void subtract(view v, const scalar *__restrict__ parts, const scalar *norm, scalar *w)
{
    const double factor = !norm ? 1 : *norm == 0 ? 0 : 1 / scalar_real(*norm);
    for (int64_t i = thread_index(); i < v.columns; i += thread_count()) {
        scalar sum = 0;
#pragma unroll 8
        for (int64_t j = 0; j < v.rows; j++)
            sum += parts[j] * v.data[j * v.stride + i];
        w[i] = (w[i] - sum) * factor;
    }
}

/* Block (x, y) takes one tile of w in every gridDim.x, and each of its warps one vector, with w after the
 * last. */
__global__ static void dots_of_tiles(view v, const scalar *w, scalar *partial)
{
    __shared__ scalar tile[TILE];
    const int64_t j = (int64_t)blockIdx.y * WARPS + threadIdx.x / WARP;
    const scalar *vector = j < v.rows ? v.data + j * v.stride : w;
    scalar sum = 0;
    for (int64_t first = (int64_t)blockIdx.x * TILE; first < v.columns; first += (int64_t)gridDim.x * TILE) {
        const int count = (int)min((int64_t)TILE, v.columns - first);
        for (int i = threadIdx.x; i < count; i += THREADS)
            tile[i] = w[first + i];
        __syncthreads();
        if (j <= v.rows) {
#pragma unroll 8
            for (int i = threadIdx.x % WARP; i < count; i += WARP)
                sum += scalar_conj(vector[first + i]) * tile[i];
        }
        __syncthreads();
    }
    sum = sum_over_warp(sum);
    if (j <= v.rows && threadIdx.x % WARP == 0)
        partial[j * gridDim.x + blockIdx.x] = sum;
}

__global__ static void add_parts(const scalar *partial, unsigned parts, scalar *dots)
{
    scalar sum = 0;
    for (unsigned part = threadIdx.x; part < parts; part += THREADS)
        sum += partial[(int64_t)blockIdx.x * parts + part];
    sum = sum_over_block(terms_of(sum, 0)).first;
    if (threadIdx.x == 0)
        dots[blockIdx.x] = sum;
}

static ritz_status cuda_project(device *d, view v, const scalar *parts, scalar *w, scalar *dots)
{
    const dim3 grid(one_wave(d, groups_of(v.columns, TILE)), (unsigned)groups_of(v.rows + 1, WARPS));
    workspace partial = {d};
    TRY(cuda_allocate(d, (v.rows + 1) * grid.x * sizeof(scalar), &partial.memory));
    if (parts)
        subtract<<<blocks_for(d, v.columns), THREADS, 0, d->stream>>>(v, parts, nullptr, w);
    dots_of_tiles<<<grid, THREADS, 0, d->stream>>>(v, w, (scalar *)partial.memory);
    add_parts<<<(unsigned)v.rows + 1, THREADS, 0, d->stream>>>((scalar *)partial.memory, grid.x, dots);
    return LAUNCHED();
}

__global__ static void add_passes(int64_t size, scalar *first, const scalar *second)
{
    for (int64_t j = threadIdx.x; j < size; j += THREADS)
        first[j] += second[j];
    if (threadIdx.x == THREADS - 1)
        first[size] = norm_after_projection(size, second);
}

static ritz_status cuda_normalize(device *d, view v, scalar *first, const scalar *second, scalar *w)
{
    add_passes<<<1, THREADS, 0, d->stream>>>(v.rows, first, second);
    subtract<<<blocks_for(d, v.columns), THREADS, 0, d->stream>>>(v, second, first + v.rows, w);
    return LAUNCHED();
}

const struct krylov_kernels cuda_krylov_kernels = {
    .sweep = cuda_sweep, .combine = cuda_combine, .project = cuda_project, .normalize = cuda_normalize};
