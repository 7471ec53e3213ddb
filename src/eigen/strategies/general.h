/* Searches on a general problem, which may be a balanced copy of the one that is run. Each fills an empty
 * scope, and verifies. */
#ifndef RITZ_EIGEN_STRATEGIES_GENERAL_H
#define RITZ_EIGEN_STRATEGIES_GENERAL_H

#include "eigen/strategies/strategies.h"
#include "eigen/verify/sensitivity.h"

ritz_status general_dense(scope *s, eigen_run *run, const eigenproblem *p, trial *best);
ritz_status general_arnoldi(scope *s, eigen_run *run, const eigenproblem *p, trial *best);
/* Leaves it empty unless it succeeds. */
ritz_status general_near_edge(scope *s, eigen_run *run, const eigenproblem *p, trial *best);

/* For a request that reaches past the finite values of a pencil. */
ritz_status general_refuse_infinite(const eigenproblem *p, int finite);

#endif
