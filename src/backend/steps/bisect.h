/* Steps that close in on every value of a tridiagonal matrix at once, by Sturm counts. */
#ifndef RITZ_BACKEND_STEPS_BISECT_H
#define RITZ_BACKEND_STEPS_BISECT_H

#include "backend/steps/step.h"

typedef struct {
    int64_t order;
    int cuts;                         /* of each bracket in a round */
    const double *diagonal, *squares; /* squares[i] is that of the entry between rows i − 1 and i */
    double *low, *high;               /* the bracket of each value */
    int32_t *counts;                  /* of the values below each cut */
} bisection;

typedef bisection count_below_arguments, narrow_brackets_arguments;

STEP double cut_at(const bisection *s, int64_t value, int cut)
{
    return s->low[value] + (s->high[value] - s->low[value]) * (cut + 1) / (s->cuts + 1);
}

/* An item is a cut. */
STEP void count_below_step(const bisection *s, int64_t item)
{
    const double shift = cut_at(s, item / s->cuts, (int)(item % s->cuts)), least_pivot = 1e-150;
    double pivot = 1;
    int32_t count = 0;
    for (int64_t i = 0; i < s->order; i++) {
        pivot = s->diagonal[i] - shift - s->squares[i] / pivot;
        pivot = fabs(pivot) < least_pivot ? -least_pivot : pivot;
        count += pivot < 0;
    }
    s->counts[item] = count;
}

STEP void narrow_brackets_step(const bisection *s, int64_t value)
{
    int cut = 0;
    while (cut < s->cuts && s->counts[value * s->cuts + cut] <= value)
        cut++;
    const double low = cut > 0 ? cut_at(s, value, cut - 1) : s->low[value];
    s->high[value] = cut < s->cuts ? cut_at(s, value, cut) : s->high[value];
    s->low[value] = low;
}

#endif
