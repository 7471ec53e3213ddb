/* Kernels that build sparse matrices from others, and solve with triangular ones. */
#ifndef RITZ_BACKEND_KERNELS_ALGEBRA_H
#define RITZ_BACKEND_KERNELS_ALGEBRA_H

#include "backend/steps/csr.h"

#ifdef SCALAR_IS_COMPLEX
#define TRIANGLE_STEPS(X)
#else
#include "backend/steps/triangle.h"

/* A triangular matrix whose rows and columns are renumbered so that each row needs only earlier ones. */
typedef struct {
    csr_view strict;        /* without the diagonal; a row keeps the order of its entries */
    const double *diagonal; /* null for ones */
    const int32_t *order;   /* each row's number in the original; null if it is the same */
    int64_t levels;         /* 0 asks the CPU to take one row after another */
    const int64_t *starts;  /* on the host: the first row of each level, then the end */
    double *work;           /* a number for each row */
} triangle_view;

// clang-format off
#define TRIANGLE_STEPS(X) X(place_rows) X(triangle_pattern) X(triangle_values) X(colour_round)
#endif

#define ALGEBRA_STEPS(X) \
    X(full_pattern) X(list_rows) X(pick_indices) X(pick_values) X(select_columns) X(count_misfits) \
    X(scatter_rows) X(scale_rows) TRIANGLE_STEPS(X)
// clang-format on

struct algebra_kernels {
    int subgroup; /* the SUBGROUP of this backend's steps */

    /* sort */
    ritz_status (*set_bytes)(device *d, void *memory, int byte, size_t count);
    /* Turns `count` lengths into count + 1 offsets, in place. `total` is on the host. */
    ritz_status (*lengths_to_offsets)(device *d, int64_t count, int64_t *offsets, int64_t *total);
    /* Lists the positions that hold key g, ascending, in positions[offsets[g]] to before offsets[g + 1]. */
    ritz_status (*group)(device *d, int64_t count, const int32_t *keys, int64_t groups, int64_t *offsets,
                         int64_t *positions);

#ifndef SCALAR_IS_COMPLEX
    /* spgemm: C = A B in three passes. Each entry of C is summed in the order of the row of A. */
    ritz_status (*product_lengths)(device *d, const csr_view *a, const csr_view *b, int64_t *lengths);
    ritz_status (*product_pattern)(device *d, const csr_view *a, const csr_view *b, const csr_view *c);
    ritz_status (*product_values)(device *d, const csr_view *a, const csr_view *b, const csr_view *c);

    /* triangle: a row's level is the length of the longest chain of rows that it waits for */
    ritz_status (*find_levels)(device *d, const csr_view *a, triangle_side which, int32_t *levels,
                               int32_t *count_on_host);
    /* For one column, in the original numbering. x may be b. */
    ritz_status (*solve_triangle)(device *d, const triangle_view *t, view b, view x);
#endif

    ALGEBRA_STEPS(DECLARE_STEP)
};

/* The kernels that are not steps, with a backend's prefix. */
#define LIST_SORT_KERNELS(prefix)                                                                            \
    .subgroup = SUBGROUP, .set_bytes = prefix##set_bytes, .lengths_to_offsets = prefix##lengths_to_offsets,  \
    .group = prefix##group
#ifdef SCALAR_IS_COMPLEX
#define LIST_ALGEBRA_KERNELS LIST_SORT_KERNELS
#else
#define LIST_ALGEBRA_KERNELS(prefix)                                                                         \
    LIST_SORT_KERNELS(prefix), .product_lengths = prefix##product_lengths,                                   \
                               .product_pattern = prefix##product_pattern,                                   \
                               .product_values = prefix##product_values, .find_levels = prefix##find_levels, \
                               .solve_triangle = prefix##solve_triangle
#endif

#endif
