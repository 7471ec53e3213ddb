/* Dense symmetric problems of one order, packed one after the other. */
#ifndef RITZ_API_DENSE_STACK_H
#define RITZ_API_DENSE_STACK_H

#include "api/context.h"
#include "dense/direct.h"

typedef struct {
    ritz_context *context;
    backend *home; /* where the arrays lie */
    const ritz_dense_options *options;
    int64_t count, order;
    dense_part part; /* its count is the room for each problem's values */
    const scalar *a, *b;
    double *values;
    scalar *vectors;
} stack;

static inline stack stack_part(const stack *whole, int64_t first, int64_t count)
{
    const int64_t n = whole->order, k = whole->part.count;
    stack s = *whole;
    s.count = least(count, whole->count - first);
    s.a += first * n * n;
    s.b = s.b ? s.b + first * n * n : NULL;
    s.values += first * k;
    s.vectors = s.vectors ? s.vectors + first * n * k : NULL;
    return s;
}

static inline dense_request stack_first(const stack *s)
{
    return (dense_request){view_packed(s->a, s->order, s->order),
                           view_packed(s->b, s->order, s->order),
                           s->options->upper,
                           s->part,
                           s->values,
                           s->vectors};
}

/* side_by_side.c: whole spectra of standard problems, by the batch kernels of that backend. Each problem gets
 * its count in `found`, or −1 if it must be solved alone. */
bool stack_suits_side_by_side(const stack *s, const backend *b);
ritz_status stack_solve_side_by_side(const stack *s, backend *b, int *found);

/* alone.c: the first problem, by the eigensolver. A product's standard form tries the direct way first, if
 * told so. */
ritz_status stack_solve_alone(const stack *s, bool is_direct, int *found);

#endif
