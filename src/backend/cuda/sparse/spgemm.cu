/* C = A B. In each pass a row falls through up to three kernels, until one is large enough for it: a thread
 * that merges a few short rows of B, a warp or part of one, and a whole block. All their tables lie in shared
 * memory, so the only workspace is two lists of rows. */
#include "backend/cuda/sparse/algebra.cuh"

enum product_pass { PASS_LENGTHS, PASS_PATTERN, PASS_VALUES };

enum {
    MERGE_WAYS = 8,
    MERGE_PRODUCTS = 256,
    MERGE_THREADS = 128,
    MERGE_STAGE = 28 * WARP, /* entries of C that a warp collects, to write them coalesced */
    HASH_SLOTS = 1024,
    HASH_ENTRIES = HASH_SLOTS * 3 / 4,
    HASH_PRODUCTS = 1 << 16,
    WINDOW_WORDS = 32 * THREADS, /* of the bitmap */
    LANE_ENTRIES = 12,           /* of C in shared memory */
    TEAM_ENTRIES = 2048
};
static const int32_t NO_COLUMN = INT32_MAX;

/* Rows left to a later kernel, in any order. */
struct row_list {
    int32_t *count, *rows;
    __device__ void add(int64_t i) const
    {
        rows[atomicAdd(count, 1)] = (int32_t)i;
    }
};

/* Holds a cursor in each row of B, and takes the lowest column under them until none is left. */
template <product_pass pass, typename element>
__device__ static int merge_row(const csr_view &a, const csr_view &b, int64_t i, element *row)
{
    const int64_t first = a.offsets[i], ways = a.offsets[i + 1] - first;
    if (ways > MERGE_WAYS)
        return -1;
    int64_t at[MERGE_WAYS], products = 0;
    int32_t left[MERGE_WAYS], column[MERGE_WAYS];
    double factor[MERGE_WAYS];
#pragma unroll
    for (int w = 0; w < MERGE_WAYS; w++) {
        const int32_t k = w < ways ? __ldg(a.indices + first + w) : 0;
        at[w] = w < ways ? __ldg(b.offsets + k) : 0;
        left[w] = w < ways ? (int32_t)(__ldg(b.offsets + k + 1) - at[w]) : 0;
        factor[w] = pass == PASS_VALUES && w < ways ? __ldg(a.values + first + w) : 0;
        column[w] = left[w] > 0 ? __ldg(b.indices + at[w]) : NO_COLUMN;
        products += left[w];
    }
    if (products > MERGE_PRODUCTS)
        return -1;
    for (int length = 0;; length++) {
        int32_t lowest = NO_COLUMN;
#pragma unroll
        for (int w = 0; w < MERGE_WAYS; w++)
            lowest = min(lowest, column[w]);
        if (lowest == NO_COLUMN)
            return length;
        double sum = 0;
#pragma unroll
        for (int w = 0; w < MERGE_WAYS; w++) {
            if (column[w] == lowest) {
                if (pass == PASS_VALUES)
                    sum = fma(factor[w], __ldg(b.values + at[w]), sum);
                at[w]++;
                column[w] = --left[w] > 0 ? __ldg(b.indices + at[w]) : NO_COLUMN;
            }
        }
        if (pass != PASS_LENGTHS)
            row[length] = pass == PASS_VALUES ? (element)sum : (element)lowest;
    }
}

__global__ static void merge_lengths(csr_view a, csr_view b, int64_t *lengths, row_list later)
{
    const int64_t i = thread_index();
    if (i < a.rows && (lengths[i] = merge_row<PASS_LENGTHS, int32_t>(a, b, i, nullptr)) < 0)
        later.add(i);
}

/* What this writes over the rows that it leaves is written again by the later kernels. */
template <product_pass pass, typename element>
__global__ static void merge_entries(csr_view a, csr_view b, const int64_t *offsets, element *entries,
                                     row_list later)
{
    __shared__ element stages[MERGE_THREADS / WARP][MERGE_STAGE];
    element *stage = stages[threadIdx.x / WARP];
    const int64_t i = thread_index(), lane = threadIdx.x % WARP;
    const int64_t first = offsets[min(i - lane, a.rows)],
                  span = offsets[min(i - lane + WARP, a.rows)] - first;
    const bool staged = span <= MERGE_STAGE;
    if (i < a.rows && merge_row<pass>(a, b, i, (staged ? stage : entries + first) + (offsets[i] - first)) < 0)
        later.add(i);
    __syncwarp();
    for (int64_t p = lane; staged && p < span; p += WARP)
        entries[first + p] = stage[p];
}

/* Whether the column is new. */
__device__ static inline bool insert(int32_t *table, int slots, int32_t j)
{
    for (unsigned slot = (unsigned)j * 0x9e3779b1U >> 22;; slot++) {
        int32_t *place = table + (slot & (slots - 1)), held = *(volatile int32_t *)place;
        if (held == NO_COLUMN)
            held = atomicCAS(place, NO_COLUMN, j);
        if (held == NO_COLUMN || held == j)
            return held == NO_COLUMN;
    }
}

/* Returns the number of columns, or more than HASH_ENTRIES if it gave up. `across` lanes take a row of B. */
__device__ static int hash_row(const csr_view &a, const csr_view &b, int64_t i, int across, int32_t *table,
                               int slots)
{
    const int lane = threadIdx.x % WARP;
    for (int slot = lane; slot < slots; slot += WARP)
        table[slot] = NO_COLUMN;
    __syncwarp();
    int length = 0;
    for (int64_t first = a.offsets[i], end = a.offsets[i + 1]; first < end; first += WARP / across) {
        int64_t q = 0, q_end = 0;
        if (first + lane / across < end) {
            const int32_t k = __ldg(a.indices + first + lane / across);
            q = __ldg(b.offsets + k) + lane % across;
            q_end = __ldg(b.offsets + k + 1);
        }
        for (; __any_sync(FULL_WARP, q < q_end); q += across) {
            length +=
                __popc(__ballot_sync(FULL_WARP, q < q_end && insert(table, slots, __ldg(b.indices + q))));
            if (length > HASH_ENTRIES)
                return length;
        }
    }
    return length;
}

/* A bitonic network, which takes the empty slots to the end. */
__device__ static void sort_table(int32_t *table, int slots)
{
    for (int run = 2; run <= slots; run *= 2) {
        for (int gap = run / 2; gap > 0; gap /= 2) {
            __syncwarp();
            for (int pair = threadIdx.x % WARP; pair < slots / 2; pair += WARP) {
                const int low = 2 * pair - (pair & (gap - 1));
                const int32_t x = table[low], y = table[low + gap];
                const bool rising = (low & run) == 0;
                table[low] = rising ? min(x, y) : max(x, y);
                table[low + gap] = rising ? max(x, y) : min(x, y);
            }
        }
    }
    __syncwarp();
}

template <product_pass pass>
__global__ static void hash_rows(csr_view a, csr_view b, csr_view c, int across, row_list rows,
                                 row_list later)
{
    __shared__ int32_t tables[THREADS / WARP][HASH_SLOTS];
    int32_t *table = tables[threadIdx.x / WARP];
    const int lane = threadIdx.x % WARP;
    for (int64_t item = thread_index() / WARP; item < *rows.count; item += thread_count() / WARP) {
        const int64_t i = rows.rows[item];
        int64_t length = pass == PASS_LENGTHS ? HASH_ENTRIES : c.offsets[i + 1] - c.offsets[i];
        int slots = WARP;
        while (slots < HASH_SLOTS && 3 * slots < 4 * length)
            slots *= 2;
        const bool fits =
            length <= HASH_ENTRIES && (a.offsets[i + 1] - a.offsets[i]) * across <= HASH_PRODUCTS;
        length = fits ? hash_row(a, b, i, across, table, slots) : HASH_ENTRIES + 1;
        if (length > HASH_ENTRIES) {
            if (lane == 0)
                later.add(i);
        } else if (pass == PASS_LENGTHS) {
            if (lane == 0)
                ((int64_t *)c.offsets)[i] = length;
        } else {
            sort_table(table, slots);
            for (int place = lane; place < length; place += WARP)
                ((int32_t *)c.indices)[c.offsets[i] + place] = table[place];
        }
        __syncwarp();
    }
}

/* Marks the columns of row i from `low` on that the bitmap can hold, and finds the first one past them. */
__device__ static void mark_window(const csr_view &a, const csr_view &b, int64_t i, int32_t low,
                                   unsigned *bitmap, int32_t *next)
{
    int32_t beyond = NO_COLUMN;
    for (int64_t p = a.offsets[i] + threadIdx.x / WARP; p < a.offsets[i + 1]; p += THREADS / WARP) {
        const int64_t k = a.indices[p], end = b.offsets[k + 1];
        const int64_t begin = low == 0 ? b.offsets[k] : index_search(b.indices, b.offsets[k], end, low);
        for (int64_t q = begin + threadIdx.x % WARP; q < end; q += WARP) {
            const int32_t bit = __ldg(b.indices + q) - low;
            if (bit >= 32 * WINDOW_WORDS) {
                beyond = min(beyond, low + bit);
                break;
            }
            atomicOr(bitmap + bit / 32, 1U << bit % 32);
        }
    }
    atomicMin(next, beyond);
}

template <product_pass pass>
__global__ static void bitmap_rows(csr_view a, csr_view b, csr_view c, row_list rows)
{
    __shared__ unsigned bitmap[WINDOW_WORDS];
    __shared__ int32_t counts[THREADS], next;
    for (int64_t item = blockIdx.x; item < *rows.count; item += gridDim.x) {
        const int64_t i = rows.rows[item];
        int64_t length = 0;
        for (int32_t low = 0; low != NO_COLUMN;) {
            const int words = (int)min((int64_t)WINDOW_WORDS, (b.columns - low + 31) / 32);
            const int share = (words + THREADS - 1) / THREADS;
            const int first = min((int)threadIdx.x * share, words), end = min(first + share, words);
            for (int word = threadIdx.x; word < words; word += THREADS)
                bitmap[word] = 0;
            if (threadIdx.x == 0)
                next = NO_COLUMN;
            __syncthreads();
            mark_window(a, b, i, low, bitmap, &next);
            __syncthreads();
            int32_t count = 0;
            for (int word = first; word < end; word++)
                count += __popc(bitmap[word]);
            counts[threadIdx.x] = count;
            __syncthreads();
            int64_t place = length;
            for (int other = 0; other < THREADS; other++) {
                place += other < threadIdx.x ? counts[other] : 0;
                length += counts[other];
            }
            for (int word = first; pass == PASS_PATTERN && word < end; word++)
                for (unsigned bits = bitmap[word]; bits; bits &= bits - 1)
                    ((int32_t *)c.indices)[c.offsets[i] + place++] = low + 32 * word + (__ffs(bits) - 1);
            low = next;
            __syncthreads();
        }
        if (pass == PASS_LENGTHS && threadIdx.x == 0)
            ((int64_t *)c.offsets)[i] = length;
    }
}

/* The lanes of a team lie along one row of B at a time, so no two of them meet in an entry of C. */
__device__ static inline void add_row(const csr_view &b, int64_t begin, int64_t end, int step, double factor,
                                      const int32_t *columns, int32_t length, double *sums)
{
    for (int64_t q = begin; q < end; q += step) {
        const int32_t j = __ldg(b.indices + q);
        const double value = __ldg(b.values + q);
        int32_t place = 0;
        for (int32_t span = length; span > 1; span -= span / 2)
            place += columns[place + span / 2] <= j ? span / 2 : 0;
        sums[place] = fma(factor, value, sums[place]);
    }
}

template <int team>
__device__ static void sum_row(const csr_view &a, const csr_view &b, int64_t i, unsigned mask,
                               const int32_t *columns, int32_t length, double *sums)
{
    const int lane = threadIdx.x % team;
    for (int64_t first = a.offsets[i], end = a.offsets[i + 1]; first < end; first += team) {
        const int ways = (int)min((int64_t)team, end - first);
        const int32_t k = __ldg(a.indices + first + min(lane, ways - 1));
        const double factor = __ldg(a.values + first + min(lane, ways - 1));
        const int64_t begin = __ldg(b.offsets + k);
        const int32_t count = (int32_t)(__ldg(b.offsets + k + 1) - begin);
        for (int w = 0; w < ways; w++) {
            const int64_t from = __shfl_sync(mask, begin, w, team);
            const int64_t to = from + __shfl_sync(mask, count, w, team);
            add_row(b, from + lane, to, team, __shfl_sync(mask, factor, w, team), columns, length, sums);
            __syncwarp(mask);
        }
    }
}

template <int team>
__global__ static void sum_by_teams(csr_view a, csr_view b, csr_view c, row_list rows, row_list later)
{
    __shared__ double all_sums[THREADS / team][LANE_ENTRIES * team];
    __shared__ int32_t all_columns[THREADS / team][LANE_ENTRIES * team];
    double *sums = all_sums[threadIdx.x / team];
    int32_t *columns = all_columns[threadIdx.x / team];
    const int lane = threadIdx.x % team;
    const unsigned mask = FULL_WARP >> (WARP - team) << (threadIdx.x % WARP - lane);
    for (int64_t item = thread_index() / team; item < *rows.count; item += thread_count() / team) {
        const int64_t i = rows.rows[item], first = c.offsets[i];
        const int32_t length = (int32_t)(c.offsets[i + 1] - first);
        double *result = (double *)c.values + first;
        if (length > TEAM_ENTRIES) {
            if (lane == 0)
                later.add(i);
        } else if (length > LANE_ENTRIES * team) {
            for (int place = lane; place < length; place += team)
                result[place] = 0;
            __syncwarp(mask);
            sum_row<team>(a, b, i, mask, c.indices + first, length, result);
        } else {
            for (int place = lane; place < length; place += team) {
                columns[place] = c.indices[first + place];
                sums[place] = 0;
            }
            __syncwarp(mask);
            sum_row<team>(a, b, i, mask, columns, length, sums);
            for (int place = lane; place < length; place += team)
                result[place] = sums[place];
        }
    }
}

__global__ static void sum_by_blocks(csr_view a, csr_view b, csr_view c, row_list rows)
{
    for (int64_t item = blockIdx.x; item < *rows.count; item += gridDim.x) {
        const int64_t i = rows.rows[item], first = c.offsets[i], length = c.offsets[i + 1] - first;
        double *result = (double *)c.values + first;
        for (int64_t place = threadIdx.x; place < length; place += THREADS)
            result[place] = 0;
        EACH_ENTRY (p, a, i) {
            const int32_t k = a.indices[p];
            __syncthreads();
            add_row(b, b.offsets[k] + threadIdx.x, b.offsets[k + 1], THREADS, a.values[p], c.indices + first,
                    (int32_t)length, result);
        }
    }
}

/* The power of two up to a warp that holds `count`, if any does. */
static int lanes_for(double count)
{
    int lanes = 1;
    while (lanes < WARP && lanes < count)
        lanes *= 2;
    return lanes;
}

static double mean_length(const csr_view *a)
{
    return (double)a->entries / (double)max(a->rows, (int64_t)1);
}

template <product_pass pass>
static ritz_status run_pass(device *d, const csr_view *a, const csr_view *b, const csr_view *c)
{
    if (a->rows == 0)
        return RITZ_OK;
    workspace lists{d};
    TRY(cuda_allocate(d, 2 * (a->rows + 1) * sizeof(int32_t), &lists.memory));
    int32_t *words = (int32_t *)lists.memory;
    TRY(cuda_set_bytes(d, words, 0, 2 * sizeof *words));
    const row_list middling = {words, words + 2}, longest = {words + 1, words + 2 + a->rows};
    const unsigned merging = (unsigned)groups_of(a->rows, MERGE_THREADS),
                   warps = blocks_for(d, a->rows * WARP);
    const unsigned blocks = blocks_for(d, a->rows * THREADS);
    if constexpr (pass == PASS_VALUES) {
        const int team = lanes_for(fmax(mean_length(b), 1.5 * mean_length(c) / (double)LANE_ENTRIES));
        const auto sum = team <= 8 ? sum_by_teams<8> : team == 16 ? sum_by_teams<16> : sum_by_teams<WARP>;
        merge_entries<pass>
            <<<merging, MERGE_THREADS, 0, d->stream>>>(*a, *b, c->offsets, (double *)c->values, middling);
        sum<<<warps, THREADS, 0, d->stream>>>(*a, *b, *c, middling, longest);
        sum_by_blocks<<<blocks, THREADS, 0, d->stream>>>(*a, *b, *c, longest);
    } else {
        if constexpr (pass == PASS_LENGTHS)
            merge_lengths<<<merging, MERGE_THREADS, 0, d->stream>>>(*a, *b, (int64_t *)c->offsets, middling);
        else
            merge_entries<pass><<<merging, MERGE_THREADS, 0, d->stream>>>(*a, *b, c->offsets,
                                                                          (int32_t *)c->indices, middling);
        hash_rows<pass>
            <<<warps, THREADS, 0, d->stream>>>(*a, *b, *c, lanes_for(mean_length(b) / 10), middling, longest);
        bitmap_rows<pass><<<blocks, THREADS, 0, d->stream>>>(*a, *b, *c, longest);
    }
    return LAUNCHED();
}

ritz_status cuda_product_lengths(device *d, const csr_view *a, const csr_view *b, int64_t *lengths)
{
    const csr_view c = {.offsets = lengths};
    return run_pass<PASS_LENGTHS>(d, a, b, &c);
}

ritz_status cuda_product_pattern(device *d, const csr_view *a, const csr_view *b, const csr_view *c)
{
    return run_pass<PASS_PATTERN>(d, a, b, c);
}

ritz_status cuda_product_values(device *d, const csr_view *a, const csr_view *b, const csr_view *c)
{
    return run_pass<PASS_VALUES>(d, a, b, c);
}
