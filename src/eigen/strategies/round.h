/* One round: Lanczos, as a rule from fresh random vectors, until it has verified pairs to add to the found
 * ones. */
#ifndef RITZ_EIGEN_STRATEGIES_ROUND_H
#define RITZ_EIGEN_STRATEGIES_ROUND_H

#include "eigen/strategies/probe.h"
#include "eigen/strategies/strategies.h"

/* What a round without an inverse leaves for the very next one. */
typedef struct {
    scope *memory;
    block
        start; /* the best of its vectors, if it ended with a polynomial, or stalled; a probe ignores them */
    guards guards;
} warm_start;

typedef struct {
    int wanted;
    int least_width; /* raise it to find as many copies of a value at once */
    double boundary; /* only values with a smaller key are wanted; may be infinite */
    bool probing;    /* end as soon as nothing can be hiding within the boundary */
    /* Without an inverse, in expected seconds: of the rounds before, of a step, and until it may give way. */
    double spent, step_seconds, first_review;
    bool may_accelerate; /* a slow round may end with a polynomial for the next */
    bool takes_start;    /* the user's, unless it has a warm one */
    warm_start *warm;    /* may be null */
} round_request;

typedef enum {
    ROUND_ENDED,      /* with all that converged, which may be fewer than were wanted */
    ROUND_FAILED,     /* a pair converged and did not pass */
    ROUND_CLEAR,      /* a probe found nothing within the boundary */
    ROUND_EXHAUSTED,  /* every finite eigenvalue was found before */
    ROUND_STALLED,    /* another transform should take over */
    ROUND_ACCELERATED /* and here it is a polynomial */
} round_end;

typedef struct {
    round_end end;
    int added;
    double better_shift; /* after an inverted round has stalled or failed */
    polynomial polynomial;
} round_outcome;

ritz_status round_run(eigen_run *run, const transform *t, const round_request *request,
                      round_outcome *outcome);

#endif
