/* Searches on a general problem, which may be a balanced copy of the one that is run. Each fills an empty
 * scope, and verifies. */
#ifndef RITZ_EIGEN_STRATEGIES_GENERAL_H
#define RITZ_EIGEN_STRATEGIES_GENERAL_H

#include "eigen/strategies/strategies.h"

ritz_status general_dense(scope *s, eigen_run *run, const eigenproblem *p, general_pairs *pairs);
ritz_status general_arnoldi(scope *s, eigen_run *run, const eigenproblem *p, general_pairs *pairs);
/* Leaves the pairs empty unless it succeeds. */
ritz_status general_near_edge(scope *s, eigen_run *run, const eigenproblem *p, general_pairs *pairs);

#endif
