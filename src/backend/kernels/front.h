/* Kernels of the multifrontal factorization. Each works on a wave: fronts that do not depend on one another.
 *
 * A front [A B; Bᵀ C] has p pivots and f rows in all. With S diagonal and ±1, A = U₁ᵀSU₁ and B = U₁ᵀSU₂, and
 * C − U₂ᵀSU₂ goes to its parent. Its panel, p × f, starts as the upper triangle of [A B] and ends as
 * Q = [U₁⁻¹, −U₁⁻¹U₂], so that a solve is one product with Qᵀ on the way up and one with Q on the way down.
 * The pivots are taken a block at a time, in steps, and pivoting stays within the block. In a wide front a
 * step reaches only to the end of its group of steps. The rest gets one deeper product for each group.
 *
 * The pivot is the largest diagonal entry, unless its row holds an entry of over twice its size. Then, as in
 * Bunch and Parlett's rule, the largest entry a of the whole block is taken. Its two rows are added, and its
 * two columns, with the sign that makes the new diagonal entry at least 2|a|; no other entry of that row can
 * pass 2|a|. So every pivot is found in one search, and no multiplier within a block exceeds 2. */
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
    row_lists copies;                     /* for each pivot: the rows that stand for it in earlier fronts */
    const double *scaling;                /* of the rows and columns of the matrix */
    int wide_pivots;                      /* from which on a front is wide */
    double *panels, *workspace;
    double *signs;  /* S, and 0 for a pivot that was zero */
    double *growth; /* the largest |U| so far */
    /* During a solve: packed blocks with one row for each pivot, and one for each front row. */
    double *at_pivots, *at_rows;
    int width;
} front_plan;

/* Fronts are sorted by falling number of pivots, so those with a given step lead the wave. */
typedef struct {
    int32_t first, count;
    int32_t first_pivot, end_pivot, first_row, end_row;
    int32_t most_pivots, largest; /* of any one front */
} wave;

typedef enum {
    FRONT_ELIMINATE, /* one step, in the pivot rows below it */
    FRONT_INVERT,    /* one step, in the rows of Q down to it */
    FRONT_UPDATE,    /* C */
    FRONT_FORWARD,
    FRONT_BACKWARD
} front_operation;

typedef enum {
    FRONT_GATHER_PIVOTS, /* the scaled right-hand side, plus what earlier fronts send */
    FRONT_GATHER_ROWS,   /* S on the pivot rows, and the solution so far on the rest */
    FRONT_SCATTER        /* the solution, scaled, in the matrix's order */
} front_movement;

/* c −= op(a) b in a factorization, and c = op(a) b in a solve. */
typedef struct {
    const double *a, *b;
    double *c;
    int a_stride, b_stride, c_stride;
    int rows, columns, depth;
} front_product;

SHARED_FUNCTION bool front_transposes(front_operation operation)
{
    return operation != FRONT_INVERT && operation != FRONT_BACKWARD;
}

SHARED_FUNCTION bool front_is_symmetric(front_operation operation)
{
    return operation == FRONT_ELIMINATE || operation == FRONT_UPDATE;
}

/* `first` is the first pivot of the step within the front. */
SHARED_FUNCTION front_product front_product_of(const front_plan *p, front f, front_operation operation,
                                               int first, int step)
{
    const int64_t size = f.size, border = size - f.pivots,
                  end = first + step < f.pivots ? first + step : f.pivots;
    const int right = (int)(size - end), depth = (int)end - first;
    double *panel = p->panels + f.panel;
    front_product r = {panel, 0, 0, f.size, p->width, p->width, f.size, p->width, f.pivots};
    if (operation == FRONT_FORWARD || operation == FRONT_BACKWARD) {
        double *pivots = p->at_pivots + (int64_t)f.first_pivot * p->width;
        double *rows = p->at_rows + (int64_t)f.first_row * p->width;
        r.b = operation == FRONT_FORWARD ? pivots : rows;
        r.c = operation == FRONT_FORWARD ? rows : pivots;
        r.rows = operation == FRONT_FORWARD ? f.size : f.pivots;
        r.depth = operation == FRONT_FORWARD ? f.pivots : f.size;
        return r;
    }
    const double *u = p->workspace + f.work, *signed_u = u + f.pivots * size;
    const int group = FRONT_GROUP_STEPS * step, group_end = first / group * group + group;
    const int near = (group_end < f.pivots ? group_end : f.pivots) - (int)end;
    const bool is_wide = f.pivots >= p->wide_pivots;
    const front_product eliminate = {u + first * size + end,
                                     signed_u + first * size + end,
                                     panel + end * size + end,
                                     f.size,
                                     f.size,
                                     f.size,
                                     is_wide ? near : f.pivots - (int)end,
                                     right,
                                     depth};
    const front_product invert = {panel + first, u + first * size + end, panel + end, f.size, f.size, f.size,
                                  (int)end,      is_wide ? near : right, depth};
    const front_product update = {u + f.pivots,
                                  signed_u + f.pivots,
                                  p->workspace + f.update,
                                  f.size,
                                  f.size,
                                  (int)border,
                                  (int)border,
                                  (int)border,
                                  f.pivots};
    return operation == FRONT_ELIMINATE ? eliminate : operation == FRONT_INVERT ? invert : update;
}

/* Q is zero left of its diagonal blocks: this is the part of the depth that rows `top` … `bottom` − 1 need.
 */
SHARED_FUNCTION void front_depth_range(front_operation operation, int depth, int top, int bottom, int step,
                                       int *from, int *to)
{
    const int reach = (bottom + step - 1) / step * step;
    *from = operation == FRONT_BACKWARD ? top / step * step : 0;
    *to = operation == FRONT_FORWARD && reach < depth ? reach : depth;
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
SHARED_FUNCTION double *front_row(const front_plan *p, front f, int slot, int *skipped)
{
    *skipped = slot < f.pivots ? 0 : f.pivots;
    return slot < f.pivots ? p->panels + f.panel + (int64_t)slot * f.size
                           : p->workspace + f.update + (int64_t)(slot - f.pivots) * (f.size - f.pivots);
}

typedef struct {
    csr_view matrix[2];
    double weight[2];
} front_source;

struct front_kernels {
    int block; /* pivots in a step */
    /* Sums the scaled entries of the source and the children's C into the wave's fronts. */
    ritz_status (*assemble)(device *d, const front_plan *p, const wave *w, const front_source *source);
    /* Finds T with T A Tᵀ = S for the step's diagonal block, and leaves Tᵀ there. It sets the step's rows of
     * U and SU, clears them in the panel, and with `inverts` multiplies the panel above the block by Tᵀ. */
    ritz_status (*pivot)(device *d, const front_plan *p, const wave *w, int first, bool inverts);
    ritz_status (*multiply)(device *d, const front_plan *p, const wave *w, front_operation operation,
                            int first);
    /* `user` is the packed right-hand side or solution. */
    ritz_status (*move)(device *d, const front_plan *p, const wave *w, front_movement movement, double *user);
};

#endif
