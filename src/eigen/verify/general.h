/* Judges the pairs of a problem that need not be symmetric, in real arithmetic. */
#ifndef RITZ_EIGEN_VERIFY_GENERAL_H
#define RITZ_EIGEN_VERIFY_GENERAL_H

#include "dense/schur.h"
#include "eigen/problem/problem.h"

/* Candidates, most wanted first, with pairs as in schur.h. One passes if its vector fits and its value is
 * sure. */
typedef struct {
    int count, left_out; /* the latter were found along the way, and are not wanted */
    double *real, *imaginary, *conditions;
    block vectors;
    bool complete, is_of_whole_spectrum;
    double unseen; /* 0 for true conditions; for lower bounds, the worst that the search has met anywhere */
    double norm_floor; /* a residual that passes whatever the value; 0 but for a whole spectrum */
    double radius;     /* against which a whole spectrum's values are judged; otherwise 0 */
    const char *cause; /* why pairs are missing, or do not fit */
    /* Of each vector, over its length: |λ| or a stand-in for a zero, ‖(|A| + |λ|)|x|‖, and ‖Ax − λx‖. */
    double *scales, *floors, *residuals;
    bool *fits, needed_norm_floor;
    /* Of each value: how far rounding the matrix can move it, and how far from the truth it seems to be. */
    double *bounds, *errors;
    bool *is_sure;
    /* What made them: the method, any factorization, and the decades of any balancing. */
    const char *method, *engine;
    bool was_balanced, was_split;
    double balance_decades;
} general_pairs;

/* The values of a second computation, whose residuals and rounding have nothing in common with the first. */
typedef struct {
    int count;
    const double *real, *imaginary;
    double pole; /* that the first was inverted at, or NaN */
} general_witness;

static inline bool general_passes(const general_pairs *pairs, int i)
{
    return pairs->fits[i] && pairs->is_sure[i];
}

int general_passed(const general_pairs *pairs);
/* The first whose vector fits while its value is not sure, or −1. */
int general_first_in_doubt(const general_pairs *pairs);

static inline bool general_succeeded(const general_pairs *pairs)
{
    return pairs->complete && general_passed(pairs) == pairs->count - pairs->left_out;
}

/* Allocates all but the vectors. */
ritz_status general_pairs_create(scope *s, int count, general_pairs *pairs);
/* Makes them those of 2^exponent · A. */
void general_pairs_scale(general_pairs *pairs, int exponent);
/* Recomputes the residuals of some vectors, and sees if they fit. */
ritz_status general_measure(const eigenproblem *p, general_pairs *pairs, int first, int count);
/* Measures all. A value is then sure if its condition times its residual is small enough. */
ritz_status general_verify(monitor *m, const eigenproblem *p, general_pairs *pairs);
/* That product is often far too large, as for a repeated value. A value is also sure if it comes out twice.
 */
void general_confirm(const eigenproblem *p, general_pairs *pairs, const general_witness *witness);
/* Replaces `best` and its scope by `found` and its scope, unless that is worse. */
void general_keep_better(scope *s, general_pairs *best, scope *found_memory, const general_pairs *found);
/* The norm of each vector, of which a conjugate pair has one between its two columns. */
ritz_status general_norms(block x, const double *imaginary, double *norms);

#endif
