#ifndef RITZ_EIGEN_JACOBI_H
#define RITZ_EIGEN_JACOBI_H

#include "eigen/job.h"

/* Two-sided block Jacobi, in place of the symmetric_eigen kernel. A note gives its sweeps and what is left
 * off the diagonal. If the job stops first, the pairs are whatever they then are, for verification to sort
 * out. */
ritz_status jacobi_diagonalize(job *j, view a, bool with_vectors, double *values);

#endif
