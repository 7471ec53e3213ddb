/* Steps that invert the diagonal, or its blocks. */
#ifndef RITZ_BACKEND_STEPS_JACOBI_H
#define RITZ_BACKEND_STEPS_JACOBI_H

#include "backend/steps/csr.h"

/* Where the diagonal has no inverse, the row's largest entry stands in, or else 1. */
STEP double inverse_of_diagonal(const csr_view *a, int64_t i, bool positive)
{
    double inverse = 1 / entry_at(a, i, i);
    if (!isfinite(inverse))
        inverse = 1 / largest_in_row(a, i);
    return !isfinite(inverse) ? 1 : positive ? fabs(inverse) : inverse;
}

typedef struct {
    csr_view a;
    bool positive;
    double *inverse;
} invert_diagonal_arguments;

STEP void invert_diagonal_step(const invert_diagonal_arguments *s, int64_t i)
{
    s->inverse[i] = inverse_of_diagonal(&s->a, i, s->positive);
}

/* Gauss–Jordan on [B | I], where B has been scaled to entries near 1. A definite B needs no exchanges, so
 * that its pivots test it. False if B has no inverse of the kind wanted. */
STEP bool reduce_block(double m[LARGEST_BLOCK][2 * LARGEST_BLOCK], int size, bool definite)
{
    for (int k = 0; k < size; k++) {
        int best = k;
        for (int i = k + 1; i < size && !definite; i++)
            best = fabs(m[i][k]) > fabs(m[best][k]) ? i : best;
        const double pivot = m[best][k];
        if (!((definite ? pivot : fabs(pivot)) > 1e-12))
            return false;
        for (int j = 0; j < 2 * size; j++) {
            const double entry = m[best][j] / pivot;
            m[best][j] = m[k][j];
            m[k][j] = entry;
        }
        for (int i = 0; i < size; i++) {
            const double multiplier = i == k ? 0 : m[i][k];
            for (int j = 0; j < 2 * size; j++)
                m[i][j] -= multiplier * m[k][j];
        }
    }
    return true;
}

/* An item is a block, and writes its rows of the inverse. The last may be smaller. One that cannot be
 * inverted is taken by its diagonal. */
typedef struct {
    csr_view a;
    int size;
    bool positive;
    int64_t *offsets;
    int32_t *indices;
    double *values;
} invert_block_arguments;

STEP void invert_block_step(const invert_block_arguments *s, int64_t item)
{
    const int64_t first = item * s->size;
    const int size = first + s->size <= s->a.rows ? s->size : (int)(s->a.rows - first);
    double m[LARGEST_BLOCK][2 * LARGEST_BLOCK] = {{0}}, scale[LARGEST_BLOCK] = {0};
    for (int i = 0; i < size; i++)
        scale[i] = sqrt(inverse_of_diagonal(&s->a, first + i, true));
    const double sign = s->positive && entry_at(&s->a, first, first) < 0 ? -1 : 1;
    for (int i = 0; i < size; i++) {
        for (int j = 0; j < size; j++)
            m[i][j] = sign * scale[i] * entry_at(&s->a, first + i, first + j) * scale[j];
        m[i][size + i] = 1;
    }
    const bool inverted = reduce_block(m, size, s->positive);
    int64_t p = first * s->size;
    for (int i = 0; i < size; i++) {
        for (int j = 0; j < size; j++, p++) {
            const double entry = s->positive && j < i ? m[j][size + i] : m[i][size + j];
            s->indices[p] = (int32_t)(first + j);
            s->values[p] = inverted ? scale[i] * scale[j] * entry
                           : i == j ? inverse_of_diagonal(&s->a, first + i, s->positive)
                                    : 0;
        }
        s->offsets[first + i + 1] = p;
    }
    if (item == 0)
        s->offsets[0] = 0;
}

/* Which kinds of entry the diagonal has. An empty row counts as none. */
enum { DIAGONAL_POSITIVE, DIAGONAL_NEGATIVE, DIAGONAL_ZERO, DIAGONAL_KINDS };

typedef struct {
    csr_view a;
    int32_t *found;
} survey_diagonal_arguments;

STEP void survey_diagonal_step(const survey_diagonal_arguments *s, int64_t i)
{
    const double entry = entry_at(&s->a, i, i);
    if (entry != 0 || largest_in_row(&s->a, i) > 0)
        shared_raise(s->found + (entry > 0   ? DIAGONAL_POSITIVE
                                 : entry < 0 ? DIAGONAL_NEGATIVE
                                             : DIAGONAL_ZERO),
                     1);
}

#endif
