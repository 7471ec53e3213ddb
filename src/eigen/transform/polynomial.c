#include "eigen/transform/polynomial.h"

#include <math.h>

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

/* Each term overwrites the one before last, and an odd degree ends in y. */
ritz_status polynomial_apply(const polynomial *p, block x, block work, block y)
{
    const resident_matrix *a = p->stiffness;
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
