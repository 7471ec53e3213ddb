#include "eigen/transform/transform.h"

ritz_status transform_apply(const transform *t, block x, block mass_x, block work, block y)
{
    if (t->inverted)
        return operator_apply(t->inverse, mass_x, y);
    if (t->polynomial.degree > 0)
        return polynomial_apply(&t->polynomial, x, work, y);
    if (!t->inverse)
        return operator_apply(t->stiffness, x, y);
    TRY(operator_apply(t->stiffness, x, work));
    return operator_apply(t->inverse, work, y);
}
