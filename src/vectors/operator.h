/* An operator is anything that maps a packed block to a packed block. */
#ifndef RITZ_VECTORS_OPERATOR_H
#define RITZ_VECTORS_OPERATOR_H

#include "sparse/resident.h"
#include "vectors/block.h"

/* x and y never overlap. An operator with no entries may estimate PRODUCT_ABSOLUTE, and take
 * PRODUCT_COMPENSATED for PRODUCT_PLAIN. */
typedef ritz_status (*operator_function)(void *state, product_mode mode, block x, block y);

typedef struct {
    operator_function apply;
    void *state;
} linear_operator;

ritz_status operator_create(scope *s, operator_function apply, void *state, const linear_operator **op);
ritz_status operator_from_resident(scope *s, const resident_matrix *a, const linear_operator **op);
/* scale · A, for an operator that has only plain products, and for a matrix given as a callback. */
ritz_status operator_scaled(scope *s, const linear_operator *given, double scale, const linear_operator **op);
ritz_status operator_from_callback(scope *s, const matrix *a, double scale, const linear_operator **op);

/* In all three a null operator is the identity. */
ritz_status operator_apply(const linear_operator *op, block x, block y);
ritz_status operator_apply_as(const linear_operator *op, product_mode mode, block x, block y);
/* For blocks of any width and stride, a chunk at a time. Here x may be y. */
ritz_status operator_apply_wide(const linear_operator *op, block x, block y);

#endif
