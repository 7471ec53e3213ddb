/* Steps that rearrange matrices and vectors. Items are rows unless marked. */
#ifndef RITZ_BACKEND_STEPS_CSR_H
#define RITZ_BACKEND_STEPS_CSR_H

#include "backend/steps/step.h"

/* The pattern of a full matrix. One more item ends the offsets. */
typedef struct {
    int64_t rows, columns;
    int64_t *offsets;
    int32_t *indices;
} full_pattern_arguments;

STEP void full_pattern_step(const full_pattern_arguments *s, int64_t i)
{
    s->offsets[i] = i * s->columns;
    for (int64_t j = 0; j < s->columns && i < s->rows; j++)
        s->indices[i * s->columns + j] = (int32_t)j;
}

/* y = diag(factors) x */
typedef struct {
    const double *factors;
    view x, y;
} scale_rows_arguments;

STEP void scale_rows_step(const scale_rows_arguments *s, int64_t i)
{
    for (int64_t j = 0; j < s->x.columns; j++)
        s->y.data[i * s->y.stride + j] = s->factors[i] * s->x.data[i * s->x.stride + j];
}

#endif
