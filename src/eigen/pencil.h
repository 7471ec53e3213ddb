#ifndef RITZ_EIGEN_PENCIL_H
#define RITZ_EIGEN_PENCIL_H

#include "eigen/job.h"

/* Validates, scales and uploads the user's matrices, and sets the job's pencil and goal. */
ritz_status pencil_prepare(job *j, const matrix *stiffness, const matrix *mass);

/* Lays K and M out for so many products with blocks of that width. */
ritz_status pencil_tune(job *j, int width, double stiffness_products, double mass_products);

/* 2^exponent · A as an operator. `stored` is set to null for a callback. */
ritz_status pencil_operator(job *j, const matrix *a, int exponent, const resident_matrix **stored,
                            const linear_operator **op);

/* Refuses an indefinite mass, and finds out whether it is singular. */
ritz_status mass_examine(job *j, const char *name);

/* Puts a spring on each null vector that K and M share. No finite eigenvalue changes, since adding a null
 * vector to a mode brings it to rest at the spring. */
ritz_status null_space_hold(job *j);

#endif
