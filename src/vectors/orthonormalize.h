/* Extends a basis by a block, in the inner product of M. */
#ifndef RITZ_VECTORS_ORTHONORMALIZE_H
#define RITZ_VECTORS_ORTHONORMALIZE_H

#include "vectors/basis.h"
#include "vectors/operator.h"

typedef struct {
    const linear_operator *mass;
    const basis *locked; /* kept out, and never changed */
    basis *basis;
    block x, mass_x, spare; /* packed; without a mass, mass_x is not used */
    scalar *coefficients;   /* room for the larger basis × the widest block */
} orthonormalizer;

ritz_status orthonormalizer_create(scope *s, const linear_operator *mass, const basis *locked, basis *v,
                                   int width, orthonormalizer *o);

/* Sets the width of the three blocks, whose contents are lost. */
void orthonormalizer_reshape(orthonormalizer *o, int width);

/* M x, once it has been computed. */
static inline block orthonormalizer_mass_x(const orthonormalizer *o)
{
    return o->mass ? o->mass_x : o->x;
}

/* Takes both bases out of x, once. */
ritz_status orthonormalizer_project(orthonormalizer *o);

/* Appends Q, where x = (a part in the bases) + QR, and leaves R in `r`: added × width. A direction of x that
 * is no longer than `noise` is dropped. If none is, x and mass_x are left as Q and MQ. */
ritz_status orthonormalize_and_append(orthonormalizer *o, double noise, scalar *r, int *added);

/* One pass of Cholesky QR in place, for a block of any width and stride. Each column becomes free of those
 * before it. If they are not `independent`, they stay as they are. */
ritz_status orthonormalize_in_place(const linear_operator *mass, block x, bool *independent);

#endif
