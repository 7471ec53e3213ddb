#include "eigen/polynomial.h"

enum { LEAST_ORDER = 30000, LONGEST_MEAN_ROW = 128, HIGHEST_DEGREE = 9 };

/* The last wanted value gets at least this θ, clear of the crowd at 1. */
static const double least_theta = 2;

/* K with its fused product, or null. */
static const resident_matrix *sparse_stiffness(const job *j)
{
    const resident_matrix *a = j->pencil.stored_stiffness;
    return a && !a->is_dense ? a : NULL;
}

bool polynomial_suits(const job *j)
{
    const resident_matrix *a = sparse_stiffness(j);
    return a && goal_is_at_an_end(&j->goal) && !j->pencil.mass && j->space.global >= LEAST_ORDER &&
           matrix_total_entries(a->host) <= LONGEST_MEAN_ROW * j->space.global;
}

/* The Chebyshev polynomial of an odd degree, and for a degree of 1/d the inverse of that of d. */
static double chebyshev(double degree, double x)
{
    return fabs(x) <= 1 ? cos(degree * acos(x)) : copysign(cosh(degree * acosh(fabs(x))), x);
}

double polynomial_at(const polynomial *p, double value)
{
    return chebyshev(p->degree, (value - p->centre) / p->radius);
}

double polynomial_inverse(const polynomial *p, double theta)
{
    return p->centre + p->radius * chebyshev(1.0 / p->degree, theta);
}

/* Rounding goes by the largest θ. A found vector is projected out, but its error comes back squared. */
static bool keeps_accuracy(const job *j, const polynomial *p, spectrum_outline seen)
{
    const double allowed =
        larger(100 * DBL_EPSILON, 0.01 * j->options->tolerance * fabs(seen.last / (2 * p->radius)));
    double error = DBL_EPSILON * larger(polynomial_at(p, seen.first), -polynomial_at(p, p->farthest));
    for (const pair *found = j->pairs; found < j->pairs + j->found.size; found++) {
        const double angle = larger(found->residual / fabs(found->value - p->centre), DBL_EPSILON);
        error = larger(error, fabs(polynomial_at(p, found->value)) * angle * angle);
    }
    return error <= allowed;
}

polynomial polynomial_fit(const job *j, spectrum_outline seen)
{
    for (int degree = HIGHEST_DEGREE; degree > 1 && seen.last != seen.far_edge; degree -= 2) {
        const double radius = (seen.last - seen.far_edge) / (1 + chebyshev(1.0 / degree, least_theta));
        const polynomial p = {degree, seen.far_edge + radius, radius, seen.farthest};
        if (keeps_accuracy(j, &p, seen))
            return p;
    }
    return (polynomial){0};
}

/* Each term overwrites the one before last, and an odd degree ends in y. */
ritz_status polynomial_apply(const job *j, const polynomial *p, block x, block work, block y)
{
    const resident_matrix *a = sparse_stiffness(j);
    recurrence r = {.width = x.width, .alpha = 1 / p->radius, .shift = p->centre, .x = x.data, .y = y.data};
    TRY(resident_recur(a, &r));
    TRY(block_copy(x, work));
    r.alpha *= 2;
    r.beta = -1;
    for (int term = 2; term <= p->degree; term++) {
        r.x = r.y;
        r.y = term % 2 ? y.data : work.data;
        TRY(resident_recur(a, &r));
    }
    return RITZ_OK;
}
