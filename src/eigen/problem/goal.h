/* Which eigenvalues are wanted. A key ranks a value, and a smaller key is more wanted. */
#ifndef RITZ_EIGEN_PROBLEM_GOAL_H
#define RITZ_EIGEN_PROBLEM_GOAL_H

#include <complex.h>

#include "base/arithmetic.h"
#include "base/scalar.h"
#include "ritz.h"

/* Each value is the sign that makes K − σM positive definite beyond that end. */
typedef enum { HIGH_END = -1, LOW_END = 1 } spectrum_end;

typedef struct {
    ritz_which which;
    int count;
    double shift, imaginary_shift;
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

static inline scalar goal_shift(const goal *g)
{
    return scalar_of(g->shift, g->imaginary_shift);
}

static inline double goal_complex_key(const goal *g, double complex value)
{
    const double height = REAL_OR_COMPLEX(fabs(cimag(value)), cimag(value));
    switch (g->which) {
    case RITZ_MAGNITUDE:
        return -cabs(value);
    case RITZ_NEAREST:
        return cabs(value - goal_shift(g));
    case RITZ_FARTHEST:
        return -cabs(value - goal_shift(g));
    case RITZ_LARGEST_IMAGINARY:
        return -height;
    case RITZ_SMALLEST_IMAGINARY:
        return height;
    default:
        return goal_key(g, creal(value));
    }
}

static inline bool which_is_counted(ritz_which which)
{
    return which == RITZ_INTERVAL || which == RITZ_ABOVE || which == RITZ_BELOW;
}

/* Whether it has a meaning only where values can be complex. */
static inline bool which_is_general(ritz_which which)
{
    return which >= RITZ_FARTHEST;
}

/* Whether the wanted values lie beyond an interval of the real axis, at one end or at both. */
static inline bool goal_is_outermost(const goal *g)
{
    return g->which == RITZ_SMALLEST || g->which == RITZ_LARGEST || g->which == RITZ_MAGNITUDE;
}

static inline bool goal_is_at_an_end(const goal *g)
{
    return g->which == RITZ_SMALLEST || g->which == RITZ_LARGEST;
}

#endif
