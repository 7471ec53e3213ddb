/* LU factorizations of A − shift·I on the host, for one pattern and any number of values and shifts. */
#ifndef RITZ_FACTOR_LU_H
#define RITZ_FACTOR_LU_H

#include "factor/engine.h"

typedef struct lu lu;

/* Orders the pattern of `a`. LAPACK takes a dense matrix, and MUMPS a sparse one, unless `kind` says which.
 */
ritz_status lu_create(scope *s, const matrix *a, ritz_factor kind, lu **f);
factor_cost lu_cost(const lu *f);
const char *lu_name(const lu *f);

/* If a pivot is exactly zero, nothing can be solved. */
ritz_status lu_compute(lu *f, const matrix *a, double shift, bool *singular);

/* The inverse of whichever factorization is held when it is applied, for single vectors on any backend. */
const linear_operator *lu_inverse(const lu *f);

/* The sparse engine, in mumps.c. It scales by itself, so its `compute` takes a null D. */
ritz_status mumps_create_lu(scope *s, const combination *pattern, host_engine *engine);

#endif
