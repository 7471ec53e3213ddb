/* A factorization of a system's matrix: LDLᵀ or Cholesky if it is symmetric, and otherwise LU. */
#ifndef RITZ_LINEAR_DIRECT_H
#define RITZ_LINEAR_DIRECT_H

#include "factor/cost.h"
#include "factor/factor.h"
#include "linear/system.h"

typedef struct direct direct;

ritz_status direct_create(scope *s, linear_system *system, direct **d);

/* For new values in the same pattern, with the same symmetry. The ordering stays. */
ritz_status direct_refresh(direct *d, linear_system *system);

ritz_status direct_estimate(direct *d, bool *fits, factor_cost *cost);

/* Factorizes, unless that is done. The inverse is null if a pivot is zero. */
ritz_status direct_inverse(direct *d, const linear_operator **inverse);
/* Once it has factorized. */
ritz_factorization direct_describe(const direct *d);

#endif
