/* From the vectors of a similar problem. Their Ritz values bound the wanted ones, so one shift just past
 * them serves both the count and the iteration. */
#include "eigen/problem/start.h"
#include "eigen/solvers/rayleigh_ritz.h"
#include "eigen/strategies/round.h"
#include "eigen/verify/count.h"

enum { MOST_ROUNDS = 3, SURPLUS_VALUES = 8 };

/* Of the last value. A nearer shift would magnify the rounding of the solves. */
static const double clearance = 0.02;

/* Leaves the shift NaN if the start says nothing of where the last wanted value lies. */
static ritz_status place_shift(eigen_run *run, spectrum_end end, double *shift)
{
    LOCAL_SCOPE(temporary);
    const eigenproblem *p = run->problem;
    const block x = block_create(&temporary, p->space, (int)p->options.start_count);
    double *values = NEW(&temporary, double, x.width);
    bool independent = false;
    TRY(temporary.status);
    TRY(start_fill(run->monitor, &p->options, x));
    TRY(rayleigh_ritz_wide(p->held_stiffness, p->mass, end, (int)least(x.width, run->facts.chunk_width), x,
                           (block){0}, values, &independent));
    if (!independent)
        return RITZ_OK;
    const double last = values[p->goal.count - 1], spread = fabs(last - values[0]);
    const double step = clearance * (spread > 0 ? fmin(fabs(last), 10 * spread) : fabs(last));
    if (step > 1e3 * ROUNDING * p->typical_row)
        *shift = last + end * step;
    return RITZ_OK;
}

static bool keeps_clear_of(const found_set *found, double shift)
{
    for (int i = 0; i < found->locked.size; i++)
        if (fabs(found->pairs[i].value - shift) < count_uncertainty(found, i))
            return false;
    return true;
}

ritz_status resume_strategy(eigen_run *run)
{
    const int wanted = run->problem->goal.count;
    const spectrum_end end = problem_first_end(run->problem);
    double shift = NAN;
    transform t;
    monitor_enter(run->monitor, "iterate");
    TRY(place_shift(run, end, &shift));
    if (isnan(shift))
        return RITZ_OK;
    TRY(pencil_prepare_factor(&run->pencil));
    TRY(pencil_count_infinite(&run->pencil));
    TRY(transform_at(&run->pencil, shift, end, &t));
    t.looks_back = true;
    const int64_t counted = factor_counts(run->pencil.factor).negative - run->pencil.infinite;
    if (counted < wanted || counted > wanted + wanted / 4 + SURPLUS_VALUES)
        return RITZ_OK;
    run->record.searched = "shift-invert";
    int missing = (int)counted;
    round_outcome outcome = {.added = 1};
    for (int round = 0; round < MOST_ROUNDS && missing > 0 && outcome.added > 0 && run_is_open(run);
         round++) {
        const round_request request = {.wanted = missing,
                                       .least_width = round == 0 ? 0 : missing,
                                       .boundary = INFINITY,
                                       .takes_start = round == 0};
        TRY(round_run(run, &t, &request, &outcome));
        missing = (int)counted - count_found_within(&run->found, end * t.shift);
    }
    if (missing == 0 && keeps_clear_of(&run->found, t.shift))
        run->found.completeness = RITZ_COMPLETENESS_INERTIA;
    return RITZ_OK;
}
