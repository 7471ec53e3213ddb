/* The search for a few eigenvalues of a matrix that need not be symmetric. It runs in stages: Krylov–Schur on
 * some function of A, until the Schur vectors that it wants can be locked. An invariant subspace of one such
 * function serves for all, so the locked vectors stay when the function changes. */
#ifndef RITZ_EIGEN_SOLVERS_ARNOLDI_H
#define RITZ_EIGEN_SOLVERS_ARNOLDI_H

#include "eigen/solvers/krylov_schur.h"
#include "eigen/transform/ellipse.h"

typedef struct {
    const row_space *space;
    const linear_operator *a;      /* null if there is only the inverse, as for a pencil */
    const resident_matrix *stored; /* A again, or null for a callback */
    goal goal;
    double tolerance;
    double least_row; /* the size of the smallest row of A, which sets the rounding of a value near zero */
    int64_t patience; /* restarts without progress, after which it gives up */
    bool skips_probes;
    int width; /* of the first stage, for an inverse that solves for a block about as fast as for a vector */
} arnoldi_request;

typedef enum { ON_MATRIX, ON_POLYNOMIAL, ON_INVERSE } arnoldi_mode;

typedef struct {
    arnoldi_request request;
    monitor *monitor;
    scope *memory;

    /* The caller sets these before each search. */
    arnoldi_mode mode;              /* which the search changes to a polynomial and back, if it may */
    const linear_operator *inverse; /* of A − pole·I */
    scalar pole;
    double accuracy;  /* the relative residual at which a vector is locked */
    block start;      /* of the first stage; a random one if it has no data */
    bool is_confined; /* every stage takes the start, and ends once it has used up the space that this reaches
                       */
    bool may_filter;
    bool only_improves; /* an earlier result has passed, so this search need not try for long */

    krylov_schur krylov;
    bool has_filtered;
    ellipse filter;
    block work;
    scalar *projected; /* room for A on any vectors of the span */
    schur locked_form; /* of A, or else of the inverse, on the locked vectors, most wanted first */
    double
        worst_condition; /* of any value locked or stalled on, within the Krylov space that it was found in */
    int width;           /* of the next stage */
    bool has_looked_further; /* the latest stage had a block, and shows what a probe would, but for more
                                copies than that */
    bool is_own_probe;       /* it found the one value wanted, and shows that no other hides */
    bool finished, stalled;  /* of the latest stage */
    bool is_ringed;   /* it stalled on values that lie all round the pole, about as near as the wanted ones */
    bool is_hopeless; /* the eigenvectors have converged, and are so near parallel that little else will */
} arnoldi;

ritz_status arnoldi_create(scope *s, monitor *m, arnoldi_request request, arnoldi *a);

/* It is `complete` once a further search, from a random vector, has found nothing more wanted. */
ritz_status arnoldi_search(arnoldi *a, bool *complete);

/* How many of the wanted values it has found, with a conjugate pair kept whole. */
int arnoldi_count(const arnoldi *a);

/* Those values with lower bounds on their conditions, and their vectors in the columns of x. This ends a
 * search. */
ritz_status arnoldi_extract(arnoldi *a, const dense_spectrum *values, block x);

/* ---- arnoldi_stage.c, for arnoldi.c ---- */

/* The Schur form of A on the first `count` vectors of the span, sorted, in `locked_form`. */
ritz_status arnoldi_project(arnoldi *a, int count);

/* Value i of that form, as one of A. */
double complex arnoldi_value(const arnoldi *a, int i);

/* Locks the most wanted values that are not yet locked: `count` of them, or as many of those as have a key
 * below `threshold`. If it is stopped or stalls, it locks what has converged. A polynomial that does not work
 * is given up, and nothing is locked then. */
ritz_status arnoldi_stage(arnoldi *a, int count, double threshold);

#endif
