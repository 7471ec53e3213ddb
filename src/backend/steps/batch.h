/* Steps on a batch of small matrices, before and after Jacobi's rotations. */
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

/* The rotations keep the small values of a graded matrix only where its diagonal bounds the other entries, as
 * a definite one's does. Any other with uneven rows and small values has its error set to infinity. */
typedef struct {
    int order;
    const scalar *matrices;
    const double *values;
    double *errors;
} mark_drowned_arguments;

STEP void mark_drowned_step(const mark_drowned_arguments *s, int64_t item)
{
    const int64_t n = s->order;
    const scalar *a = s->matrices + item * n * n;
    const double *values = s->values + item * n;
    const double norm = greater(-values[0], values[n - 1]);
    bool has_small_value = false, has_small_row = false,
         is_bounded = SCALAR_PARTS == 1; /* a complex one was reduced first */
    for (int64_t i = 0; i < n; i++)
        has_small_value = has_small_value || fabs(values[i]) < 1e-6 * norm;
    for (int64_t i = 0; i < n && has_small_value; i++) {
        double largest = 0;
        for (int64_t j = 0; j < n; j++) {
            const double size = scalar_abs(j <= i ? a[i * n + j] : a[j * n + i]);
            largest = greater(largest, size);
            is_bounded =
                is_bounded && size <= 1.01 * sqrt(scalar_abs(a[i * n + i])) * sqrt(scalar_abs(a[j * n + j]));
        }
        has_small_row = has_small_row || (largest > 0 && EVEN_ROWS * largest < norm);
    }
    if (has_small_row && !is_bounded && s->errors[item] >= 0)
        s->errors[item] = INFINITY;
}

#endif
