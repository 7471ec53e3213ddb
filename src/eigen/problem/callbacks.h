/* Finds the entries of a callback, where products alone do not reach the wanted values. */
#ifndef RITZ_EIGEN_PROBLEM_CALLBACKS_H
#define RITZ_EIGEN_PROBLEM_CALLBACKS_H

#include "eigen/problem/problem.h"

/* Replaces the given callbacks by stored matrices. */
ritz_status callbacks_form(scope *s, monitor *m, eigenproblem *p);

#endif
