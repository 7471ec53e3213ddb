/* The eigensolver. */
#ifndef RITZ_EIGEN_EIGEN_H
#define RITZ_EIGEN_EIGEN_H

#include "eigen/report/report.h"

/* As ritz_eig, for a checked request on a chosen backend, which must have a profile. */
ritz_status eigen_solve(backend *b, const matrix *stiffness, const matrix *mass,
                        const ritz_eig_options *options, ritz_eig_result **result);

/* across.c: the same for a symmetric problem whose rows are shared. Each process takes a slice of the
 * spectrum. The result stays null where that does not suit, unless it is forced, and where a slice cannot be
 * proven complete. */
ritz_status eigen_solve_by_slices(backend *b, const matrix *stiffness, const matrix *mass,
                                  const ritz_eig_options *options, bool is_forced, ritz_eig_result **result);

/* The same road for a symmetric operator of the library's own, with no result. The first `count` columns of x
 * get the vectors that have passed, most wanted first. Of the options it takes those that say what to find
 * and how. */
ritz_status eigen_solve_operator(monitor *m, const linear_operator *op, bool favours_blocks,
                                 const ritz_eig_options *options, block x, int *count, bool *is_complete);

#endif
