/* Steps that lay a triangle out in the order of its levels, and that colour a graph. */
#ifndef RITZ_BACKEND_STEPS_TRIANGLE_H
#define RITZ_BACKEND_STEPS_TRIANGLE_H

#include "backend/steps/step.h"

typedef enum { TRIANGLE_LOWER, TRIANGLE_UPPER } triangle_side;

typedef struct {
    int64_t begin, end;
} entry_range;

/* The entries of row i on that side of the diagonal. */
STEP entry_range strict_part(const csr_view *a, triangle_side which, int64_t i)
{
    entry_range part = {a->offsets[i], a->offsets[i + 1]};
    if (which == TRIANGLE_LOWER)
        part.end = index_search(a->indices, part.begin, part.end, i);
    else
        part.begin = index_search(a->indices, part.begin, part.end, i + 1);
    return part;
}

/* Item k is the k-th row to be solved: row schedule[k], or without a schedule the k-th from that side's end.
 */
typedef struct {
    csr_view a;
    triangle_side which;
    const int64_t *schedule;
    int32_t *order, *places, *moved;
    int64_t *lengths;
} place_rows_arguments;

STEP void place_rows_step(const place_rows_arguments *s, int64_t k)
{
    const int64_t i = s->schedule ? s->schedule[k] : s->which == TRIANGLE_LOWER ? k : s->a.rows - 1 - k;
    const entry_range part = strict_part(&s->a, s->which, i);
    s->order[k] = (int32_t)i;
    s->places[i] = (int32_t)k;
    s->lengths[k] = part.end - part.begin;
    shared_raise(s->moved, i != k);
}

/* Where row k of the triangle starts in `a`. */
STEP int64_t strict_start(const csr_view *a, triangle_side which, int64_t i, int64_t length)
{
    return which == TRIANGLE_LOWER ? a->offsets[i] : a->offsets[i + 1] - length;
}

typedef struct {
    csr_view a, strict;
    triangle_side which;
    const int32_t *order, *places;
    int32_t *indices;
} triangle_pattern_arguments;

STEP void triangle_pattern_step(const triangle_pattern_arguments *s, int64_t k)
{
    const int64_t *offsets = s->strict.offsets;
    int64_t from = strict_start(&s->a, s->which, s->order[k], offsets[k + 1] - offsets[k]);
    EACH_ENTRY (p, s->strict, k)
        s->indices[p] = s->places[s->a.indices[from++]];
}

/* The diagonal comes from `given`, or else from `a`. `singular` becomes rows − i for the first zero on it. */
typedef struct {
    csr_view a, strict;
    triangle_side which;
    const int32_t *order;
    const double *given;
    double *values, *diagonal;
    int32_t *singular;
} triangle_values_arguments;

STEP void triangle_values_step(const triangle_values_arguments *s, int64_t k)
{
    const int64_t i = s->order[k], *offsets = s->strict.offsets;
    int64_t from = strict_start(&s->a, s->which, i, offsets[k + 1] - offsets[k]);
    EACH_ENTRY (p, s->strict, k)
        s->values[p] = s->a.values[from++];
    if (!s->diagonal)
        return;
    s->diagonal[k] = s->given ? s->given[i] : entry_at(&s->a, i, i);
    if (s->diagonal[k] == 0)
        shared_raise(s->singular, (int32_t)(s->a.rows - i));
}

/* Scattered, and different for each vertex: every line maps the 31-bit numbers one to one. */
STEP uint32_t vertex_rank(int64_t i)
{
    const uint32_t mask = 0x7fffffffU;
    uint32_t z = ((uint32_t)i * 0x2c9277b5U + 0x1234567U) & mask;
    z = ((z ^ (z >> 15)) * 0x5bd1e995U) & mask;
    z = ((z ^ (z >> 13)) * 0x27d4eb2fU) & mask;
    return z ^ (z >> 16);
}

/* One round of Jones and Plassmann: once its higher neighbours all have colours, a vertex takes the lowest
 * that they leave. It does not matter in which round that happens. Colours are −1 until then. */
typedef struct {
    csr_view sides[2]; /* A and Aᵀ */
    int32_t *colours, *count, *waiting;
} colour_round_arguments;

/* Marks which of the 64 colours from `first` are taken. False if a neighbour is still to choose. */
STEP bool mark_colours(const csr_view *a, const int32_t *colours, int64_t i, int32_t first, uint64_t *taken)
{
    const uint32_t rank = vertex_rank(i);
    EACH_ENTRY (p, *a, i) {
        if (vertex_rank(a->indices[p]) <= rank)
            continue;
        const int32_t colour = shared_read(colours + a->indices[p]);
        if (colour < 0)
            return false;
        if (colour >= first && colour - first < 64)
            *taken |= (uint64_t)1 << (colour - first);
    }
    return true;
}

STEP void colour_round_step(const colour_round_arguments *s, int64_t i)
{
    for (int32_t first = 0; shared_read(s->colours + i) < 0; first += 64) {
        uint64_t taken = 0;
        for (int which = 0; which < 2; which++) {
            if (!mark_colours(s->sides + which, s->colours, i, first, &taken)) {
                shared_raise(s->waiting, 1);
                return;
            }
        }
        if (taken == UINT64_MAX)
            continue;
        int32_t colour = first;
        for (; taken & 1; taken >>= 1)
            colour++;
        shared_write(s->colours + i, colour);
        shared_raise(s->count, colour + 1);
    }
}

#endif
