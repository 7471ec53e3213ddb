/* Adds to the found pairs by rounds of Lanczos, until they hold the goal and are shown to be complete. */
#include "eigen/problem/start.h"
#include "eigen/strategies/round.h"
#include "eigen/verify/count.h"

enum { MOST_FRUITLESS_ROUNDS = 3, MOST_STALLS_IN_A_ROW = 8, MOST_WIDENINGS = 4, WIDENING = 8 };

typedef struct {
    eigen_run *run;
    double spent, first_review; /* in expected seconds, on rounds without an inverse */
    bool has_home;
    transform home;    /* where the search began, and where it returns for values that it missed */
    transform current; /* home, or a shift further on */
    int fruitless, stalls, widenings;
    int recovery_width;
    bool exhausted, shuns_polynomials;
    warm_start warm;
} search;

static ritz_status give_up(eigen_run *run, const char *cause)
{
    monitor_give_up(run->monitor, cause);
    return RITZ_OK;
}

static ritz_status invert(search *s, spectrum_end end)
{
    eigen_run *run = s->run;
    if (run->problem->shifted_inverse)
        s->home = transform_given(run->problem);
    else if (run->problem->goal.which == RITZ_NEAREST)
        TRY(transform_at(&run->pencil, run->problem->goal.shift, 1, &s->home));
    else
        TRY(transform_beyond(&run->pencil, end, &s->home));
    s->current = s->home;
    run->record.searched = "shift-invert";
    return RITZ_OK;
}

/* Lanczos cannot foresee its end, so it is taken to need as long again. */
static ritz_status reconsider_direct(search *s, bool failed)
{
    eigen_run *run = s->run;
    bool turns = false;
    TRY(run_review(run, failed ? INFINITY : s->spent, &turns));
    if (!turns)
        return RITZ_OK;
    s->fruitless = 0;
    TRY(monitor_note(run->monitor, "Lanczos without a factorization %s, so shift-invert took over.",
                     failed ? "could not reach the tolerance" : "was slow"));
    return invert(s, problem_first_end(run->problem));
}

/* Not before a round needs it: the pairs may all have come from elsewhere. */
static ritz_status find_home(search *s)
{
    if (s->has_home)
        return RITZ_OK;
    s->has_home = true;
    if (s->run->plan.method != RITZ_METHOD_LANCZOS &&
        (problem_has_entries(s->run->problem) || s->run->problem->shifted_inverse))
        return invert(s, problem_first_end(s->run->problem));

    s->run->record.searched = "lanczos";
    TRY(transform_direct(&s->run->pencil, &s->home));
    s->current = s->home;
    return RITZ_OK;
}

/* Seen from within a cluster that only rounding parts, its copies never converge. From outside they are
 * alike. */
static double next_shift(const search *s, double better)
{
    const double width = s->run->found.cluster_width, move = better - s->current.shift;
    return s->stalls > 0 && fabs(move) < 100 * width ? better - copysign(1e4 * width, move) : better;
}

static ritz_status run_round(search *s, round_request request, round_end *end)
{
    eigen_run *run = s->run;
    const ritz_eig_options *o = &run->problem->options;
    round_outcome outcome;
    const bool is_first = !s->has_home && run->found.locked.size == 0;
    TRY(find_home(s));
    /* A start leaves no time to fit a polynomial, and without one the probe costs more than the start saves.
     */
    request.takes_start = start_confines(o) || (o->start && is_first &&
                                                (s->current.inverted || !plan_takes_polynomial(&run->facts)));
    const int64_t steps_before = run->monitor->iterations;
    const double step = plan_step_seconds(&run->facts, s->current.polynomial.degree);
    request.spent = s->spent;
    request.step_seconds = step;
    request.first_review = s->first_review;
    request.may_accelerate = plan_takes_polynomial(&run->facts) && !s->shuns_polynomials && !request.probing;
    request.warm = &s->warm;
    TRY(transform_keep_clear(&run->pencil, found_distance(&run->found, s->current.shift), &s->current));
    TRY(transform_restore(&run->pencil, &s->current));
    monitor_enter(run->monitor, request.probing ? "probe" : "iterate");
    TRY(round_run(run, &s->current, &request, &outcome));
    *end = outcome.end;
    s->spent += step * (double)(run->monitor->iterations - steps_before);
    s->exhausted = outcome.end == ROUND_EXHAUSTED;
    s->stalls = outcome.end == ROUND_STALLED && outcome.added == 0 ? s->stalls + 1 : 0;
    if (outcome.end == ROUND_ACCELERATED ||
        (outcome.end == ROUND_FAILED && s->current.polynomial.degree > 0)) {
        s->shuns_polynomials = outcome.polynomial.degree == 0;
        if (outcome.polynomial.degree > 0 || outcome.end == ROUND_FAILED)
            s->current.polynomial = outcome.polynomial;
        return RITZ_OK;
    }
    const bool failed = outcome.end == ROUND_FAILED && outcome.added == 0;
    /* From beyond a penalty, each move gains only some decades on the other values. */
    const bool approaches = s->current.inverted && fabs(s->current.shift) > run->problem->least_row &&
                            fabs(outcome.better_shift) < 1e-3 * fabs(s->current.shift) && !s->current.fixed;
    s->fruitless = outcome.added > 0 ? 0 : s->fruitless + (failed && !approaches);
    if (run->monitor->stop != RITZ_OK)
        return RITZ_OK;
    if (!s->current.inverted && (failed || outcome.end == ROUND_STALLED))
        TRY(reconsider_direct(s, failed));
    else if (s->current.inverted && !s->current.fixed &&
             (outcome.end == ROUND_STALLED || outcome.end == ROUND_FAILED))
        TRY(transform_at(&run->pencil, next_shift(s, outcome.better_shift), s->current.sign, &s->current));
    if (s->fruitless >= MOST_FRUITLESS_ROUNDS || s->stalls >= MOST_STALLS_IN_A_ROW)
        return give_up(run,
                       s->current.inverted
                           ? "rounding keeps the residuals above the tolerance"
                           : "without a factorization, rounding keeps the residuals above the tolerance");
    return RITZ_OK;
}

/* Tests for `missing` values within the boundary, until it has them or a round brings none. */
static ritz_status recover(search *s, const window *w, const tally *t, bool *gained)
{
    eigen_run *run = s->run;
    const int wanted = (int)least(t->missing, run->problem->goal.count);
    TRY(find_home(s));
    if (s->home.inverted && run->problem->goal.which == RITZ_MAGNITUDE && s->home.sign != t->end)
        TRY(invert(s, t->end));
    else if (run->problem->goal.which != RITZ_MAGNITUDE)
        TRY(monitor_note(
            run->monitor,
            "The count showed values that the first search had missed, and they were searched for."));
    s->current = s->home;
    int have = 0;
    for (int idle = 0; have < wanted && idle < 2 && run->monitor->stop == RITZ_OK && !s->exhausted;) {
        round_end end = ROUND_ENDED;
        TRY(run_round(
            s,
            (round_request){.wanted = wanted - have, .least_width = wanted - have, .boundary = w->boundary},
            &end));
        const int now = count_found_within(&run->found, w->boundary) - w->inside;
        idle += now == have && end == ROUND_ENDED;
        have = now;
    }
    *gained = have > 0;
    return RITZ_OK;
}

static ritz_status check_by_count(search *s, ritz_completeness *proof)
{
    eigen_run *run = s->run;
    window w;
    tally t;
    bool gained = false;
    TRY(count_window(&run->found, pow(WIDENING, s->widenings), &w));
    TRY(count_missing(&run->pencil, &run->found, &w, &t));
    if (!t.doubtful && t.missing == 0) {
        *proof = RITZ_COMPLETENESS_INERTIA;
        return RITZ_OK;
    }
    if (!t.doubtful)
        TRY(recover(s, &w, &t, &gained));
    /* A count that no search bears out may be the rounding of a value near the boundary. */
    if (!gained && run->monitor->stop == RITZ_OK && s->widenings++ == MOST_WIDENINGS)
        return give_up(run, "the inertia count does not agree with the values found");
    return RITZ_OK;
}

static ritz_status check_by_probe(search *s, ritz_completeness *proof)
{
    eigen_run *run = s->run;
    window w;
    round_end end = ROUND_CLEAR;
    TRY(count_window(&run->found, 1, &w));
    const round_request request = {.wanted = run->problem->goal.count,
                                   .least_width = s->recovery_width,
                                   .boundary = w.boundary,
                                   .probing = true};
    if (run->problem->goal.which != RITZ_NEAREST || w.boundary > 0)
        TRY(run_round(s, request, &end));
    if (end == ROUND_CLEAR || end == ROUND_EXHAUSTED)
        *proof = RITZ_COMPLETENESS_PROBE;
    /* A round finds as many copies of a value as its block is wide, so there may well be more. */
    s->recovery_width =
        (int)least(run->problem->goal.count, 2 * (count_found_within(&run->found, w.boundary) - w.inside));
    return RITZ_OK;
}

static bool counts(const search *s)
{
    const eigen_run *run = s->run;
    if (!problem_has_entries(run->problem))
        return false;
    return s->run->plan.counts ||
           (s->has_home ? s->home.inverted && !s->home.fixed : s->run->plan.method != RITZ_METHOD_LANCZOS);
}

static ritz_status run_out(eigen_run *run, ritz_completeness *proof)
{
    if ((run->problem->goal.which != RITZ_ALL && !run->problem->options.loads) || run->found.locked.size == 0)
        return FAIL(RITZ_BAD_INPUT,
                    "k is %d, but only %d eigenvalues are finite, since the mass matrix is singular",
                    run->problem->goal.count, run->found.locked.size);
    *proof = RITZ_COMPLETENESS_FULL;
    return RITZ_OK;
}

static ritz_status advance(search *s, ritz_completeness *proof)
{
    eigen_run *run = s->run;
    round_end end = ROUND_ENDED;
    if (run->found.locked.size >= run->problem->rows_with_mass) {
        *proof = RITZ_COMPLETENESS_FULL;
        return RITZ_OK;
    }
    if (run->found.locked.size >= run->problem->goal.count &&
        (run->problem->options.waives_completeness || run->defers_proof)) {
        *proof = RITZ_COMPLETENESS_WAIVED;
        return RITZ_OK;
    }
    if (run->found.locked.size >= run->problem->goal.count)
        return counts(s) ? check_by_count(s, proof) : check_by_probe(s, proof);
    if (s->exhausted)
        return run->problem->mass_is_singular ? run_out(run, proof)
                                              : give_up(run, "rounding leaves no new direction to search");
    return run_round(
        s, (round_request){.wanted = run->problem->goal.count - run->found.locked.size, .boundary = INFINITY},
        &end);
}

ritz_status search_strategy(eigen_run *run)
{
    ritz_completeness *proof = &run->found.completeness;
    search s = {.run = run, .first_review = run_first_review(run), .warm.memory = scope_child(run->memory)};
    TRY(run->memory->status);
    while (*proof == RITZ_COMPLETENESS_NONE && run->monitor->stop == RITZ_OK)
        TRY(advance(&s, proof));

    return RITZ_OK;
}
