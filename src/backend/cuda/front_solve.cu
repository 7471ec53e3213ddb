/* A block of threads takes a tile of up to 128 rows. Its warps share out the rows, and those that are left
 * over share the depth.
 *
 * Every load is of two neighbouring entries. So rows, columns and depth are dealt to the lanes in another
 * order than tensor.cuh gives, which changes no product: lane 4g + t has the depths 2t and 2t + 1, and of
 * each 16 columns it loads 2g and 2g + 1 and ends with 4t … 4t + 3. */
#include "backend/cuda/front.cuh"

enum { FEWEST_WARPS = 4, MOST_WARPS = 16 / SCALAR_PARTS, LANE_ROWS = 4, SLICES_AHEAD = 2 };

__host__ __device__ static inline int64_t even_width(front_vectors v)
{
    return (v.width + 1) / 2 * 2;
}

__device__ static inline scalar_pair pair_or_zeros(const scalar *from, bool exists)
{
    return exists ? *(const scalar_pair *)from : scalar_pair{0, 0};
}

__global__ static void gather_pivots(front_plan p, const front_tile *tiles, front_vectors v)
{
    const front_tile tile = tiles[blockIdx.x];
    const front f = p.fronts[tile.front];
    const int64_t width = even_width(v);
    for (int slot = tile.top + threadIdx.y; slot < tile.top + tile.rows; slot += blockDim.y) {
        const int32_t pivot = f.first_pivot + slot, *starts = p.children.starts + f.first_row + slot;
        const int64_t original = p.original[pivot];
        for (int j = threadIdx.x; j < width; j += blockDim.x) {
            scalar sum = j < v.width ? p.scaling[original] * v.user[original * v.width + j] : 0;
            for (int32_t q = starts[0]; q < starts[1]; q++)
                sum += v.at_rows[p.children.rows[q] * width + j];
            v.at_pivots[pivot * width + j] = sum;
        }
    }
}

/* What a warp works on. */
struct share {
    front f;
    int top, left;      /* of its rows, and of the block's columns */
    int from, to, step; /* of its depth */
};

/* A lane's row i of the warp's TILE. */
template <bool forward> __device__ static inline int row_of_lane(int i)
{
    const int g = threadIdx.x % WARP / 4;
    return i / 2 * 16 + (forward ? 2 * g + i % 2 : g + i % 2 * 8);
}

template <bool forward>
__device__ static inline void prefetch_slice(const scalar *panel, const share &s, int base)
{
    const int lane = threadIdx.x % WARP, row = forward ? base + lane / 4 : s.top + lane,
              column = forward ? s.top + lane % 4 * 8 : base;
    if (base < s.to && row < s.f.pivots && column < s.f.size)
        asm volatile(
            "prefetch.global.L2 [%0];" ::"l"(panel + (int64_t)row * front_stride(s.f.size) + column));
}

/* The lane's entries of Qᵀ or Q for 16 rows, as tensor_multiply takes them. Past the end of a row lies
 * padding. */
template <bool forward>
__device__ static inline void load_panel(const scalar *panel, const share &s, int m, int k, scalar (&a)[4])
{
    const int64_t stride = front_stride(s.f.size);
#pragma unroll
    for (int e = 0; e < 2; e++) {
        const int row = s.top + row_of_lane<forward>(2 * m + (forward ? 0 : e));
        const scalar_pair pair =
            forward ? pair_or_zeros(panel + (k + e) * stride + row, k + e < s.to && row < s.f.size)
                    : pair_or_zeros(panel + row * stride + k, k < s.to && row < s.f.pivots);
        a[forward ? 2 * e : e] = conjugate_if(forward, pair.x);
        a[forward ? 2 * e + 1 : e + 2] = forward || k + 1 < s.to ? conjugate_if(forward, pair.y) : 0;
    }
}

/* The row of `at_pivots` that depth k is multiplied with, or of `at_rows` for the front's own on the way
 * down. */
template <bool forward>
__device__ static inline int32_t source_row(const front_plan &p, const share &s, int k)
{
    if (forward)
        return s.f.first_pivot + k;
    return k < s.f.pivots || k >= s.to ? s.f.first_row + k : p.row_pivot[s.f.first_row + k];
}

template <bool forward, int HALVES>
__device__ static inline void accumulate(const front_plan &p, front_vectors v, const share &s,
                                         tile_sums<HALVES> &sums)
{
    const scalar *panel = p.panels + s.f.panel;
    const int column = s.left + threadIdx.x % WARP / 4 * 2, depth = threadIdx.x % 4 * 2,
              width = (int)even_width(v);
    int32_t sources[2] = {source_row<forward>(p, s, s.from + depth),
                          source_row<forward>(p, s, s.from + depth + 1)};
    for (int base = s.from; base < s.to; base += s.step) {
        const int k = base + depth;
        scalar a[2][4];
        scalar_pair b[HALVES][2];
#pragma unroll
        for (int e = 0; e < 2; e++) {
            load_panel<forward>(panel, s, e, k, a[e]);
            const scalar *row = (forward || k + e >= s.f.pivots ? v.at_pivots : v.at_rows) +
                                (int64_t)sources[e] * width + column;
#pragma unroll
            for (int h = 0; h < HALVES; h++)
                b[h][e] = pair_or_zeros(row + 16 * h, k + e < s.to && column + 16 * h < width);
            sources[e] = source_row<forward>(p, s, k + e + s.step);
        }
        prefetch_slice<forward>(panel, s, base + SLICES_AHEAD * s.step);
#pragma unroll
        for (int e = 0; e < 2 * HALVES; e++) {
            const int h = e / 2, m = e % 2;
            tensor_multiply(a[m], {b[h][0].x, b[h][1].x}, sums[m][2 * h]);
            tensor_multiply(a[m], {b[h][0].y, b[h][1].y}, sums[m][2 * h + 1]);
        }
    }
}

/* A lane's pair number `pair` of its row i lies at this column, and in these two sums. */
__device__ static inline int column_of_pair(const share &s, int pair)
{
    return s.left + pair / 2 * 16 + threadIdx.x % 4 * 4 + pair % 2 * 2;
}

template <int HALVES>
__device__ static inline scalar &sum_at(tile_sums<HALVES> &sums, int i, int pair, int second)
{
    return sums[i / 2][pair / 2 * 2 + second][i % 2 * 2 + pair % 2];
}

/* One child of each row in a round, so that their loads overlap. */
template <int HALVES>
__device__ static inline void add_children(const front_plan &p, front_vectors v, const share &s,
                                           tile_sums<HALVES> &sums)
{
    const int64_t width = even_width(v);
    int32_t first[LANE_ROWS], count[LANE_ROWS], rounds = 0;
#pragma unroll
    for (int i = 0; i < LANE_ROWS; i++) {
        const int slot = s.top + row_of_lane<true>(i);
        const bool is_border = slot >= s.f.pivots && slot < s.f.size;
        first[i] = is_border ? p.children.starts[s.f.first_row + slot] : 0;
        count[i] = is_border ? p.children.starts[s.f.first_row + slot + 1] - first[i] : 0;
        rounds = max(rounds, count[i]);
    }
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < LANE_ROWS; i++) {
            const scalar *child =
                v.at_rows + (round < count[i] ? p.children.rows[first[i] + round] : 0) * width;
#pragma unroll
            for (int pair = 0; pair < 2 * HALVES; pair++) {
                const int column = column_of_pair(s, pair);
                const scalar_pair sent = pair_or_zeros(child + column, round < count[i] && column < width);
                sum_at<HALVES>(sums, i, pair, 0) += sent.x;
                sum_at<HALVES>(sums, i, pair, 1) += sent.y;
            }
        }
    }
    __syncwarp();
}

template <bool forward, int HALVES>
__device__ static inline void store(const front_plan &p, front_vectors v, const share &s,
                                    tile_sums<HALVES> &sums)
{
    const int64_t width = even_width(v);
#pragma unroll
    for (int i = 0; i < LANE_ROWS; i++) {
        const int slot = s.top + row_of_lane<forward>(i), pivot = s.f.first_pivot + slot;
        if (slot >= (forward ? s.f.size : s.f.pivots))
            continue;
        scalar *own = forward ? v.at_rows + (s.f.first_row + slot) * width : v.at_pivots + pivot * width;
        const int64_t original = forward ? 0 : p.original[pivot];
        const double sign = forward && slot < s.f.pivots && p.signs[pivot] < 0 ? -1 : 1,
                     scaling = forward ? 0 : p.scaling[original];
#pragma unroll
        for (int pair = 0; pair < 2 * HALVES; pair++) {
            const int column = column_of_pair(s, pair);
            const scalar_pair sum = {sign * sum_at<HALVES>(sums, i, pair, 0),
                                     sign * sum_at<HALVES>(sums, i, pair, 1)};
            if (column < width)
                *(scalar_pair *)(own + column) = sum;
            if (!forward && column < v.width)
                v.user[original * v.width + column] = scaling * sum.x;
            if (!forward && column + 1 < v.width)
                v.user[original * v.width + column + 1] = scaling * sum.y;
        }
    }
}

template <bool forward, int HALVES>
__global__ static void __launch_bounds__(MOST_WARPS *WARP, 1)
    solve_tiles(front_plan p, const front_tile *tiles, front_vectors v)
{
    const front_tile tile = tiles[blockIdx.x];
    const int warp = threadIdx.x / WARP, down = tile.rows <= TILE ? 1 : tile.rows <= 2 * TILE ? 2 : 4;
    share s = {p.fronts[tile.front], tile.top + warp % down * TILE, (int)blockIdx.y * 16 * HALVES};
    const bool has_rows = s.top < tile.top + tile.rows;
    front_depth_range(forward ? FRONT_FORWARD : FRONT_BACKWARD, s.f, s.top, s.top + TILE, BLOCK, &s.from,
                      &s.to);
    s.from = has_rows ? s.from + warp / down * SLICE : s.to;
    s.step = blockDim.x / WARP / down * SLICE;
    tile_sums<HALVES> sums = {};
    for (int slice = 0; slice < SLICES_AHEAD; slice++)
        prefetch_slice<forward>(p.panels + s.f.panel, s, s.from + slice * s.step);
    if (forward && has_rows && warp >= (int)blockDim.x / WARP - down)
        add_children<HALVES>(p, v, s, sums);
    accumulate<forward, HALVES>(p, v, s, sums);
    combine_warps<HALVES>(down, sums);
    if (has_rows && warp < down)
        store<forward, HALVES>(p, v, s, sums);
}

template <int HALVES>
static void launch(device *d, const front_plan *p, front_pass pass, const front_tile *tiles, int count,
                   front_vectors v)
{
    const dim3 blocks(count, (unsigned)groups_of(v.width, 16 * HALVES));
    int warps = FEWEST_WARPS;
    while (warps < MOST_WARPS && (int64_t)warps * count * blocks.y < 24 * d->multiprocessors)
        warps *= 2;
    const auto kernel = pass == FRONT_FORWARD ? solve_tiles<true, HALVES> : solve_tiles<false, HALVES>;
    kernel<<<blocks, warps * WARP, combining_bytes(warps), d->stream>>>(*p, tiles, v);
}

ritz_status cuda_front_solve(device *d, const front_plan *p, front_pass pass, const front_tile *tiles,
                             int count, front_vectors v)
{
    unsigned across = 2;
    while (across < WARP && (int)across < v.width)
        across *= 2;
    if (pass == FRONT_GATHER)
        gather_pivots<<<count, dim3(across, 16), 0, d->stream>>>(*p, tiles, v);
    else
        (v.width <= 16 ? launch<1> : launch<2>)(d, p, pass, tiles, count, v);
    return LAUNCHED();
}
