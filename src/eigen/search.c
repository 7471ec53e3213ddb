#include "eigen/search.h"

#include "eigen/count.h"
#include "eigen/round.h"

enum { MOST_FRUITLESS_ROUNDS = 3, MOST_STALLS_IN_A_ROW = 8, MOST_WIDENINGS = 4, WIDENING = 8 };

typedef struct {
    job *job;
    const plan *plan;
    int64_t patience;
    bool has_home;
    transform home;    /* where the search began, and where it returns for values that it missed */
    transform current; /* home, or a shift further on */
    int fruitless, stalls, widenings;
    int recovery_width;
    bool exhausted, shuns_polynomials;
    legacy legacy;
} search;

static ritz_status give_up(job *j, const char *cause)
{
    job_give_up(j, cause);
    return RITZ_OK;
}

static spectrum_end first_end(const job *j)
{
    if (j->goal.which == RITZ_MAGNITUDE)
        return -j->pencil.lowest_diagonal > j->pencil.highest_diagonal ? LOW_END : HIGH_END;
    return j->goal.which == RITZ_LARGEST ? HIGH_END : LOW_END;
}

static ritz_status invert(search *s, spectrum_end end)
{
    job *j = s->job;
    if (j->options->shifted_inverse)
        TRY(transform_given(j, &s->home));
    else if (j->goal.which == RITZ_NEAREST)
        TRY(transform_at(j, j->goal.shift, 1, &s->home));
    else
        TRY(transform_beyond(j, end, &s->home));
    s->current = s->home;
    j->searched = "shift-invert";
    return RITZ_OK;
}

/* Goes over to shift-invert once the direct iterations have cost as much as that would, or have failed. */
static ritz_status reconsider_direct(search *s, bool failed)
{
    job *j = s->job;
    bool fits = false;
    int64_t break_even = 0;
    if (job_may_factorize(j))
        TRY(plan_weigh_factor(j, &fits, &break_even));
    const int64_t remaining = break_even - j->result->visible.iterations;
    if (!fits || (!failed && remaining > s->patience)) {
        s->patience = fits ? remaining : INT64_MAX;
        return RITZ_OK;
    }
    s->fruitless = 0;
    TRY(job_note(j, "Lanczos without a factorization %s, so shift-invert took over.",
                 failed ? "could not reach the tolerance" : "was slow"));
    return invert(s, first_end(j));
}

/* Not before a round needs it: the pairs may all have come from elsewhere. */
static ritz_status find_home(search *s)
{
    if (s->has_home)
        return RITZ_OK;
    s->has_home = true;
    if (s->plan->method != RITZ_METHOD_LANCZOS &&
        (job_has_entries(s->job) || s->job->options->shifted_inverse))
        return invert(s, first_end(s->job));

    s->job->searched = "lanczos";
    TRY(transform_direct(s->job, &s->home));
    s->current = s->home;
    return RITZ_OK;
}

static ritz_status run_round(search *s, round_request request, round_end *end)
{
    job *j = s->job;
    round_outcome outcome;
    TRY(find_home(s));
    request.patience = s->patience;
    request.may_sharpen = !s->shuns_polynomials && !request.probing;
    request.legacy = &s->legacy;
    TRY(transform_keep_clear(j, &s->current));
    TRY(transform_restore(j, &s->current));
    job_enter(j, request.probing ? "probe" : "iterate");
    TRY(round_run(j, &s->current, &request, &outcome));
    *end = outcome.end;
    s->exhausted = outcome.end == ROUND_EXHAUSTED;
    s->stalls = outcome.end == ROUND_STALLED && outcome.added == 0 ? s->stalls + 1 : 0;
    if (outcome.end == ROUND_SHARPENED || (outcome.end == ROUND_FAILED && s->current.polynomial.degree > 0)) {
        s->shuns_polynomials = outcome.sharper.degree == 0;
        if (outcome.sharper.degree > 0 || outcome.end == ROUND_FAILED)
            s->current.polynomial = outcome.sharper;
        return RITZ_OK;
    }
    const bool failed = outcome.end == ROUND_FAILED && outcome.added == 0;
    /* From beyond a penalty, each move gains only some decades on the other values. */
    const bool approaches = s->current.inverted && fabs(s->current.shift) > j->pencil.least_row &&
                            fabs(outcome.better_shift) < 1e-3 * fabs(s->current.shift) && !s->current.fixed;
    s->fruitless = outcome.added > 0 ? 0 : s->fruitless + (failed && !approaches);
    if (j->stop != RITZ_OK)
        return RITZ_OK;
    if (!s->current.inverted && (failed || outcome.end == ROUND_STALLED))
        TRY(reconsider_direct(s, failed));
    else if (s->current.inverted && !s->current.fixed &&
             (outcome.end == ROUND_STALLED || outcome.end == ROUND_FAILED))
        TRY(transform_at(j, outcome.better_shift, s->current.sign, &s->current));
    if (s->fruitless >= MOST_FRUITLESS_ROUNDS || s->stalls >= MOST_STALLS_IN_A_ROW)
        return give_up(j, s->current.inverted
                              ? "rounding keeps the residuals above the tolerance"
                              : "without a factorization, rounding keeps the residuals above the tolerance");
    return RITZ_OK;
}

/* Looks for `missing` values within the boundary, until it has them or a round brings none. */
static ritz_status recover(search *s, const window *w, const tally *t, bool *gained)
{
    job *j = s->job;
    const int wanted = (int)least(t->missing, j->goal.count);
    TRY(find_home(s));
    if (s->home.inverted && j->goal.which == RITZ_MAGNITUDE && s->home.sign != t->end)
        TRY(invert(s, t->end));
    else if (j->goal.which != RITZ_MAGNITUDE)
        TRY(job_note(
            j, "The count showed values that the first search had missed, and they were searched for."));
    s->current = s->home;
    int have = 0;
    for (int idle = 0; have < wanted && idle < 2 && j->stop == RITZ_OK && !s->exhausted;) {
        round_end end = ROUND_ENDED;
        TRY(run_round(
            s,
            (round_request){.wanted = wanted - have, .least_width = wanted - have, .boundary = w->boundary},
            &end));
        const int now = count_found_within(j, w->boundary) - w->inside;
        idle += now == have && end == ROUND_ENDED;
        have = now;
    }
    *gained = have > 0;
    return RITZ_OK;
}

static ritz_status check_by_count(search *s, ritz_completeness *proof)
{
    job *j = s->job;
    window w;
    tally t;
    bool gained = false;
    TRY(count_window(j, pow(WIDENING, s->widenings), &w));
    TRY(count_missing(j, &w, &t));
    if (!t.doubtful && t.missing == 0) {
        *proof = RITZ_COMPLETENESS_INERTIA;
        return RITZ_OK;
    }
    if (!t.doubtful)
        TRY(recover(s, &w, &t, &gained));
    /* A count that no search bears out may be the rounding of a value near the boundary. */
    if (!gained && j->stop == RITZ_OK && s->widenings++ == MOST_WIDENINGS)
        return give_up(j, "the inertia count does not agree with the values found");
    return RITZ_OK;
}

static ritz_status check_by_probe(search *s, ritz_completeness *proof)
{
    job *j = s->job;
    window w;
    round_end end = ROUND_CLEAR;
    TRY(count_window(j, 1, &w));
    const round_request request = {
        .wanted = j->goal.count, .least_width = s->recovery_width, .boundary = w.boundary, .probing = true};
    if (j->goal.which != RITZ_NEAREST || w.boundary > 0)
        TRY(run_round(s, request, &end));
    if (end == ROUND_CLEAR || end == ROUND_EXHAUSTED)
        *proof = RITZ_COMPLETENESS_PROBE;
    /* A round finds as many copies of a value as its block is wide, so there may well be more. */
    s->recovery_width = (int)least(j->goal.count, 2 * (count_found_within(j, w.boundary) - w.inside));
    return RITZ_OK;
}

static bool counts(const search *s)
{
    const job *j = s->job;
    if (!job_has_entries(j))
        return false;
    return s->plan->counts ||
           (s->has_home ? s->home.inverted && !s->home.fixed : s->plan->method != RITZ_METHOD_LANCZOS);
}

static ritz_status run_out(job *j, ritz_completeness *proof)
{
    if (j->goal.which != RITZ_ALL || j->found.size == 0)
        return FAIL(RITZ_BAD_INPUT,
                    "k is %d, but only %d eigenvalues are finite, since the mass matrix is singular",
                    j->goal.count, j->found.size);
    j->goal.count = j->found.size;
    *proof = RITZ_COMPLETENESS_FULL;
    return RITZ_OK;
}

static ritz_status advance(search *s, ritz_completeness *proof)
{
    job *j = s->job;
    round_end end = ROUND_ENDED;
    if (j->found.size >= j->pencil.rows_with_mass) {
        *proof = RITZ_COMPLETENESS_FULL;
        return RITZ_OK;
    }
    if (j->found.size >= j->goal.count)
        return counts(s) ? check_by_count(s, proof) : check_by_probe(s, proof);
    if (s->exhausted)
        return j->pencil.mass_is_singular ? run_out(j, proof)
                                          : give_up(j, "rounding leaves no new direction to search");
    return run_round(s, (round_request){.wanted = j->goal.count - j->found.size, .boundary = INFINITY}, &end);
}

ritz_status search_run(job *j, const plan *p)
{
    ritz_completeness *proof = &j->result->visible.completeness;
    search s = {.job = j, .plan = p, .patience = p->patience, .legacy.memory = scope_child(j->memory)};
    TRY(j->memory->status);
    while (*proof == RITZ_COMPLETENESS_NONE && j->stop == RITZ_OK)
        TRY(advance(&s, proof));

    return RITZ_OK;
}
