/* Triangular solves by levels, and the colouring that makes the levels few. */
#ifndef RITZ_SPARSE_TRIANGLE_H
#define RITZ_SPARSE_TRIANGLE_H

#include "sparse/csr.h"

/* One side of a square matrix, in arrays of its own. The other side is ignored. */
typedef struct {
    backend *backend;
    triangle_side which;
    int64_t levels;       /* rows of one level do not need each other */
    const int32_t *order; /* the rows as they are solved; unlike that of `laid_out`, never null */
    triangle_view laid_out;
} triangle;

ritz_status triangle_analyse(scope *s, backend *b, const csr_view *a, triangle_side which, bool unit_diagonal,
                             triangle *t);
/* Takes the values of a matrix with the pattern analysed, and refuses a zero on the diagonal. `diagonal`,
 * unless null, replaces that of `a`. */
ritz_status triangle_fill(const triangle *t, const csr_view *a, const double *diagonal);
/* x may be b. */
ritz_status triangle_solve(const triangle *t, view b, view x);

/* No entry off the diagonal joins two rows of one colour. It is the same on every backend. */
typedef struct {
    int32_t count;
    const int32_t *colours;
    const int64_t *order; /* the rows by colour, and ascending within each */
} colouring;

ritz_status colouring_create(scope *s, backend *b, const csr_view *a, colouring *c);

#endif
