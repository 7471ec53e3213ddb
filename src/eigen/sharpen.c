#include "eigen/sharpen.h"

enum { MOST_OUTLIERS = 4 };

/* With the last wanted value this high, much of what a polynomial lifts is unwanted. */
static const double blunt_theta = 50;

bool sharpen_is_due(const lanczos *l, int converged, int wanted)
{
    if (l->transform->inverted || converged >= wanted || wanted + MOST_OUTLIERS + 2 > l->settled ||
        !polynomial_suits(l->job))
        return false;
    const bool has_one = l->transform->polynomial.degree > 0;
    const double span = fabs(l->thetas[wanted - 1] - (has_one ? 0 : l->thetas[l->settled - 1]));
    double worst = 0;
    for (int rank = converged; rank < wanted; rank++)
        worst = larger(worst, l->residuals[rank]);
    /* A fresh start does not pay if two more cycles like the first would finish. */
    return pow(worst / span, 3) > 1e-3 * l->job->options->tolerance && (!has_one || span > blunt_theta);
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

polynomial sharpen_polynomial(const lanczos *l, int converged, int wanted)
{
    const polynomial *old = &l->transform->polynomial;
    const double *thetas = l->thetas, *residuals = l->residuals;
    const double forward = copysign(1, thetas[0] - thetas[l->settled - 1]);
    const int edge = far_edge_rank(l, wanted), end = l->settled - 1;
    spectrum_outline seen = {
        transform_value(l->transform, thetas[converged] + forward * residuals[converged]),
        transform_value(l->transform, thetas[wanted - 1]), thetas[edge] - forward * residuals[edge],
        thetas[end] - forward * residuals[end]};
    if (old->degree > 0) {
        seen.far_edge = old->centre - old->radius;
        seen.farthest = old->farthest;
    }
    return polynomial_fit(l->job, seen);
}
