/* An empty row of a symmetric matrix only adds a zero to the spectrum. Graphs can have many, one for each
 * vertex without an edge, and a solve for the far values is as much shorter without them. */
#ifndef RITZ_EIGEN_PROBLEM_EMPTY_ROWS_H
#define RITZ_EIGEN_PROBLEM_EMPTY_ROWS_H

#include "eigen/problem/problem.h"

/* Before the problem is posed. Where it pays, its matrix and its space lose those rows. */
ritz_status empty_rows_set_aside(scope *s, eigenproblem *p);

/* Whether a zero that was set aside could outrank a value of the result. */
bool empty_rows_were_wanted(const eigenproblem *p, const ritz_eig_result *r);

#endif
