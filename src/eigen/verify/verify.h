/* Judges vectors by the user's matrices alone, whatever made them. */
#ifndef RITZ_EIGEN_VERIFY_VERIFY_H
#define RITZ_EIGEN_VERIFY_VERIFY_H

#include "dense/sketch.h"
#include "eigen/transform/transform.h"
#include "eigen/verify/found.h"

/* Measures columns first … first + count − 1 of the found storage into `pairs`, and sets the scale of every
 * pair up to there. */
ritz_status verify_measure(found_set *found, int first, int count);
/* The same, but it leaves the scales as they are. */
ritz_status verify_measure_unscaled(found_set *found, int first, int count);

/* Only the overlaps of the first `count`, whose other measures are known. Rounding is not allowed for. */
ritz_status verify_measure_overlaps(found_set *found, int count);
/* Estimates of the same for all vectors of a standard problem that was reduced. Rounding goes by the
 * matrix's norm, and the floors are left to the caller. */
ritz_status verify_measure_whole(found_set *found, const double *values, double norm);
void verify_set_scales(found_set *found, int count);

/* A conjugate pair has one between its two columns. */
ritz_status verify_squared_lengths(block x, const pair *pairs, double *squares);

/* Kx − λMx for measured columns of the found storage, with that K. */
ritz_status verify_form_residuals(scope *s, const found_set *found, const linear_operator *stiffness,
                                  int first, int count, block *residuals);

/* Whether the residual is within the tolerance plus the rounding floor, and the vector not oblique. */
bool verify_passes(const found_set *found, const pair *p);

/* For a symmetric problem: measures the first `count` candidates, and says how many of them pass before the
 * first that does not. `t` is the transform that made them, or null. `corrected` allows for the noise that a
 * correction leaves. */
ritz_status verify_candidates(found_set *found, const transform *t, int count, bool corrected, int *passed);

/* separate.c: the first `count` candidates have passed in separate groups, and have their measures. It makes
 * them orthogonal, measures again those that change, and locks all if they pass. */
ritz_status verify_separate_pairs(found_set *found, int count, bool *passes);
/* Like verify_candidates, but polishes the candidates while that can help. The caller adds them to `found`.
 */
ritz_status polish_candidates(found_set *found, const transform *t, int count, int *passed);

#endif
