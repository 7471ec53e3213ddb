/* A Chebyshev polynomial of A that is small within an ellipse around the unwanted eigenvalues. Arnoldi on it
 * takes many products for each orthogonalization.
 *
 * Its zeros are real, and symmetric about the centre. So on the line Re λ = ρ and on the circle |λ| = ρ, past
 * the zeros, it is least on the real axis: a search down to that value misses no wanted eigenvalue. */
#ifndef RITZ_EIGEN_TRANSFORM_ELLIPSE_H
#define RITZ_EIGEN_TRANSFORM_ELLIPSE_H

#include "dense/schur.h"
#include "eigen/problem/goal.h"
#include "vectors/operator.h"

typedef struct {
    const linear_operator *a;
    const resident_matrix *stored; /* null for a callback */
    goal goal;
    block spare, product;
    double low, high; /* the real parts that the spectrum seems to span */
    int sample_count;
    double complex *samples;      /* Ritz values from all over the spectrum */
    double centre, radius, focus; /* along the real axis; the polynomial is 1 at the radius */
    double reach;                 /* from the edge to the most wanted value, as keys */
    int degree;
    linear_operator op;
} ellipse;

/* From the Ritz values of a basis that has not been restarted. `e` comes with its first three members set. */
ritz_status ellipse_create(scope *s, const row_space *space, const schur *survey, ellipse *e);

/* Puts the edge at Ritz value `edge` of A, where they are sorted. False if no polynomial would help, or if it
 * would be little better than the one held; then nothing changes. */
bool ellipse_fit(ellipse *e, const schur *ritz, int edge);

/* False once the degree is as high as it gets. */
bool ellipse_may_steepen(const ellipse *e);

/* The least modulus of the polynomial over the values whose key is this or less; 0 if they are not all
 * outside the ellipse. */
double ellipse_threshold(const ellipse *e, double key);

#endif
