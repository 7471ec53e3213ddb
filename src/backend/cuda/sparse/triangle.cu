/* Triangular solves. A few levels get a launch each. With more, launches would cost more than the levels, so
 * one kernel takes them all: results start out as a mark that no result can equal, and a row waits until the
 * marks of the rows that it needs are gone. Blocks take their rows by ticket, so whatever a row waits for
 * belongs to a block that is already running. */
#include "backend/cuda/sparse/algebra.cuh"

enum { LAUNCHED_LEVELS = 24, BATCH = 4, UNKNOWN = -1 /* every bit set */ };

/* The index that this thread would have if blocks started in order. */
__device__ static int64_t index_by_ticket(int32_t *tickets)
{
    __shared__ int32_t ticket;
    if (threadIdx.x == 0)
        ticket = atomicAdd(tickets, 1);
    __syncthreads();
    return (int64_t)ticket * blockDim.x + threadIdx.x;
}

/* A lane may wait for another of its warp, so none waits in a loop of its own: the warp goes round together.
 */
__global__ static void find_levels(csr_view a, triangle_side which, int32_t *levels, int32_t *tickets,
                                   int32_t *count)
{
    const int64_t k = index_by_ticket(tickets), i = which == TRIANGLE_LOWER ? k : a.rows - 1 - k;
    bool waiting = k < a.rows;
    entry_range part = waiting ? strict_part(&a, which, i) : entry_range{0, 0};
    int32_t level = 0;
    while (__any_sync(FULL_WARP, waiting)) {
        /* The nearest row is likely to finish last. */
        while (part.begin < part.end) {
            const int32_t above =
                shared_read(levels + a.indices[which == TRIANGLE_LOWER ? part.begin : part.end - 1]);
            if (above == UNKNOWN)
                break;
            level = max(level, above + 1);
            which == TRIANGLE_LOWER ? part.begin++ : part.end--;
        }
        if (waiting && part.begin == part.end) {
            shared_write(levels + i, level);
            waiting = false;
        }
    }
    level = __reduce_max_sync(FULL_WARP, level);
    if (threadIdx.x % WARP == 0)
        shared_raise(count, level + 1);
}

ritz_status cuda_find_levels(device *d, const csr_view *a, triangle_side which, int32_t *levels,
                             int32_t *count)
{
    workspace counters{d};
    TRY(cuda_allocate(d, 2 * sizeof(int32_t), &counters.memory));
    int32_t *words = (int32_t *)counters.memory;
    TRY(cuda_set_bytes(d, words, 0, 2 * sizeof *words));
    TRY(cuda_set_bytes(d, levels, UNKNOWN, a->rows * sizeof *levels));
    if (a->rows > 0)
        find_levels<<<(unsigned)groups_of(a->rows, THREADS), THREADS, 0, d->stream>>>(*a, which, levels,
                                                                                      words, words + 1);
    TRY(LAUNCHED());
    return cuda_download(d, words + 1, count, sizeof *count);
}

template <int team> __device__ static inline double sum_over_team(double sum)
{
    for (int distance = team / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(FULL_WARP, sum, distance, team);
    return sum;
}

template <int team>
__global__ static void solve_level(triangle_view t, int64_t first, int64_t end, view b, view x)
{
    const int64_t k = first + thread_index() / team;
    const bool leads = k < end && threadIdx.x % team == 0;
    const int64_t i = leads && t.order ? __ldcs(t.order + k) : k;
    const double diagonal = leads && t.diagonal ? __ldcs(t.diagonal + k) : 1;
    double sum = leads ? b.data[i * b.stride] : 0;
    if (k < end) {
        const int64_t stop = t.strict.offsets[k + 1];
#pragma unroll 4
        for (int64_t p = t.strict.offsets[k] + threadIdx.x % team; p < stop; p += team)
            sum -= __ldg(t.strict.values + p) * t.work[__ldg(t.strict.indices + p)];
    }
    sum = sum_over_team<team>(sum);
    if (!leads)
        return;
    t.work[k] = sum /= diagonal;
    if (t.work != x.data)
        x.data[i * x.stride] = sum;
}

/* A lane's next few entries, read before it starts to wait. */
struct batch {
    int32_t indices[BATCH];
    double values[BATCH];

    __device__ void read(const csr_view &a, int64_t p, int64_t end, int step)
    {
#pragma unroll
        for (int e = 0; e < BATCH; e++) {
            indices[e] = p + e * step < end ? __ldg(a.indices + p + e * step) : UNKNOWN;
            values[e] = p + e * step < end ? __ldg(a.values + p + e * step) : 0;
        }
    }

    /* All of them or none, so that the order of the sum does not depend on the order of arrival. */
    __device__ bool subtract(const double *work, double *sum) const
    {
        long long bits[BATCH];
        bool ready = true;
#pragma unroll
        for (int e = 0; e < BATCH; e++)
            bits[e] = indices[e] == UNKNOWN ? 0 : ((const volatile long long *)work)[indices[e]];
#pragma unroll
        for (int e = 0; e < BATCH; e++)
            ready = ready && bits[e] != UNKNOWN;
#pragma unroll
        for (int e = 0; e < BATCH; e++)
            *sum -= ready ? values[e] * __longlong_as_double(bits[e]) : 0;
        return ready;
    }
};

template <int team> __global__ static void solve_waiting(triangle_view t, int32_t *tickets, view b, view x)
{
    const int64_t k = index_by_ticket(tickets) / team;
    const int lane = threadIdx.x % team;
    const unsigned teammates = FULL_WARP >> (WARP - team) << (threadIdx.x % WARP - lane);
    bool waiting = k < t.strict.rows;
    const bool leads = waiting && lane == 0;
    const int64_t i = leads && t.order ? t.order[k] : k, end = waiting ? t.strict.offsets[k + 1] : 0;
    int64_t p = waiting ? t.strict.offsets[k] + lane : 0;
    const double diagonal = leads && t.diagonal ? t.diagonal[k] : 1;
    double sum = leads ? b.data[i * b.stride] : 0, result = 0;
    batch next;
    next.read(t.strict, p, end, team);
    while (__any_sync(FULL_WARP, waiting)) {
        if (p < end && next.subtract(t.work, &sum)) {
            p += BATCH * team;
            next.read(t.strict, p, end, team);
        }
        const bool complete = (__ballot_sync(FULL_WARP, p < end) & teammates) == 0;
        const double total = sum_over_team<team>(sum);
        if (waiting && complete && leads) {
            result = total / diagonal;
            ((volatile double *)t.work)[k] = isnan(result) ? (double)NAN : result;
        }
        waiting = waiting && !complete;
    }
    if (leads)
        x.data[i * x.stride] = result;
}

template <int team> static ritz_status solve(device *d, triangle_view t, view b, view x)
{
    if (t.levels <= LAUNCHED_LEVELS) {
        if (!t.order && x.stride == 1)
            t.work = x.data;
        for (int64_t level = 0; level < t.levels; level++) {
            const int64_t first = t.starts[level], end = t.starts[level + 1];
            solve_level<team><<<(unsigned)groups_of((end - first) * team, THREADS), THREADS, 0, d->stream>>>(
                t, first, end, b, x);
        }
        return LAUNCHED();
    }
    workspace tickets{d};
    TRY(cuda_allocate(d, sizeof(int32_t), &tickets.memory));
    TRY(cuda_set_bytes(d, tickets.memory, 0, sizeof(int32_t)));
    TRY(cuda_set_bytes(d, t.work, UNKNOWN, t.strict.rows * sizeof *t.work));
    solve_waiting<team><<<(unsigned)groups_of(t.strict.rows * team, THREADS), THREADS, 0, d->stream>>>(
        t, (int32_t *)tickets.memory, b, x);
    return LAUNCHED();
}

ritz_status cuda_solve_triangle(device *d, const triangle_view *t, view b, view x)
{
    const int64_t batches = BATCH * t->strict.rows, entries = t->strict.entries;
    if (entries <= batches)
        return solve<1>(d, *t, b, x);
    if (entries <= 4 * batches)
        return solve<4>(d, *t, b, x);
    return entries <= 12 * batches ? solve<16>(d, *t, b, x) : solve<WARP>(d, *t, b, x);
}
