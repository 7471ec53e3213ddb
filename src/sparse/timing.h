/* Warm times of work on a backend. */
#ifndef RITZ_SPARSE_TIMING_H
#define RITZ_SPARSE_TIMING_H

#include "sparse/resident.h"

typedef ritz_status (*timed_work)(const void *state);

/* The median of several batches, each long enough for the clock and the wait not to count. */
ritz_status time_work(backend *b, timed_work work, const void *state, double *seconds);
ritz_status time_product(const resident_matrix *a, const recurrence *r, double *seconds);
/* Bytes a second. */
ritz_status time_triad(backend *b, double *bandwidth);

#endif
