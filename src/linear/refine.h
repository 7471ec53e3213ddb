/* Runs a method again and again on the true residual of one right-hand side, until that is small or stays. */
#ifndef RITZ_LINEAR_REFINE_H
#define RITZ_LINEAR_REFINE_H

#include "linear/iteration.h"

/* The residual must also be small with each row divided by its size, so that a penalty row cannot hide the
 * rest. That test is looser by this factor, so that it seldom costs an ordinary system a restart. */
enum { WEIGHTED_SLACK = 10 };

/* A run aims a little below the tolerance, so that its drift from the true residual seldom costs another. */
#define RUN_MARGIN 0.98
/* CG's residual can grow by the root of the condition number, and by no more. */
#define RUN_DIVERGENCE 1e10
/* MINRES on a singular matrix gets ‖Ar‖ / ‖A‖‖r‖ down to about √ε, and then x explodes. */
#define RUN_NULL_RATIO 1e-7

typedef enum {
    ENDING_NONE,
    ENDING_CONVERGED,
    ENDING_LIMIT,
    ENDING_INTERRUPTED,
    ENDING_ABANDONED, /* by the watcher, for another method */
    ENDING_STAGNATION,
    ENDING_ROUNDING, /* the recurrence converges, and the true residual does not follow */
    ENDING_DIVERGENCE,
    ENDING_BREAKDOWN,
    ENDING_INDEFINITE,
    ENDING_BAD_PRECONDITIONER,
    ENDING_NO_SOLUTION,
    ENDING_NEARLY_SINGULAR,
    ENDING_SINGULAR /* a factorization met a zero pivot */
} ending;

typedef struct refinement refinement;

struct refinement {
    const row_space *space;
    const linear_operator *a;
    const double *weights; /* may be null */
    double tolerance, absolute_tolerance;
    int64_t limit;         /* of `iterations` */
    int64_t patience;      /* iterations without a new least residual, after which a run is ended */
    bool demands_definite; /* of CG */
    bool waits;            /* look at each iteration before the next is queued */
    bool keeps_iterate;    /* have `iterate` ready for the watcher */
    /* Hears of each iteration, with its relative residual. It may set `ending`. */
    ritz_status (*watch)(void *watcher, refinement *f, double residual);
    void *watcher;

    block b, x, iterate; /* the caller fills the first two */
    int64_t iterations;
    ending ending;
    double norm, right_norm; /* of the true residual, and of b */

    /* The rest belongs to refine.c. */
    block r, best;
    krylov_state *state;
    double r_norm, weighted_norm, weighted_right_norm;
    product_mode mode;
    bool saw_indefinite, saw_least_squares;
};

/* Allocates for `space` and `keeps_iterate`. */
ritz_status refinement_create(scope *s, refinement *f);

/* The power of two that is near the sum of |x|; `kind` is FP_ZERO, FP_NAN if x is not finite, or FP_NORMAL.
 */
ritz_status refinement_magnitude(refinement *f, block x, int *exponent, int *kind);

/* Measures b and the first x. */
ritz_status refinement_start(refinement *f, bool x_is_zero);
bool refinement_passes(const refinement *f);

/* Sets `ending`, unless it is set. x is then the best that it saw, and the norms are those of x. */
ritz_status refinement_run(refinement *f, iteration *it);

#endif
