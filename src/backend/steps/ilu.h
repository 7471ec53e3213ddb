/* Steps of the incomplete factorization A ≈ L U. The factors take the places of A's entries off the diagonal.
 * L has ones on its diagonal, and that of U, the pivots, is an array apart, so A need not store one. */
#ifndef RITZ_BACKEND_STEPS_ILU_H
#define RITZ_BACKEND_STEPS_ILU_H

#include "backend/steps/triangle.h"

/* Like place_of, for an index that is usually near. */
STEP int64_t advance_to(const int32_t *indices, int64_t p, int64_t end, int32_t index)
{
    for (int tries = 0; tries < 4; tries++, p++)
        if (p == end || indices[p] >= index)
            return p;
    return index_search(indices, p, end, index);
}

/* Subtracts a multiple of the entries `from` from those of `to` that are in the same columns. */
STEP void subtract_matching(const int32_t *indices, double *values, double multiplier, entry_range from,
                            entry_range to)
{
    while (from.begin < from.end && to.begin < to.end) {
        const int32_t source = indices[from.begin], target = indices[to.begin];
        if (source == target)
            values[to.begin++] -= multiplier * values[from.begin++];
        else if (source < target)
            from.begin = advance_to(indices, from.begin + 1, from.end, target);
        else
            to.begin = advance_to(indices, to.begin + 1, to.end, source);
    }
}

enum { PIVOTS_REPAIRED, PIVOTS_CHANGED_SIGN, PIVOT_COUNTS };

/* An item takes `run` of the rows, one after another. The rows that they need are done. */
typedef struct {
    csr_view a;
    const int32_t *rows;
    int64_t run;
    double shift; /* the share by which the diagonal grows */
    double *values, *pivots;
    int32_t *counts;
} eliminate_row_arguments;

STEP void eliminate_one(const eliminate_row_arguments *s, int64_t i)
{
    const csr_view *a = &s->a;
    const double diagonal = entry_at(a, i, i), largest = largest_in_row(a, i);
    double pivot = diagonal * (1 + s->shift);
    EACH_ENTRY (p, *a, i)
        s->values[p] = a->values[p];
    const int64_t end = a->offsets[i + 1];
    for (int64_t p = a->offsets[i]; p < end && a->indices[p] < i; p++) {
        const int32_t k = a->indices[p];
        const double multiplier = s->values[p] /= s->pivots[k];
        const int64_t across = find_entry(a, k, i);
        const entry_range rest = {p + 1, end};
        subtract_matching(a->indices, s->values, multiplier, strict_part(a, TRIANGLE_UPPER, k), rest);
        pivot -= across < 0 ? 0 : multiplier * s->values[across];
    }
    const bool lost = !isfinite(pivot) || fabs(pivot) <= greater(1e-10 * fabs(diagonal), 1e-14 * largest);
    if (largest > 0 && (lost || (pivot < 0) != (diagonal < 0)))
        shared_raise(s->counts + PIVOTS_CHANGED_SIGN, 1);
    /* A tiny stand-in would blow up the rows below. */
    if (lost)
        shared_count(s->counts + PIVOTS_REPAIRED);
    s->pivots[i] = !lost ? pivot : largest == 0 ? 1 : diagonal < 0 ? -largest : largest;
}

STEP void eliminate_row_step(const eliminate_row_arguments *s, int64_t item)
{
    for (int64_t k = item * s->run; k < (item + 1) * s->run; k++)
        eliminate_one(s, s->rows[k]);
}

/* Makes U = |D| Lᵀ, so that L U is symmetric positive definite whatever A is. */
typedef struct {
    csr_view a;
    double *values, *pivots;
} mirror_factor_arguments;

STEP void mirror_factor_step(const mirror_factor_arguments *s, int64_t i)
{
    s->pivots[i] = fabs(s->pivots[i]);
    EACH_ENTRY (p, s->a, i) {
        const int64_t mirror = find_entry(&s->a, s->a.indices[p], i);
        if (mirror < 0)
            s->values[p] = 0;
        else if (s->a.indices[p] > i)
            s->values[p] = s->pivots[i] * s->values[mirror];
    }
}

#endif
