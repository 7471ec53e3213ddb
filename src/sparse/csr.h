/* Sparse matrices made from others, without leaving the backend. Rows have ascending, distinct indices.
 *
 * Each is made in two stages: its pattern once, and its values whenever those of its sources change. */
#ifndef RITZ_SPARSE_CSR_H
#define RITZ_SPARSE_CSR_H

#include "backend/backend.h"
#include "backend/kernels/algebra.h"

/* Runs a step of that group for each item. The members of its arguments follow. */
#define RUN_STEP(b, group, name, items, ...)                                                                 \
    KERNEL_OF(b, group, name, items, &(name##_arguments){__VA_ARGS__})

/* The same for a step whose subgroups each take one of `count` things. */
#define RUN_SUBGROUPS(b, group, name, count, ...)                                                            \
    RUN_STEP(b, group, name, (count)*backend_groups(b)->algebra->subgroup, __VA_ARGS__)

/* Zeros on the backend, for steps to count or raise. Fails like NEW. */
int32_t *counters_create(scope *s, backend *b, int64_t count);
ritz_status counters_read(backend *b, const int32_t *counters, int64_t count, int32_t *host);

/* Row i of x becomes row rows[i] of y, whose other rows become zero. All three lie on the backend. */
ritz_status expand_rows(backend *b, view x, const int32_t *rows, view y);

/* A view is read-only to those who use it. Whoever made it writes through these. */
static inline scalar *csr_values(csr_view a)
{
    return (scalar *)a.values;
}

static inline int32_t *csr_indices(csr_view a)
{
    return (int32_t *)a.indices;
}

/* The pattern of `a` with new values, which are not set. Fails like NEW. */
static inline csr_view csr_like(scope *s, backend *b, csr_view a)
{
    a.values = NEW_ON(b, s, scalar, a.entries);
    return a;
}

/* Allocates the indices and the values of a matrix whose offsets are set. */
ritz_status csr_allocate(scope *s, backend *b, csr_view *a);

/* Before each of the two runs of a step that writes a csr_draft. The first takes the shape from `a`. */
ritz_status draft_lengths(scope *s, backend *b, csr_view *a, csr_draft *draft);
ritz_status draft_entries(scope *s, backend *b, csr_view *a, csr_draft *draft);

/* Shares the values of a packed matrix. */
ritz_status csr_from_dense(scope *s, backend *b, view dense, csr_view *a);

/* Row i has a single 1: in column picks[i], or with null picks in column i / share. */
ritz_status csr_selection(scope *s, backend *b, int64_t rows, int64_t columns, const int64_t *picks,
                          int share, csr_view *a);

/* The largest of 6, 4, 3 and 2 such that the rows of nearly every block have one pattern; or 1. */
ritz_status csr_block_size(backend *b, const csr_view *a, int *size);

typedef struct {
    csr_view matrix;
    const int64_t *sources; /* the place of each entry in the original */
} transposition;

ritz_status transpose_pattern(scope *s, backend *b, const csr_view *a, transposition *t);
ritz_status transpose_values(backend *b, const csr_view *a, const transposition *t);
/* Both stages, for one use. */
ritz_status csr_transpose(scope *s, backend *b, const csr_view *a, csr_view *transposed);

/* C = X Y, with every entry that the patterns give, also where it cancels. The first sets the shape and the
 * offsets of C, which tell its size, and the second the rest of its pattern. */
ritz_status product_count(scope *s, backend *b, const csr_view *x, const csr_view *y, csr_view *c);
ritz_status product_pattern(scope *s, backend *b, const csr_view *x, const csr_view *y, csr_view *c);
ritz_status product_values(backend *b, const csr_view *x, const csr_view *y, const csr_view *c);
/* All three. */
ritz_status csr_product(scope *s, backend *b, const csr_view *x, const csr_view *y, csr_view *c);

/* Q A Qᵀ, where row k of Q picks row order[k]. */
typedef struct {
    csr_view forward, backward; /* Q and Qᵀ */
    csr_view half, matrix;      /* Q A, and the result */
} reordering;

/* The first sets the values too. The result can have a scope of its own, to outlive the rest. */
ritz_status reorder_create(scope *s, scope *result_scope, backend *b, const csr_view *a, const int64_t *order,
                           reordering *r);
ritz_status reorder_values(backend *b, const csr_view *a, const reordering *r);

#endif
