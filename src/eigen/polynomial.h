/* Lanczos on a Chebyshev polynomial of K, for an end of a large sparse spectrum. It takes about as many
 * products, and far fewer passes over the basis, which cost more. The degree is odd, so the polynomial keeps
 * the order of all values outside its interval, and an outlier at the far end stays unwanted. */
#ifndef RITZ_EIGEN_POLYNOMIAL_H
#define RITZ_EIGEN_POLYNOMIAL_H

#include "eigen/job.h"

/* θ = T((λ − centre) / radius). The radius has the sign that puts the wanted values above 1. */
typedef struct {
    int degree; /* 0 for none */
    double centre, radius;
    double farthest; /* about the far end of the spectrum, which may lie outside the interval */
} polynomial;

/* What Ritz values show of the spectrum, from the wanted end to the far one. */
typedef struct {
    double first;    /* about the most wanted value that has not been found */
    double last;     /* no more wanted than the last wanted value */
    double far_edge; /* past all values but a few outliers */
    double farthest;
} spectrum_outline;

/* Whether the job is of the kind that gains. */
bool polynomial_suits(const job *j);
/* Of degree 0 if rounding allows none. */
polynomial polynomial_fit(const job *j, spectrum_outline seen);

double polynomial_at(const polynomial *p, double value);
/* Within the interval, where θ stands for several values, this is the most wanted of them. */
double polynomial_inverse(const polynomial *p, double theta);

ritz_status polynomial_apply(const job *j, const polynomial *p, block x, block work, block y);

#endif
