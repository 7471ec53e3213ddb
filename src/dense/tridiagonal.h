/* The spectrum of a real symmetric tridiagonal matrix, on a backend. */
#ifndef RITZ_DENSE_TRIDIAGONAL_H
#define RITZ_DENSE_TRIDIAGONAL_H

#include "backend/backend.h"

/* On the host, with a norm of at most 1 and not far below. */
typedef struct {
    int64_t order;
    double *diagonal, *off_diagonal; /* the last of the second is 0 */
} tridiagonal;

/* Values go to the host, ascending. */
ritz_status tridiagonal_bisect(backend *b, const tridiagonal *t, double *values);

typedef struct divided_spectrum divided_spectrum;

/* Divide and conquer, up to the values of the last merge, from which any of the vectors can then be had. */
ritz_status tridiagonal_divide(scope *s, backend *b, const tridiagonal *t, double *values,
                               const divided_spectrum **divided);
/* Column j of x gets the vector of value picks[j]. The picks lie on the backend. */
ritz_status tridiagonal_vectors(backend *b, const divided_spectrum *divided, const int32_t *picks,
                                real_view x);

#endif
