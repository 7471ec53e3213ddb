/* Single-threaded inner kernels. This folder is compiled once for each instruction set. */
#ifndef RITZ_BACKEND_CPU_SIMD_SIMD_H
#define RITZ_BACKEND_CPU_SIMD_SIMD_H

#include "backend/kernels/sparse.h"

enum { SIMD_VARIANTS = 3 };

/* One of `parts` equal shares of a recurrence. `source` is x, or its hot rows if the layout has any. */
typedef void (*product_kernel)(const sparse_layout *a, const recurrence *r, const void *source, int part,
                               int parts);

enum { DOT_ROWS = 4 };

typedef struct {
    const char *name;
    product_kernel products[PRECISIONS]; /* complex numbers have only the first, for CSR */
    /* Rows first … end − 1 of y = A x. */
    void (*csr_multiply)(const csr_view *a, product_mode mode, int64_t first, int64_t end, view x, view y);
    /* c = αab + βc, for b of few columns. */
    void (*thin_combine)(scalar alpha, view a, view b, scalar beta, view c);
    /* c = aᵀb, packed, for b of few columns. */
    void (*thin_inner)(view a, view b, scalar *c);
    /* c = a bᵀ, packed, for a multiple of DOT_ROWS long rows of a */
    void (*thin_dots)(view a, view b, scalar *c);
} simd_table;

/* The first row of a part, where all parts have about as many entries plus rows: a search of the merge path.
 */
static inline int64_t part_start(const int64_t *offsets, int64_t rows, int part, int parts)
{
    if (part == 0 || part == parts)
        return part == 0 ? 0 : rows;
    const int64_t goal = (offsets[rows] + rows) * part / parts;
    int64_t low = 0, high = rows;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (offsets[middle] + middle < goal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Those that this processor can run, slowest first. Returns their number. */
int simd_supported(const simd_table *tables[SIMD_VARIANTS]);
const simd_table *simd_best(void);

#endif
