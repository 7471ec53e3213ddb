#ifndef RITZ_BACKEND_KERNELS_SPARSE_H
#define RITZ_BACKEND_KERNELS_SPARSE_H

#include "backend/kernels/layout.h"

/* y = α (A x − shift · x) + β y + forcing · diag(weights), for packed blocks of `width` columns. All four
 * arrays hold numbers of `type` and lie on the backend. */
typedef struct {
    float_type type;
    int width;
    double alpha, shift, beta; /* a zero β does not read y; a shift needs a square matrix */
    const void *x;
    void *y;             /* does not overlap x */
    const void *forcing; /* may be null; with real numbers it may be x or y */
    const void *weights; /* `width` numbers; null stands for ones */
} recurrence;

/* Mixed means float32 values with float64 vectors and sums. */
typedef enum { PRECISION_DOUBLE, PRECISION_MIXED, PRECISION_SINGLE, PRECISIONS } product_precision;

static inline product_precision precision_of(const sparse_layout *a, const recurrence *r)
{
    return r->type == FLOAT32         ? PRECISION_SINGLE
           : a->value_type == FLOAT32 ? PRECISION_MIXED
                                      : PRECISION_DOUBLE;
}

/* Surveys and conversions are loops of independent steps, written once for both backends in layout_steps.h.
 */
typedef enum {
    STEP_MEASURE_ROW,
    STEP_CHECK_SYMMETRY,
    STEP_MARK_DIAGONALS,
    STEP_LIST_DIAGONAL,
    STEP_FILL_DIAGONALS,
    STEP_COUNT_BLOCKS,
    STEP_FILL_BLOCKS,
    STEP_COUNT_GROUP,
    STEP_FILL_GROUP,
    STEP_LIST_LONG_ROW,
    STEP_COPY_VALUE,
    STEP_SORT_ROW,
    STEP_MEASURE_SLICE,
    STEP_FILL_SLICE,
    STEP_COUNT_ITEMS,
    STEP_FILL_STREAM,
    STEP_COUNT_COLUMN,
    STEP_TALLY_COLUMN,
    STEP_RANK_COLUMN,
    STEP_RENUMBER,
    STEP_PLACE_COLUMN
} conversion_step;

enum { EXTREME_LENGTH, EXTREME_BELOW, EXTREME_ABOVE, EXTREME_ASYMMETRY, EXTREMES };
enum { STREAM_RUN = 16, GROUP_BAND = 4, USE_CLASSES = 4096 };

typedef struct {
    sparse_layout to;
    int64_t *counts, *tallies; /* each step says what it keeps in these */
    int64_t parameter;
} layout_conversion;

struct sparse_kernels {
    /* y = A x, for packed x and y */
    ritz_status (*multiply)(device *d, const csr_view *a, product_mode mode, view x, view y);
    /* y += αA */
    ritz_status (*add_to_dense)(device *d, scalar alpha, const csr_view *a, view y);
    /* For a matrix with rows and a block with columns. Float32 vectors need float32 values. */
    ritz_status (*recur)(device *d, const sparse_layout *a, const recurrence *r);
    /* The rest are for real numbers alone. */

    /* Takes the step for 0 … count − 1, in any order. */
    ritz_status (*convert)(device *d, conversion_step step, const layout_conversion *c, int64_t count);
    /* STREAM's triad y = x + αy, in place so that no read is hidden in the write. `count` is even. */
    ritz_status (*triad)(device *d, int64_t count, const double *x, double alpha, double *y);
};

#endif
