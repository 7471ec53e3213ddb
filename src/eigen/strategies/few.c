/* A few values at one end of a standard problem, by rounds of plain Lanczos. A round finds one copy of each
 * value that is still missing, and one that shows none to be missing is the probe. */
#include <string.h>

#include "eigen/solvers/plain_lanczos.h"
#include "eigen/solvers/rayleigh_ritz.h"
#include "eigen/strategies/probe.h"
#include "eigen/strategies/strategies.h"
#include "eigen/verify/count.h"
#include "eigen/verify/verify.h"

enum { MOST_ROUNDS = 8, STEPS_AN_ECHO = 12 };

/* An echo of a value owes next to nothing to the start, even on its way there (Cullum and Willoughby). */
static const double least_true_share = 1e-10;
/* Up to here the convergence of one value from a random start says as much as a probe's would. */
static const double loosest_proof = 1e-6;

typedef struct {
    eigen_run *run;
    plain_lanczos lanczos;
    plain_pair taken[MOST_FEW_VALUES]; /* ascending */
    int count;
    int echoes; /* of converged values, among the Ritz values that the latest test looked at */
} few_round;

static double allowed_residual(const eigen_run *run, const plain_lanczos *l, double value)
{
    return larger(0.5 * run->problem->tolerance * fabs(value), 4 * DBL_EPSILON * l->norm);
}

static bool is_echo(const few_round *s, const plain_pair *p)
{
    for (const plain_pair *other = s->taken; other < s->taken + s->count; other++)
        if (fabs(p->value - other->value) <=
            2 * allowed_residual(s->run, &s->lanczos, p->value) + ROUNDING * s->lanczos.norm)
            return true;
    return fabs(p->coefficients[0]) < least_true_share;
}

/* In its place, where it may push out the last. */
static ritz_status take(scope *memory, few_round *s, plain_pair p)
{
    const int wanted = s->run->problem->goal.count;
    double *kept = NEW(memory, double, p.steps);
    TRY(memory->status);
    p.coefficients = memcpy(kept, p.coefficients, (size_t)p.steps * sizeof *kept);
    int place = s->count;
    for (; place > 0 && s->taken[place - 1].value > p.value; place--)
        if (place < wanted)
            s->taken[place] = s->taken[place - 1];
    if (place < wanted)
        s->taken[place] = p;
    s->count = (int)least(s->count + 1, wanted);
    return RITZ_OK;
}

/* Takes the pairs that have converged. Sets `edge` to the value up to which all have. */
static ritz_status test_lowest(scope *memory, few_round *s, int looked, double *edge)
{
    LOCAL_SCOPE(temporary);
    plain_pair *pairs = NULL;
    TRY(plain_lanczos_pairs(&temporary, &s->lanczos, looked, &pairs));
    *edge = pairs[looked - 1].value + ROUNDING * s->lanczos.norm;
    s->echoes = 0;
    for (const plain_pair *p = pairs; p < pairs + looked; p++) {
        if (is_echo(s, p))
            s->echoes++;
        else if (p->residual <= allowed_residual(s->run, &s->lanczos, p->value))
            TRY(take(memory, s, *p));
        else
            *edge = fmin(*edge, p->value);
    }

    return RITZ_OK;
}

/* Looks past the echoes, however many have come since the latest test. */
static ritz_status test(scope *memory, few_round *s, double *edge)
{
    const int wanted = s->run->problem->goal.count;
    for (int looked = 0; looked == 0 || looked < least(s->lanczos.steps, wanted + s->echoes - s->count);) {
        looked = (int)least(s->lanczos.steps, wanted + s->echoes);
        TRY(test_lowest(memory, s, looked, edge));
    }
    return RITZ_OK;
}

static int taken_below(const few_round *s, double edge)
{
    int count = 0;
    while (count < s->count && s->taken[count].value <= edge)
        count++;
    return count;
}

/* An outlier echoes every few steps. Such a spectrum needs an orthogonal basis, and then only a short one. */
static bool is_drowned(const few_round *s)
{
    return STEPS_AN_ECHO * (s->echoes - s->count) > s->lanczos.steps;
}

static spectrum_end end_of(const eigen_run *run)
{
    return run->problem->goal.which == RITZ_LARGEST ? HIGH_END : LOW_END;
}

static bool goes_on(const eigen_run *run)
{
    return run->monitor->stop == RITZ_OK && run->plan.method == RITZ_METHOD_LANCZOS;
}

static ritz_status advance(eigen_run *run, plain_lanczos *l, int converged)
{
    monitor *m = run->monitor;
    const int steps = (int)least(plan_few_steps(&run->facts, l->steps), m->max_iterations - m->iterations);
    const int before = l->steps;
    TRY(plain_lanczos_advance(l, steps));
    m->iterations += l->steps - before - 1;
    monitor_step(m, converged);
    const double spent = (double)m->iterations * plan_plain_step_seconds(&run->facts);
    bool turns = false;
    if (spent >= run_first_review(run))
        TRY(run_review(run, spent, &turns));
    if (!turns)
        return RITZ_OK;
    run->plan.method = RITZ_METHOD_SHIFT_INVERT;
    return monitor_note(m, "Lanczos without a factorization was slow, so shift-invert took over.");
}

/* Sets `is_clear` if nothing lies within the boundary. Otherwise `count` gets how many pairs are worth
 * keeping. */
static ritz_status iterate(scope *memory, few_round *s, double boundary, int *count, bool *is_clear)
{
    eigen_run *run = s->run;
    plain_lanczos *l = &s->lanczos;
    for (int known = 0; !l->is_over && goes_on(run);) {
        double edge = 0;
        TRY(advance(run, l, known));
        const double share =
            isfinite(boundary) && s->count == 0 ? plain_lanczos_hidden_share(l, boundary) : INFINITY;
        *is_clear = probe_excludes_share(share, l->space->global, 1);
        if (*is_clear)
            break;
        TRY(test(memory, s, &edge));
        *count = taken_below(s, edge);
        known = *count + count_found_within(&run->found, edge);
        *is_clear = isfinite(share) && *count > 0;
        if (is_drowned(s) || (*count > 0 && (*is_clear || known >= run->problem->goal.count)))
            break;
    }
    return RITZ_OK;
}

/* Each vector errs along the others by its residual over their distance. */
static ritz_status verify_all(eigen_run *run, int count)
{
    LOCAL_SCOPE(temporary);
    const block x = block_columns(run->found.locked.storage, 0, count);
    double *values = NEW(&temporary, double, count);
    bool independent = false;
    int passed = 0;
    TRY(temporary.status);
    run->found.locked.size = 0;
    TRY(rayleigh_ritz_wide(run->problem->stiffness, NULL, end_of(run), count, x, (block){0}, values,
                           &independent));
    if (independent)
        TRY(polish_candidates(&run->found, NULL, count, &passed));
    run->found.locked.size = passed;
    return RITZ_OK;
}

/* As many as leave the first found vector far below the others, at the rate at which it grows. */
static int steps_between_deflations(const eigen_run *run, const plain_lanczos *l, double first_value)
{
    const int middle = l->steps / 2;
    const double growth = 2 + fabs(l->diagonal[middle] - first_value) / l->lengths[middle + 1];
    return (int)fmax(1, fmin(0.4 * log(run->problem->tolerance) / -log(growth), PLAIN_CHUNK));
}

static ritz_status run_round(eigen_run *run, plain_request *request, bool *is_clear, bool *is_last)
{
    LOCAL_SCOPE(memory);
    found_set *found = &run->found;
    few_round *s = NEW_ZEROS(&memory, few_round, 1);
    window w = {.boundary = INFINITY};
    block x;
    int count = 0;
    TRY(memory.status);
    s->run = run;
    if (found->locked.size >= run->problem->goal.count)
        TRY(count_window(found, 1, &w));
    monitor_enter(run->monitor, isfinite(w.boundary) ? "probe" : "iterate");
    TRY(plain_lanczos_start(&memory, run->monitor, *request, &s->lanczos));
    TRY(iterate(&memory, s, w.boundary, &count, is_clear));
    request->norm = s->lanczos.norm;
    *is_last = is_drowned(s) || s->lanczos.is_over;
    if (*is_clear || count == 0)
        return RITZ_OK;
    TRY(found_reserve(found, count, &x));
    TRY(plain_lanczos_vectors(&s->lanczos, s->taken, x));
    if (found->locked.size == 0)
        request->deflation_steps = steps_between_deflations(run, &s->lanczos, s->taken[0].value);

    return verify_all(run, found->locked.size + count);
}

ritz_status few_values_strategy(eigen_run *run)
{
    LOCAL_SCOPE(vectors);
    const eigenproblem *p = run->problem;
    found_set *found = &run->found;
    plain_room room = {.memory = &vectors};
    plain_request request = {
        p->stiffness, end_of(run), plan_few_vectors(&run->facts), &found->locked, PLAIN_MOST_STEPS, 0, &room};
    bool is_clear = false, is_last = false;
    run->record.searched = "lanczos";
    for (int round = 0, before = -1;
         round < MOST_ROUNDS && !is_clear && !is_last && found->locked.size > before && goes_on(run);
         round++) {
        before = found->locked.size;
        TRY(run_round(run, &request, &is_clear, &is_last));
        if (found->locked.size >= p->goal.count && p->options.waives_completeness)
            return RITZ_OK;
        is_clear |= p->goal.count == 1 && found->locked.size > 0 &&
                    (p->tolerance <= loosest_proof || run->plan.counts);
    }
    found->completeness = is_clear && !run->plan.counts ? RITZ_COMPLETENESS_PROBE : RITZ_COMPLETENESS_NONE;
    return RITZ_OK;
}
