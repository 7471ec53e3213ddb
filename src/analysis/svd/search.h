/* The leading singular vectors of a matrix, on its shorter side.
 *
 * B is the matrix or its transpose, whichever is tall. BᵀB holds the square of a singular value only to the
 * rounding of the largest, so the search goes in stages, each on what the ones before have left. */
#ifndef RITZ_ANALYSIS_SVD_SEARCH_H
#define RITZ_ANALYSIS_SVD_SEARCH_H

#include "analysis/svd/rectangle.h"
#include "base/monitor.h"
#include "eigen/problem/start.h"
#include "vectors/basis.h"

typedef struct {
    const rectangle *a;
    const ritz_svd_options *options;
    orientation forward; /* B = op(A) */
    const row_space *short_side, *long_side;
    basis found;                        /* V; candidates wait in the storage after it */
    block images;                       /* B V, packed */
    double *squares;                    /* of the columns of B V */
    double *residuals;                  /* relative */
    bool is_whole, forms_gram, filters; /* how the first stage went */
    monitor monitor;
} singular_search;

/* What the eigensolver is asked for the largest values of BᵀB, but for their count and tolerance. */
static inline ritz_eig_options singular_request(const ritz_svd_options *o)
{
    return (ritz_eig_options){.which = RITZ_LARGEST,
                              .start = o->start,
                              .start_count = 1,
                              .waives_completeness = o->waives_completeness};
}

static inline bool singular_is_confined(const ritz_svd_options *o)
{
    const ritz_eig_options request = singular_request(o);
    return start_confines(&request);
}

/* Leaves `found` short of the count asked for only if the monitor has stopped. */
ritz_status singular_search_run(scope *s, const rectangle *a, const ritz_svd_options *options,
                                singular_search *search);

/* The found ones, by falling value. */
ritz_status singular_order(scope *s, const singular_search *search, int32_t **order);
/* Their vectors on the longer side, in that order. Where a value is zero any direction will do. */
ritz_status singular_long_vectors(const singular_search *search, const int32_t *order, block x);

/* Gram–Schmidt on columns that are already near orthogonal, or random. */
ritz_status singular_orthonormalize(block x);

/* ---- stage.c ---- */

/* Puts the next wanted vectors after the found ones, largest first, and says how many there are. */
ritz_status singular_stage_solve(singular_search *search, int *candidates);

#endif
