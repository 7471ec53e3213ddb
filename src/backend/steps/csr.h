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

/* For each entry, its row. */
typedef struct {
    csr_view a;
    int32_t *rows;
} list_rows_arguments;

STEP void list_rows_step(const list_rows_arguments *s, int64_t i)
{
    EACH_ENTRY (p, s->a, i)
        s->rows[p] = (int32_t)i;
}

/* Item p takes element sources[p]. Null `from` stands for 0, 1, 2 … */
typedef struct {
    const int64_t *sources;
    const int32_t *from;
    int32_t *to;
} pick_indices_arguments;

STEP void pick_indices_step(const pick_indices_arguments *s, int64_t p)
{
    s->to[p] = s->from ? s->from[s->sources[p]] : (int32_t)s->sources[p];
}

/* It conjugates, as a transpose does. */
typedef struct {
    const int64_t *sources;
    const scalar *from;
    scalar *to;
} pick_values_arguments;

STEP void pick_values_step(const pick_values_arguments *s, int64_t p)
{
    s->to[p] = scalar_conj(s->from[s->sources[p]]);
}

/* A matrix with a single 1 in each row: in column picks[i], or without picks in column i / share. One more
 * item ends the offsets. */
typedef struct {
    int64_t rows;
    const int64_t *picks;
    int share;
    int64_t *offsets;
    int32_t *indices;
    scalar *values;
} select_columns_arguments;

STEP void select_columns_step(const select_columns_arguments *s, int64_t i)
{
    s->offsets[i] = i;
    if (i < s->rows) {
        s->indices[i] = (int32_t)(s->picks ? s->picks[i] : i / s->share);
        s->values[i] = 1;
    }
}

/* Counts, for each block size up to LARGEST_BLOCK, the rows whose pattern differs from that of the row before
 * in their block. The items are runs of BLOCK_RUN rows, `stride` apart. */
enum { LARGEST_BLOCK = 8, BLOCK_RUN = 12 };

typedef struct {
    csr_view a;
    int64_t stride;
    int32_t *misfits;
} count_misfits_arguments;

STEP void count_misfits_step(const count_misfits_arguments *s, int64_t run)
{
    const int64_t first = run * s->stride, *offsets = s->a.offsets;
    for (int64_t i = first + 1; i < first + BLOCK_RUN && i < s->a.rows; i++) {
        const int64_t length = offsets[i] - offsets[i - 1];
        bool same = offsets[i + 1] - offsets[i] == length;
        for (int64_t p = offsets[i]; same && p < offsets[i + 1]; p++)
            same = s->a.indices[p] == s->a.indices[p - length];
        for (int size = 2; size <= LARGEST_BLOCK && !same; size++)
            if (i % size != 0)
                shared_count(s->misfits + size);
    }
}

/* Entry (i, j) of x goes to (rows[i], columns[j]) of y. Null columns stay as they are. A subgroup takes a
 * row. */
typedef struct {
    view x;
    const int32_t *rows, *columns;
    view y;
} scatter_rows_arguments;

STEP void scatter_rows_step(const scatter_rows_arguments *s, int64_t item)
{
    const int64_t i = item / SUBGROUP;
    for (int64_t j = item % SUBGROUP; j < s->x.columns; j += SUBGROUP)
        *view_at(s->y, s->rows[i], s->columns ? s->columns[j] : j) = *view_at(s->x, i, j);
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
