#include "dense/jacobi.h"

#include "base/arithmetic.h"
#include "base/sort.h"
#include "dense/jacobi_schedule.h"

enum {
    MOST_SWEEPS = 100,
    MOST_COARSE_SWEEPS = 6,
    LEAST_NORMWISE_ORDER = 512, /* below it no short cut saves time */
    GRADED_RATIO = 64,
    ROUNDS_PER_POLL = 8 * JACOBI_REPLAYED_ROUNDS,
    PANELS = 8
};

/* All but the mean are Frobenius norms. */
typedef struct {
    double norm, off_diagonal;
    double mean, spread; /* of the values: A − mean has the norm `spread` */
    double remainder;    /* what would be left off the diagonal at the end, after any small turns */
    bool is_at_rest, needs_second_order;
} standing;

typedef struct {
    monitor *monitor;
    backend *backend;
    view a;
    view first, second; /* the storage of the entries and of the vectors, as dense matrices between sweeps */
    jacobi_matrix m;
    jacobi_schedule schedule;
    jacobi_row *device_rows, *rows;
    double *diagonal;
    int32_t *device_picks, *picks, *ascending;
    standing now;
    bool is_normwise; /* errors of ε‖A‖ cost this matrix no accuracy that its entries have */
    int sweeps, coarse_sweeps;
} solver;

static ritz_status create(scope *memory, solver *s, bool with_vectors)
{
    backend *b = s->backend;
    const int64_t n = s->a.rows, padded = round_up(n, JACOBI_PAIR);
    const int64_t size = with_vectors ? padded * padded : padded * (padded + JACOBI_BLOCK) / 2;
    s->first = view_packed(NEW_ON(b, memory, double, size), n, n);
    s->second = with_vectors ? view_packed(NEW_ON(b, memory, double, size), n, n) : (view){0};
    /* Entries just under the threshold add up over a row, so it falls with the order. */
    const jacobi_threshold threshold = {DBL_EPSILON * smaller(0.5, 8 / sqrt((double)n)), DBL_MIN};
    s->m = (jacobi_matrix){
        n, padded, false, s->first.data, s->second.data, NEW_ON(b, memory, double, padded), threshold, false};
    s->device_rows = NEW_ON(b, memory, jacobi_row, n);
    s->device_picks = NEW_ON(b, memory, int32_t, n);
    s->rows = NEW(memory, jacobi_row, n);
    s->diagonal = NEW(memory, double, n);
    s->picks = NEW(memory, int32_t, n);
    s->ascending = NEW(memory, int32_t, n);
    TRY(memory->status);
    return jacobi_schedule_create(memory, (int)(padded / JACOBI_BLOCK), &s->schedule);
}

static ritz_status transfer(const solver *s, jacobi_direction direction, view dense, double shift,
                            double scale)
{
    const jacobi_transfer t = {direction, dense, s->device_picks, shift, scale};
    return KERNEL_OF(s->backend, jacobi, transfer, &s->m, &t);
}

static ritz_status download_diagonal(const solver *s)
{
    return backend_download(s->backend, s->m.diagonal, s->diagonal, (size_t)s->m.order * sizeof(double));
}

static ritz_status pick_ascending(const solver *s, const double *keys)
{
    sort_positions(s->m.order, keys, s->picks);
    return backend_upload(s->backend, s->picks, s->device_picks, (size_t)s->m.order * sizeof *s->picks);
}

/* The share of the small turns' remainder that is left if their angles are taken to second order. That
 * divides the remainder by the gaps, so it serves only where no two values are close. */
static double second_order_gain(const solver *s, double unit, double remainder)
{
    const int64_t n = s->m.order;
    double squares = 0, angles = 0, closeness = 0;
    sort_positions(n, s->diagonal, s->ascending);
    for (int64_t i = 0; i < n; i++) {
        squares = larger(squares, s->rows[i].squares);
        angles = larger(angles, s->rows[i].angles);
        const double gap =
            i > 0 ? unit * (s->diagonal[s->ascending[i]] - s->diagonal[s->ascending[i - 1]]) : INFINITY;
        if (!(gap > 1024 * remainder))
            return 1;
        closeness += 1 / (gap * gap);
    }
    return 2 * sqrt(angles) + sqrt(squares * closeness / (double)n) / 4;
}

static void judge_small_turns(solver *s, double unit)
{
    const int64_t n = s->m.order;
    /* A product with the matrix rounds by about this much. */
    const double allowed = DBL_EPSILON * (4 + sqrt((double)n) / 4) * unit * s->now.norm;
    double stubborn = 0, crossed = 0;
    for (int64_t i = 0; i < n; i++) {
        stubborn += s->rows[i].stubborn;
        crossed += s->rows[i].squares * s->rows[i].angles;
    }
    const double first = sqrt(stubborn + crossed);
    const double second = hypot(sqrt(stubborn), sqrt(crossed) * second_order_gain(s, unit, first));
    s->now.needs_second_order = first > allowed && second <= allowed;
    s->now.remainder = (s->now.needs_second_order ? second : first) / unit;
    s->now.is_at_rest |= first <= allowed || second <= allowed;
}

static ritz_status measure(solver *s)
{
    const int64_t n = s->m.order;
    double largest = 0x1p-300, mean = 0, squares = 0, deviations = 0, off = 0, restless = 0;
    TRY(download_diagonal(s));
    for (int64_t i = 0; i < n; i++) {
        largest = larger(largest, fabs(s->diagonal[i]));
        mean += s->diagonal[i] / (double)n;
    }
    TRY(KERNEL_OF(s->backend, jacobi, measure, &s->m, 1 / largest, s->device_rows));
    TRY(backend_download(s->backend, s->device_rows, s->rows, (size_t)n * sizeof *s->rows));
    for (int64_t i = 0; i < n; i++) {
        const double own = s->diagonal[i] / largest, deviation = own - mean / largest;
        squares += own * own;
        deviations += deviation * deviation;
        off += s->rows[i].squares;

        restless += s->rows[i].restless;
    }
    s->now = (standing){.norm = largest * sqrt(squares + off),
                        .off_diagonal = largest * sqrt(off),
                        .mean = mean,
                        .spread = largest * sqrt(deviations + off),
                        .remainder = largest * sqrt(off),
                        .is_at_rest = restless == 0};
    if (s->is_normwise)
        judge_small_turns(s, 1 / largest);
    return RITZ_OK;
}

/* Packs scale · (A − shift) with its diagonal sorted. Without data, `vectors` is the identity. */
static ritz_status load(solver *s, view vectors, double shift, double scale)
{
    const int64_t n = s->m.order;
    TRY(KERNEL(s->backend, add, 1, (view){s->a.data, n, 1, s->a.stride + 1}, 0,
               view_packed(s->m.diagonal, n, 1)));
    TRY(download_diagonal(s));
    for (int64_t i = 0; i < n; i++)
        s->diagonal[i] = jacobi_key(s->m.sorts_by_size, s->diagonal[i]);
    TRY(pick_ascending(s, s->diagonal));
    if (s->m.vectors)
        TRY(transfer(s, JACOBI_PACK_VECTORS, vectors, 0, 1));
    TRY(transfer(s, JACOBI_PACK_ENTRIES, s->a, shift, scale));
    return measure(s);
}

/* By the sizes of the rows, and where the matrix may be definite, by its diagonal, which shows more. */
static bool is_graded(const solver *s)
{
    const double lowest = s->diagonal[0], highest = s->diagonal[s->m.order - 1];
    const double largest = larger(0x1p-300, larger(-lowest, highest));
    double least_row = INFINITY, largest_row = 0;
    for (int64_t i = 0; i < s->m.order; i++) {
        const double size = hypot(s->diagonal[i] / largest, sqrt(s->rows[i].squares));
        least_row = smaller(least_row, size);
        largest_row = larger(largest_row, size);
    }
    if ((lowest > 0 || highest < 0) && largest > GRADED_RATIO * smaller(fabs(lowest), fabs(highest)))
        return true;
    return !isfinite(s->now.norm) || largest_row >= GRADED_RATIO * least_row;
}

static ritz_status run_rounds(const solver *s, jacobi_sweeper *sweeper, int first)
{
    const jacobi_schedule *plan = &s->schedule;
    for (int round = first; round < plan->rounds && s->monitor->stop == RITZ_OK; round += ROUNDS_PER_POLL) {
        /* Without this wait a GPU would have the whole sweep queued before it can be stopped. */
        if (round > first)
            TRY(download_diagonal(s));
        monitor_poll(s->monitor);
        TRY(KERNEL_OF(s->backend, jacobi, rounds, sweeper, plan->partners + (int64_t)round * plan->pairs,
                      (int)least(ROUNDS_PER_POLL, plan->rounds - round)));
    }
    return RITZ_OK;
}

static ritz_status sweep(solver *s, jacobi_sweeper *sweeper)
{
    /* The rounding of the coarse sweeps has brought back large angles between near blocks. */
    if (!s->m.coarse && s->coarse_sweeps > 0 && s->sweeps == s->coarse_sweeps)
        TRY(run_rounds(s, sweeper, s->schedule.rounds - s->schedule.near_rounds));
    TRY(run_rounds(s, sweeper, 0));
    s->sweeps++;
    s->coarse_sweeps += s->m.coarse;
    TRY(measure(s));
    if (s->sweeps == MOST_SWEEPS)
        monitor_give_up(s->monitor, "Jacobi's rotations did not come to rest");
    monitor_step(s->monitor, 0);
    return RITZ_OK;
}

/* Coarse sweeps end where another would gain less than the rounding of their rounds has lost. */
static bool is_done(const solver *s)
{
    if (!s->m.coarse)
        return s->now.is_at_rest;
    const double noise =
        backend_groups(s->backend)->jacobi->coarse_rounding * sqrt(s->sweeps * s->schedule.rounds);
    return s->sweeps == MOST_COARSE_SWEEPS || s->now.off_diagonal <= larger(4 * noise, 1e-4) * s->now.spread;
}

static ritz_status iterate(solver *s)
{
    LOCAL_SCOPE(temporary);
    backend *b = s->backend;
    jacobi_sweeper *sweeper = NULL;
    const ritz_status opened = KERNEL_OF(b, jacobi, open, &s->m, &sweeper);
    if (sweeper)
        TRY(scope_adopt(&temporary, backend_groups(b)->jacobi->close, b->device, sweeper));
    TRY(opened);
    while (s->monitor->stop == RITZ_OK && !is_done(s))
        TRY(sweep(s, sweeper));
    return RITZ_OK;
}

/* Cholesky QR, which needs only one pass for columns that are nearly orthonormal. */
static ritz_status orthonormalize(backend *b, view vectors, view gram)
{
    bool definite = false;
    TRY(KERNEL(b, fill, 0, 0, gram));
    TRY(KERNEL(b, syrk, 1, TRANSPOSED, vectors, gram));
    TRY(KERNEL(b, cholesky, gram, &definite));
    if (!definite)
        return FAIL(RITZ_LIBRARY_ERROR, "Jacobi's vectors are no longer independent");
    return KERNEL(b, trsm, FROM_RIGHT, AS_IS, gram, vectors);
}

/* Only the vectors of the coarse sweeps are kept: they are made orthonormal, and A becomes VᵀAV in float64.
 */
static ritz_status start_coarsely(solver *s)
{
    backend *b = s->backend;
    const int64_t n = s->m.order, width = round_up(n / PANELS, JACOBI_PAIR);
    const jacobi_matrix fine = s->m;
    /* No entry can pass the norm, so this fits float16. */
    const double norm = 0x1p14;
    s->m.coarse = true;
    s->m.threshold = (jacobi_threshold){0, backend_groups(b)->jacobi->coarse_rounding * norm / (double)n};
    TRY(load(s, (view){0}, s->now.mean, norm / s->now.spread));
    TRY(iterate(s));
    TRY(transfer(s, JACOBI_UNPACK_VECTORS, s->first, 0, 1));
    TRY(orthonormalize(b, s->first, s->second));
    TRY(KERNEL(b, gemm, 1, AS_IS, s->a, AS_IS, s->first, 0, s->second));
    for (int64_t left = 0; left < n; left += width) {
        const int64_t right = least(n, left + width);
        TRY(KERNEL(b, gemm, 1, TRANSPOSED, view_part(s->first, 0, n, 0, right), AS_IS,
                   view_part(s->second, 0, n, left, right - left), 0,
                   view_part(s->a, 0, right, left, right - left)));
    }
    s->m = fine;
    return load(s, s->first, 0, 1);
}

/* Puts in `a` the angles E of the small turns. They are those of the entries F, or to second order of F + FE.
 */
static ritz_status find_small_angles(const solver *s)
{
    LOCAL_SCOPE(temporary);
    backend *b = s->backend;
    const int64_t n = s->m.order, height = round_up(n / PANELS, JACOBI_PAIR);
    TRY(transfer(s, JACOBI_UNPACK_ENTRIES, s->a, 0, 1));
    if (!s->now.needs_second_order)
        return transfer(s, JACOBI_TAKE_ANGLES, s->a, 0, 1);
    const view panel = view_create(b, &temporary, height, n);
    TRY(temporary.status);
    TRY(KERNEL(b, add, 1, s->a, 0, s->first));
    TRY(transfer(s, JACOBI_TAKE_ANGLES, s->first, 0, 1));
    for (int64_t top = 0; top < n; top += height) {
        const view rows = view_rows(s->a, top, least(height, n - top)),
                   product = view_rows(panel, 0, rows.rows);
        TRY(KERNEL(b, gemm, 1, AS_IS, rows, AS_IS, s->first, 0, product));
        TRY(KERNEL(b, add, 1, product, 1, rows));
    }
    /* With room, so that no angle that was counted as small is now left out. */
    return transfer(s, JACOBI_TAKE_ANGLES, s->a, 0, 8);
}

/* Makes the small turns, and removes the drift from orthogonality that every round adds to. The vectors of
 * the largest values come first there and so change least, since an error along them weighs most in a
 * residual. */
static ritz_status finish_vectors(solver *s)
{
    LOCAL_SCOPE(temporary);
    backend *b = s->backend;
    const int64_t n = s->m.order;
    double *keys = NEW(&temporary, double, n), *places = NEW(&temporary, double, n);
    TRY(temporary.status);
    for (int64_t i = 0; i < n; i++) {
        keys[i] = -fabs(s->diagonal[i]);
        places[s->ascending[i]] = (double)i;
    }
    if (s->is_normwise)
        TRY(find_small_angles(s));
    TRY(transfer(s, JACOBI_UNPACK_VECTORS, s->first, 0, 1));
    if (s->is_normwise)
        TRY(KERNEL(b, gemm, 1, AS_IS, s->first, AS_IS, s->a, 0, s->second));
    TRY(KERNEL(b, add, 1, s->first, s->is_normwise, s->second));
    TRY(pick_ascending(s, keys));
    TRY(KERNEL(b, gather, AS_IS, s->second, s->device_picks, s->first));
    if (s->monitor->stop == RITZ_OK)
        TRY(orthonormalize(b, s->first, s->second));
    for (int64_t i = 0; i < n; i++)
        keys[i] = places[s->picks[i]];
    TRY(pick_ascending(s, keys));
    TRY(KERNEL(b, gather, AS_IS, s->first, s->device_picks, s->second));
    return KERNEL(b, gather, TRANSPOSED, s->second, NULL, s->a);
}

static ritz_status finish(solver *s, double *values)
{
    const int64_t n = s->m.order;
    for (int64_t i = 0; i < n && s->is_normwise; i++)
        s->diagonal[i] += s->rows[i].drift;
    sort_positions(n, s->diagonal, s->ascending);
    for (int64_t i = 0; i < n; i++)
        values[i] = s->diagonal[s->ascending[i]];
    return s->m.vectors ? finish_vectors(s) : RITZ_OK;
}

static ritz_status report(const solver *s, jacobi_record *r)
{
    r->sweeps = s->sweeps;
    r->off_diagonal = s->now.norm > 0 ? s->now.remainder / s->now.norm : 0;
    return monitor_note(
        s->monitor,
        "Jacobi took %d sweeps, %d of them in low precision, and left an off-diagonal norm of %.1e "
        "times the matrix's.",
        s->sweeps, s->coarse_sweeps, r->off_diagonal);
}

ritz_status jacobi_diagonalize(monitor *m, backend *b, bool double_only, view a, bool with_vectors,
                               double *values, jacobi_record *record)
{
    LOCAL_SCOPE(temporary);
    solver s = {.monitor = m, .backend = b, .a = a};
    TRY(create(&temporary, &s, with_vectors));
    TRY(load(&s, (view){0}, 0, 1));
    s.m.sorts_by_size = is_graded(&s);
    if (s.m.sorts_by_size)
        TRY(load(&s, (view){0}, 0, 1));
    s.is_normwise = a.rows >= LEAST_NORMWISE_ORDER && !s.m.sorts_by_size;
    if (s.is_normwise) {
        s.m.threshold.absolute += DBL_EPSILON * s.now.norm / (double)a.rows;
        TRY(measure(&s));
    }
    /* Coarse sweeps need the vectors, and would undo a matrix that is nearly diagonal. */
    if (s.is_normwise && with_vectors && !double_only && !s.now.is_at_rest &&
        s.now.off_diagonal > s.now.spread / 4)
        TRY(start_coarsely(&s));
    TRY(iterate(&s));
    TRY(finish(&s, values));
    return report(&s, record);
}

ritz_status jacobi_solve_batch(backend *b, const jacobi_batch *batch)
{
    return KERNEL_OF(b, jacobi, batch, batch);
}
