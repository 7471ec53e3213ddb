/* Spectrum slicing: counts first, then a shift for each slice. Each slice is kept orthogonal to those before
 * it, and has a Lanczos basis of bounded size. */
#include "eigen/strategies/round.h"
#include "eigen/verify/count.h"

enum {
    MOST_EDGE_TRIES = 12,
    MOST_IDLE_ROUNDS = 2,
    MOST_MOVES = 10,
    MOST_SWEEPS = 7,
    WIDENING = 16,
    FEW_VALUES = 100
};

static const double finest_tolerance = 1e-14;

ritz_status slices_count_before(eigen_run *run, spectrum_end end, double direction, double *edge,
                                int64_t *count)
{
    const char *phase = monitor_enter(run->monitor, "count");
    inertia counts = {.singular = true};
    for (int attempt = 0; counts.singular; attempt++) {
        if (attempt == MOST_EDGE_TRIES)
            return FAIL(RITZ_BAD_INPUT,
                        "K - sigma M is singular for every shift, so the eigenvalues are not defined");
        *edge += direction * attempt * 1e-11 * (fabs(*edge) + run->problem->least_row);
        TRY(factor_inertia(run->pencil.factor, end, -*edge, true, &counts));
    }
    *count = counts.negative - run->pencil.infinite;
    monitor_enter(run->monitor, phase);
    return RITZ_OK;
}

static int64_t found_between(const eigen_run *run, spectrum_end end, double low, double high)
{
    int64_t count = 0;
    for (int i = 0; i < run->found.locked.size; i++)
        count += low < end * run->found.pairs[i].value && end * run->found.pairs[i].value < high;
    return count;
}

/* From the middle, the nearest values are exactly those of the slice. */
static ritz_status aim(eigen_run *run, spectrum_end end, const stretch *slice, transform *t)
{
    if (slice->counts[0] == 0 && run->found.locked.size == 0)
        return transform_beyond(&run->pencil, end, t);
    return transform_at(&run->pencil, end * (slice->edges[0] + slice->edges[1]) / 2, end, t);
}

/* It may fall short where a value lies on an edge, to rounding. The final count sees to that. */
static ritz_status fill(eigen_run *run, spectrum_end end, const stretch *slice)
{
    const int64_t expected = slice->counts[1] - slice->counts[0];
    int64_t missing = expected - found_between(run, end, slice->edges[0], slice->edges[1]);
    round_outcome outcome = {.end = ROUND_ENDED};
    transform t;
    for (int idle = 0, moves = 0, rounds = 0;
         missing > 0 && idle < MOST_IDLE_ROUNDS && moves < MOST_MOVES && run->monitor->stop == RITZ_OK;
         rounds++) {
        const bool moves_on = outcome.end == ROUND_STALLED || outcome.end == ROUND_FAILED;
        if (moves_on)
            TRY(transform_at(&run->pencil, outcome.better_shift, end, &t));
        else if (rounds == 0 || idle > 0)
            TRY(aim(run, end, slice, &t));
        TRY(transform_keep_clear(&run->pencil, found_distance(&run->found, t.shift), &t));
        const int wanted = (int)least(missing, 2 * run->facts.machine.tuning->slice_values);
        monitor_enter(run->monitor, "iterate");
        TRY(round_run(
            run, &t,
            &(round_request){.wanted = wanted, .least_width = rounds > 1 ? wanted : 0, .boundary = INFINITY},
            &outcome));
        const int64_t now = expected - found_between(run, end, slice->edges[0], slice->edges[1]);
        const bool will_move = outcome.end == ROUND_STALLED || outcome.end == ROUND_FAILED;
        idle = now < missing ? 0 : idle + !will_move;
        moves = now < missing ? 0 : moves + will_move;
        missing = now;
    }
    return RITZ_OK;
}

/* Sets the slice's far edge so that it holds `fewest` to `most_values`, as far as a few counts can. On entry
 * that edge is a limit, with its count, or infinite. `width` is a first guess. */
static ritz_status find_edge(eigen_run *run, spectrum_end end, int64_t fewest, int64_t most_values,
                             double width, stretch *slice)
{
    const double start = slice->edges[0];
    double short_width = 0, target = (double)(fewest + most_values) / 2;
    for (int attempt = 0; attempt < MOST_EDGE_TRIES && run->monitor->stop == RITZ_OK; attempt++) {
        const double long_width = slice->edges[1] - start;
        if (isfinite(long_width) && slice->counts[1] - slice->counts[0] <= most_values)
            break;
        if (!(width > short_width && width < long_width))
            width = short_width > 0 ? sqrt(short_width * long_width) : long_width / 16;
        double edge = start + width;
        int64_t count = 0;
        TRY(slices_count_before(run, end, 1, &edge, &count));
        const int64_t held = count - slice->counts[0];
        if (held >= fewest) {
            slice->edges[1] = edge;
            slice->counts[1] = count;
        } else {
            short_width = width;
        }
        width *= fmin(pow(target / larger((double)held, 0.5), 1 + attempt / 4.0), 64);
    }
    return RITZ_OK;
}

/* Stops once `goal_count` eigenvalues lie before the edge reached, or at the far edge of the whole. */
static ritz_status sweep(eigen_run *run, spectrum_end end, const stretch *whole, int64_t goal_count,
                         double width)
{
    const int64_t size = run->facts.machine.tuning->slice_values;
    stretch slice = *whole;
    double earlier = 0; /* the width that a full slice had */
    while (slice.counts[0] < goal_count && run->monitor->stop == RITZ_OK) {
        const int64_t left = goal_count - slice.counts[0];
        const bool is_last = left <= 3 * size / 2;
        slice.edges[1] = whole->edges[1];
        slice.counts[1] = whole->counts[1];
        TRY(find_edge(run, end, is_last ? left : size / 2, is_last ? left + size / 4 : 4 * size / 3,
                      width * (double)least(left + size / 8, size) / (double)size, &slice));
        if (!isfinite(slice.edges[1]) || slice.counts[1] > goal_count + size)
            return RITZ_OK; /* a huge cluster, of which a search takes only what it needs */
        TRY(fill(run, end, &slice));
        const double latest = (slice.edges[1] - slice.edges[0]) * (double)size /
                              (double)most(slice.counts[1] - slice.counts[0], 1);
        width = latest * (earlier > 0 ? sqrt(fmin(larger(latest / earlier, 0.5), 2)) : 1);
        earlier = latest;
        slice.edges[0] = slice.edges[1];
        slice.counts[0] = slice.counts[1];
    }
    return RITZ_OK;
}

ritz_status slices_strategy(eigen_run *run)
{
    const spectrum_end end = run->problem->goal.which == RITZ_LARGEST ? HIGH_END : LOW_END;
    transform t;
    TRY(transform_beyond(&run->pencil, end, &t));
    const stretch whole = {{end * t.shift, INFINITY}, {0, run->problem->space->global}};
    const double share =
        (double)run->facts.machine.tuning->slice_values / (double)run->problem->space->global;
    run->record.searched = "shift-invert";
    run->record.is_sliced = true;
    return sweep(run, end, &whole, run->problem->goal.count, share * run->problem->typical_row);
}

/* The tolerance of a zero is that of another value, and would push the edge out past its neighbours. */
static double edge_clearance(const eigen_run *run, int i)
{
    return fmin(count_uncertainty(&run->found, i),
                2 * run->found.pairs[i].residual + 4 * run->found.pairs[i].bound);
}

static ritz_status count_widened(eigen_run *run, double widening, stretch *whole)
{
    const double edges[2] = {run->problem->goal.low, run->problem->goal.high},
                 reach = pencil_reach(run->problem);
    for (int k = 0; k < 2; k++) {
        const double direction = 2 * k - 1, edge = fmax(-reach, fmin(edges[k], reach));
        double margin =
            widening * (4 * run->problem->tolerance * fabs(edge) + 4 * ROUNDING * run->problem->typical_row);
        for (int i = 0; i < run->found.locked.size; i++) {
            const double beyond = direction * (run->found.pairs[i].value - edge),
                         clearance = 2 * edge_clearance(run, i);
            margin = fabs(beyond - margin) < clearance ? beyond + clearance : margin;
        }
        whole->edges[k] = edge + direction * margin;
        TRY(slices_count_before(run, LOW_END, direction, &whole->edges[k], &whole->counts[k]));
    }
    return RITZ_OK;
}

/* Moves the goal's far edge out from the shift, until the interval holds the values that are wanted. */
static ritz_status open_interval(eigen_run *run, goal *g)
{
    const spectrum_end end = run->problem->goal.side > 0 ? LOW_END : HIGH_END;
    const int64_t wanted = run->problem->options.count;
    const double start = end * run->problem->goal.shift, reach = pencil_reach(run->problem);
    stretch onward = {.edges = {fmax(-reach, fmin(start, reach)), reach}};
    for (int k = 0; k < 2; k++)
        TRY(slices_count_before(run, end, 1, &onward.edges[k], &onward.counts[k]));
    TRY(find_edge(run, end, wanted, 2 * wanted + 8,
                  run->problem->typical_row * (double)wanted / (double)run->problem->space->global, &onward));
    *(end == LOW_END ? &g->high : &g->low) = end * larger(onward.edges[1], start);
    return RITZ_OK;
}

static int64_t values_within(const stretch *s)
{
    return most(s->counts[1] - s->counts[0], 0);
}

/* An edge is widened by the tolerance. Within a tight cluster that takes in thousands of values that nobody
 * asked for, so there the tolerance falls. */
static ritz_status resolve_edges(eigen_run *run, eigenproblem *p)
{
    const double asked = p->tolerance;
    stretch tightest;
    p->tolerance = fmin(asked, finest_tolerance);
    TRY(count_widened(run, 1, &tightest));
    const int64_t affordable = 5 * values_within(&tightest) / 4 + FEW_VALUES;
    for (p->tolerance = asked;
         values_within(&run->interval) > affordable && p->tolerance > finest_tolerance;) {
        p->tolerance = larger(p->tolerance / 100, finest_tolerance);
        TRY(count_widened(run, 1, &run->interval));
    }
    return RITZ_OK;
}

ritz_status interval_count(eigen_run *run, eigenproblem *p)
{
    TRY(pencil_prepare_factor(&run->pencil));
    TRY(pencil_count_infinite(&run->pencil));
    if (p->goal.side)
        TRY(open_interval(run, &p->goal));
    TRY(count_widened(run, 1, &run->interval));
    if (values_within(&run->interval) > 2 * (int64_t)p->space->backend->tuning->slice_values)
        TRY(resolve_edges(run, p));
    p->goal.skipped = run->interval.counts[0];
    run->monitor->wanted = p->goal.count = (int)values_within(&run->interval);
    return RITZ_OK;
}

/* The counts prove it only if no found value is so near an edge that rounding could have put it across. */
static bool is_proven(const eigen_run *run, spectrum_end end, const stretch *whole)
{
    for (int i = 0; i < run->found.locked.size; i++)
        for (int k = 0; k < 2; k++)
            if (fabs(end * run->found.pairs[i].value - whole->edges[k]) < edge_clearance(run, i))
                return false;
    return found_between(run, end, whole->edges[0], whole->edges[1]) == whole->counts[1] - whole->counts[0];
}

ritz_status slices_fill(eigen_run *run, spectrum_end end, const stretch *whole, bool *is_complete)
{
    const double width = (whole->edges[1] - whole->edges[0]) * run->facts.machine.tuning->slice_values /
                         (double)most(values_within(whole), 1);
    TRY(sweep(run, end, whole, whole->counts[1], width));
    *is_complete = is_proven(run, end, whole);
    return RITZ_OK;
}

ritz_status interval_strategy(eigen_run *run)
{
    stretch *whole = &run->interval;
    ritz_completeness *proof = &run->found.completeness;
    run->record.searched = "shift-invert";
    run->record.is_sliced = run->problem->goal.count > 3 * run->facts.machine.tuning->slice_values / 2;
    for (int attempt = 0; *proof == RITZ_COMPLETENESS_NONE && run->monitor->stop == RITZ_OK; attempt++) {
        if (attempt > 0)
            TRY(count_widened(run, pow(WIDENING, attempt), whole));
        bool is_complete = false;
        TRY(slices_fill(run, LOW_END, whole, &is_complete));
        if (is_complete)
            *proof = RITZ_COMPLETENESS_INERTIA;
        else if (attempt + 1 == MOST_SWEEPS)
            monitor_give_up(run->monitor, "the inertia count does not agree with the values found");
    }
    return RITZ_OK;
}
