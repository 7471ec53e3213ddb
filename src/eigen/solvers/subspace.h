/* Filtered subspace iteration at one end of a spectrum.
 *
 * The subspace holds the wanted vectors and some extra vectors above them. The filter damps all that lies
 * above the last extra vector. Converged vectors are locked softly: they skip the filter, and stay in
 * Rayleigh–Ritz. */
#ifndef RITZ_EIGEN_SOLVERS_SUBSPACE_H
#define RITZ_EIGEN_SOLVERS_SUBSPACE_H

#include "eigen/transform/filter.h"

typedef struct {
    int wanted;
    double tolerance;
    /* Asked after each pass, with the products with one vector that it foresees. */
    ritz_status (*gives_way)(void *state, double products_left, bool *gives_way);
    /* Asked once all have converged: whether to search for values that it has missed. */
    ritz_status (*needs_probe)(void *state, bool *probes);
    void *state;
} subspace_request;

typedef struct {
    int converged;     /* leading vectors */
    bool is_clear;     /* the probe found nothing */
    const char *stall; /* what the filter did, if it gave way; such as "diverged" */
} subspace_outcome;

/* Starts from random vectors, as many as x is wide, and leaves the Ritz vectors there, most wanted first. */
ritz_status subspace_solve(filter *f, subspace_request request, block x, subspace_outcome *outcome);

#endif
