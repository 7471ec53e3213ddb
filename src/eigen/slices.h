/* Spectrum slicing: counts first, then a shift for each slice. Each slice is kept orthogonal to those before
 * it, and has a Lanczos basis of bounded size. */
#ifndef RITZ_EIGEN_SLICES_H
#define RITZ_EIGEN_SLICES_H

#include "eigen/transform.h"

/* A stretch of the spectrum, as seen from one end: a value λ lies at end · λ. */
typedef struct {
    double edges[2];
    int64_t counts[2]; /* of the eigenvalues before each edge */
} stretch;

/* Counts the goal's interval, a little widened, and makes that the goal's count. */
ritz_status slices_count_interval(job *j, stretch *whole);

/* Finds the rest of them, unless the spectrum is known in full. Then it sets the result's completeness. */
ritz_status slices_solve_interval(job *j, stretch *whole);

/* For a large count at one end. A search must follow, for the rest and for the proof. */
ritz_status slices_solve_end(job *j, spectrum_end end);

#endif
