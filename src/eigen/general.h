/* What the solvers of a problem that need not be symmetric share. All values are those of the scaled matrix.
 */
#ifndef RITZ_EIGEN_GENERAL_H
#define RITZ_EIGEN_GENERAL_H

#include "eigen/job.h"
#include "eigen/schur.h"
#include "linear/system.h"

/* A condition number from which on it matters. */
enum { FAR_FROM_NORMAL = 1000 };

typedef struct {
    job *job;
    linear_system a;
    const linear_operator *shifted_inverse; /* the user's, or null */
    double shift;
    int64_t patience; /* restarts without progress, after which Arnoldi gives up */
    int64_t factorizations;
} general_problem;

/* Candidates, most wanted first, with pairs as in schur.h. */
typedef struct {
    int count;
    double *real, *imaginary, *conditions;
    block vectors;
    bool complete, is_of_whole_spectrum;
    double norm_floor; /* a residual that passes whatever the value; 0 but for a whole spectrum */
    /* What general_verify finds. */
    double *residuals, *bounds;
    bool *passes;
    int passed;
    bool needed_norm_floor;
    double sensitivity; /* the largest relative error to expect, where the condition is to blame */
} general_pairs;

static inline bool general_succeeded(const general_pairs *pairs)
{
    return pairs->complete && pairs->passed == pairs->count;
}

/* Smaller is more wanted. */
static inline double general_key(const general_problem *p, double complex value)
{
    switch (p->job->goal.which) {
    case RITZ_LARGEST:
        return -creal(value);
    case RITZ_MAGNITUDE:
        return -cabs(value);
    case RITZ_NEAREST:
        return cabs(value - p->shift);
    default:
        return creal(value);
    }
}

/* Allocates all but the vectors. */
ritz_status general_pairs_create(scope *s, int count, general_pairs *pairs);
/* Recomputes the residuals, and judges them. */
ritz_status general_verify(const general_problem *p, general_pairs *pairs);
/* Fills the result with the pairs that have passed. Those without vectors have no residuals either. */
ritz_status general_report(const general_problem *p, const general_pairs *pairs);

/* Both fill `s`, which they may empty first, and verify. If pairs fail or are missing, the message says why.
 */
ritz_status general_dense(scope *s, general_problem *p, general_pairs *pairs);
ritz_status general_arnoldi(scope *s, general_problem *p, general_pairs *pairs);

#endif
