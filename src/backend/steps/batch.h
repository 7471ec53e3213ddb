/* Steps on a batch of small matrices, before and after they are diagonalized. */
#ifndef RITZ_BACKEND_STEPS_BATCH_H
#define RITZ_BACKEND_STEPS_BATCH_H

#include "backend/steps/step.h"

/* An item is an entry of the transposes. */
typedef struct {
    int64_t order;
    const scalar *matrices;
    scalar *flipped;
} flip_member_arguments;

STEP void flip_member_step(const flip_member_arguments *s, int64_t item)
{
    const int64_t n = s->order, place = item % (n * n);
    s->flipped[item] = scalar_conj(s->matrices[item - place + place % n * n + place / n]);
}

typedef struct {
    int order;
    bool was_reduced;
    const scalar *matrices;
    const double *values, *errors;
    double allowed_error;
    int *found;
} accept_member_arguments;

/* Jacobi's rotations keep the small values of a graded matrix only where its diagonal bounds the other
 * entries, as a definite one's does, and a reduction never does. Any other with uneven rows loses them. */
STEP bool drowns_small_values(const accept_member_arguments *s, int64_t item)
{
    const int64_t n = s->order, number = item / SUBGROUP;
    const scalar *a = s->matrices + number * n * n;
    const double *values = s->values + number * n;
    const double norm = greater(-values[0], values[n - 1]);
    bool has_small_value = false, has_small_row = false, is_unbounded = s->was_reduced;
    for (int64_t i = item % SUBGROUP; i < n; i += SUBGROUP)
        has_small_value = has_small_value || fabs(values[i]) < 1e-6 * norm;
    if (subgroup_greatest(has_small_value) == 0)
        return false;
    for (int64_t i = item % SUBGROUP; i < n; i += SUBGROUP) {
        double largest = 0;
        for (int64_t j = 0; j < n; j++) {
            const double size = scalar_abs(j <= i ? a[i * n + j] : a[j * n + i]);
            largest = greater(largest, size);
            is_unbounded =
                is_unbounded || size > 1.01 * sqrt(scalar_abs(a[i * n + i])) * sqrt(scalar_abs(a[j * n + j]));
        }
        /* A graded row goes by its diagonal. */
        const double diagonal = scalar_abs(a[i * n + i]),
                     own = s->was_reduced && diagonal > 0
                               ? fmin(largest, 64 * greater(diagonal, largest * (largest / norm)))
                               : largest;
        has_small_row = has_small_row || (largest > 0 && EVEN_ROWS * own < norm);
    }
    return subgroup_greatest(has_small_row) * subgroup_greatest(is_unbounded) > 0;
}

/* Counts the values of a matrix as found, or gives it -1. A subgroup takes a matrix. */
STEP void accept_member_step(const accept_member_arguments *s, int64_t item)
{
    const double error = s->errors[item / SUBGROUP];
    const bool is_accepted = !drowns_small_values(s, item) && error >= 0 && error <= s->allowed_error;
    if (item % SUBGROUP == 0)
        s->found[item / SUBGROUP] = is_accepted ? s->order : -1;
}

#endif
