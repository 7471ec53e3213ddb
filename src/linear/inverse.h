/* Inverses without a factorization. */
#ifndef RITZ_LINEAR_INVERSE_H
#define RITZ_LINEAR_INVERSE_H

#include "base/monitor.h"
#include "vectors/operator.h"

/* For a matrix that is as well conditioned as a mass. Solves by CG to near rounding, all columns of a block
 * together. `diagonal` is that of M, for the local rows, on the host; it is copied, and may be null. Applying
 * the inverse gives RITZ_BAD_INPUT if M proves not to be positive definite, or too ill-conditioned. */
ritz_status linear_cg_inverse(scope *s, const row_space *space, const linear_operator *m,
                              const double *diagonal, const linear_operator **inverse);

/* For any operator. Where a solve falls far short, the monitor gives up. */
ritz_status linear_gmres_inverse(scope *s, monitor *m, const row_space *space, const linear_operator *a,
                                 const linear_operator **inverse);

#endif
