/* The real matrix of twice the order that does what a complex one does, to vectors whose parts lie side by
 * side. What is written for real numbers alone serves complex problems through it. */
#ifndef RITZ_MATRIX_EMBED_H
#define RITZ_MATRIX_EMBED_H

#include "matrix/matrix.h"

ritz_status matrix_embed(scope *s, const matrix *complex_matrix, matrix **real);
/* A real matrix as a complex one, which shares its index arrays. */
ritz_status matrix_promote(scope *s, const matrix *a, matrix **promoted);
/* Replaces a stored complex matrix by the sizes of its entries, and leaves any other. */
ritz_status matrix_magnitudes(scope *s, const matrix **a);

#endif
