#include "eigen/strategies/accelerate.h"

enum { MOST_OUTLIERS = 4, HIGHEST_DEGREE = 9 };

/* The last wanted value gets at least this θ, clear of the crowd at 1. */
static const double least_theta = 2;

/* With the last wanted value this high, much of what a polynomial lifts is unwanted. */
static const double blunt_theta = 50;

/* What Ritz values show of the spectrum, from the wanted end to the far one. */
typedef struct {
    double first;    /* about the most wanted value that has not been found */
    double last;     /* no more wanted than the last wanted value */
    double far_edge; /* past all values but a few outliers */
    double farthest;
} spectrum_bounds;

/* Rounding goes by the largest θ. A found vector is projected out, but its error comes back squared. */
static bool keeps_accuracy(const found_set *found, const polynomial *p, spectrum_bounds seen)
{
    const double allowed =
        larger(100 * DBL_EPSILON, 0.01 * found->problem->tolerance * fabs(seen.last / (2 * p->radius)));
    double error = DBL_EPSILON * larger(polynomial_at(p, seen.first), -polynomial_at(p, p->farthest));
    for (const pair *x = found->pairs; x < found->pairs + found->locked.size; x++) {
        const double angle = larger(x->residual / fabs(x->value - p->centre), DBL_EPSILON);
        error = larger(error, fabs(polynomial_at(p, x->value)) * angle * angle);
    }
    return error <= allowed;
}

static polynomial fit(const found_set *found, spectrum_bounds seen)
{
    for (int degree = HIGHEST_DEGREE; degree > 1 && seen.last != seen.far_edge; degree -= 2) {
        const double radius =
            (seen.last - seen.far_edge) /
            (1 + polynomial_inverse(&(polynomial){.degree = degree, .radius = 1}, least_theta));
        const polynomial p = {degree, seen.far_edge + radius, radius, seen.farthest,
                              found->problem->stored_stiffness};
        if (keeps_accuracy(found, &p, seen))
            return p;
    }
    return (polynomial){0};
}

bool acceleration_is_due(const lanczos *l, double tolerance, int converged, int wanted)
{
    if (l->transform->inverted || converged >= wanted || wanted + MOST_OUTLIERS + 2 > l->settled)
        return false;
    const bool has_one = l->transform->polynomial.degree > 0;
    const double span = fabs(l->thetas[wanted - 1] - (has_one ? 0 : l->thetas[l->settled - 1]));
    double worst = 0;
    for (int rank = converged; rank < wanted; rank++)
        worst = larger(worst, l->residuals[rank]);
    /* A fresh start does not pay if two more cycles like the first would finish. */
    return pow(worst / span, 3) > 1e-3 * tolerance && (!has_one || span > blunt_theta);
}

/* Lanczos disposes of an isolated value in a step or two, so the interval need not reach out to it. */
static int far_edge_rank(const lanczos *l, int wanted)
{
    int edge = l->settled - 1;
    for (int rank = edge; rank >= l->settled - MOST_OUTLIERS; rank--) {
        const double gap = fabs(l->thetas[rank] - l->thetas[rank - 1]);
        if (l->residuals[rank] > 0.01 * gap)
            break;
        if (gap > 0.1 * fabs(l->thetas[rank] - l->thetas[wanted - 1]))
            edge = rank - 1;
    }
    return edge;
}

polynomial acceleration_polynomial(const lanczos *l, const found_set *found, int converged, int wanted)
{
    const polynomial *old = &l->transform->polynomial;
    const double *thetas = l->thetas, *residuals = l->residuals;
    const double forward = copysign(1, thetas[0] - thetas[l->settled - 1]);
    const int edge = far_edge_rank(l, wanted), end = l->settled - 1;
    spectrum_bounds seen = {transform_value(l->transform, thetas[converged] + forward * residuals[converged]),
                            transform_value(l->transform, thetas[wanted - 1]),
                            thetas[edge] - forward * residuals[edge], thetas[end] - forward * residuals[end]};
    if (old->degree > 0) {
        seen.far_edge = old->centre - old->radius;
        seen.farthest = old->farthest;
    }
    return fit(found, seen);
}
