/* A growing set of orthonormal vectors, in one wide array so that each use of it is one GEMM. */
#ifndef RITZ_VECTORS_BASIS_H
#define RITZ_VECTORS_BASIS_H

#include "vectors/block.h"

typedef struct {
    block storage; /* its width is the capacity */
    int size;
    scope *memory;
} basis;

ritz_status basis_create(scope *s, const row_space *space, int capacity, basis *v);
/* Grows the storage if need be, and keeps the vectors. */
ritz_status basis_reserve(basis *v, int capacity);

static inline block basis_vectors(const basis *v)
{
    return block_columns(v->storage, 0, v->size);
}

ritz_status basis_append(basis *v, block x);

/* x ← x − V c, with c = Vᵀ(Mx) left in `coefficients`: size × width. */
ritz_status basis_project_out(const basis *v, block mass_x, block x, scalar *coefficients);

/* The first `kept` vectors become combinations of the first `used`, in place. `rotation` is used × kept. */
ritz_status basis_rotate(basis *v, int used, const scalar *rotation, int kept);

#endif
