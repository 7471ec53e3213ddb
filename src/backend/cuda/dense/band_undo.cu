/* Applies the reflectors of the chase on the tensor cores.
 *
 * A pass takes SWEEPS sweeps, last first. A warp holds a window of 16 vectors in registers, and slides it
 * down by BAND rows a step. Within a step the reflectors of 8 sweeps make a bundle I − V T Vᵀ. V has 40 rows,
 * so only a fifth of the arithmetic is on zeros.
 *
 * Of complex vectors it holds 8, with the imaginary parts in place of the other 8. So one lane has both parts
 * of an entry. */
#include <algorithm>
#include <cuda/barrier>
#include <cuda_pipeline.h>

#include "backend/cuda/dense/band.cuh"
#include "backend/cuda/tensor.cuh"

enum {
    TILE = 8,
    VECTORS = 16 / SCALAR_PARTS,
    SECOND_HALF = REAL_OR_COMPLEX(8, 1), /* in doubles, from a lane's first entry in a row to its second */
    SWEEPS = 64 / SCALAR_PARTS,
    BUNDLES = SWEEPS / TILE,
    BUNDLE_ROWS = BAND + TILE,
    BUNDLE_TILES = BUNDLE_ROWS / TILE,
    STEP_TILES = BAND / TILE,
    WINDOW_TILES = BUNDLES + STEP_TILES,
    MOST_WARPS = 12 /* with the one that feeds the others */
};

/* V and −(V T)ᵀ, as each lane feeds them to tensor_multiply_result. */
struct bundle {
    double2 v[SCALAR_PARTS][BUNDLE_TILES][WARP], vt[SCALAR_PARTS][BUNDLE_TILES][WARP];
};

/* Block (b, k) packs bundle b of step k, with a thread for each entry of VᵀV. */
__global__ static void pack_bundles(view reflectors, int first_sweep, bundle *packed)
{
    __shared__ scalar v[BUNDLE_ROWS][TILE + 1], vt[BUNDLE_ROWS][TILE + 1], gram[TILE][TILE];
    const int own = threadIdx.x, sweep = first_sweep + blockIdx.x * TILE,
              first = sweep + 1 + blockIdx.y * BAND;
    for (int p = own; p < BUNDLE_ROWS * TILE; p += TILE * TILE) {
        const int i = p % BUNDLE_ROWS, c = p / BUNDLE_ROWS;
        const bool inside = i >= c && i < c + BAND && first + i < reflectors.rows;
        v[i][c] = inside ? *view_at(reflectors, sweep + c, first + i) : 0;
    }
    __syncthreads();
    scalar product = 0;
    for (int i = 0; i < BUNDLE_ROWS; i++)
        product += scalar_conj(v[i][own / TILE]) * v[i][own % TILE];
    gram[own / TILE][own % TILE] =
        own / TILE == own % TILE ? scalar(1 / half_of_square(scalar_real(product))) : product;
    __syncthreads();
    for (int c = 0; c < TILE && own < BUNDLE_ROWS; c++) {
        scalar rest = v[own][c];
        for (int k = 0; k < c; k++)
            rest -= vt[own][k] * gram[k][c];
        vt[own][c] = rest * gram[c][c];
    }
    __syncthreads();
    bundle *out = packed + blockIdx.y * BUNDLES + blockIdx.x;
    const int lane = own % WARP, g = lane / 4, pair = lane % 4 * 2;
    for (int t = 0; t < BUNDLE_TILES; t++) {
        const scalar upper = own < WARP ? v[t * TILE + pair][g] : -vt[t * TILE + g][pair],
                     lower = own < WARP ? v[t * TILE + pair + 1][g] : -vt[t * TILE + g][pair + 1];
        auto &to = own < WARP ? out->v : out->vt;
        to[0][t][lane] = {scalar_real(upper), scalar_real(lower)};
        if (SCALAR_PARTS == 2)
            to[SCALAR_PARTS - 1][t][lane] = {scalar_imaginary(upper), scalar_imaginary(lower)};
    }
}

/* One lane's part of the vectors. A tile holds them transposed, in the layout of a result. */
struct lane_part {
    double *data; /* its first entry in the window's first row */
    int64_t stride;
    int rows;    /* from there to the end */
    bool has[2]; /* its two vectors exist */
};

/* Visits entry e of each tile, with its address and whether it exists. One walking pointer saves registers.
 */
template <int TILES, typename visitor>
__device__ static inline void each_entry(const lane_part &x, int first_tile, visitor visit)
{
    double *row = x.data + first_tile * TILE * x.stride;
#pragma unroll
    for (int p = 0; p < 2 * TILES; p++) {
        const bool exists = (first_tile + p / 2) * TILE + p % 2 < x.rows;
        visit(p / 2, p % 2, row, exists && x.has[0]);
        visit(p / 2, p % 2 + 2, row + SECOND_HALF, exists && x.has[1]);
        row += p % 2 ? (TILE - 1) * x.stride : x.stride;
    }
}

/* The rows that the window takes in next wait in shared memory, since the registers are full. */
typedef double coming_rows[STEP_TILES][4][WARP];

__device__ static inline void fetch_rows(const lane_part &x, int first_tile, coming_rows &coming)
{
    each_entry<STEP_TILES>(x, first_tile, [&](int t, int e, const double *entry, bool exists) {
        double *slot = &coming[t][e][threadIdx.x % WARP];
        if (exists)
            __pipeline_memcpy_async(slot, entry, sizeof *slot);
        else
            *slot = 0;
    });
    __pipeline_commit();
}

/* A left factor needs its registers in another order than a result has. Adding zero makes that one copy,
 * where the compiler would move the tile back and forth. */
__device__ static inline void copy_tile(const double (&tile)[4], double (&copy)[4])
{
#pragma unroll
    for (int e = 0; e < 4; e++)
        copy[e] = tile[e] + 0.0;
}

using barrier = cuda::barrier<cuda::thread_scope_block>;

/* Steps take turns in two stages of shared memory. */
struct stages {
    bundle bundles[2][BUNDLES];
    barrier filled[2], emptied[2];
};

/* A warp of its own does this, so that the others need not keep step with each other. Not by
 * cuda::memcpy_async: its bulk copy allows for another block's shared memory, for which sm_120 has a slow
 * path that can make the driver reserve gigabytes. */
__device__ static inline void feed(stages &staged, const bundle *packed, int steps)
{
    for (int step = 0; step < steps; step++) {
        if (step >= 2)
            staged.emptied[step % 2].wait_parity((step / 2 - 1) % 2);
        double2 *to = (double2 *)staged.bundles[step % 2] + threadIdx.x % WARP;
        const double2 *from = (const double2 *)(packed + step * BUNDLES) + threadIdx.x % WARP;
#pragma unroll 16
        for (size_t at = 0; at < BUNDLES * sizeof(bundle) / sizeof *to; at += WARP)
            __pipeline_memcpy_async(to + at, from + at, sizeof *to);
        __pipeline_arrive_on(cuda::device::barrier_native_handle(staged.filled[step % 2]));
        (void)staged.filled[step % 2].arrive();
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
}

__device__ static inline void apply_bundles(const bundle *bundles, double (&window)[WINDOW_TILES][4])
{
    const int lane = threadIdx.x % WARP;
#pragma unroll
    for (int b = BUNDLES - 1; b >= 0; b--) {
        double sums[SCALAR_PARTS][4] = {}, left[4];
#pragma unroll
        for (int t = 0; t < BUNDLE_TILES; t++) {
            copy_tile(window[b + t], left);
#pragma unroll
            for (int part = 0; part < SCALAR_PARTS; part++)
                tensor_multiply_result(left, bundles[b].v[part][t][lane], sums[part]);
        }
        copy_tile(sums[0], left);
#pragma unroll
        for (int e = 0; e < 4 && SCALAR_PARTS == 2; e++) /* less i times the second sum */
            left[e] += e < 2 ? sums[SCALAR_PARTS - 1][e + 2] : -sums[SCALAR_PARTS - 1][e - 2];
        const double times_i[4] = {-left[2], -left[3], left[0], left[1]};
#pragma unroll
        for (int t = 0; t < BUNDLE_TILES; t++)
            tensor_multiply_result(left, bundles[b].vt[0][t][lane], window[b + t]);
#pragma unroll
        for (int t = 0; t < BUNDLE_TILES && SCALAR_PARTS == 2; t++)
            tensor_multiply_result(times_i, bundles[b].vt[SCALAR_PARTS - 1][t][lane], window[b + t]);
    }
}

/* x starts at the first row that the pass changes. */
__global__ static void __launch_bounds__(MOST_WARPS *WARP) apply_pass(const bundle *packed, int steps, view x)
{
    extern __shared__ double2 shared_memory[];
    stages &staged = *(stages *)shared_memory;
    const int warp = threadIdx.x / WARP, workers = blockDim.x / WARP - 1;
    if (threadIdx.x < 2) {
        init(&staged.filled[threadIdx.x], WARP);
        init(&staged.emptied[threadIdx.x], workers * WARP);
    }
    __syncthreads();
    if (warp == workers)
        return feed(staged, packed, steps);
    const int lane = threadIdx.x % WARP, row = lane % 4 * 2;
    const int64_t column = ((int64_t)blockIdx.x * workers + warp) * VECTORS + lane / 4;
    lane_part own = {(double *)view_at(x, row, column),
                     SCALAR_PARTS * x.stride,
                     (int)x.rows - row,
                     {column < x.columns, column + SECOND_HALF / SCALAR_PARTS < x.columns}};
    coming_rows &coming = ((coming_rows *)(&staged + 1))[warp];
    double window[WINDOW_TILES][4];
    fetch_rows(own, BUNDLES, coming);

    each_entry<BUNDLES>(
        own, 0, [&](int t, int e, const double *entry, bool exists) { window[t][e] = exists ? *entry : 0; });
    for (int step = 0; step < steps; step++) {
        __pipeline_wait_prior(0);
#pragma unroll
        for (int p = 0; p < 4 * STEP_TILES; p++)
            window[BUNDLES + p / 4][p % 4] = coming[p / 4][p % 4][lane];
        fetch_rows(own, WINDOW_TILES, coming);
        staged.filled[step % 2].wait_parity(step / 2 % 2);
        apply_bundles(staged.bundles[step % 2], window);
        (void)staged.emptied[step % 2].arrive();
        each_entry<STEP_TILES>(own, 0, [&](int t, int e, double *entry, bool exists) {
            if (exists)
                __stcs(entry, window[t][e]);
        });
#pragma unroll
        for (int p = 0; p < 4 * BUNDLES; p++)
            window[p / 4][p % 4] = window[p / 4 + STEP_TILES][p % 4];
        own.data += BAND * own.stride;
        own.rows -= BAND;
    }
}

ritz_status cuda_undo_chase(device *d, view reflectors, view x)
{
    if (x.columns == 0 || x.rows < 2)
        return RITZ_OK;
    /* One block for each multiprocessor at a time, so that each fetches the bundles once. */
    int room = 0;
    TRY(cudaDeviceGetAttribute(&room, cudaDevAttrMaxSharedMemoryPerBlockOptin, d->index));

    const int64_t most_warps =
        std::min<int64_t>(MOST_WARPS - 1, (room - sizeof(stages)) / sizeof(coming_rows));
    const int64_t warps = groups_of(x.columns, VECTORS),
                  waves = groups_of(warps, most_warps * d->multiprocessors);
    const int warps_each = (int)groups_of(warps, waves * d->multiprocessors);
    const size_t shared_bytes = sizeof(stages) + warps_each * sizeof(coming_rows);
    workspace memory = {d};
    TRY(cuda_allocate(d, groups_of(x.rows, BAND) * BUNDLES * sizeof(bundle), &memory.memory));
    TRY(cudaFuncSetAttribute(apply_pass, cudaFuncAttributeMaxDynamicSharedMemorySize, room));
    bundle *packed = (bundle *)memory.memory;
    for (int sweep = (int)(x.rows - 2) / SWEEPS * SWEEPS; sweep >= 0; sweep -= SWEEPS) {
        const view changed = {view_at(x, sweep + 1, 0), x.rows - sweep - 1, x.columns, x.stride};
        const int steps = (int)groups_of(changed.rows, BAND);
        pack_bundles<<<dim3(BUNDLES, steps), TILE * TILE, 0, d->stream>>>(reflectors, sweep, packed);
        apply_pass<<<(unsigned)groups_of(warps, warps_each), (warps_each + 1) * WARP, shared_bytes,
                     d->stream>>>(packed, steps, changed);
    }
    return LAUNCHED();
}
