/* The steps of posing a problem. */
#ifndef RITZ_EIGEN_PROBLEM_PARTS_H
#define RITZ_EIGEN_PROBLEM_PARTS_H

#include "eigen/problem/problem.h"

/* pencil.c: for a symmetric problem, with a matrix or else an operator for K. */
ritz_status pencil_pose(scope *s, monitor *m, const matrix *stiffness, const matrix *given_mass,
                        const linear_operator *op, eigenproblem *p);

/* pencil.c: gives the symmetric matrix that a stored one stands for, or refuses it. `role` names it if it has
 * no name. */
ritz_status pencil_symmetric(scope *s, monitor *m, bool may_mirror, const matrix *a, const char *role,
                             const matrix **symmetric);

/* mass.c: refuses an indefinite mass, and finds out whether it is singular. */
ritz_status mass_examine(monitor *m, const char *name, eigenproblem *p);

/* general.c: for a problem that need not be symmetric. */
ritz_status general_pose(scope *s, monitor *m, bool wants_entries, eigenproblem *p);

#endif
