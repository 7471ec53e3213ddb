/* Locally optimal block preconditioned conjugate gradients, at one end of a spectrum.
 *
 * Each step is Rayleigh–Ritz on the vectors X, their last moves P, and their preconditioned residuals W. All
 * three lie in one M-orthonormal basis, so nothing breaks down as they converge. Converged vectors stay in X,
 * and get no P or W. */
#ifndef RITZ_EIGEN_SOLVERS_LOBPCG_H
#define RITZ_EIGEN_SOLVERS_LOBPCG_H

#include "base/monitor.h"
#include "vectors/basis.h"
#include "vectors/operator.h"

typedef struct {
    const linear_operator *stiffness, *mass, *preconditioner; /* the last two may be null */
    bool products_are_cheap; /* so KX is formed anew in each step, and not kept */
    double sign;             /* 1 at the low end, and −1 at the high one. A key is sign · λ. */
    const basis *locked;     /* M-orthonormal vectors to keep away from */
    block start;             /* may have no columns; the other vectors are random */
    int wanted;
    double tolerance, absolute_tolerance; /* of ‖Kx − λMx‖: against |λ|‖Mx‖, and as it is unless 0 */
    double least_row, largest_row;
    double scale_of_zero; /* at most: `least_row`, or a smaller value that has been found */
    /* Whether the vector after the wanted ones must show that it has nothing left to find below `boundary`,
     * or below the last wanted key if there is one. */
    bool looks_further;
    double boundary;
    /* Called with the wanted values and ‖Kx − λMx‖ before each step. */
    void (*watch)(void *state, const double *values, const double *residuals);
    void *state;
} lobpcg_request;

typedef struct {
    int count;        /* of the vectors; fewer than x is wide only if the space is used up */
    int converged;    /* leading ones */
    double next_key;  /* of the vector after the wanted ones; infinite if there is none */
    bool is_finished; /* it has done all that was asked */
} lobpcg_outcome;

/* Iterates on as many vectors as x is wide, and leaves them there, most wanted first. */
ritz_status lobpcg_solve(monitor *m, const lobpcg_request *request, block x, lobpcg_outcome *outcome);

#endif
