/* αA + βB for two host matrices, without forming it. */
#ifndef RITZ_FACTOR_COMBINATION_H
#define RITZ_FACTOR_COMBINATION_H

#include "matrix/share.h"

typedef struct combination {
    const matrix *a, *b;
    double alpha, beta;
    ritz_ordering *kept;   /* from call to call; may be null */
    double imaginary_beta; /* of a general complex one. The struct is the same in both compilations. */
} combination;

/* Writes the columns before `end` of row i, ascending, and returns their number. The pattern is that of both
 * matrices and the diagonal, whatever α and β. Either array may be null. */
int64_t combination_row(const combination *c, int64_t i, int64_t end, int32_t *indices, scalar *values);

/* Replaces each matrix by one with the pattern of A + Aᵀ, as whose symmetric factor an LU fills in. */
ritz_status combination_symmetrize(scope *s, combination *c);
/* Powers of two d such that each row of D(|αA| + |βB|)D has its largest entry near 1. */
ritz_status combination_equilibrate(const combination *c, double *d);

#endif
