/* M⁻¹ without a factorization, for a matrix that is as well conditioned as a mass. */
#ifndef RITZ_LINEAR_INVERSE_H
#define RITZ_LINEAR_INVERSE_H

#include "vectors/operator.h"

/* Solves by CG to near rounding, all columns of a block together. `diagonal` is that of M, for the local
 * rows, on the host; it is copied, and may be null. Applying the inverse gives RITZ_BAD_INPUT if M proves not
 * to be positive definite, or too ill-conditioned. */
ritz_status linear_cg_inverse(scope *s, const row_space *space, const linear_operator *m,
                              const double *diagonal, const linear_operator **inverse);

#endif
