/* A table with its columns centred and scaled, as A = X − 1 mᵀ on a backend.
 *
 * X is the user's own array where that loses nothing. A mean that dwarfs its column's spread would cancel in
 * every product, so it is taken out of a copy instead, and m holds only what is small. */
#ifndef RITZ_ANALYSIS_PCA_TABLE_H
#define RITZ_ANALYSIS_PCA_TABLE_H

#include "vectors/operator.h"

typedef struct {
    row_space rows, columns;
    view dense;                           /* X, unless it is sparse */
    resident_matrix *sparse, *transposed; /* X and Xᵀ */
    block ones, offsets;                  /* 1 and m; they have no data if m is zero */
    int exponent;                         /* the user's centred table is A times 2 to this */
    double squares;                       /* ‖A‖² in the Frobenius norm */
    double *means, *scales;               /* for the report; the caller provides them */
} centred_table;

/* The caller has set the row spaces, `means` and `scales`. The values of a dense table are on the backend if
 * `resident`, and otherwise on the host. */
ritz_status centred_table_fill(scope *s, const matrix *a, bool resident, bool standardize, centred_table *t);

/* Lays a sparse table out for the products of a search. */
ritz_status centred_table_tune(scope *s, const centred_table *t, const ritz_pca_options *options);

/* y = op(A) x, for packed blocks. */
ritz_status centred_table_multiply(const centred_table *t, orientation op, block x, block y);

#endif
