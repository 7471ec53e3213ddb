/* Kernels of the multifrontal factorization. Each works on fronts that do not depend on one another.
 *
 * A front [A B; Bᵀ C] has p pivots and f rows in all. With S diagonal and ±1, A = U₁ᵀSU₁ and B = U₁ᵀSU₂, and
 * C − U₂ᵀSU₂ goes to its parent. Its panel, p × f, starts as the upper triangle of [A B] and ends as
 * Q = [U₁⁻¹, −U₁⁻¹U₂], so that a solve is one product with Qᵀ on the way up and one with Q on the way down.
 * The pivots are taken a block at a time, in steps, and pivoting stays within the block. In a wide front a
 * step reaches only to the end of its group of steps. The rest gets one deeper product for each group.
 *
 * The pivot is the largest diagonal entry, unless its row holds an entry of over twice its size. Then, as in
 * Bunch and Parlett's rule, the largest entry a of the whole block is taken. Its two rows are added, and its
 * two columns, with the sign or phase that makes the new diagonal entry at least 2|a|; no other entry of that
 * row can pass 2|a|. So every pivot is found in one search, and no multiplier within a block exceeds 2. */
#ifndef RITZ_BACKEND_KERNELS_FRONT_H
#define RITZ_BACKEND_KERNELS_FRONT_H

#include "backend/kernels.h"

enum { FRONT_GROUP_STEPS = 8 };

typedef struct {
    int64_t panel;        /* its place among the panels */
    int64_t update, work; /* in the workspace: C, and U followed by SU */
    int32_t first_pivot;  /* in the order of elimination */
    int32_t first_row;    /* among the rows of all fronts, laid end to end */
    int32_t pivots, size;
} front;

/* Lists of front rows, end to end. */
typedef struct {
    const int32_t *starts, *rows;
} row_lists;

typedef struct {
    const front *fronts;
    const int32_t *position, *original;   /* from a row of the matrix to its pivot, and back */
    const int32_t *row_front, *row_pivot; /* for each front row: whose it is, and which pivot it stands for */
    const int32_t *parent_slot;           /* for each row of a C: its row within the parent */
    row_lists children;                   /* for each front row: the rows of children that add to it */
    const double *scaling;                /* of the rows and columns of the matrix */
    int wide_pivots;                      /* from which on a front is wide */
    scalar *panels, *workspace;
    double *signs;  /* S, and 0 for a pivot that was zero */
    double *growth; /* the largest |U| so far */
} front_plan;

/* Fronts are sorted by falling number of pivots, so those with a given step lead the wave. */
typedef struct {
    int32_t first, count;
    int32_t first_row, end_row;
    int32_t most_pivots, largest; /* of any one front */
} wave;

typedef enum {
    FRONT_ELIMINATE, /* one step, in the pivot rows below it */
    FRONT_INVERT,    /* one step, in the rows of Q down to it */
    FRONT_UPDATE     /* C */
} front_operation;

/* c −= op(a) b */
typedef struct {
    const scalar *a, *b;
    scalar *c;
    int stride, c_stride; /* of a and b, and of c */
    int rows, columns, depth;
} front_product;

/* These transpose a, and need only the upper part of c. */
SHARED_FUNCTION bool front_is_symmetric(front_operation operation)
{
    return operation != FRONT_INVERT;
}

/* Between the rows of a panel, of U and of SU. Each starts on 32 bytes. */
SHARED_FUNCTION int front_stride(int size)
{
    return (size + 3) / 4 * 4;
}

/* `first` is the first pivot of the step within the front. */
SHARED_FUNCTION front_product front_product_of(const front_plan *p, front f, front_operation operation,
                                               int first, int step)
{
    const int stride = front_stride(f.size), border = f.size - f.pivots;
    const int end = first + step < f.pivots ? first + step : f.pivots, right = f.size - end,
              depth = end - first;
    const int64_t corner = (int64_t)first * stride + end;
    scalar *panel = p->panels + f.panel;
    const scalar *u = p->workspace + f.work, *signed_u = u + (int64_t)f.pivots * stride;
    const int group = FRONT_GROUP_STEPS * step, group_end = first / group * group + group;
    const int near = (group_end < f.pivots ? group_end : f.pivots) - end;
    const bool is_wide = f.pivots >= p->wide_pivots;
    const front_product eliminate = {u + corner,
                                     signed_u + corner,
                                     panel + (int64_t)end * stride + end,
                                     stride,
                                     stride,
                                     is_wide ? near : f.pivots - end,
                                     right,
                                     depth};
    const front_product invert = {panel + first,          u + corner, panel + end, stride, stride, end,
                                  is_wide ? near : right, depth};
    const front_product update = {
        u + f.pivots, signed_u + f.pivots, p->workspace + f.update, stride, border, border, border, f.pivots};
    return operation == FRONT_ELIMINATE ? eliminate : operation == FRONT_INVERT ? invert : update;
}

/* The column within its front of an entry in a pivot row. */
SHARED_FUNCTION int front_slot(const front_plan *p, front f, int32_t pivot)
{
    if (pivot < f.first_pivot + f.pivots)
        return pivot - f.first_pivot;
    int low = f.pivots, high = f.size - 1;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (p->row_pivot[f.first_row + middle] < pivot)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Row `slot` of a front, to be indexed by the front's columns less `*skipped`. */
SHARED_FUNCTION scalar *front_row(const front_plan *p, front f, int slot, int *skipped)
{
    *skipped = slot < f.pivots ? 0 : f.pivots;
    return slot < f.pivots ? p->panels + f.panel + (int64_t)slot * front_stride(f.size)
                           : p->workspace + f.update + (int64_t)(slot - f.pivots) * (f.size - f.pivots);
}

typedef struct {
    csr_view matrix[2];
    double weight[2];
} front_source;

/* A solve goes up the tree with the first two, and down again with the third. */
typedef enum {
    FRONT_GATHER,  /* for pivots: the scaled right-hand side, plus the children's rows */
    FRONT_FORWARD, /* for all rows: Qᵀ times that; then S for pivots, and plus the children's rows for the
                      rest */
    FRONT_BACKWARD /* for pivots: Q times their rows from the way up, and the solution so far for the rest */
} front_pass;

/* Some rows of a front. The first is a multiple of the pivots in a step. */
typedef struct {
    int32_t front, top, rows;
} front_tile;

typedef struct {
    scalar *user; /* packed: the right-hand side on the way up, and the solution on the way down */
    /* Room for each pivot and each front row, with the width rounded up to an even one. */
    scalar *at_pivots, *at_rows;
    int width;
} front_vectors;

/* Q is zero left of its diagonal blocks: this is the part of the depth that rows `top` … `bottom` − 1 need.
 */
SHARED_FUNCTION void front_depth_range(front_pass pass, front f, int top, int bottom, int step, int *from,
                                       int *to)
{
    const int reach = (bottom + step - 1) / step * step;
    *from = pass == FRONT_BACKWARD ? top / step * step : 0;
    *to = pass == FRONT_BACKWARD ? f.size : reach < f.pivots ? reach : f.pivots;
}

struct front_kernels {
    int block; /* pivots in a step */
    /* Sums the scaled entries of the source and the children's C into the wave's fronts. */
    ritz_status (*assemble)(device *d, const front_plan *p, const wave *w, const front_source *source);
    /* Finds T with T A Tᵀ = S for the step's diagonal block, and leaves Tᵀ there. It sets the step's rows of
     * U and SU, clears them in the panel, and with `inverts` multiplies the panel above the block by Tᵀ. */
    ritz_status (*pivot)(device *d, const front_plan *p, const wave *w, int first, bool inverts);
    ritz_status (*multiply)(device *d, const front_plan *p, const wave *w, front_operation operation,
                            int first);
    /* The tiles lie on the backend, and none depends on another. */
    ritz_status (*solve)(device *d, const front_plan *p, front_pass pass, const front_tile *tiles, int count,
                         front_vectors v);
};

#endif
