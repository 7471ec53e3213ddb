/* What stands in for K⁻¹ where nothing is factorized. */
#ifndef RITZ_EIGEN_TRANSFORM_PRECONDITIONER_H
#define RITZ_EIGEN_TRANSFORM_PRECONDITIONER_H

#include "eigen/problem/problem.h"

/* The user's, or one of the library's. Both `op` and `name` are null for none. Unless one was asked for,
 * there is one only if the wanted values lie at the soft end of a sparse matrix. */
ritz_status preconditioner_create(scope *s, monitor *m, const eigenproblem *p, bool is_soft_end,
                                  const linear_operator **op, const char **name);

#endif
