#include "eigen/strategies/probe.h"

#include "base/random.h"

/* The start is uniformly random, and the wanted values lie to one side. */
static bool is_plain(const transform *t)
{
    return !t->inverted && !t->mass && goal_is_at_an_end(&t->goal);
}

/* For a plain probe. */
static double theta_at(const transform *t, double key)
{
    const double value = t->goal.which == RITZ_LARGEST ? -key : key;
    return t->polynomial.degree > 0 ? polynomial_at(&t->polynomial, value) : value;
}

void probe_offer_guards(const lanczos *l, int first, guards *offered)
{
    offered->count =
        l->transform->polynomial.degree > 0 ? (int)least(MOST_GUARDS, (l->settled - first) / 2) : 0;
    for (int g = 0; g < offered->count; g++) {
        offered->thetas[g] = l->thetas[first + g];
        offered->residuals[g] = l->residuals[first + g];
    }
}

/* By the Schur complement, leaving out guards below θ lowers a value above θ by at most Σ residual² /
 * distance. This takes as many as leave the widest gap. */
probe probe_start(const transform *t, double boundary, const guards *offered)
{
    probe p = {.boundary = boundary, .hidden_before = 1};
    const double edge = offered->count > 0 ? theta_at(t, boundary) : 0;
    double margin = 0, widest = 0;
    for (int g = 0; g < offered->count && offered->thetas[g] < edge; g++) {
        const double distance = edge - offered->thetas[g];
        if (distance - margin > widest && edge - margin > 1) {
            widest = distance - margin;
            p.guards = g;
            p.boundary = g > 0 ? transform_goal_key(t, edge - margin) : boundary;
        }
        margin += offered->residuals[g] * offered->residuals[g] / distance;
    }
    return p;
}

/* An eigenvector within the boundary would have begun with about 1/√n of the start, and gained on the leading
 * Ritz vector with every step. Yet it makes up at most residual / distance of that vector. */
static bool leader_excludes_it(const probe *p, const lanczos *l)
{
    const transform *t = l->transform;
    const double theta = l->thetas[0], reach = l->residuals[0] * 1e3 * sqrt((double)t->space->global);
    if (t->inverted || t->polynomial.degree > 0)
        return transform_goal_key(t, theta + copysign(reach, theta)) > p->boundary;
    return transform_goal_key(t, theta) - reach > p->boundary;
}

ritz_status probe_test(probe *p, const lanczos *l, bool leader_converged, bool *clear)
{
    const double leader = transform_goal_key(l->transform, l->thetas[0]);
    p->hidden = INFINITY;
    if (is_plain(l->transform) && leader > p->boundary) {
        TRY(lanczos_hiding_ratio(l, theta_at(l->transform, p->boundary), &p->hidden));
        p->hidden *= p->hidden_before;
    }
    *clear =
        leader >= p->boundary && (leader_converged || leader_excludes_it(p, l) ||
                                  random_excludes_share(p->hidden, l->transform->space->global, l->width));
    return RITZ_OK;
}
