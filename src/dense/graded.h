/* The whole spectrum of a graded symmetric matrix on the host. A reduction that begins with the largest rows
 * mostly keeps the small values, though nothing promises it, so each is checked against its own size. */
#ifndef RITZ_DENSE_GRADED_H
#define RITZ_DENSE_GRADED_H

#include "backend/backend.h"

/* `a` is whole and finite. The values ascend, and the vectors are the columns of x. */
ritz_status graded_solve(backend *host, view a, double *values, view x, bool *holds);

#endif
