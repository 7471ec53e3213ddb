/* The user's start vectors. */
#ifndef RITZ_EIGEN_PROBLEM_START_H
#define RITZ_EIGEN_PROBLEM_START_H

#include "base/monitor.h"
#include "vectors/block.h"

/* Whether the search must keep to the space that they reach, and so add no random vectors of its own. */
static inline bool start_confines(const ritz_eig_options *o)
{
    return o->start && o->waives_completeness;
}

ritz_status start_check(const ritz_eig_options *o, int64_t order);

/* Fills x with them, each scaled to a largest entry of 1; or with random mixtures, if they are more. x is no
 * wider than they are. */
ritz_status start_fill(monitor *m, const ritz_eig_options *o, block x);

#endif
