/* Kernels of polynomial filters, which work on packed arrays of float32 or float64. Complex ones take only
 * the second. Null scales are ones. */
#ifndef RITZ_BACKEND_KERNELS_FILTER_H
#define RITZ_BACKEND_KERNELS_FILTER_H

#include "backend/kernels/sparse.h"

typedef struct {
    const double *rows, *columns;
} scales;

struct filter_kernels {
    /* y = diag(rows) x diag(columns), in the given type */
    ritz_status (*narrow)(device *d, float_type type, view x, scales by, void *y);
    /* y = βy + diag(rows) x diag(columns), from the given type. A zero β does not read y. */
    ritz_status (*widen)(device *d, float_type type, const void *x, scales by, double beta, view y);
    /* The values of diag(rows) A diag(columns), with the product of the two scales formed first. */
    ritz_status (*scale_entries)(device *d, const csr_view *a, scales by, scalar *values);
    /* y = A x in float32, for a square dense A. A GPU may round the factors to TF32. */
    ritz_status (*multiply_dense)(device *d, int64_t order, int width, const float *a, const float *x,
                                  float *y);
    /* The recurrence, given its product A x. */
    ritz_status (*recur)(device *d, int64_t rows, const recurrence *r, const void *product);
};

#endif
