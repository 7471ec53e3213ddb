#include "eigen/round.h"

#include "eigen/plan.h"
#include "eigen/sharpen.h"
#include "eigen/verify.h"

enum { FIRST_LOOK_STEPS = 4, RESTARTS_PER_SHIFT = 1, MOST_TIGHTENINGS = 2 };

/* The estimates measure with M, and verification without. */
static const double safety = 0.25, tightening = 1e-3;
static const double chance_of_a_miss = 1e-6;
static const double widest_blur = 1e-2; /* of the distance from the shift */

typedef struct {
    job *job;
    const transform *transform;
    const round_request *request;
    lanczos lanczos;
    double tolerance;
    int64_t first_iteration;
    int looks, restarts, tightenings;
    int next_look;
    int wanted, converged; /* as of the latest look; the converged ones are the leading ones */
    double hidden,
        hidden_before; /* a bound on a missed vector's component in the start; and as of the latest restart */
} round_state;

/* Rounding in an inverted transform goes by its largest θ, so a round can resolve only so wide a range. */
static double resolvable_ratio(const job *j)
{
    return fmin(1e-2, larger(1e-7, 50 * DBL_EPSILON / j->options->tolerance));
}

static bool has_converged(const round_state *r, int rank)
{
    const lanczos *l = &r->lanczos;
    const polynomial *p = &r->transform->polynomial;
    const double theta = fabs(l->thetas[rank]);
    double allowed = r->tolerance * theta;
    if (r->transform->inverted) {
        if (theta == 0 || theta < resolvable_ratio(r->job) * fabs(l->thetas[0]))
            return false;
        allowed *= fmin(1, theta * fabs(transform_value(r->transform, l->thetas[rank])));
        if (r->job->blur * theta < widest_blur && r->tightenings == 0)
            allowed = larger(allowed, r->job->blur * theta * theta);
    } else if (p->degree > 0) {
        /* At worst the error lies at the far edge, and where the polynomial comes back to 1. */
        const double value = polynomial_inverse(p, l->thetas[rank]);
        allowed =
            r->tolerance / safety * fabs(value / (value - p->centre + p->radius)) * (l->thetas[rank] - 1);
        if (l->thetas[rank] <= 1)
            return false;
    }
    return l->residuals[rank] <= larger(allowed, DBL_EPSILON * l->norm);
}

static double key_at(const round_state *r, double theta)
{
    return goal_key(&r->job->goal, transform_value(r->transform, theta));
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
    while (r->converged < least(r->wanted, l->settled) && has_converged(r, r->converged))
        r->converged++;
    r->looks++;
}

/* Only where the start is uniformly random, and the wanted values lie to one side. */
static ritz_status bound_hidden(round_state *r)
{
    const job *j = r->job;
    const lanczos *l = &r->lanczos;
    const transform *t = r->transform;
    const bool at_an_end = j->goal.which == RITZ_SMALLEST || j->goal.which == RITZ_LARGEST;
    r->hidden = INFINITY;
    if (!r->request->probing || t->inverted || j->pencil.mass || !at_an_end ||
        !(key_at(r, l->thetas[0]) > r->request->boundary))
        return RITZ_OK;
    const double edge = j->goal.which == RITZ_LARGEST ? -r->request->boundary : r->request->boundary;
    TRY(lanczos_hiding_ratio(l, t->polynomial.degree > 0 ? polynomial_at(&t->polynomial, edge) : edge,
                             &r->hidden));
    r->hidden *= r->hidden_before;
    return RITZ_OK;
}

/* Each of b random vectors has about 1/√n of any eigenvector, and the chance that all together have less than
 * t/√n is under tᵇ. */
static bool hides_nothing(const round_state *r)
{
    return r->hidden * sqrt((double)r->job->space.global) < pow(chance_of_a_miss, 1.0 / r->lanczos.width);
}

/* An eigenvector within the boundary would have begun with about 1/√n of the start, and gained on the leading
 * Ritz vector with every step. Yet it makes up at most residual / distance of that vector. */
static bool is_clear(const round_state *r)
{
    const double theta = r->lanczos.thetas[0];
    const double reach = r->lanczos.residuals[0] * 1e3 * sqrt((double)r->job->space.global);
    const double boundary = r->request->boundary;
    if (!r->request->probing || key_at(r, theta) < boundary)
        return false;
    if (r->converged > 0 || hides_nothing(r))
        return true;
    if (r->transform->inverted || r->transform->polynomial.degree > 0)
        return key_at(r, theta + copysign(reach, theta)) > boundary;
    return key_at(r, theta) - reach > boundary;
}

/* The converged values dwarf the rest, which a new round without them will resolve. */
static bool is_dominated(const round_state *r)
{
    const lanczos *l = &r->lanczos;
    const double ratio = larger(resolvable_ratio(r->job), r->looks == 1 ? 1e-3 : 0);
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
 * so near another value that they were poor. */
static double closer_shift(const round_state *r, int rank)
{
    const transform *t = r->transform;
    const double theta = r->lanczos.thetas[rank], value = transform_value(t, theta);
    const double distance = 0.01 * fabs(value) + 1e-6 * fabs(value - t->shift);
    return theta == 0 ? t->shift : value - copysign(distance, value - t->shift);
}

/* A factorization's rounding scatters the copies of a value. Where they outnumber the basis, Lanczos stalls
 * on telling them apart, and no shift could, since it would be lost in the rounding of K − σM. */
static bool is_blurred(const round_state *r)
{
    const lanczos *l = &r->lanczos;
    if (!r->transform->inverted || r->job->blur > 0 || r->converged >= least(r->wanted, l->settled))
        return false;
    const double next = transform_value(r->transform, l->thetas[r->converged]);

    const double unsure = l->residuals[r->converged] / pow(l->thetas[r->converged], 2);
    const int neighbour = (int)least(r->converged + l->width, l->settled - 1);
    const double spread = fabs(transform_value(r->transform, l->thetas[neighbour]) - next);
    return spread + unsure < DBL_EPSILON * r->job->pencil.typical_row;
}

static bool has_stalled(const round_state *r)
{
    const transform *t = r->transform;
    if (!t->inverted)
        return r->job->result->visible.iterations - r->first_iteration >= r->request->patience;
    if (t->fixed || r->restarts < RESTARTS_PER_SHIFT || r->converged >= least(r->wanted, r->lanczos.settled))
        return false;
    const double next = transform_value(t, r->lanczos.thetas[r->converged]);
    return fabs(next - better_shift(r)) < 0.25 * fabs(next - t->shift);
}

static ritz_status grow(round_state *r)
{
    lanczos *l = &r->lanczos;
    do {
        TRY(lanczos_extend(l));
        TRY(job_step(r->job, r->converged));
    } while (l->settled < r->next_look && !lanczos_is_full(l) && !lanczos_is_exhausted(l) &&
             r->job->stop == RITZ_OK &&
             !(l->broke_down && l->settled >= r->wanted && l->settled - l->width < r->wanted));
    return RITZ_OK;
}

static ritz_status harvest(round_state *r, int *passed)
{
    block candidates;
    *passed = 0;
    if (r->converged == 0)
        return RITZ_OK;
    TRY(job_reserve(r->job, r->converged, &candidates));
    TRY(lanczos_vectors(&r->lanczos, candidates));
    return polish_candidates(r->job, r->transform, r->converged, passed);
}

static bool can_tighten(const round_state *r, int passed)
{
    const lanczos *l = &r->lanczos;
    return passed < r->converged && r->tightenings < MOST_TIGHTENINGS && r->job->stop == RITZ_OK &&
           l->residuals[passed] > DBL_EPSILON * l->norm;
}

/* Keeps what has converged, and leaves the direct iteration's progress on the rest to the next round. */
static ritz_status hand_over(round_state *r, round_outcome *outcome)
{
    const lanczos *l = &r->lanczos;
    carried_start *start = r->request->start;
    TRY(harvest(r, &outcome->added));
    r->job->found.size += outcome->added;
    if (outcome->end == ROUND_SHARPENED)
        outcome->sharper = sharpen_polynomial(l, outcome->added, r->wanted);
    if (!start || r->transform->inverted || r->request->probing)
        return RITZ_OK;
    start->vectors = block_create(start->memory, &r->job->space, l->width);
    TRY(start->memory->status);
    return lanczos_mixtures(l, outcome->added, (int)least(l->settled, r->wanted + l->width), start->vectors);
}

/* Sets `over` once the round has its outcome. */
static ritz_status look(round_state *r, round_outcome *outcome, bool *over)
{
    lanczos *l = &r->lanczos;
    TRY(lanczos_rayleigh_ritz(l));
    assess(r);
    if (lanczos_is_full(l) && is_blurred(r)) {
        r->job->blur = 4 * DBL_EPSILON * r->job->pencil.typical_row;
        assess(r);
    }
    TRY(bound_hidden(r));
    *over = true;
    if (is_clear(r)) {
        outcome->end = ROUND_CLEAR;
        return RITZ_OK;
    }
    const bool done =
        r->converged == r->wanted || is_dominated(r) || lanczos_is_exhausted(l) || r->job->stop != RITZ_OK;
    if (!done && lanczos_is_full(l) && has_stalled(r)) {
        *outcome = (round_outcome){.end = ROUND_STALLED,
                                   .better_shift = r->transform->inverted ? better_shift(r) : 0};
        return hand_over(r, outcome);
    }
    if (!done && lanczos_is_full(l) && r->request->may_sharpen &&
        sharpen_is_due(l, r->converged, r->wanted)) {
        outcome->end = ROUND_SHARPENED;
        return hand_over(r, outcome);
    }
    if (done) {
        TRY(harvest(r, &outcome->added));
        if (!can_tighten(r, outcome->added)) {
            if (outcome->added < most(r->converged, 1))
                *outcome = (round_outcome){.end = ROUND_FAILED,
                                           .added = outcome->added,
                                           .better_shift = closer_shift(r, outcome->added)};
            r->job->found.size += outcome->added;
            return RITZ_OK;
        }
        r->tolerance *= tightening;
        r->tightenings++;
    }
    *over = false;
    return RITZ_OK;
}

ritz_status round_run(job *j, const transform *t, const round_request *request, round_outcome *outcome)
{
    LOCAL_SCOPE(temporary);
    const lanczos_shape shape = plan_lanczos(j, t->inverted, request->wanted, request->least_width);
    round_state r = {.job = j,
                     .transform = t,
                     .request = request,
                     .tolerance = safety * j->options->tolerance,
                     .first_iteration = j->result->visible.iterations,
                     .next_look = FIRST_LOOK_STEPS * shape.width,
                     .wanted = request->wanted,
                     .hidden_before = 1};
    lanczos *l = &r.lanczos;
    carried_start *start = request->start;
    const bool resumes = start && !t->inverted && !request->probing;
    TRY(lanczos_create(&temporary, j, t, shape.width, shape.capacity, resumes ? start->vectors : (block){0},
                       l));
    if (start) {
        scope_close(start->memory);
        start->vectors = (block){0};
    }
    *outcome = (round_outcome){.end = lanczos_is_exhausted(l) ? ROUND_EXHAUSTED : ROUND_ENDED};
    for (bool over = lanczos_is_exhausted(l); !over;) {
        TRY(grow(&r));
        TRY(look(&r, outcome, &over));
        if (!over && lanczos_is_full(l)) {
            TRY(lanczos_restart(l, plan_kept(shape, l->settled, r.wanted)));
            r.restarts++;
            r.hidden_before = r.hidden;
        }
        r.next_look = plan_next_look(j, shape, t->polynomial.degree, l->settled, r.wanted, r.converged);
    }
    return RITZ_OK;
}
