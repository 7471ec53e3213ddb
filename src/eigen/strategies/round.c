#include "eigen/strategies/round.h"

#include "eigen/problem/start.h"
#include "eigen/strategies/accelerate.h"
#include "eigen/verify/verify.h"

enum { RESTARTS_PER_SHIFT = 1, SHORT_BASIS_PATIENCE = 6, MOST_TIGHTENINGS = 2, WEIGHED_BYTES = 16 << 20 };

/* The estimates measure with M, and verification without. */
static const double safety = 0.25, tightening = 1e-3, polynomial_slack = 40;
static const double fastest_gain = 1.5;    /* the logarithm of what a residual loses in a step */
static const double widest_cluster = 1e-2; /* of the distance from the shift */

typedef struct {
    eigen_run *run;
    const transform *transform;
    const round_request *request;
    round_outcome *outcome;
    lanczos lanczos;
    bool is_short; /* as in lanczos_shape; the first harvest then ends the round */
    double tolerance;
    int64_t first_iteration;
    int tests, tightenings;
    int wanted, converged; /* as of the latest test; the converged ones are the leading ones */
    probe probe;
} round_state;

/* Rounding in an inverted transform goes by its largest θ, so a round can resolve only so wide a range. */
static double resolvable_ratio(const eigen_run *run)
{
    return fmin(1e-2, larger(1e-7, 50 * DBL_EPSILON / run->problem->tolerance));
}

/* The residual at which a Ritz pair has converged; negative if none will do. */
static double allowed_residual(const round_state *r, int rank)
{
    const lanczos *l = &r->lanczos;
    const polynomial *p = &r->transform->polynomial;
    const double theta = fabs(l->thetas[rank]);
    double allowed = r->tolerance * theta;
    if (r->transform->inverted) {
        if (theta == 0 || theta < resolvable_ratio(r->run) * fabs(l->thetas[0]))
            return -1;
        allowed *= fmin(1, theta * fabs(transform_value(r->transform, l->thetas[rank])));
        if (r->run->found.cluster_width * theta < widest_cluster && r->tightenings == 0)
            allowed = larger(allowed, r->run->found.cluster_width * theta * theta);
    } else if (p->degree > 0) {
        /* At worst the error lies at the far edge, where the polynomial comes back to 1. As a rule it is far
         * less, and verification catches the rest; but nothing verifies a probe. */
        const double slack = r->request->probing ? 1 / safety : polynomial_slack;
        const double value = polynomial_inverse(p, l->thetas[rank]);
        if (l->thetas[rank] <= 1)
            return -1;
        allowed =
            slack * r->tolerance * fabs(value / (value - p->centre + p->radius)) * (l->thetas[rank] - 1);
    }
    return larger(allowed, DBL_EPSILON * l->norm);
}

static double key_at(const round_state *r, double theta)
{
    return transform_goal_key(r->transform, theta);
}

static void assess(round_state *r)
{
    const lanczos *l = &r->lanczos;
    r->wanted = r->request->wanted;
    if (isfinite(r->request->boundary) || lanczos_is_exhausted(l)) {
        r->wanted = (int)least(r->wanted, l->settled);
        while (r->wanted > 1 && !(key_at(r, l->thetas[r->wanted - 1]) < r->request->boundary))
            r->wanted--;
    }
    r->converged = 0;
    while (r->converged < least(r->wanted, l->settled) &&
           l->residuals[r->converged] <= allowed_residual(r, r->converged))
        r->converged++;
    r->tests++;
}

/* The converged values dwarf the rest, which a new round without them will resolve. */
static bool is_dominated(const round_state *r)
{
    const lanczos *l = &r->lanczos;
    const double ratio = larger(resolvable_ratio(r->run), r->tests == 1 ? 1e-3 : 0);
    return r->transform->inverted && r->converged > 0 && r->converged < least(r->wanted, l->settled) &&
           fabs(l->thetas[r->converged]) < ratio * fabs(l->thetas[0]);
}

/* Just short of the first value that has not converged. */
static double better_shift(const round_state *r)
{
    const lanczos *l = &r->lanczos;
    const double theta = l->thetas[r->converged], last = l->thetas[least(r->wanted, l->settled - 1)];
    const double margin = larger(2 * l->residuals[r->converged], 0.1 * (fabs(theta) - fabs(last)));
    return transform_value(r->transform, theta + copysign(larger(margin, 1e-9 * fabs(theta)), theta));
}

/* For a value that fails although its estimate passed. The shift was too far for the solves to resolve it, or
 * so near another value, or within the rounding of this one, that they were poor. */
static double closer_shift(const round_state *r, int rank)
{
    const transform *t = r->transform;
    const double theta = r->lanczos.thetas[rank], value = transform_value(t, theta);
    const eigen_run *run = r->run;
    const double rounding = (rank < r->converged ? run->found.pairs[run->found.locked.size].bound : 0) +
                            DBL_EPSILON * run->problem->least_row;
    const bool is_in_cloud = fabs(value - t->shift) < 100 * rounding;
    const double distance = is_in_cloud ? 1e4 * rounding : 0.01 * fabs(value) + 1e-6 * fabs(value - t->shift);
    return theta == 0 ? t->shift : value - copysign(distance, value - t->shift);
}

/* A factorization's rounding scatters the copies of a value. Where they outnumber the basis, Lanczos stalls
 * on telling them apart, and no shift could, since it would be lost in the rounding of K − σM. */
static bool is_tight_cluster(const round_state *r)
{
    const lanczos *l = &r->lanczos;
    if (!r->transform->inverted || r->run->found.cluster_width > 0 ||
        r->converged >= least(r->wanted, l->settled))
        return false;
    const double next = transform_value(r->transform, l->thetas[r->converged]);

    const double unsure = l->residuals[r->converged] / pow(l->thetas[r->converged], 2);
    const int neighbour = (int)least(r->converged + l->width, l->settled - 1);
    const double spread = fabs(transform_value(r->transform, l->thetas[neighbour]) - next);
    return spread + unsure < DBL_EPSILON * r->run->problem->typical_row;
}

/* Ending a round costs a restart, so it goes on for as long as the planner would change nothing. */
static ritz_status is_worth_a_review(const round_state *r, bool *is_worth)
{
    const round_request *q = r->request;
    const double spent =
        q->spent + q->step_seconds * (double)(r->run->monitor->iterations - r->first_iteration);
    plan_advice advice = GO_ON;
    if (!r->transform->inverted && spent >= q->first_review)
        TRY(run_advise(r->run, spent, &advice));
    *is_worth = advice != GO_ON;
    return RITZ_OK;
}

static bool has_stalled(const round_state *r)
{
    const transform *t = r->transform;
    if (!t->inverted || t->fixed || r->lanczos.restarts < RESTARTS_PER_SHIFT ||
        r->converged >= least(r->wanted, r->lanczos.settled))
        return false;
    /* A short basis restarts long before it is slow. */
    const int64_t steps = r->run->monitor->iterations - r->first_iteration;
    if (r->is_short && steps < SHORT_BASIS_PATIENCE * (r->wanted / r->lanczos.width + 4))
        return false;
    const double next = transform_value(t, r->lanczos.thetas[r->converged]);
    return fabs(next - better_shift(r)) < 0.25 * fabs(next - t->shift);
}

/* Leaves `spare` more Ritz vectors after the candidates. */
static ritz_status harvest(round_state *r, int spare, int *passed)
{
    block candidates;
    *passed = 0;
    if (r->converged == 0)
        return RITZ_OK;
    TRY(found_reserve(&r->run->found, r->converged + spare, &candidates));
    TRY(lanczos_vectors(&r->lanczos, candidates));
    if (r->is_short)
        lanczos_release_vectors(&r->lanczos);
    return polish_candidates(&r->run->found, r->transform, r->converged, passed);
}

static bool can_tighten(const round_state *r, int passed)
{
    const lanczos *l = &r->lanczos;
    return passed < r->converged && !r->is_short && r->tightenings < MOST_TIGHTENINGS &&
           r->run->monitor->stop == RITZ_OK && l->residuals[passed] > DBL_EPSILON * l->norm;
}

/* A polynomial's estimate is a guess, and the first miss shows by how much. */
static double tightening_factor(const round_state *r)
{
    const eigen_run *run = r->run;
    if (r->transform->polynomial.degree == 0 || r->tightenings > 0)
        return tightening;
    double share = safety;
    for (const pair *p = run->found.pairs + run->found.locked.size;
         p < run->found.pairs + run->found.locked.size + r->converged; p++)
        share = fmin(share, safety * run->problem->tolerance * p->scale / p->residual);
    return larger(share, tightening);
}

/* Keeps what has converged, and leaves the direct iteration's progress on the rest to the next round. */
static ritz_status hand_over(round_state *r, round_outcome *outcome)
{
    const lanczos *l = &r->lanczos;
    warm_start *left = r->request->warm;
    TRY(harvest(r, 0, &outcome->added));
    r->run->found.locked.size += outcome->added;
    if (outcome->end == ROUND_ACCELERATED)
        outcome->polynomial = acceleration_polynomial(l, &r->run->found, outcome->added, r->wanted);
    if (!left || r->transform->inverted || r->request->probing)
        return RITZ_OK;
    left->start = block_create(left->memory, r->run->problem->space, l->width);
    TRY(left->memory->status);
    return lanczos_mixtures(l, outcome->added, (int)least(l->settled, r->wanted + l->width), left->start);
}

/* Among the values, the pivots grow. A tolerance near rounding then fails on the solves' error, which no step
 * lessens. */
static bool has_rough_solves(const round_state *r, int passed)
{
    const transform *t = r->transform;
    const found_set *found = &r->run->found;
    return t->inverted && !t->definite && !t->fixed && r->run->pencil.factor &&
           found->problem->tolerance < 1e-10 &&
           found->pairs[found->locked.size + passed].residual < 1e-11 * found->problem->least_row;
}

/* Clears `over` if a tighter estimate may yet bring the pairs that failed. */
static ritz_status conclude(round_state *r, round_outcome *outcome, bool *over)
{
    guards offered = {0};
    if (r->request->warm && !r->run->problem->options.certify)
        probe_offer_guards(&r->lanczos, r->converged, &offered);
    TRY(harvest(r, offered.count, &outcome->added));
    const bool blames_solves = outcome->added < r->converged && has_rough_solves(r, outcome->added) &&
                               factor_refine_solves(r->run->pencil.factor);
    if (!blames_solves && can_tighten(r, outcome->added)) {
        r->tolerance *= tightening_factor(r);
        r->tightenings++;
        *over = false;
        return RITZ_OK;
    }
    r->run->found.locked.size += outcome->added;
    if (outcome->added < most(r->converged, 1))
        *outcome = (round_outcome){.end = ROUND_FAILED,
                                   .added = outcome->added,
                                   .better_shift =
                                       blames_solves ? r->transform->shift : closer_shift(r, outcome->added)};
    else if (offered.count > 0)
        r->request->warm->guards = offered;
    return RITZ_OK;
}

/* Sets `over` once the round has its outcome. */
static ritz_status judge(round_state *r, round_outcome *outcome, bool *over)
{
    const lanczos *l = &r->lanczos;
    assess(r);
    if (lanczos_is_full(l) && is_tight_cluster(r)) {
        r->run->found.cluster_width = 4 * DBL_EPSILON * r->run->problem->typical_row;
        assess(r);
    }
    bool clear = false;
    if (r->request->probing)
        TRY(probe_test(&r->probe, l, r->converged > 0, &clear));
    *over = true;
    if (clear)
        outcome->end = ROUND_CLEAR;
    /* What a guarded probe meets is no eigenvector. The next probe has no guards, and finds it. */
    if (clear || (r->probe.guards > 0 &&
                  (key_at(r, l->thetas[0]) < r->probe.boundary || r->run->monitor->stop != RITZ_OK)))
        return RITZ_OK;
    if (r->converged == r->wanted || is_dominated(r) || lanczos_is_exhausted(l) ||
        r->run->monitor->stop != RITZ_OK)
        return conclude(r, outcome, over);
    bool is_slow = false;
    if (lanczos_is_full(l))
        TRY(is_worth_a_review(r, &is_slow));
    if (is_slow || (lanczos_is_full(l) && has_stalled(r)))
        *outcome = (round_outcome){.end = ROUND_STALLED,
                                   .better_shift = r->transform->inverted ? better_shift(r) : 0};
    else if (lanczos_is_full(l) && r->request->may_accelerate &&
             acceleration_is_due(l, r->run->problem->tolerance, r->converged, r->wanted))
        outcome->end = ROUND_ACCELERATED;
    else
        *over = false;
    return *over ? hand_over(r, outcome) : RITZ_OK;
}

/* Unless it confines the search, it leaves room for a random vector, which reaches the rest of the spectrum.
 */
static ritz_status take_start(scope *s, const eigen_run *run, int width, block *vectors)
{
    const ritz_eig_options *o = &run->problem->options;
    const int taken = (int)least(o->start_count, start_confines(o) ? width : width - 1);
    if (taken == 0)
        return RITZ_OK;
    *vectors = block_create(s, run->problem->space, taken);
    TRY(s->status);
    return start_fill(run->monitor, o, *vectors);
}

/* Uses up the warm start. */
static ritz_status begin(scope *s, round_state *r, lanczos_shape shape)
{
    LOCAL_SCOPE(temporary);
    warm_start none = {0}, *left = r->request->warm ? r->request->warm : &none;
    if (r->request->probing)
        r->probe = probe_start(r->transform, r->request->boundary, &left->guards);
    const bool resumes = !r->transform->inverted && !r->request->probing;
    const found_set *found = &r->run->found;
    lanczos_start start = {shape.width,
                           shape.capacity,
                           resumes ? left->start : (block){0},
                           &found->locked,
                           1 / found_distance(found, r->transform->shift),
                           r->probe.guards,
                           start_confines(&r->run->problem->options)};
    if (r->request->takes_start && !start.vectors.data)
        TRY(take_start(&temporary, r->run, shape.width, &start.vectors));
    TRY(lanczos_create(s, r->run->monitor, r->transform, start, &r->lanczos));
    if (left->memory)
        scope_close(left->memory);
    *left = (warm_start){.memory = left->memory};
    return RITZ_OK;
}

/* The fewest steps in which a round with a polynomial could converge. Tests before then would be wasted. */
static int steps_to_go(const round_state *r)
{
    const lanczos *l = &r->lanczos;
    double shortfall = 1;
    for (int rank = r->converged;
         l->transform->polynomial.degree > 0 && !r->request->probing && rank < least(r->wanted, l->settled);
         rank++)
        shortfall = larger(shortfall, l->residuals[rank] / allowed_residual(r, rank));
    return (int)(log(shortfall) / fastest_gain);
}

static ritz_status test(void *state, const lanczos *l, lanczos_progress *progress)
{
    round_state *r = state;
    bool over = false;
    TRY(judge(r, r->outcome, &over));
    *progress = (lanczos_progress){r->wanted, r->converged, over ? 0 : steps_to_go(r), over};
    if (!over && lanczos_is_full(l)) /* so a restart follows */
        r->probe.hidden_before = r->probe.hidden;
    return RITZ_OK;
}

ritz_status round_run(eigen_run *run, const transform *t, const round_request *request,
                      round_outcome *outcome)
{
    LOCAL_SCOPE(temporary);
    if (t->inverted && plan_bytes(&run->facts, RITZ_METHOD_SHIFT_INVERT) > WEIGHED_BYTES)
        TRY(facts_measure_memory(run->problem, &run->facts)); /* the factor has taken its share by now */
    const lanczos_shape shape =
        plan_lanczos(&run->facts, t->inverted, request->wanted, request->least_width, run->found.locked.size);
    round_state r = {.run = run,
                     .transform = t,
                     .request = request,
                     .is_short = shape.is_short,
                     .tolerance = (shape.is_short ? safety : 1) * safety * run->problem->tolerance,
                     .first_iteration = run->monitor->iterations,
                     .outcome = outcome,
                     .wanted = request->wanted};
    lanczos *l = &r.lanczos;
    TRY(begin(&temporary, &r, shape));
    *outcome = (round_outcome){.end = lanczos_is_exhausted(l) ? ROUND_EXHAUSTED : ROUND_ENDED};
    return lanczos_is_exhausted(l) ? RITZ_OK : lanczos_run(l, request->wanted, test, &r);
}
