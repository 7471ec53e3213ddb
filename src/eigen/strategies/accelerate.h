/* Turns what a slow round has learnt of the spectrum into a polynomial for the next. */
#ifndef RITZ_EIGEN_STRATEGIES_ACCELERATE_H
#define RITZ_EIGEN_STRATEGIES_ACCELERATE_H

#include "eigen/solvers/lanczos.h"
#include "eigen/verify/found.h"

/* Both need the Ritz pairs of a full basis, of which the first `converged` count as found. */
bool acceleration_is_due(const lanczos *l, double tolerance, int converged, int wanted);
/* Of degree 0 if rounding allows none. */
polynomial acceleration_polynomial(const lanczos *l, const found_set *found, int converged, int wanted);

#endif
