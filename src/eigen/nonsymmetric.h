#ifndef RITZ_EIGEN_NONSYMMETRIC_H
#define RITZ_EIGEN_NONSYMMETRIC_H

#include "eigen/job.h"

/* The whole solve of a standard problem that need not be symmetric. It fills the result's numbers, sets the
 * job's `method`, and returns the status of the solve. The job has no pencil. */
ritz_status nonsymmetric_solve(job *j, const matrix *a);

#endif
