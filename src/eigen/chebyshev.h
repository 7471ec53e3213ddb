#ifndef RITZ_EIGEN_CHEBYSHEV_H
#define RITZ_EIGEN_CHEBYSHEV_H

#include "eigen/plan.h"

/* Filtered subspace iteration at one end of the spectrum. It adds the pairs that pass to the found ones. With
 * all of them, and no count to follow, it probes and sets the result's completeness. If the filter stalls it
 * says so in a note, and leaves the rest to a search. */
ritz_status chebyshev_solve(job *j, const plan *p);

#endif
