/* CSR and BSR × a block of vectors. A team of lanes takes a panel of columns of one block row. It copies the
 * row's blocks to shared memory in one go, so that only the loads of x remain, and those are 16 bytes a lane.
 *
 * The rows of x are what costs: each is wanted by all its neighbours. On a grid a block of threads therefore
 * takes a brick of points, whose neighbours overlap in L1, and the bricks go in bands that fit in L2. */
#include "backend/cuda/sparse/sparse.cuh"

enum { BAND_LINES = 16, BRICK_THREADS = 128 };

template <typename V, int B> struct alignas(B == 1 ? 2 * sizeof(V) : 16) staged_block {
    V values[B * B];
    int32_t index;
};

/* Threads: x is the lane of a team and y the team. Blocks: x is the panel and then the brick along a line, y
 * the brick across a band and then through the planes, and z the band. */
struct schedule {
    int64_t line, plane;
    int brick[3];    /* the logarithms of its sides */
    int band_bricks; /* likewise */
    int across;      /* the lanes of a team that lie along the columns; the rest share out the blocks */
    unsigned panels;
};

/* Negative if this team's point is off the grid. */
__device__ static inline int64_t own_block_row(const schedule &s, int64_t count)
{
    const unsigned team = threadIdx.y,
                   brick_y = (blockIdx.z << s.band_bricks) + (blockIdx.y & ((1 << s.band_bricks) - 1));
    const int64_t x = ((int64_t)(blockIdx.x / s.panels) << s.brick[0]) + (team & ((1 << s.brick[0]) - 1));
    const int64_t y = (brick_y << s.brick[1]) + (team >> s.brick[0] & ((1 << s.brick[1]) - 1));
    const int64_t z = (blockIdx.y >> s.band_bricks << s.brick[2]) + (team >> (s.brick[0] + s.brick[1]));
    const int64_t in_plane = x + y * s.line, row = in_plane + z * s.plane;
    return x < s.line && in_plane < s.plane && row < count ? row : -1;
}

template <typename V, int B>
__device__ static inline void stage(const row_layout &a, int64_t first, int count, staged_block<V, B> *to)
{
    const V *values = (const V *)a.values + first * B * B;
    V held[B * B];
    const int32_t index = threadIdx.x < count ? __ldg(a.indices + first + threadIdx.x) : 0;
#pragma unroll
    for (int k = 0; k < B * B; k++)
        if (k * blockDim.x + threadIdx.x < count * B * B)
            held[k] = __ldg(values + k * blockDim.x + threadIdx.x);
    to[threadIdx.x].index = index;
#pragma unroll
    for (int k = 0; k < B * B; k++) {
        const unsigned e = k * blockDim.x + threadIdx.x;
        if (e < count * B * B)
            to[e / (B * B)].values[e % (B * B)] = held[k];
    }
}

/* A lane has P packs of N columns, `gap` columns apart. Only CSR takes more than one. */
template <typename V, typename T, int B, int N, int P>
__device__ static inline void add_block(const staged_block<V, B> block, const T *x, int width, int gap,
                                        pack<T, N> (&sums)[P][B])
{
    x += (int64_t)block.index * (B * width);
#pragma unroll
    for (int k = 0; k < B; k++) {
#pragma unroll
        for (int p = 0; p < P; p++) {
            const pack<T, N> factors = read<N>(x + (k * width + p * gap));
#pragma unroll
            for (int i = 0; i < B; i++)
#pragma unroll
                for (int n = 0; n < N; n++)
                    sums[p][i].at[n] += block.values[i * B + k] * factors.at[n];
        }
    }
}

template <typename V, typename T, int B, int N, int P>
__global__ static void rows_times_block(row_layout a, update<T> u, schedule s)
{
    extern __shared__ int4 shared[];
    const int64_t row = own_block_row(s, a.count);
    const int team = blockDim.x, shift = __ffs(s.across) - 1, sharer = threadIdx.x >> shift,
              sharers = team >> shift;
    const int gap = s.across * N, j = blockIdx.x % s.panels * gap * P + (threadIdx.x & (s.across - 1)) * N;
    const bool active = row >= 0 && j < u.width;
    staged_block<V, B> *staged =
        (staged_block<V, B> *)shared + threadIdx.y * (team + (team > 1)); /* one more, to spread the banks */
    int64_t first = row >= 0 ? __ldg(a.offsets + row) : 0;
    int left = row >= 0 ? (int)(__ldg(a.offsets + row + 1) - first) : 0;
    for (int k = 0; active && (u.beta != 0 || u.forcing) && k < B * P; k++)
        prefetch_terms(u, row * B + k / P, j + k % P * gap);
    pack<T, N> sums[P][B] = {};
    for (; __any_sync(FULL_WARP, left > 0); first += team, left -= team) {
        const int count = max(0, min(left, team));
        stage(a, first, count, staged);
        __syncwarp();
#pragma unroll(B *P == 1 ? 4 : B * P <= 3 ? 3 : 1)
        for (int k = active ? sharer : count; k < count; k += sharers)
            add_block(staged[k], u.x + j, u.width, gap, sums);
        __syncwarp();
    }
    for (int distance = s.across; distance < team; distance *= 2)
#pragma unroll
        for (int k = 0; k < B * P * N; k++)
            sums[k / N % P][k / N / P].at[k % N] +=
                __shfl_xor_sync(FULL_WARP, sums[k / N % P][k / N / P].at[k % N], distance);
    if (!active || sharer > 0)
        return;
    if constexpr (B > 1) {
        finish_padded<V>(u, row * B, j, sums[0]);
    } else {
        row_terms<T, N> terms = read_terms<N>(u, row, j);
#pragma unroll
        for (int p = 0; p < P; p++) {
            const row_terms<T, N> next = p + 1 < P ? read_terms<N>(u, row, j + (p + 1) * gap) : terms;
            finish(u, row, j + p * gap, sums[p][0], terms);
            terms = next;
        }
    }
}

/* Doubles the brick's sides in turn, as far as the grid has room, until it holds all the teams. */
static dim3 arrange_bricks(const row_layout &a, int teams, schedule *s)
{
    const int64_t most_bricks = 65535;
    const bool gridded = a.grid.line > 0 && a.grid.plane / a.grid.line < most_bricks &&
                         a.count / a.grid.plane < most_bricks / BAND_LINES;
    s->line = gridded ? a.grid.line : a.count;
    s->plane = gridded ? a.grid.plane : a.count;
    const int64_t sides[3] = {s->line, groups_of(s->plane, s->line), groups_of(a.count, s->plane)};
    for (int axis = 0; teams > 1; axis = (axis + 1) % 3) {
        if (axis == 0 || sides[axis] >= 2 << s->brick[axis]) {
            s->brick[axis]++;
            teams /= 2;
        }
    }
    while (2 << (s->band_bricks + s->brick[1]) <= (sides[1] < BAND_LINES ? sides[1] : BAND_LINES))
        s->band_bricks++;
    return dim3((unsigned)groups_of(sides[0], 1 << s->brick[0]) * s->panels,
                (unsigned)groups_of(sides[2], 1 << s->brick[2]) << s->band_bricks,
                (unsigned)groups_of(sides[1], 1 << (s->brick[1] + s->band_bricks)));
}

template <typename V, typename T, int B, int N, int P>
static ritz_status launch(device *d, const row_layout &a, update<T> u, int across)
{
    schedule s = {.across = across, .panels = (unsigned)groups_of(u.width, across * N * P)};
    const int team = max(across, lanes_for(B > 1 ? 8 : a.blocks / a.count / 4, 8));
    const int threads = BRICK_THREADS;
    const dim3 blocks = arrange_bricks(a, threads / team, &s);
    rows_times_block<V, T, B, N, P>
        <<<blocks, dim3(team, threads / team),
           (threads + (team > 1 ? threads / team : 0)) * sizeof(staged_block<V, B>), d->stream>>>(a, u, s);
    return LAUNCHED();
}

template <typename V, typename T, int B>
static ritz_status multiply_blocks(device *d, const row_layout &a, update<T> u)
{
    constexpr int N = FULL_PACK<T>;
    if (!takes_full_packs(u))
        return launch<V, T, B, 1, 1>(d, a, u, lanes_for(u.width, WARP));
    const int packs = u.width / N;
    /* Rows of single entries are short, and a lane needs several packs to have enough loads in flight. */
    if constexpr (B == 1) {
        const int across = 8;
        if (packs % (4 * across) == 0)
            return launch<V, T, B, N, 4>(d, a, u, across);
        if (packs % (2 * across) == 0)
            return launch<V, T, B, N, 2>(d, a, u, across);
    }
    const int across = packs % 8 == 0 && packs < 32 ? packs & -packs : lanes_for(packs, WARP);
    return launch<V, T, B, N, 1>(d, a, u, across);
}

template <typename V, typename T>
static ritz_status multiply(device *d, const sparse_layout *layout, update<T> u)
{
    const row_layout &a = layout->rows;
    return (a.size == 1   ? multiply_blocks<V, T, 1>
            : a.size == 2 ? multiply_blocks<V, T, 2>
            : a.size == 3 ? multiply_blocks<V, T, 3>
            : a.size == 4 ? multiply_blocks<V, T, 4>
                          : multiply_blocks<V, T, 6>)(d, a, u);
}

ritz_status cuda_rows_times_block(device *d, const sparse_layout *a, const recurrence *r)
{
    if (a->groups.count > 0 && groups_suit(r->width * (r->type == FLOAT32 ? 4 : 8)) &&
        are_aligned(update_of<float>(a, r)))
        return cuda_groups_times_block(d, a, r);
    return IN_PRECISION(multiply, d, a, r);
}
