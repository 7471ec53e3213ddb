#ifndef RITZ_BACKEND_KERNELS_SPARSE_H
#define RITZ_BACKEND_KERNELS_SPARSE_H

#include "backend/kernels.h"

struct sparse_kernels {
    /* y = A x, for packed x and y */
    ritz_status (*multiply)(device *d, const csr_view *a, product_mode mode, view x, view y);
    /* y += αA */
    ritz_status (*add_to_dense)(device *d, double alpha, const csr_view *a, view y);
};

#endif
