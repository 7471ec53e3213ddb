/* Rayleigh–Ritz on a wide block, a chunk at a time, so that nothing else of its size is ever held. */
#ifndef RITZ_EIGEN_SOLVERS_RAYLEIGH_RITZ_H
#define RITZ_EIGEN_SOLVERS_RAYLEIGH_RITZ_H

#include "vectors/basis.h"
#include "vectors/operator.h"

/* Replaces the vectors by the Ritz vectors of their span, M-orthonormal and ascending in sign · λ.
 * `independent` is false, and the vectors useless, if rounding or overflow has left them too small a span.
 * Unless it has no data, `image` is packed, takes all of x as one chunk, and is left as K times the result.
 */
ritz_status rayleigh_ritz_wide(const linear_operator *stiffness, const linear_operator *mass, double sign,
                               int chunk, block x, block image, double *values, bool *independent);

#endif
