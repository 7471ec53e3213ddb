/* The eigenproblem of a dense symmetric matrix on the host, reduced straight to a tridiagonal one. */
#ifndef RITZ_BACKEND_CPU_DENSE_ONE_STAGE_H
#define RITZ_BACKEND_CPU_DENSE_ONE_STAGE_H

#include "backend/cpu/dense/tridiagonal.h"
#include "base/scope.h"

typedef struct {
    view reflectors; /* as LAPACK leaves them */
    scalar *taus;
    host_tridiagonal tridiagonal;
    int first;      /* the rank of the first value that was computed */
    double *values; /* of the tridiagonal matrix */
} one_stage;

/* Reads the upper triangle of `a`, which must be finite. The result lasts as long as the scope, and as `a` if
 * that may be overwritten. */
ritz_status one_stage_reduce(scope *s, view a, bool may_overwrite, one_stage *r);
/* Those of the ranks first … first + count − 1. */
ritz_status one_stage_values(one_stage *r, int first, int count, double *values);
/* Column j of x gets the vector of rank picks[j], whose value must have been computed. Null picks take all
 * those. */
ritz_status one_stage_vectors(const one_stage *r, const int32_t *picks, view x);
/* All pairs, by host_tridiagonal_graded_pairs. */
ritz_status one_stage_graded_pairs(one_stage *r, graded_method method, double *values, view x);

#endif
