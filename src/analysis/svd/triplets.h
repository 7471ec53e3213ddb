/* The ways to singular triplets. Each leaves candidates, which svd.c verifies. */
#ifndef RITZ_ANALYSIS_SVD_TRIPLETS_H
#define RITZ_ANALYSIS_SVD_TRIPLETS_H

#include "analysis/svd/rectangle.h"
#include "base/monitor.h"

typedef struct {
    block left, right; /* packed, most wanted first; narrower than asked for if the monitor has stopped */
    double rounding;   /* that the method adds to a residual */
    ritz_completeness completeness;
    const char *method;
} singular_triplets;

/* The caller has made both blocks, with the count that it wants. */

/* dense.c: from LAPACK's whole decomposition, on the host. */
ritz_status triplets_from_dense(const rectangle *a, bool smallest, singular_triplets *t);
double triplets_dense_bytes(int64_t rows, int64_t columns);

/* smallest.c: from a symmetric eigenproblem of twice the order, for a sparse matrix. */
ritz_status triplets_from_augmented(monitor *m, const rectangle *a, const ritz_svd_options *options,
                                    singular_triplets *t);

#endif
