/* A supernodal multifrontal LDLᵀ on the backend. backend/kernels/front.h has the mathematics. */
#ifndef RITZ_FACTOR_MULTIFRONTAL_MULTIFRONTAL_H
#define RITZ_FACTOR_MULTIFRONTAL_MULTIFRONTAL_H

#include "factor/factor.h"
#include "factor/multifrontal/symbolic.h"

typedef struct multifrontal multifrontal;

ritz_status multifrontal_create(scope *s, const resident_matrix *a, const resident_matrix *b,
                                const symbolic_factor *symbolic, multifrontal **m);

/* Of D(αA + βB)D, given the diagonal of D on the host. It never puts a pivot off, so the counts can come back
 * doubtful. Without `solves` it only counts, for about two thirds of the work. The panels take at most that
 * room on the backend. */
ritz_status multifrontal_compute(multifrontal *m, double alpha, double beta, const double *d, bool solves,
                                 double panel_room, inertia *counts);

/* Whether it has taken the memory for a factor. It may be null. */
bool multifrontal_has_panels(const multifrontal *m);

ritz_status multifrontal_solve(multifrontal *m, bool always_refines, block x, block y);

#endif
