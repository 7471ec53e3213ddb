/* A B x = λ x and B A x = λ x, as the standard problem U A Uᵀ y = λ y, where B = UᵀU. */
#ifndef RITZ_DENSE_PRODUCT_H
#define RITZ_DENSE_PRODUCT_H

#include "backend/backend.h"

/* The largest rows come first in all four, so that U mixes none of them into a smaller one. */
typedef struct {
    backend *backend;
    view a, b, u, standard;
    const int32_t *places; /* on the backend: where each of the user's rows lies */
} dense_product;

/* Takes both triangles of each matrix, and overwrites them. */
ritz_status product_reduce(scope *s, backend *on, view a, view b, dense_product *p);
/* Verifies the standard problem's pairs on A and B themselves. Unless `x` has no data, it gets the vectors of
 * A B, or of B A. The values lie on the host. y is packed, and is overwritten. */
ritz_status product_restore(const dense_product *p, bool is_of_ab, const double *values, view y, view x);

#endif
