/* A matrix of any shape on a backend, as X − 1 mᵀ, with its products from either side. */
#ifndef RITZ_ANALYSIS_SVD_RECTANGLE_H
#define RITZ_ANALYSIS_SVD_RECTANGLE_H

#include "vectors/operator.h"

typedef struct {
    row_space rows, columns;
    /* X, in one of three forms */
    view dense;
    resident_matrix *sparse, *transposed;
    const linear_operator *callback, *transposed_callback;
    block ones, offsets; /* 1 and m; they have no data if m is zero */
    bool is_scaled;      /* by 2 to minus the exponent, in each product */
    int exponent;        /* the user's matrix is A times 2 to this */
    double squares;      /* about ‖A‖² in the Frobenius norm */
} rectangle;

/* Of a user's matrix, with no offsets. The caller has set the row spaces. */
ritz_status rectangle_fill(scope *s, const matrix *a, rectangle *r);

/* Lays a sparse one out for the products of a search. */
ritz_status rectangle_tune(scope *s, const rectangle *r, ritz_format format);

/* y = op(A) x, for packed blocks. */
ritz_status rectangle_multiply(const rectangle *r, orientation op, block x, block y);

/* The length of A x, for a unit x, that rounding alone can account for. */
double rectangle_noise(const rectangle *r);

static inline orientation opposite(orientation op)
{
    return op == AS_IS ? TRANSPOSED : AS_IS;
}

#endif
