/* Steps that invert the diagonal, or its blocks. */
#ifndef RITZ_BACKEND_STEPS_JACOBI_H
#define RITZ_BACKEND_STEPS_JACOBI_H

#include "backend/steps/step.h"

/* Where the diagonal has no inverse, the row's largest entry stands in, or else 1. */
STEP double inverse_of_diagonal(const csr_view *a, int64_t i, bool positive)
{
    double inverse = 1 / entry_at(a, i, i);
    if (!isfinite(inverse))
        inverse = 1 / largest_in_row(a, i);
    return !isfinite(inverse) ? 1 : positive ? fabs(inverse) : inverse;
}

typedef struct {
    csr_view a;
    bool positive;
    double *inverse;
} invert_diagonal_arguments;

STEP void invert_diagonal_step(const invert_diagonal_arguments *s, int64_t i)
{
    s->inverse[i] = inverse_of_diagonal(&s->a, i, s->positive);
}

#endif
