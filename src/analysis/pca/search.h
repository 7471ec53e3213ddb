/* The leading singular vectors of a centred table, on its shorter side.
 *
 * B is the table or its transpose, whichever is tall. BᵀB holds a variance only to the rounding of the
 * largest, so the search goes in stages, each on what the ones before have left. */
#ifndef RITZ_ANALYSIS_PCA_SEARCH_H
#define RITZ_ANALYSIS_PCA_SEARCH_H

#include "analysis/pca/table.h"
#include "base/monitor.h"
#include "vectors/basis.h"

typedef struct {
    const centred_table *table;
    const ritz_pca_options *options;
    orientation forward; /* B = op(A) */
    const row_space *short_side, *long_side;
    basis found;        /* V; candidates wait in the storage after it */
    block images;       /* B V, packed */
    double *squares;    /* of the columns of B V */
    double *residuals;  /* relative */
    const char *method; /* of the first stage */
    monitor monitor;
} pca_search;

/* Leaves `found` short of the count asked for only if the monitor has stopped. */
ritz_status pca_search_run(scope *s, const centred_table *table, const ritz_pca_options *options,
                           pca_search *search);

/* The length of B x, for a unit x, that rounding alone can account for. */
double pca_search_noise(const pca_search *search);

/* Gram–Schmidt on columns that are already near orthogonal, or random. */
ritz_status pca_orthonormalize(block x);

/* ---- pca_stage.c ---- */

/* Puts the next wanted vectors after the found ones, largest first, and says how many there are. */
ritz_status pca_stage_solve(pca_search *search, int *candidates);

#endif
