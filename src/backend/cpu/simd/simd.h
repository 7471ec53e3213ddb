/* Single-threaded inner kernels. This folder is compiled once for each instruction set. */
#ifndef RITZ_BACKEND_CPU_SIMD_SIMD_H
#define RITZ_BACKEND_CPU_SIMD_SIMD_H

#include "backend/kernels/jacobi.h"
#include "backend/kernels/krylov.h"
#include "backend/kernels/sparse.h"

enum { SIMD_VARIANTS = 3 };

/* One of `parts` equal shares of a recurrence. `source` is x, or its hot rows if the layout has any. */
typedef void (*product_kernel)(const sparse_layout *a, const recurrence *r, const void *source, int part,
                               int parts);

enum {
    DOT_ROWS = 4,
    NARROW_COLUMNS = 4,
    MOST_LANES = 8,
    BISECTED_AT_ONCE = 32,
    MOST_NEIGHBOURS = 64,
    UNDONE_STRIP = 24,
    UNDONE_AT_ONCE = 4,
    LARGEST_IN_LANES = 12
};

typedef struct {
    double sum, largest;
    bool is_single; /* no entry has more digits than a float32 */
} row_sizes_found;

/* Its norm is under 1, and not far below. */
typedef struct {
    int order;
    const double *diagonal, *off_diagonal; /* the last of the second is 0 */
} unit_tridiagonal;

/* Row j holds v of I − τ v vᵀ from column j + 1 on, after 2 · UNDONE_AT_ONCE zeros. */
typedef struct {
    view vectors;
    const double *taus;
    const double *overlaps; /* UNDONE_AT_ONCE for each: its dots with itself and the next ones */
} reflections;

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
    /* One of `parts` equal shares of a sweep, which leaves its sums in the state. */
    void (*sweep)(krylov_sweep sweep, const krylov_vectors *v, int part, int parts, krylov_state *state);
    /* w −= Σ parts[j] vⱼ; and dots[j] += vⱼ·w, with w·w after those. The vectors are rows. */
    void (*subtract_rows)(view v, const scalar *parts, scalar *w);
    void (*add_dots)(view v, const scalar *w, scalar *dots);
#ifndef SCALAR_IS_COMPLEX
    /* c = a bᵀ + βc, for up to NARROW_COLUMNS rows of b, which have zeros up to a multiple of MOST_LANES. */
    void (*narrow_combine)(view a, view b, double beta, view c);
    /* One of `parts` terms of y = A x, from little more than the upper triangle. */
    void (*symmetric_product)(view a, const double *x, int part, int parts, double *y);
    row_sizes_found (*measure_row)(const double *row, int64_t count);
    /* LAPACK's sytd2, for entries not far above 1. `a` has both triangles, and zeros up to a multiple of
     * MOST_LANES each way. The work has four such rows. Both are aligned. */
    void (*reflect)(int order, view a, double *diagonal, double *off_diagonal, double *taus, double *work);
    /* x ← Q x. The work is aligned, with UNDONE_STRIP for each row. */
    void (*undo_reflections)(const reflections *q, view x, double *work);
    /* Takes a Hessenberg matrix h towards its Schur form, and turns z alike. Both are packed and
     * column-major. It leaves 2 × 2 blocks as they come, and larger ones that converge slowly. */
    void (*francis)(int order, double *h, double *z);
    /* The values of those ranks. BISECTED_AT_ONCE take hardly longer than one. */
    void (*bisect)(const unit_tridiagonal *t, int first, int count, double *values);
    /* A unit vector for each value, as the columns of z. The work is aligned, with 2 · MOST_LANES for each
     * row. */
    void (*twist)(const unit_tridiagonal *t, const double *values, view z, double *work);
    /* Makes each column orthonormal to the next `reach`, to first order. Returns the largest overlap that it
     * met. */
    double (*part_neighbours)(view z, int reach);
    /* Some members of a batch, of an order up to LARGEST_IN_LANES. */
    void (*jacobi_lanes)(const jacobi_batch *batch, int64_t first, int count);
#endif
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
