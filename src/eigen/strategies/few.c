/* Values at one end of a standard problem, or at both, by rounds of plain Lanczos. A round finds one copy of
 * each value that is still missing, and one that shows none to be missing is the probe. */
#include "base/random.h"
#include "eigen/problem/start.h"
#include "eigen/solvers/plain_lanczos.h"
#include "eigen/solvers/rayleigh_ritz.h"
#include "eigen/strategies/strategies.h"
#include "eigen/verify/count.h"
#include "eigen/verify/verify.h"
#include "vectors/orthonormalize.h"

enum { MOST_ROUNDS = 8, STEPS_AN_ECHO = 12, LONGEST_DEFLATION = 32, LOOKED_AT_ONCE = 16 };

/* Up to here the convergence of one value from a random start says as much as a probe's would. */
static const double loosest_proof = 1e-6;

/* What the latest test saw at one end of the spectrum. */
typedef struct {
    spectrum_end end;
    double settled; /* the key of the last value before the edge; later tests begin there */
    double edge;    /* the key up to which all have converged */
    double leader;  /* the key of the first, or infinite until that has converged */
    int passed;     /* Ritz values before the edge, with the echoes */
} frontier;

typedef struct {
    eigen_run *run;
    scope *memory;
    plain_lanczos lanczos;
    double boundary; /* only values with a smaller key are wanted; may be infinite */
    bool is_random;  /* its start */
    frontier ends[2];
    int end_count;
    plain_pair *taken; /* most wanted first */
    int count;
} few_round;

static double key_of(const few_round *s, double value)
{
    return goal_key(&s->run->problem->goal, value);
}

static double allowed_residual(const few_round *s, double value)
{
    return larger(0.5 * s->run->problem->tolerance * fabs(value), 4 * DBL_EPSILON * s->lanczos.norm);
}

static double distance_to_taken(const few_round *s, double value)
{
    double distance = INFINITY;
    for (const plain_pair *other = s->taken; other < s->taken + s->count; other++)
        distance = smaller(distance, fabs(value - other->value));
    return distance;
}

/* An echo owes next to nothing to the start (Cullum and Willoughby). As it nears its value, rounding mixes
 * the two. */
static bool is_spurious(const few_round *s, const plain_pair *p, double distance)
{
    const double norm = s->lanczos.norm;
    return !s->lanczos.request.orthogonalizes &&
           fabs(*p->coefficients.data) * smaller(distance, 1e-3 * norm) < 1e-13 * norm;
}

/* In its place, where it may push out the last. */
static ritz_status take(few_round *s, plain_pair p)
{
    const int wanted = s->run->problem->goal.count;
    int place = s->count;
    for (; place > 0 && key_of(s, s->taken[place - 1].value) > key_of(s, p.value); place--)
        if (place < wanted)
            s->taken[place] = s->taken[place - 1];
    if (place == wanted)
        return RITZ_OK;
    const real_view kept = {NEW(s->memory, double, p.coefficients.rows), p.coefficients.rows, 1, 1};
    TRY(s->memory->status);
    for (int64_t j = 0; j < kept.rows; j++)
        kept.data[j] = p.coefficients.data[j * p.coefficients.stride];
    s->taken[place] = (plain_pair){p.value, p.residual, kept};
    s->count = (int)least(s->count + 1, wanted);
    return RITZ_OK;
}

static int taken_below(const few_round *s, double edge)
{
    int count = 0;
    while (count < s->count && key_of(s, s->taken[count].value) <= edge)
        count++;
    return count;
}

/* Takes those of some ranks that have converged. Sets `is_blocked` at the first that has not. */
static ritz_status look_at(few_round *s, frontier *f, int first, int count, bool *is_blocked)
{
    LOCAL_SCOPE(temporary);
    const plain_lanczos *l = &s->lanczos;
    plain_pair *pairs = NULL;
    TRY(plain_lanczos_pairs(&temporary, l, f->end, first, count, &pairs));
    for (const plain_pair *p = pairs; p < pairs + count; p++) {
        const double allowed = allowed_residual(s, p->value), reach = 2 * allowed + ROUNDING * l->norm;
        const double distance = distance_to_taken(s, p->value), key = f->end * p->value;
        const bool is_echo = distance <= reach || is_spurious(s, p, distance),
                   is_new = !is_echo && p->residual <= allowed;
        if (is_new)
            TRY(take(s, *p));
        if (*is_blocked)
            continue;
        *is_blocked = !is_echo && !is_new;
        f->edge = *is_blocked ? key : key + reach;
        f->settled = is_new || distance <= reach ? key + reach : f->settled;
        f->leader = first == 0 && p == pairs && is_new ? key : f->leader;
        f->passed++;
    }
    return RITZ_OK;
}

/* Looks on from where the latest test ended, until it meets a value that has not converged or is not wanted.
 */
static ritz_status test(few_round *s, frontier *f)
{
    const plain_lanczos *l = &s->lanczos;
    const int wanted = s->run->problem->goal.count;
    int first = f->passed = plain_lanczos_count_below(l, f->end, f->settled);
    bool is_blocked = false;
    for (f->edge = f->settled; !is_blocked && taken_below(s, f->edge) < wanted;) {
        const bool is_probe = isfinite(s->boundary) && !(f->leader < s->boundary);
        const int count = (int)least(l->steps - first, is_probe ? 1 : least(wanted, LOOKED_AT_ONCE));
        if (count == 0)
            f->edge = INFINITY;
        if (count == 0 || (is_probe && isfinite(f->leader)))
            break;
        TRY(look_at(s, f, first, count, &is_blocked));
        first += count;
    }
    f->passed -= is_blocked;
    return RITZ_OK;
}

/* An outlier echoes every few steps. Such a spectrum needs an orthogonal basis, and then only a short one. */
static bool is_drowned(const few_round *s)
{
    return !s->lanczos.request.orthogonalizes &&
           STEPS_AN_ECHO * (s->ends[0].passed + s->ends[1].passed - s->count) >
               (1 + s->count / 8) * s->lanczos.steps;
}

static bool is_too_slow(const few_round *s, int known)
{
    return isinf(s->boundary) && s->lanczos.steps >= s->run->plan.patience &&
           4 * known < s->run->problem->goal.count;
}

/* Whether that end shows no value within the boundary, but for those up to its leader. */
static bool excludes(const few_round *s, const frontier *f, double boundary)
{
    const plain_lanczos *l = &s->lanczos;
    return (isfinite(f->leader) && f->leader >= boundary) ||
           random_excludes_share(plain_lanczos_hidden_share(l, f->end, boundary), l->space->global, 1);
}

static bool is_clear(const few_round *s, double boundary)
{
    return s->is_random && isfinite(boundary) && excludes(s, &s->ends[0], boundary) &&
           (s->end_count == 1 || excludes(s, &s->ends[1], boundary));
}

/* For one value, the round that finds it is also its probe. */
static bool proves_itself(const few_round *s)
{
    const eigenproblem *p = s->run->problem;
    return p->goal.count == 1 && s->is_random && p->tolerance <= loosest_proof &&
           !p->options.waives_completeness;
}

static bool goes_on(const eigen_run *run)
{
    return run->monitor->stop == RITZ_OK && run->plan.method == RITZ_METHOD_LANCZOS;
}

static ritz_status advance(eigen_run *run, plain_lanczos *l, int converged)
{
    monitor *m = run->monitor;
    for (const int end = l->steps + plan_few_steps(&run->facts, l->steps);
         l->steps < end && !l->is_over && m->stop == RITZ_OK;) {
        const int before = l->steps;
        TRY(plain_lanczos_advance(
            l, (int)least(least(end - before, PLAIN_CHUNK), m->max_iterations - m->iterations)));
        m->iterations += l->steps - before - 1;
        monitor_step(m, converged);
    }
    const double spent = (double)m->iterations * plan_plain_step_seconds(&run->facts);
    bool turns = false;
    if (spent >= run_first_review(run))
        TRY(run_review(run, spent, &turns));
    if (!turns)
        return RITZ_OK;
    run->plan.method = RITZ_METHOD_SHIFT_INVERT;
    return monitor_note(m, "Lanczos without a factorization was slow, so shift-invert took over.");
}

static void forget(few_round *s)
{
    const spectrum_end first = problem_first_end(s->run->problem);
    s->count = 0;
    for (int i = 0; i < s->end_count; i++)
        s->ends[i] = (frontier){.end = i == 0 ? first : -first, .settled = -INFINITY, .leader = INFINITY};
}

/* Sets `is_complete` if nothing is missing once the first `count` taken pairs have passed. */
static ritz_status iterate(few_round *s, int *count, bool *is_complete)
{
    eigen_run *run = s->run;
    for (int known = 0; !s->lanczos.is_over && goes_on(run);) {
        double edge = INFINITY, within = INFINITY;
        TRY(advance(run, &s->lanczos, known));
        if (s->lanczos.steps == 0)
            break;
        if (s->lanczos.request.orthogonalizes) /* the latest pairs are then the best, and orthogonal */
            forget(s);
        for (frontier *f = s->ends; f < s->ends + s->end_count; f++) {
            TRY(test(s, f));
            edge = fmin(edge, f->edge);
        }
        *is_complete = is_clear(s, s->boundary);
        *count = *is_complete ? 0 : taken_below(s, edge);
        known = *count + count_found_within(&run->found, edge);
        if (*count > 0 && proves_itself(s)) {
            within = key_of(s, s->taken->value) - 2 * allowed_residual(s, s->taken->value) -
                     ROUNDING * s->lanczos.norm;
            *is_complete = is_clear(s, within);
        }
        if (*is_complete || is_drowned(s) || is_too_slow(s, known) ||
            (*count > 0 && isinf(within) && known >= run->problem->goal.count))
            break;
    }
    return RITZ_OK;
}

/* Each vector errs along the others by its residual over their distance. */
static ritz_status verify_all(eigen_run *run, int count, bool are_orthogonal)
{
    LOCAL_SCOPE(temporary);
    const eigenproblem *p = run->problem;
    const block x = block_columns(run->found.locked.storage, 0, count);
    double *values = NEW(&temporary, double, count);
    bool independent = false;
    int passed = 0;
    TRY(temporary.status);
    run->found.locked.size = 0;
    if (count == 1 || are_orthogonal)
        TRY(orthonormalize_in_place(NULL, x, &independent));
    else
        TRY(rayleigh_ritz_wide(p->stiffness, NULL, problem_first_end(p), count, x, (block){0}, values,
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
    const double distance =
        0.1 + larger(1, fabs(l->diagonal[middle] - first_value) / (2 * l->lengths[middle + 1]));
    return (int)fmax(1, fmin(0.4 * -log(run->problem->tolerance) / acosh(distance), LONGEST_DEFLATION));
}

static ritz_status begin(few_round *s, plain_request request)
{
    LOCAL_SCOPE(temporary);
    const eigenproblem *p = s->run->problem;
    const found_set *found = &s->run->found;
    window w = {.boundary = INFINITY};
    if (found->locked.size >= p->goal.count)
        TRY(count_window(found, 1, &w));
    s->boundary = w.boundary;
    s->end_count = p->goal.which == RITZ_MAGNITUDE ? 2 : 1;
    forget(s);
    s->taken = NEW(s->memory, plain_pair, p->goal.count);
    const block given = s->is_random ? (block){0} : block_create(&temporary, p->space, 1);
    TRY(temporary.status);
    if (given.data)
        TRY(start_fill(s->run->monitor, &p->options, given));
    monitor_enter(s->run->monitor, isfinite(s->boundary) ? "probe" : "iterate");
    return plain_lanczos_start(s->memory, s->run->monitor, request, given, &s->lanczos);
}

/* Clears `may_go_on` if no further round could do better. */
static ritz_status run_round(eigen_run *run, bool is_random, plain_request *request, bool *is_complete,
                             bool *may_go_on)
{
    LOCAL_SCOPE(memory);
    found_set *found = &run->found;
    const int before = found->locked.size;
    few_round s = {.run = run, .memory = &memory, .is_random = is_random};
    block x;
    int count = 0;
    TRY(begin(&s, *request));
    TRY(iterate(&s, &count, is_complete));
    request->norm = s.lanczos.norm;
    if (count > 0) {
        TRY(found_reserve(found, count, &x));
        TRY(plain_lanczos_vectors(&s.lanczos, s.taken, x));
        if (before == 0)
            request->deflation_steps = steps_between_deflations(run, &s.lanczos, s.taken[0].value);
        TRY(verify_all(run, before + count, before == 0 && request->orthogonalizes));
        *is_complete &= found->locked.size == before + count;
    }
    request->orthogonalizes |= is_drowned(&s) && plan_few_orthogonalizes(&run->facts, true);
    const bool has_gained =
        found->locked.size > before && (!s.lanczos.is_over || found->locked.size >= run->problem->goal.count);
    *may_go_on = is_drowned(&s) ? request->orthogonalizes
                                : !is_too_slow(&s, found->locked.size) && (has_gained || !is_random);
    return RITZ_OK;
}

ritz_status few_values_strategy(eigen_run *run)
{
    LOCAL_SCOPE(vectors);
    const eigenproblem *p = run->problem;
    found_set *found = &run->found;
    plain_room room = {.memory = &vectors};
    plain_request request = {.op = p->stiffness,
                             .stored = plan_few_vectors(&run->facts),
                             .locked = &found->locked,
                             .deflation_steps = PLAIN_MOST_STEPS,
                             .room = &room,
                             .orthogonalizes = plan_few_orthogonalizes(&run->facts, false)};
    bool is_complete = false, may_go_on = true;
    run->record.searched = "lanczos";
    for (int round = 0; round < MOST_ROUNDS && !is_complete && may_go_on && goes_on(run); round++) {
        TRY(run_round(run, round > 0 || !p->options.start, &request, &is_complete, &may_go_on));
        if (start_confines(&p->options) ||
            (found->locked.size >= p->goal.count && (p->options.waives_completeness || run->plan.counts)))
            return RITZ_OK;
    }
    found->completeness = is_complete ? RITZ_COMPLETENESS_PROBE : RITZ_COMPLETENESS_NONE;
    return RITZ_OK;
}
