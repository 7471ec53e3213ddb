/* The search for a few eigenvalues of a matrix that need not be symmetric. It runs in stages: Krylov–Schur on
 * some function of A, until the Schur vectors that it wants can be locked. An invariant subspace of one such
 * function serves for all, so the locked vectors stay when the function changes. */
#ifndef RITZ_EIGEN_ARNOLDI_H
#define RITZ_EIGEN_ARNOLDI_H

#include "eigen/ellipse.h"
#include "eigen/krylov_schur.h"
#include "factor/lu.h"

typedef enum { ON_MATRIX, ON_POLYNOMIAL, ON_INVERSE } arnoldi_mode;

typedef struct {
    general_problem *problem;
    scope *memory;
    krylov_schur krylov;
    arnoldi_mode mode;
    double accuracy; /* the relative residual at which a vector is locked */
    bool may_filter, has_filtered;
    ellipse filter;
    lu *lu;
    const linear_operator *inverse; /* of A − pole·I */
    double pole;
    block work;
    double *projected; /* room for A on any vectors of the span */
    schur found;       /* of A on the locked vectors, most wanted first */
    double
        worst_condition; /* of any value locked or stalled on, within the Krylov space that it was found in */
    bool finished, stalled; /* of the latest stage */
    bool is_hopeless;   /* the eigenvectors have converged, and are so near parallel that little else will */
    bool only_sharpens; /* a result that has passed, so that it need not try for long */
} arnoldi;

/* Smaller is more wanted, for a Ritz value of the present function of A. */
double arnoldi_key(const void *a, double complex value);

/* The Schur form of A on the first `count` vectors of the span, sorted, in `found`. */
ritz_status arnoldi_project(arnoldi *a, int count);

/* Locks the most wanted values that are not yet locked: `count` of them, or as many of those as have a key
 * below `threshold`. If it is stopped or stalls, it locks what has converged. A polynomial that does not work
 * is given up, and nothing is locked then. */
ritz_status arnoldi_stage(arnoldi *a, int count, double threshold);

#endif
