/* Lanczos on a Chebyshev polynomial of K, for an end of a large sparse spectrum. It takes about as many
 * products, and far fewer passes over the basis, which cost more. The degree is odd, so the polynomial keeps
 * the order of all values outside its interval, and an outlier at the far end stays unwanted. */
#ifndef RITZ_EIGEN_TRANSFORM_POLYNOMIAL_H
#define RITZ_EIGEN_TRANSFORM_POLYNOMIAL_H

#include "sparse/resident.h"
#include "vectors/block.h"

/* θ = T((λ − centre) / radius). The radius has the sign that puts the wanted values above 1. */
typedef struct {
    int degree; /* 0 for none */
    double centre, radius;
    double farthest; /* about the far end of the spectrum, which may lie outside the interval */
    const resident_matrix *stiffness; /* sparse */
} polynomial;

double polynomial_at(const polynomial *p, double value);
/* Within the interval, where θ stands for several values, this is the most wanted of them. */
double polynomial_inverse(const polynomial *p, double theta);

ritz_status polynomial_apply(const polynomial *p, block x, block work, block y);

#endif
