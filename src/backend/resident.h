/* A stored matrix, sparse or dense, with its arrays on a backend. */
#ifndef RITZ_BACKEND_RESIDENT_H
#define RITZ_BACKEND_RESIDENT_H

#include "backend/backend.h"
#include "matrix/matrix.h"

typedef struct {
    backend *backend;
    const matrix *host; /* outlives this: the CPU backend reads its arrays */
    csr_view sparse;
    view dense;
} resident_matrix;

ritz_status resident_create(scope *s, backend *b, const matrix *host, resident_matrix **a);

/* y = A x, for packed x and y. A dense matrix takes PRODUCT_COMPENSATED for PRODUCT_PLAIN. */
ritz_status resident_multiply(const resident_matrix *a, product_mode mode, view x, view y);

/* y += αA */
ritz_status resident_add_to_dense(double alpha, const resident_matrix *a, view y);

#endif
