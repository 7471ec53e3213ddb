#ifndef RITZ_EIGEN_DENSE_H
#define RITZ_EIGEN_DENSE_H

#include "eigen/job.h"

/* Reduces the pencil to one dense symmetric matrix, and takes the wanted pairs from its whole spectrum. If
 * they all pass, it sets the result's completeness. Otherwise it keeps those that a search can build on. */
ritz_status dense_solve(job *j);

/* All values of a standard problem with no vectors, checked by the trace and the Frobenius norm. It leaves
 * the completeness unset if the small values are drowned, and need the vectors after all. */
ritz_status dense_values(job *j, double *values, double *bound);

#endif
