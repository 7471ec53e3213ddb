#ifndef RITZ_BACKEND_KERNELS_SPARSE_H
#define RITZ_BACKEND_KERNELS_SPARSE_H

#include "backend/kernels.h"

/* y = α (A x − shift · x) + β y + forcing · diag(weights), for packed blocks of `width` columns. All four
 * arrays hold numbers of `type` and lie on the backend. */
typedef struct {
    scalar_type type;
    int width;
    double alpha, shift, beta; /* a zero β does not read y; a shift needs a square matrix */
    const void *x;
    void *y;             /* does not overlap x */
    const void *forcing; /* may be null, and may be x or y */
    const void *weights; /* `width` numbers; null stands for ones */
} recurrence;

struct sparse_kernels {
    ritz_status (*recur)(device *d, const csr_view *a, const recurrence *r);
    /* y = A x, for packed x and y */
    ritz_status (*multiply)(device *d, const csr_view *a, product_mode mode, view x, view y);
    /* y += αA */
    ritz_status (*add_to_dense)(device *d, double alpha, const csr_view *a, view y);
};

#endif
