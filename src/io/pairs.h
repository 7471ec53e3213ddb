/* Complex matrices, whose values are pairs: the real part, then the imaginary one. The helpers in src/matrix
 * would misread them here. */
#ifndef RITZ_IO_PAIRS_H
#define RITZ_IO_PAIRS_H

#include "matrix/assemble.h"

/* The numbers that make one entry. */
static inline int part_count(bool is_complex)
{
    return is_complex ? 2 : 1;
}

static inline bool parts_are_zero(const double *parts, bool is_complex)
{
    return parts[0] == 0 && (!is_complex || parts[1] == 0);
}

/* As assemble, for values that are pairs. `conjugates` makes each mirror image the conjugate. */
ritz_status pairs_assemble(scope *s, const triplets *t, mirror_rule mirror, bool conjugates, matrix **a);
bool pairs_are_hermitian(const matrix *a);

/* ---- These take a real matrix too. ---- */

ritz_status pairs_create_dense(scope *s, int64_t rows, int64_t columns, bool is_complex, matrix **a);
/* A reader sets `symmetric` by the real parts alone. This makes the matrix real if its imaginary parts are
 * all zero, and otherwise keeps that flag only if it is Hermitian. */
void pairs_settle(matrix *a);
ritz_status pairs_check_finite(const matrix *a);
/* Writes all of a row, zeros too. */
void pairs_expand_row(const matrix *a, int64_t i, double *values);

#endif
