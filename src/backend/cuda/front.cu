#include "backend/cuda/front.cuh"

enum { WARPS = THREADS / WARP };

__device__ static void add_entries(const front_plan &p, front f, int32_t pivot, const csr_view &a,
                                   double weight, scalar *row)
{
    const int32_t i = p.original[pivot];
    for (int64_t q = a.offsets[i] + threadIdx.x % WARP; q < a.offsets[i + 1]; q += WARP) {
        const int32_t j = a.indices[q], other = p.position[j];
        if (other >= pivot)
            row[front_slot(&p, f, other)] += weight * a.values[q] * p.scaling[i] * p.scaling[j];
    }
}

/* A warp owns a row and adds its sources in turn, so no two writers meet and the order is fixed. */
__global__ static void assemble_rows(front_plan p, wave w, front_source source)
{
    const int64_t r = w.first_row + thread_index() / WARP;
    if (r >= w.end_row)
        return;
    const front f = p.fronts[p.row_front[r]];
    const int slot = (int)r - f.first_row, lane = threadIdx.x % WARP;
    int skipped = 0, child_skipped = 0;
    scalar *row = front_row(&p, f, slot, &skipped);
    for (int j = lane; j < f.size - skipped; j += WARP)
        row[j] = 0;
#pragma unroll
    for (int k = 0; k < 2; k++) {
        __syncwarp();
        if (slot < f.pivots)
            add_entries(p, f, f.first_pivot + slot, source.matrix[k], source.weight[k], row);
    }
    for (int32_t q = p.children.starts[r]; q < p.children.starts[r + 1]; q++) {
        const int32_t from = p.children.rows[q];
        const front child = p.fronts[p.row_front[from]];
        const scalar *__restrict__ values = front_row(&p, child, from - child.first_row, &child_skipped);
        const int32_t *__restrict__ slots = p.parent_slot + child.first_row;
        __syncwarp();
#pragma unroll 4
        for (int j = from - child.first_row + lane; j < child.size; j += WARP)
            row[slots[j] - skipped] += values[j - child_skipped];
    }
}

static ritz_status assemble(device *d, const front_plan *p, const wave *w, const front_source *source)
{
    assemble_rows<<<(unsigned)groups_of(w->end_row - w->first_row, WARPS), THREADS, 0, d->stream>>>(*p, *w,
                                                                                                    *source);
    return LAUNCHED();
}

/* The lane with the largest entry, by its leading bits, among those that are open. */
__device__ static int largest_lane(scalar entry, bool open)
{
    const unsigned key =
        open ? ((unsigned)__double2hiint(scalar_abs(entry)) >> 5 << 5) + WARP + threadIdx.x % WARP : 0;
    return (int)(__reduce_max_sync(FULL_WARP, key) % WARP);
}

typedef scalar pivot_rows[BLOCK][2 * BLOCK + 1]; /* a diagonal block beside T */

/* See backend/kernels/front.h for the rule. Every warp comes to the same choice. */
__device__ static int choose_pivot(pivot_rows &rows, unsigned open_rows)
{
    const int lane = threadIdx.x % WARP;
    const bool open = open_rows >> lane & 1;
    const int first_choice = largest_lane(rows[lane][lane], open);
    const scalar *tried = rows[first_choice];
    if (!(scalar_abs(tried[largest_lane(tried[lane], open)]) > 2 * scalar_abs(tried[first_choice])))
        return first_choice;
    double largest = 0;
    for (int c = 0; c < BLOCK; c++)
        largest = open_rows >> c & 1 ? fmax(largest, scalar_abs(rows[lane][c])) : largest;
    const int k = largest_lane(largest, open), j = largest_lane(rows[k][lane], open);
    const scalar sign = scalar_sign(rows[k][j]) * copysign(1.0, scalar_real(rows[k][k] + rows[j][j]));
    __syncthreads();
    if (threadIdx.x < 2 * BLOCK)
        rows[k][threadIdx.x] += sign * rows[j][threadIdx.x];
    __syncthreads();
    if (threadIdx.x < BLOCK)
        rows[threadIdx.x][k] += scalar_conj(sign) * rows[threadIdx.x][j];
    __syncthreads();
    return k;
}

__global__ static void factorize_blocks(front_plan p, int first_front, int first)
{
    __shared__ pivot_rows rows;
    const front f = p.fronts[first_front + blockIdx.x];
    const int order = min(BLOCK, f.pivots - first), lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const int64_t stride = front_stride(f.size);
    scalar *a = p.panels + f.panel + first * (stride + 1);
    double own_pivot = 0;
    for (int i = warp; i < BLOCK; i += WARPS) {
        const scalar upper = max(i, lane) < order ? a[min(i, lane) * stride + max(i, lane)] : 0;
        rows[i][lane] = i <= lane ? upper : scalar_conj(upper);
        rows[i][BLOCK + lane] = i == lane;
    }
    for (unsigned open = FULL_WARP >> (WARP - order); open != 0;) {
        __syncthreads();
        const int k = choose_pivot(rows, open);
        const double pivot = scalar_real(rows[k][k]);
        const scalar left = rows[k][lane], right = rows[k][BLOCK + lane];
        const scalar scaled = fabs(pivot) >= 0x1p-1022 ? scalar_conj(left) / pivot : 0;
        own_pivot = lane == k ? pivot : own_pivot;
        open &= ~(1U << k);
        __syncthreads();
        for (int i = warp; i < BLOCK; i += WARPS) {
            const scalar multiplier = from_lane(scaled, i);
            if (open >> i & 1) {
                rows[i][lane] -= multiplier * left;
                rows[i][BLOCK + lane] -= multiplier * right;
            }
        }
    }
    __syncthreads();
    const bool usable = fabs(own_pivot) >= 0x1p-1022 && isfinite(own_pivot);
    for (int j = warp; j < order && lane < order; j += WARPS)
        a[j * stride + lane] = usable ? scalar_conj(rows[lane][BLOCK + j]) / sqrt(fabs(own_pivot)) : 0;
    if (warp == 0 && lane < order)
        p.signs[f.first_pivot + first + lane] = usable ? copysign(1.0, own_pivot) : 0;
}

enum { LINE_THREADS = 64 };

/* A thread multiplies one line by T: a column right of the block, or a row above it. */
__global__ static void solve_lines(front_plan p, int first_front, int first, int above)
{
    __shared__ scalar t[BLOCK][BLOCK];
    __shared__ double signs[BLOCK];
    const front f = p.fronts[first_front + blockIdx.x];
    const int order = min(BLOCK, f.pivots - first), right = f.size - first - order;
    if ((int)blockIdx.y * LINE_THREADS >= right + above)
        return;
    const int64_t stride = front_stride(f.size);
    scalar *panel = p.panels + f.panel;
    double largest = 0;
    for (int e = threadIdx.x; e < BLOCK * BLOCK; e += LINE_THREADS)
        t[e / BLOCK][e % BLOCK] =
            max(e / BLOCK, e % BLOCK) < order ? panel[(first + e / BLOCK) * stride + first + e % BLOCK] : 0;
    if ((int)threadIdx.x < order)
        signs[threadIdx.x] = p.signs[f.first_pivot + first + threadIdx.x];
    __syncthreads();
    for (int line = blockIdx.y * LINE_THREADS + threadIdx.x; line < right + above;
         line += gridDim.y * LINE_THREADS) {
        const bool is_column = line < right;
        const int64_t start =
            is_column ? first * stride + first + order + line : (line - right) * stride + first;
        const int64_t step = is_column ? stride : 1;
        scalar entries[BLOCK], *u = p.workspace + f.work;
#pragma unroll
        for (int k = 0; k < BLOCK; k++)
            entries[k] = conjugate_if(is_column, k < order ? panel[start + k * step] : 0);
#pragma unroll 4
        for (int i = 0; i < order; i++) {
            scalar sum = 0;
#pragma unroll
            for (int k = 0; k < BLOCK; k++)
                sum += t[k][i] * entries[k];
            sum = conjugate_if(is_column, sum);
            panel[start + i * step] = is_column ? 0 : sum;
            if (is_column) {
                u[start + i * step] = signs[i] * sum;
                u[start + (i + f.pivots) * step] = sum;
                largest = fmax(largest, scalar_abs_bound(sum));
            }
        }
    }
    /* Positive numbers order as their bits do, and a maximum does not depend on the order of its terms. */
    const unsigned leading = __reduce_max_sync(FULL_WARP, (unsigned)__double2hiint(largest));
    if (threadIdx.x % WARP == 0)
        atomicMax((unsigned long long *)p.growth, (unsigned long long)leading << 32);
}

/* Thread blocks for each front: enough for the largest, unless the wave fills the chip many times over. */
static dim3 grid_over(const wave *w, int64_t blocks_of_largest)
{
    const int64_t limit = 4 + 60000 / w->count;
    return dim3(w->count, (unsigned)(blocks_of_largest < 1       ? 1
                                     : blocks_of_largest < limit ? blocks_of_largest
                                                                 : limit));
}

static ritz_status pivot(device *d, const front_plan *p, const wave *w, int first, bool inverts)
{
    const int above = inverts ? first : 0;
    factorize_blocks<<<w->count, THREADS, 0, d->stream>>>(*p, w->first, first);
    solve_lines<<<grid_over(w, groups_of(w->largest - first + above, LINE_THREADS)), LINE_THREADS, 0,
                  d->stream>>>(*p, w->first, first, above);
    return LAUNCHED();
}

/* Operands come straight from the caches: each load is whole sectors, and feeds several multiplications. */
template <bool transposed>
__device__ static void accumulate_tile(const front_product &r, int top, int left, int from, int step,
                                       tile_sums<2> &sums)
{
    const int g = threadIdx.x % WARP / 4, t = threadIdx.x % 4;
#pragma unroll 1
    for (int base = from; base < r.depth; base += step) {
        scalar a[2][4], b[4][2];
#pragma unroll
        for (int e = 0; e < 8; e++) {
            const int64_t k = base + t + e % 2 * 4, row = top + e / 2 * 8 + g, column = left + e / 2 * 8 + g;
            a[e / 4][e / 2 % 2 + e % 2 * 2] = conjugate_if(
                transposed,
                k < r.depth && row < r.rows ? r.a[transposed ? k * r.stride + row : row * r.stride + k] : 0);
            b[e / 2][e % 2] = k < r.depth && column < r.columns ? r.b[k * r.stride + column] : 0;
        }
#pragma unroll
        for (int e = 0; e < 8; e++)
            tensor_multiply(a[e / 4], {b[e % 4][0], b[e % 4][1]}, sums[e / 4][e % 4]);
    }
}

__device__ static void subtract_tile(const front_product &r, int top, int left, tile_sums<2> &sums)
{
    const int first_row = top + threadIdx.x % WARP / 4, first_column = left + 2 * (threadIdx.x % 4);
#pragma unroll
    for (int pass = 0; pass < 2; pass++) { /* all loads first, so that they overlap */
#pragma unroll
        for (int e = 0; e < TILE; e++) {
            const int64_t row = first_row + e / 16 * 16 + e / 2 % 2 * 8,
                          column = first_column + e / 4 % 4 * 8 + e % 2;
            scalar &sum = sums[e / 16][e / 4 % 4][e % 4];
            if (row < r.rows && column < r.columns && pass == 0)
                sum = r.c[row * r.c_stride + column] - sum;
            else if (row < r.rows && column < r.columns)
                r.c[row * r.c_stride + column] = sum;
        }
    }
}

/* A tile goes to one warp or, where a wave has too few tiles to fill the chip, to all warps of a block. */
template <front_operation operation, bool splits_depth>
__global__ static void __launch_bounds__(THREADS, 2 / SCALAR_PARTS)
    multiply_tiles(front_plan p, int first_front, int first)
{
    const front_product r = front_product_of(&p, p.fronts[first_front + blockIdx.x], operation, first, BLOCK);
    const int warp = threadIdx.x / WARP, teams = splits_depth ? 1 : blockDim.x / WARP,
              across = (r.columns + TILE - 1) / TILE;
    const int count = across * ((r.rows + TILE - 1) / TILE);
    for (int tile = blockIdx.y * teams + (splits_depth ? 0 : warp); tile < count; tile += gridDim.y * teams) {
        const int top = tile / across * TILE, left = tile % across * TILE;
        if (front_is_symmetric(operation) && left < top)
            continue;
        tile_sums<2> sums = {};
        accumulate_tile<operation != FRONT_INVERT>(r, top, left, splits_depth ? SLICE * warp : 0,
                                                   splits_depth ? SLICE * WARPS : SLICE, sums);
        if (splits_depth)
            combine_warps<2>(1, sums);
        if (!splits_depth || warp == 0)
            subtract_tile(r, top, left, sums);
    }
}

template <front_operation operation>
static ritz_status launch_tiles(device *d, const front_plan *p, const wave *w, int first, int rows,
                                int columns, int depth)
{
    const int warps_apart = 2;
    const int64_t count = groups_of(rows, TILE) * groups_of(columns, TILE);
    if (depth >= 64 && count * w->count < 16 * d->multiprocessors)
        multiply_tiles<operation, true>
            <<<grid_over(w, count), THREADS, combining_bytes(WARPS), d->stream>>>(*p, w->first, first);
    else
        multiply_tiles<operation, false>
            <<<grid_over(w, groups_of(count, warps_apart)), warps_apart * WARP, 0, d->stream>>>(*p, w->first,
                                                                                                first);
    return LAUNCHED();
}

static ritz_status multiply(device *d, const front_plan *p, const wave *w, front_operation operation,
                            int first)
{
    const int reach = first >= p->wide_pivots ? FRONT_GROUP_STEPS * BLOCK : w->largest;
    switch (operation) {
    case FRONT_ELIMINATE:
        return launch_tiles<FRONT_ELIMINATE>(d, p, w, first, min(reach, w->most_pivots - first),
                                             w->largest - first, BLOCK);
    case FRONT_INVERT:
        return launch_tiles<FRONT_INVERT>(d, p, w, first, first + BLOCK, min(reach, w->largest - first),
                                          BLOCK);
    default:
        return launch_tiles<FRONT_UPDATE>(d, p, w, first, w->largest, w->largest, w->most_pivots);
    }
}

const struct front_kernels cuda_front_kernels = {BLOCK, assemble, pivot, multiply, cuda_front_solve};
