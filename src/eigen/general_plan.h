/* Which method is tried on which form of a matrix that need not be symmetric, and in what order. */
#ifndef RITZ_EIGEN_GENERAL_PLAN_H
#define RITZ_EIGEN_GENERAL_PLAN_H

#include "eigen/general.h"

/* Makes `a` the problem's matrix, laid out for the method. */
ritz_status general_take_matrix(scope *s, general_problem *p, const matrix *a, bool dense);

/* Fills an empty scope with the best pairs of any attempt. */
ritz_status general_solve(scope *s, general_problem *p, bool dense, general_pairs *pairs);

#endif
