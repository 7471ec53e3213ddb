/* Steps that centre the columns of a sparse table. They read its transpose, and a subgroup takes a column.
 *
 * A column whose mean can exceed its spread is over half full, so filling it at most doubles it. Such a one
 * loses its mean and then that mean's rounding. What is left, in any column, is the offset. */
#ifndef RITZ_BACKEND_STEPS_CENTRE_H
#define RITZ_BACKEND_STEPS_CENTRE_H

#include <float.h>

#include "backend/steps/step.h"

/* All for the column times `power`, which is one of two. */
typedef struct {
    double power, mean, rounding, offset;
    double squares; /* about all three */
} column_survey;

STEP bool is_filled(const csr_view *columns, int64_t j)
{
    return 2 * (columns->offsets[j + 1] - columns->offsets[j]) > columns->columns;
}

STEP double centred(const column_survey *c, double value)
{
    return value * c->power - c->mean - c->rounding;
}

/* Over the whole column, zeros too, of what the survey so far leaves of each entry, or of its square. */
STEP double column_sum(const csr_view *columns, int64_t item, const column_survey *c, bool squared)
{
    const int64_t j = item / SUBGROUP,
                  zeros = columns->columns - (columns->offsets[j + 1] - columns->offsets[j]);
    double sum = 0;
    EACH_OWN_ENTRY (p, columns, j, item) {
        const double left = centred(c, columns->values[p]) - c->offset;
        sum += squared ? left * left : left;
    }
    const double of_zero = centred(c, 0) - c->offset;
    return subgroup_sum(sum) + (double)zeros * (squared ? of_zero * of_zero : of_zero);
}

typedef struct {
    csr_view columns;
    column_survey *surveys;
    int64_t *lengths; /* after centring */
} survey_column_arguments;

STEP void survey_column_step(const survey_column_arguments *s, int64_t item)
{
    const csr_view *a = &s->columns;
    const int64_t j = item / SUBGROUP;
    double size = 0;
    EACH_OWN_ENTRY (p, a, j, item)
        size = greater(size, fabs(a->values[p]));
    size = subgroup_greatest(size);
    column_survey c = {size > 0 ? ldexp(1.0, -ilogb(greater(size, 2 * DBL_MIN))) : 1, 0, 0, 0, 0};
    if (is_filled(a, j)) {
        c.mean = column_sum(a, item, &c, false) / (double)a->columns;
        c.rounding = column_sum(a, item, &c, false) / (double)a->columns;
    }
    c.offset = column_sum(a, item, &c, false) / (double)a->columns;
    c.squares = column_sum(a, item, &c, true);
    if (item % SUBGROUP > 0)
        return;
    s->surveys[j] = c;
    s->lengths[j] = is_filled(a, j) ? a->columns : a->offsets[j + 1] - a->offsets[j];
}

typedef struct {
    csr_view columns;
    const column_survey *surveys;
    const double *factors;
    csr_draft result;
} centre_column_arguments;

STEP void centre_column_step(const centre_column_arguments *s, int64_t item)
{
    const csr_view *a = &s->columns;
    const int64_t j = item / SUBGROUP, first = s->result.offsets[j], begin = a->offsets[j],
                  end = a->offsets[j + 1];
    const column_survey c = s->surveys[j];
    const bool fills = is_filled(a, j);
    EACH_OWN_ENTRY (p, a, j, item) {
        const int32_t row = a->indices[p];
        const int64_t place = first + (fills ? row : p - begin);
        s->result.indices[place] = row;
        s->result.values[place] = centred(&c, a->values[p]) * s->factors[j];
        /* The zeros up to the next entry, and for the first entry those before it too. */
        const int64_t next = p + 1 < end ? a->indices[p + 1] : a->columns;
        for (int32_t i = p == begin ? 0 : row; fills && i < next; i++) {
            if (i == row)
                continue;
            s->result.indices[first + i] = i;
            s->result.values[first + i] = centred(&c, 0) * s->factors[j];
        }
    }
}

#endif
