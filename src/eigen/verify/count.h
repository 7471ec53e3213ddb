/* Completeness by Sylvester's law of inertia. */
#ifndef RITZ_EIGEN_VERIFY_COUNT_H
#define RITZ_EIGEN_VERIFY_COUNT_H

#include "eigen/transform/shifted.h"
#include "eigen/verify/found.h"

/* The found values are the right ones if no other eigenvalue has a key below `boundary`. */
typedef struct {
    double boundary;
    int inside; /* how many found values lie within it */
} window;

typedef struct {
    bool doubtful; /* singular, or fewer than were found: rounding has spoiled the count */
    int64_t missing;
    spectrum_end end; /* where to look for them, if the goal has two */
} tally;

/* Just inside the last wanted value, and clear of every found one by `widening` times its uncertainty. */
ritz_status count_window(const found_set *found, double widening, window *w);

/* How far a shift must keep from a found value for a count to put that on the right side. */
double count_uncertainty(const found_set *found, int i);

int count_found_within(const found_set *found, double boundary);

ritz_status count_missing(shifted_pencil *f, const found_set *found, const window *w, tally *t);

#endif
