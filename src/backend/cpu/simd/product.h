/* What the products of all formats share: the end of a row. The file that includes this defines `stored`, the
 * type of the matrix's values, and `element`, that of the vectors and sums. */
#ifndef RITZ_BACKEND_CPU_SIMD_PRODUCT_H
#define RITZ_BACKEND_CPU_SIMD_PRODUCT_H

#include "backend/cpu/simd/lanes.h"
#include "base/arithmetic.h"

typedef element vector __attribute__((vector_size(sizeof(lanes))));
enum { SPAN = sizeof(vector) / sizeof(element) };

/* A recurrence in its own type. Kernels take it by value: a copy cannot alias y, so it stays in registers. */
typedef struct {
    element alpha, shift, beta;
    bool plain; /* y = αAx */
    int64_t width;
    const element *x, *source, *forcing, *weights;
    element *y;
    const csr_view *csr;
} update;

INLINE vector fetch(const element *from, int count)
{
    if (sizeof(element) == sizeof(float))
        return (vector)load_singles((const float *)from, count);
    return (vector)load((const double *)from, count);
}

INLINE void put(vector v, element *to, int count)
{
    if (count >= SPAN)
        memcpy(to, &v, sizeof v);
    else
        for (int lane = 0; lane < count; lane++)
            to[lane] = v[lane];
}

INLINE bool has_nan(vector v)
{
    return any_lane((lane_mask)(v != v)); // NOLINT(misc-redundant-expression): true of a NaN alone
}

/* See layout.h on padding. */
static __attribute__((noinline, cold)) element sum_without_padding(const csr_view *a, int64_t row,
                                                                   const element *x, int64_t width)
{
    element sum = 0;
    for (int64_t p = a->offsets[row]; p < a->offsets[row + 1]; p++)
        sum += (stored)a->values[p] * x[a->indices[p] * width];
    return sum;
}

INLINE void finish(const update *u, int64_t row, int64_t j, element sum)
{
    const int64_t at = row * u->width + j;
    if (u->plain) {
        u->y[at] = u->alpha * sum;
        return;
    }
    sum = u->alpha * (u->shift != 0 ? sum - u->shift * u->x[at] : sum);
    if (u->beta != 0)
        sum += u->beta * u->y[at];
    if (u->forcing)
        sum += u->forcing[at] * (u->weights ? u->weights[j] : 1);
    u->y[at] = sum;
}

INLINE void finish_padded(const update *u, int64_t row, int64_t j, element sum)
{
    finish(u, row, j, isnan(sum) ? sum_without_padding(u->csr, row, u->x + j, u->width) : sum);
}

/* For numbers that lie side by side in y: of one row from column j on, or of several rows of one vector. */
INLINE void finish_vector(const update *u, int64_t at, int64_t j, vector sum, int count)
{
    if (u->shift != 0)
        sum -= u->shift * fetch(u->x + at, count);
    sum *= u->alpha;
    if (u->beta != 0)
        sum += u->beta * fetch(u->y + at, count);
    if (u->forcing && !u->weights)
        sum += fetch(u->forcing + at, count);
    else if (u->forcing && u->width == 1)
        sum += fetch(u->forcing + at, count) * u->weights[0];
    else if (u->forcing)
        sum += fetch(u->forcing + at, count) * fetch(u->weights + j, count);
    put(sum, u->y + at, count);
}

/* Column j of `count` rows in order. */
INLINE void finish_rows(const update *u, int64_t row, int64_t j, const element *sums, int count)
{
    int suspect = 0, i = 0;
    for (int k = 0; k < count; k++)
        suspect |= sums[k] != sums[k];
    for (; u->width == 1 && !suspect && i + SPAN <= count; i += SPAN)
        finish_vector(u, row + i, 0, fetch(sums + i, SPAN), SPAN);
    for (; i < count; i++)
        finish_padded(u, row + i, j, sums[i]);
}

#endif
