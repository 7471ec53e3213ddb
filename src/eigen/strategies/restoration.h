/* Inverse iteration, for vectors that do not fit although their values are sure.
 *
 * That happens where rows differ by many decades, and on the way from the eigenvectors y of a balanced matrix
 * to those of the user's, x = D y: where D is large and y is tiny, the rounding of y swamps x; and y knows
 * nothing of the couplings that balancing left out. */
#ifndef RITZ_EIGEN_STRATEGIES_RESTORATION_H
#define RITZ_EIGEN_STRATEGIES_RESTORATION_H

#include "eigen/strategies/general.h"

/* A − λB, or K + λC + λ²M. For a complex λ of a real problem it has twice the order, with the two parts of
 * each entry side by side. */
typedef struct {
    matrix *a;
    factor *lu;
    row_space space;
} shifted_system;

typedef struct {
    scope *memory;
    eigen_run *run;
    trial *trial;
    scalar *x;                 /* room on the host for one vector, real or complex, as a block holds it */
    block staged;              /* likewise on the backend */
    shifted_system systems[2]; /* for real and for complex values, once they are needed */
    backend cpu;
} restoration;

/* `r` must stay where it is. */
ritz_status restoration_start(scope *s, eigen_run *run, trial *t, restoration *r);
/* Replaces each y by D y, and measures the residuals anew. */
ritz_status restoration_unbalance(const restoration *r, const balance *b);

/* Of the factorizations that mending takes, one for each vector that fails. Infinite if they do not fit. */
ritz_status restoration_flops(restoration *r, double *flops);
ritz_status restoration_mend(restoration *r);

#endif
