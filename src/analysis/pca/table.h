/* A table with its columns centred and scaled, as A = X − 1 mᵀ on a backend.
 *
 * X is the user's own array where that loses nothing. A mean that dwarfs its column's spread would cancel in
 * every product, so it is taken out of a copy instead, and m holds only what is small. */
#ifndef RITZ_ANALYSIS_PCA_TABLE_H
#define RITZ_ANALYSIS_PCA_TABLE_H

#include "analysis/svd/rectangle.h"

typedef struct {
    rectangle a;
    double *means, *scales; /* for the report; the caller provides them */
} centred_table;

/* The caller has set the row spaces, `means` and `scales`. The values of a dense table are on the backend if
 * `resident`, and otherwise on the host. */
ritz_status centred_table_fill(scope *s, const matrix *a, bool resident, bool standardize, centred_table *t);

#endif
