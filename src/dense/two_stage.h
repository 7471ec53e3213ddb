/* The eigenproblem of a dense symmetric matrix, reduced first to a band and then to a tridiagonal matrix.
 * Unlike a reduction in one stage, it does nearly all of its work in GEMM. */
#ifndef RITZ_DENSE_TWO_STAGE_H
#define RITZ_DENSE_TWO_STAGE_H

#include "dense/tridiagonal.h"

typedef struct {
    backend *backend;
    view reflectors;      /* of the first stage below the band, and of the second above the diagonal */
    const scalar *phases; /* on the backend: they make the tridiagonal matrix real; null if it is */
    const divided_spectrum *divided;
} two_stage;

/* Reads both triangles of `a` and overwrites them. The values go to the host, ascending. Unless `stages` is
 * null, it gets what the vectors need, which lasts as long as `a` and the scope. */
ritz_status two_stage_values(scope *s, backend *b, view a, double *values, two_stage *stages);

/* Column j of x gets the vector of value picks[j]. The picks lie on the backend. */
ritz_status two_stage_vectors(const two_stage *stages, const int32_t *picks, view x);

#endif
