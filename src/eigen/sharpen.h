/* Turns what a slow round has learnt of the spectrum into a polynomial for the next. */
#ifndef RITZ_EIGEN_SHARPEN_H
#define RITZ_EIGEN_SHARPEN_H

#include "eigen/lanczos.h"

/* Both need the Ritz pairs of a full basis, of which the first `converged` count as found. */
bool sharpen_is_due(const lanczos *l, int converged, int wanted);
/* Of degree 0 if rounding allows none. */
polynomial sharpen_polynomial(const lanczos *l, int converged, int wanted);

#endif
