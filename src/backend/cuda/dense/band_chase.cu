/* Bulge chasing as a systolic array (Lang, SIAM J. Sci. Comput. 14, 1993). Station k takes step k of every
 * sweep, and keeps its two tiles of the band in registers: the one on the diagonal and the one below it. From
 * sweep to sweep they slide down the diagonal by one row, so all that travels is a reflector to the next
 * station and one column back to the one before.
 *
 * Row i of the matrix lies in slot (i − 1) mod BAND, so sliding replaces one row and one column, the head,
 * and moves nothing else. A lane holds a row, and a warp OWN of the columns. Rows past the end are zeros. */
#include "backend/cuda/dense/band.cuh"
#include "backend/cuda/dense/messages.cuh"

enum {
    WARPS = 4,
    OWN = BAND / WARPS,
    STATION_THREADS = WARPS * WARP,
    RESIDENT_STATIONS = REAL_OR_COMPLEX(5, 3)
};

struct station_slots {
    message reflector[BAND];
    message column[BAND], corner; /* the head column of the next station's tiles */
};

struct tiles {
    scalar diagonal[OWN], below[OWN];
};

struct chase_task {
    view band, reflectors;
    scalar *diagonal, *off_diagonal;
    int order, stations_each;
    station_slots *slots;
    scalar *parked; /* the tiles, if a block has several stations */
};

struct station_shares {
    scalar v[BAND];
    scalar diagonal_v[WARPS][BAND], below_v[WARPS][BAND];
    scalar diagonal_head[BAND], below_head[BAND], leaving_row[BAND];
};

struct chase_step {
    int station, sweep;
    int lane, warp;
};

__device__ static bool takes_part(const chase_task &t, int station, int sweep)
{
    return sweep + 1 + station * BAND < t.order;
}

/* An index that is not a constant would move the array out of the registers. */
__device__ static scalar pick(const scalar (&x)[OWN], int column)
{
    scalar picked = 0;
#pragma unroll
    for (int c = 0; c < OWN; c++)
        picked = c == column ? x[c] : picked;
    return picked;
}

__device__ static void put(scalar (&x)[OWN], int column, scalar number)
{
#pragma unroll
    for (int c = 0; c < OWN; c++)
        x[c] = c == column ? number : x[c];
}

/* Each round halves the columns that a lane sums, so that lane 4c ends with the sum of column c. */
__device__ static scalar sum_each_column(scalar (&x)[OWN], int lane)
{
#pragma unroll
    for (int half = OWN / 2; half > 0; half /= 2) {
        const bool upper = lane & half * WARPS;
#pragma unroll
        for (int c = 0; c < half; c++)
            x[c] = (upper ? x[c + half] : x[c]) + from_partner(upper ? x[c] : x[c + half], half * WARPS);
    }
    x[0] += from_partner(x[0], 2);
    return x[0] + from_partner(x[0], 1);
}

/* Replaces this lane's entry of a column by that of its reflector, and returns the image. */
__device__ static scalar make_reflector(scalar &x, int lane, int head)
{
    const reflector h = reflector_for(subgroup_sum(scalar_abs_squared(x)), from_lane(x, head));
    x = h.scale * (lane == head ? x - h.image : x);
    return h.image;
}

__device__ static void start_sweep(const chase_task &t, int sweep, int lane, scalar diagonal, scalar column)
{
    const scalar image = make_reflector(column, lane, sweep % BAND);
    send_message(t.slots->reflector + lane, column, sweep + 1);
    if (lane == 0) {
        t.diagonal[sweep] = diagonal;
        t.off_diagonal[sweep] = image;
    }
}

__device__ static scalar band_entry(const chase_task &t, int i, int j)
{
    return max(i, j) < t.order ? conjugate_if(i < j, *view_at(t.band, min(i, j), abs(i - j))) : 0;
}

__device__ static void load_tiles(const chase_task &t, chase_step at, tiles &x)
{
    const int first = 1 + at.station * BAND;
#pragma unroll
    for (int c = 0; c < OWN; c++) {
        x.diagonal[c] = band_entry(t, first + at.lane, first + at.warp * OWN + c);
        x.below[c] = band_entry(t, first + BAND + at.lane, first + at.warp * OWN + c);
    }
}

/* Two warps wait, one for the reflector and one for the column that slides in. */
__device__ static void receive(const chase_task &t, chase_step at, station_shares &shares, tiles &x)
{
    const int slot = (at.sweep + BAND - 1) % BAND;
    const station_slots *own = t.slots + at.station;
    if (at.warp == (slot / OWN + 1) % WARPS)
        shares.v[at.lane] = receive(own->reflector + at.lane, at.sweep + 1);
    if (at.warp == slot / OWN && at.sweep > 0) {
        scalar sent[2] = {};
        if (takes_part(t, at.station + 1, at.sweep - 1))
            receive({own->column + at.lane, &own->corner}, at.sweep, sent);
        put(x.below, slot % OWN, at.lane == slot ? sent[1] : sent[0]);
        put(x.diagonal, at.lane == slot ? slot % OWN : -1, sent[0]);
    }
    __syncthreads();
}

__device__ static void share_products(chase_step at, station_shares &shares, const tiles &x)
{
    const int head = at.sweep % BAND;
    scalar diagonal_v = 0, below_v = 0;
#pragma unroll
    for (int c = 0; c < OWN; c++) {
        diagonal_v += x.diagonal[c] * shares.v[at.warp * OWN + c];
        below_v += x.below[c] * shares.v[at.warp * OWN + c];
    }
    shares.diagonal_v[at.warp][at.lane] = diagonal_v;
    shares.below_v[at.warp][at.lane] = below_v;
    if (at.warp == head / OWN) {
        shares.diagonal_head[at.lane] = pick(x.diagonal, head % OWN);
        shares.below_head[at.lane] = pick(x.below, head % OWN);
    }
    __syncthreads();
}

/* The head row of the lower tile becomes the new row and column of the upper one. */
__device__ static void slide(chase_step at, station_shares &shares, tiles &x)
{
    const int head = at.sweep % BAND;
#pragma unroll
    for (int c = 0; c < OWN; c++) {
        if (at.lane == head) {
            shares.leaving_row[at.warp * OWN + c] = x.diagonal[c] = x.below[c];
            x.below[c] = 0;
        }
    }
    __syncthreads();
    if (at.warp == head / OWN)
        put(x.diagonal, head % OWN, scalar_conj(shares.leaving_row[at.lane]));
}

/* The messages go out before the tiles are updated, since both neighbours wait for them. */
__device__ static void reflect(const chase_task &t, chase_step at, const station_shares &shares, tiles &x)
{
    const int lane = at.lane, head = at.sweep % BAND;
    const auto total = [lane](const scalar(&s)[WARPS][BAND]) {
        return (s[0][lane] + s[1][lane]) + (s[2][lane] + s[3][lane]);
    };
    const scalar v = shares.v[lane], diagonal_v = total(shares.diagonal_v), below_v = total(shares.below_v);
    const scalar w = diagonal_v - subgroup_sum(scalar_real(scalar_conj(v) * diagonal_v)) / 2 * v;
    const scalar column =
        shares.diagonal_head[lane] - v * scalar_conj(from_lane(w, head)) - w * scalar_conj(shares.v[head]);
    scalar next = shares.below_head[lane] - below_v * scalar_conj(shares.v[head]);
    const scalar corner = make_reflector(next, lane, head);
    if (at.warp == 0)
        send_message(t.slots[at.station + 1].reflector + lane, next, at.sweep + 1);
    if (at.warp == 1 && at.station > 0)
        send_message(t.slots[at.station - 1].column + lane, column, at.sweep + 1);
    if (at.warp == 2 && at.station > 0 && lane == 0)
        send_message(&t.slots[at.station - 1].corner, corner, at.sweep + 1);
    if (at.warp == 1 && at.station == 0)
        start_sweep(t, at.sweep + 1, lane, from_lane(column, head), lane == head ? corner : column);
    const int row = at.sweep + 1 + at.station * BAND + (lane - head + BAND) % BAND;
    if (at.warp == 3 && t.reflectors.data && row < t.order)
        *view_at(t.reflectors, at.sweep, row) = v;

    scalar along[OWN];
#pragma unroll
    for (int c = 0; c < OWN; c++) {
        const scalar column_v = scalar_conj(shares.v[at.warp * OWN + c]);
        x.diagonal[c] -= v * scalar_conj(from_lane(w, at.warp * OWN + c)) + w * column_v;
        x.below[c] -= below_v * column_v;
        along[c] = scalar_conj(next) * x.below[c];
    }
    const scalar summed = sum_each_column(along, lane);
#pragma unroll
    for (int c = 0; c < OWN; c++)
        x.below[c] -= next * from_lane(summed, c * WARPS);
}

__device__ static void take_step(const chase_task &t, chase_step at, tiles &x)
{
    __shared__ station_shares shares;
    if (at.sweep == 0)
        load_tiles(t, at, x);
    receive(t, at, shares, x);
    share_products(at, shares, x);
    reflect(t, at, shares, x);
    slide(at, shares, x);
}

__device__ static void take_step_with_parked_tiles(const chase_task &t, chase_step at)
{
    scalar *parked = t.parked + (int64_t)at.station * 2 * BAND * BAND + threadIdx.x;
    tiles x;
#pragma unroll
    for (int c = 0; c < OWN && at.sweep > 0; c++) {
        x.diagonal[c] = parked[c * STATION_THREADS];
        x.below[c] = parked[(OWN + c) * STATION_THREADS];
    }
    take_step(t, at, x);
#pragma unroll
    for (int c = 0; c < OWN; c++) {
        parked[c * STATION_THREADS] = x.diagonal[c];
        parked[(OWN + c) * STATION_THREADS] = x.below[c];
    }
}

__device__ static void start_chase(const chase_task &t, int lane, int warp)
{
    if (blockIdx.x == 0 && warp == 1)
        start_sweep(t, 0, lane, band_entry(t, 0, 0), band_entry(t, 1 + lane, 0));
}

__global__ static void __launch_bounds__(STATION_THREADS, RESIDENT_STATIONS) chase(chase_task t)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, station = blockIdx.x;
    tiles x;
    start_chase(t, lane, warp);
    for (int sweep = 0; takes_part(t, station, sweep); sweep++)
        take_step(t, {station, sweep, lane, warp}, x);
}

/* A step waits only for steps with a lower 2 · sweep + station, so in that order none waits for ever. */
__global__ static void __launch_bounds__(STATION_THREADS, RESIDENT_STATIONS) chase_in_turns(chase_task t)
{
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, first = blockIdx.x * t.stations_each;
    start_chase(t, lane, warp);
    for (int time = 0; takes_part(t, first, time / 2); time++)
        for (int own = time % 2; own < t.stations_each && own <= time; own += 2)
            if (takes_part(t, first + own, (time - own) / 2))
                take_step_with_parked_tiles(t, {first + own, (time - own) / 2, lane, warp});
}

static ritz_status count_resident(device *d, void (*kernel)(chase_task), int *blocks)
{
    TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, STATION_THREADS, 0));
    *blocks *= d->multiprocessors;
    return RITZ_OK;
}

ritz_status cuda_chase_bulges(device *d, view band, view reflectors, scalar *diagonal, scalar *off_diagonal)
{
    const int stations = (int)groups_of(band.rows, BAND);
    workspace slots = {d}, parked = {d};
    int resident = 0;
    TRY(create_slots(d, (stations + 1) * sizeof(station_slots) / sizeof(message), &slots));
    chase_task t = {
        band, reflectors, diagonal, off_diagonal, (int)band.rows, 1, (station_slots *)slots.memory};
    TRY(count_resident(d, chase, &resident));
    if (stations <= resident)
        return launch_together(d, chase, stations, STATION_THREADS, 0, t);
    TRY(count_resident(d, chase_in_turns, &resident));
    TRY(cuda_allocate(d, stations * STATION_THREADS * sizeof(tiles), &parked.memory));
    t.stations_each = (int)groups_of(stations, resident);
    t.parked = (scalar *)parked.memory;
    return launch_together(d, chase_in_turns, (int)groups_of(stations, t.stations_each), STATION_THREADS, 0,
                           t);
}
