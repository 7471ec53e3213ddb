#ifndef RITZ_EIGEN_JACOBI_H
#define RITZ_EIGEN_JACOBI_H

#include "eigen/job.h"

/* Two-sided block Jacobi, in place of the symmetric_eigen kernel, but `a` must hold both triangles. It takes
 * 2n² more numbers, or n²/2 without vectors. The result gets its sweeps and what is left off the diagonal. If
 * the job stops first, the pairs are whatever they then are, for verification to sort out. */
ritz_status jacobi_diagonalize(job *j, view a, bool with_vectors, double *values);

#endif
