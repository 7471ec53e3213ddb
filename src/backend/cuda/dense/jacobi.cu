#include <stdlib.h>

#include "backend/cuda/dense/jacobi_round.cuh"

/* A thread block takes one row of patches, and a warp half a patch at a time. */
constexpr int ROW_THREADS = 8 * PATCH;

__global__ static void transfer_entries(jacobi_matrix m, jacobi_transfer t)
{
    const int i = blockIdx.x * PATCH_SIDE + threadIdx.x % PATCH / PATCH_SIDE;
    for (int j = threadIdx.x / PATCH * PATCH_SIDE + threadIdx.x % PATCH_SIDE; j < m.padded;
         j += ROW_THREADS / PATCH_SIDE)
        transfer_entry(&m, &t, i, j);
}

static ritz_status transfer(device *d, const jacobi_matrix *m, const jacobi_transfer *t)
{
    transfer_entries<<<(unsigned)(m->padded / PATCH_SIDE), ROW_THREADS, 0, d->stream>>>(*m, *t);
    return LAUNCHED();
}

__global__ static void measure_rows(jacobi_matrix m, double unit, jacobi_row *rows)
{
    const int64_t i = thread_index() / WARP;
    if (i >= m.order)
        return;
    jacobi_row row = {};
    for (int j = threadIdx.x % WARP; j < m.order; j += WARP)
        weigh_entry(&m, unit, (int)i, j, &row);
    double *const sums[] = {&row.squares, &row.stubborn, &row.angles, &row.drift, &row.restless};
#pragma unroll
    for (double *sum : sums)
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            *sum += __shfl_xor_sync(FULL_WARP, *sum, distance);
    if (threadIdx.x % WARP == 0)
        rows[i] = row;
}

static ritz_status measure(device *d, const jacobi_matrix *m, double unit, jacobi_row *rows)
{
    measure_rows<<<(unsigned)groups_of(m->order, THREADS / WARP), THREADS, 0, d->stream>>>(*m, unit, rows);
    return LAUNCHED();
}

enum { TURN, ENTRIES, VECTORS, STAGES };

/* Rounds use two sets of rotations in turn, so that the vectors may lag one round behind. */
struct jacobi_sweeper {
    jacobi_round first;
    cudaKernelNodeParams stages[STAGES]; /* those with no work have an empty grid */
    cudaGraph_t graph;
    cudaGraphExec_t replay;
};

template <typename T> static void choose_stages(jacobi_sweeper *s)
{
    const jacobi_round &r = s->first;
    const int64_t strips = r.m.vectors ? r.m.padded / (2 * PATCH_SIDE) : 0;
    const unsigned pairs = r.count, runs = (unsigned)groups_of(r.count / 2, r.run);
    s->stages[TURN] = {(void *)turn_pairs<T>, dim3(pairs), dim3(TURN_THREADS)};
    s->stages[ENTRIES] = {(void *)update_entries<T>, dim3(pairs, runs), dim3(UPDATE_THREADS),
                          2 * SQUARE * sizeof(T)};
    s->stages[VECTORS] = {(void *)update_vectors<T>,
                          dim3((unsigned)groups_of(strips, UPDATE_WARPS * strips_per_warp<T>), pairs),
                          dim3(UPDATE_THREADS)};
}

static ritz_status open_sweeper(device *d, const jacobi_matrix *m, jacobi_sweeper **sweeper)
{
    jacobi_sweeper *s = *sweeper = (jacobi_sweeper *)calloc(1, sizeof *s);
    if (!s) {
        cuda_set_message("out of memory");
        return RITZ_NO_MEMORY;
    }
    const int pairs = (int)(m->padded / JACOBI_PAIR), squares = pairs * pairs / 2 / d->multiprocessors;
    s->first = {*m, pairs, squares >= 32 ? 4 : squares >= 8 ? 2 : 1};
    m->coarse ? choose_stages<__half>(s) : choose_stages<double>(s);
    TRY(cudaFuncSetAttribute(s->stages[ENTRIES].func, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             (int)s->stages[ENTRIES].sharedMemBytes));
    /* Kernels share a multiprocessor only if they split its memory alike. */
    for (const cudaKernelNodeParams &stage : s->stages)
        TRY(cudaFuncSetAttribute(stage.func, cudaFuncAttributePreferredSharedMemoryCarveout,
                                 m->coarse ? 55 : 70));
    TRY(cuda_allocate(d, JACOBI_REPLAYED_ROUNDS * pairs * sizeof(jacobi_partners), (void **)&s->first.pairs));
    TRY(cuda_allocate(d, 2 * pairs * sizeof(int), (void **)&s->first.is_active));
    return cuda_allocate(d, 2 * pairs * SQUARE * sizeof(double), &s->first.rotations);
}

static void close_sweeper(void *d, void *sweeper)
{
    jacobi_sweeper *s = (jacobi_sweeper *)sweeper;
    if (s->replay)
        cudaGraphExecDestroy(s->replay);
    if (s->graph)
        cudaGraphDestroy(s->graph);
    cuda_release((device *)d, s->first.rotations);
    cuda_release((device *)d, s->first.is_active);
    cuda_release((device *)d, (void *)s->first.pairs);
    free(s);
}

static jacobi_round round_of(const jacobi_sweeper *s, int round)
{
    jacobi_round r = s->first;
    r.pairs += round * r.count;
    r.is_active += round % 2 * r.count;
    r.rotations = (double *)r.rotations + (int64_t)(round % 2) * r.count * SQUARE;
    return r;
}

static bool has_work(const cudaKernelNodeParams &stage)
{
    return stage.gridDim.x * stage.gridDim.y > 0;
}

/* `node` is one of the two that it follows, of which either may be null, and then becomes the new one. */
static ritz_status add_node(jacobi_sweeper *s, int stage, int round, cudaGraphNode_t also_after,
                            cudaGraphNode_t *node)
{
    jacobi_round r = round_of(s, round);
    void *arguments[] = {&r};
    cudaKernelNodeParams launch = s->stages[stage];
    launch.kernelParams = arguments;
    cudaGraphNode_t after[2];
    size_t count = 0;
    for (cudaGraphNode_t before : {*node, also_after})
        if (before)
            after[count++] = before;
    TRY(cudaGraphAddKernelNode(node, s->graph, count ? after : nullptr, count, &launch));
    int lowest = 0, highest = 0;
    TRY(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    cudaKernelNodeAttrValue value = {};
    value.priority = stage == VECTORS ? lowest : highest;
    TRY(cudaGraphKernelNodeSetAttribute(*node, cudaKernelNodeAttributePriority, &value));
    return RITZ_OK;
}

/* The turns keep few multiprocessors busy, so the vectors of the round before are updated beside them. The
 * graph is built by hand, since another thread that waits for the device would break a capture. */
static ritz_status build_graph(jacobi_sweeper *s)
{
    TRY(cudaGraphCreate(&s->graph, 0));
    cudaGraphNode_t matrix = nullptr, vectors = nullptr, older_vectors = nullptr;
    for (int round = 0; round < JACOBI_REPLAYED_ROUNDS; round++) {
        TRY(add_node(s, TURN, round, older_vectors, &matrix));
        if (has_work(s->stages[ENTRIES]))
            TRY(add_node(s, ENTRIES, round, nullptr, &matrix));
        older_vectors = vectors;
        if (has_work(s->stages[VECTORS]))
            TRY(add_node(s, VECTORS, round, matrix, &vectors));
    }
    TRY(cudaGraphInstantiateWithFlags(&s->replay, s->graph, cudaGraphInstantiateFlagUseNodePriority));
    return RITZ_OK;
}

static ritz_status launch_one_by_one(device *d, const jacobi_sweeper *s, int count)
{
    for (int round = 0; round < count; round++) {
        jacobi_round r = round_of(s, round);
        void *arguments[] = {&r};
        for (const cudaKernelNodeParams &stage : s->stages)
            if (has_work(stage))
                TRY(cudaLaunchKernel(stage.func, stage.gridDim, stage.blockDim, arguments,
                                     stage.sharedMemBytes, d->stream));
    }
    return RITZ_OK;
}

static ritz_status run_rounds(device *d, jacobi_sweeper *s, const jacobi_partners *pairs, int count)
{
    for (int done = 0; done < count; done += JACOBI_REPLAYED_ROUNDS) {
        const int rounds = count - done < JACOBI_REPLAYED_ROUNDS ? count - done : JACOBI_REPLAYED_ROUNDS;
        TRY(cuda_upload(d, pairs + (int64_t)done * s->first.count, (void *)s->first.pairs,
                        rounds * s->first.count * sizeof *pairs));
        if (rounds < JACOBI_REPLAYED_ROUNDS)
            return launch_one_by_one(d, s, rounds);
        if (!s->replay)
            TRY(build_graph(s));
        TRY(cudaGraphLaunch(s->replay, d->stream));
    }
    return RITZ_OK;
}

const struct jacobi_kernels cuda_jacobi_kernels = {0x1p-11,       transfer,   measure,          open_sweeper,
                                                   close_sweeper, run_rounds, cuda_jacobi_batch};
