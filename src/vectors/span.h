/* Single vectors, and the orthonormal basis that GMRES and Arnoldi grow one vector at a time. Unlike a
 * `basis` it keeps each vector in one piece, so that operators read and write it in place. */
#ifndef RITZ_VECTORS_SPAN_H
#define RITZ_VECTORS_SPAN_H

#include "vectors/operator.h"

/* For packed blocks: y = αx + βy, and z = αx + βy + γz. */
ritz_status vector_add(double alpha, block x, double beta, block y);
ritz_status vector_combine(double alpha, block x, double beta, block y, double gamma, block z);
ritz_status vector_clear(block x);

/* Adds up, across the processes of a row space, numbers that lie on its backend. */
ritz_status sum_on_backend(const row_space *space, scalar *values, int count);

typedef struct {
    const row_space *space;
    view vectors;                     /* one a row */
    scalar *first_pass, *second_pass; /* dots, on the backend */
} span;

ritz_status span_create(scope *s, const row_space *space, int capacity, span *v);

static inline block span_vector(const span *v, int j)
{
    return (block){v->space, v->vectors.data + j * v->vectors.stride, 1, 1};
}

/* Makes vector j orthonormal to those before it, or 0 if it lies in their span. Its j + 1 coefficients go to
 * `column`, on the backend; the last is its remaining norm. The host does not wait. */
ritz_status span_orthonormalize(const span *v, int j, scalar *column);

/* The same with `column` on the host. It waits, and in return mostly saves a pass over the basis. */
ritz_status span_orthonormalize_now(const span *v, int j, scalar *column);

/* Takes all before them out of `count` vectors from `first` on, by Gram–Schmidt twice. `along` is count ×
 * first, on the host. */
ritz_status span_project_block(const span *v, int first, int count, scalar *along);

/* Takes the first `count` vectors out of w, by Gram–Schmidt once. They need only be orthogonal, with those
 * lengths. */
ritz_status span_take_out(const span *v, int count, const double *lengths, block w);
/* The dots of w with the first `count` vectors, and then with itself, on the host. */
ritz_status span_dots(const span *v, int count, block w, scalar *dots);

/* These two give the operator blocks, which a factorization solves for in little more time than one vector.
 * The first puts the images of some vectors at `to` and on. The second gives Vᵀ op V, column-major, on the
 * host. */
ritz_status span_apply(const span *v, int first, int count, const linear_operator *op, int to);
ritz_status span_project_operator(const span *v, int count, const linear_operator *op, scalar *h, int pitch);

/* y = V c, for `count` vectors from `first` on. c is count × width, on the host. */
ritz_status span_combine(const span *v, int first, int count, const scalar *c, block y);

/* In place: `kept` vectors from `first` on become V c, for `count` vectors and c of count × kept. */
ritz_status span_rotate(const span *v, int first, int count, const scalar *c, int kept);

#endif
