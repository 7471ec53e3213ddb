/* In a general problem a small residual does not make a value right. So a pair passes only if its vector fits
 * and its value is sure too. */
#ifndef RITZ_EIGEN_VERIFY_SENSITIVITY_H
#define RITZ_EIGEN_VERIFY_SENSITIVITY_H

#include "dense/schur.h"
#include "eigen/verify/found.h"

/* The outcome of one search, before it is compared with others. */
typedef struct {
    found_set found; /* all are candidates, most wanted first */
    int count;
    bool complete, is_of_whole_spectrum;
    bool is_of_finite_values; /* the search itself has told the infinite ones apart */
    double unseen; /* 0 for true conditions; for lower bounds, the worst that the search has met anywhere */
    double norm_floor; /* a residual that passes whatever the value; 0 but for a whole spectrum */
    double radius;     /* against which a whole spectrum's values are judged; otherwise 0 */
    bool needed_norm_floor;
    const char *cause; /* why pairs are missing, or do not fit */
} trial;

/* The values of a second computation, whose residuals and rounding have nothing in common with the first. */
typedef struct {
    int count;
    const pair *pairs;
    double complex pole; /* that the first was inverted at, or NaN */
} witness;

/* `vectors` gets the room for them, or is null if there are none. */
ritz_status trial_create(scope *s, monitor *m, const eigenproblem *p, int count, trial *t, block *vectors);
/* To the values `picks` of a spectrum, or to its first ones if that is null. */
void trial_set_values(trial *t, const dense_spectrum *values, const int32_t *picks);

static inline bool pair_is_sound(const pair *p)
{
    return p->fits && p->is_sure;
}

int trial_passed(const trial *t);

/* How many of a pencil's pairs come before the first whose value is infinite, to rounding. */
int trial_finite(const trial *t);

/* The first pair whose vector fits while its value is not sure, or null. */
const pair *trial_first_in_doubt(const trial *t);

static inline bool trial_succeeded(const trial *t)
{
    return t->complete && trial_passed(t) == t->count;
}

/* Makes them the pairs of 2^exponent · A. */
void trial_scale(trial *t, int exponent);

/* Measures all. A value is then sure if its condition times its residual is small enough. */
ritz_status trial_verify(trial *t);
/* Recomputes the residuals of some vectors, and sees if they fit. */
ritz_status trial_measure_again(trial *t, int first, int count);
/* That product is often far too large, as for a repeated value. A value is also sure if it comes out twice.
 */
void trial_confirm(trial *t, witness w);

/* Before vectors are mended: a value stays sure only if its error is small without the rounding of a vector
 * that does not fit. */
void trial_doubt_unfit(trial *t);

/* Replaces `best` and its scope by `t` and its scope, unless that is worse. */
void trial_keep_better(scope *s, trial *best, scope *memory, const trial *t);

/* Locks the pairs that have passed, in place of those held. */
ritz_status trial_lock(const trial *t, found_set *found);

#endif
