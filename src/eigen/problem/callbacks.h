/* Matrices that are given as functions. */
#ifndef RITZ_EIGEN_PROBLEM_CALLBACKS_H
#define RITZ_EIGEN_PROBLEM_CALLBACKS_H

#include "eigen/problem/problem.h"

/* Measures the noise of the products, as of float32, and raises the tolerance above it. */
ritz_status callbacks_allow_for_noise(monitor *m, const linear_operator *op, eigenproblem *p, double *noise);

bool callbacks_can_form(const matrix *stiffness, const matrix *mass, const ritz_eig_options *options);
/* Before the problem is posed: replaces its callbacks by their entries, found column by column. */
ritz_status callbacks_form(scope *s, monitor *m, eigenproblem *p);

#endif
