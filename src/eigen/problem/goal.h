/* Which eigenvalues are wanted. A key ranks a value, and a smaller key is more wanted. */
#ifndef RITZ_EIGEN_PROBLEM_GOAL_H
#define RITZ_EIGEN_PROBLEM_GOAL_H

#include <complex.h>

#include "base/arithmetic.h"
#include "ritz.h"

/* Each value is the sign that makes K − σM positive definite beyond that end. */
typedef enum { HIGH_END = -1, LOW_END = 1 } spectrum_end;

typedef struct {
    ritz_which which;
    int count;
    double shift;
    double low, high;
    int64_t skipped; /* eigenvalues below an interval */
    int side;        /* 1 or −1 if only the first values of an interval are wanted, upwards or downwards */
} goal;

static inline double goal_key(const goal *g, double value)
{
    switch (g->which) {
    case RITZ_LARGEST:
        return -value;
    case RITZ_MAGNITUDE:
        return -fabs(value);
    case RITZ_NEAREST:
        return fabs(value - g->shift);
    case RITZ_INTERVAL:
        return larger(g->low - value, value - g->high);
    default:
        return value;
    }
}

static inline double goal_complex_key(const goal *g, double complex value)
{
    if (g->which == RITZ_MAGNITUDE || g->which == RITZ_NEAREST)
        return g->which == RITZ_MAGNITUDE ? -cabs(value) : cabs(value - g->shift);
    return goal_key(g, creal(value));
}

static inline bool which_is_counted(ritz_which which)
{
    return which == RITZ_INTERVAL || which == RITZ_ABOVE || which == RITZ_BELOW;
}

static inline bool goal_is_at_an_end(const goal *g)
{
    return g->which == RITZ_SMALLEST || g->which == RITZ_LARGEST;
}

#endif
