/* Steps that examine a matrix where it lies, sparse or dense. A subgroup takes a row. */
#ifndef RITZ_BACKEND_STEPS_SUMMARY_H
#define RITZ_BACKEND_STEPS_SUMMARY_H

#include <float.h>

#include "backend/steps/step.h"
#include "base/random.h"

STEP int64_t stored_place(const csr_view *a, int64_t i, int64_t j)
{
    return a->offsets ? find_entry(a, i, j) : i * a->columns + j;
}

STEP scalar stored_entry(const csr_view *a, int64_t i, int64_t j)
{
    const int64_t p = stored_place(a, i, j);
    return p < 0 ? 0 : a->values[p];
}

/* Reads nothing out of bounds. Each fault's word gets the number of rows from its first row to the end. */
enum { FAULT_OFFSETS, FAULT_RANGE, FAULT_ORDER, FAULT_NOT_FINITE, FAULT_KINDS };

typedef struct {
    csr_view a;
    int32_t *faults;
} find_faults_arguments;

STEP void find_faults_step(const find_faults_arguments *s, int64_t item)
{
    const int64_t i = item / SUBGROUP, begin = row_begin(&s->a, i), end = row_begin(&s->a, i + 1);
    const int32_t mark = (int32_t)(s->a.rows - i);
    if (begin < 0 || end < begin || end > s->a.entries || (i == 0 && begin != 0)) {
        shared_raise(s->faults + FAULT_OFFSETS, mark);
        return;
    }
    for (int64_t p = begin + item % SUBGROUP; p < end; p += SUBGROUP) {
        const int64_t j = column_at(&s->a, i, p);
        if (j < 0 || j >= s->a.columns)
            shared_raise(s->faults + FAULT_RANGE, mark);
        if (p > begin && j <= column_at(&s->a, i, p - 1))
            shared_raise(s->faults + FAULT_ORDER, mark);
        if (!scalar_is_finite(s->a.values[p]))
            shared_raise(s->faults + FAULT_NOT_FINITE, mark);
    }
}

/* The hashes add up to 0 for a matrix that is its own mirror image. */
enum { ROWS_PER_HASH = 256 };

typedef struct {
    csr_view a;
    uint64_t *hashes;
} hash_row_arguments;

STEP void hash_row_step(const hash_row_arguments *s, int64_t item)
{
    const int64_t i = item / SUBGROUP;
    uint64_t sum = 0;
    EACH_OWN_ENTRY (p, &s->a, i, item)
        sum += random_entry_hash(i, column_at(&s->a, i, p), s->a.values[p]);
    for (int distance = SUBGROUP / 2; distance > 0; distance /= 2)
        sum += SUBGROUP_PARTNER(sum, distance);
    if (item % SUBGROUP == 0)
        shared_add(s->hashes + i / ROWS_PER_HASH, sum);
}

/* How far an entry is from its mirror image. Only the host knows the rounding of each kind of export. */
enum { MIRROR_EQUAL, MIRROR_ROUNDED, MIRROR_UNCLEAR, MIRROR_DIFFERENT };

STEP int32_t compare_with_mirror(const csr_view *a, int64_t i, int64_t j, scalar entry)
{
    const int64_t place = stored_place(a, j, i);
    const scalar image = place < 0 ? 0 : scalar_conj(a->values[place]);
    if (image == entry)
        return place < 0 ? MIRROR_UNCLEAR : MIRROR_EQUAL;
    const double difference = scalar_abs(entry - image), size = greater(scalar_abs(entry), scalar_abs(image));
    const double noise = 1e-13 * fmin(scalar_abs(stored_entry(a, i, i)), scalar_abs(stored_entry(a, j, j)));
    if (difference > greater(1e-4 * size, noise))
        return MIRROR_DIFFERENT;
    return place >= 0 && i != j && difference <= greater(1e-10 * size, noise) ? MIRROR_ROUNDED
                                                                              : MIRROR_UNCLEAR;
}

typedef struct {
    csr_view a;
    int32_t *worst;
} compare_row_arguments;

STEP void compare_row_step(const compare_row_arguments *s, int64_t item)
{
    const int64_t i = item / SUBGROUP;
    if (shared_read(s->worst) == MIRROR_DIFFERENT)
        return;
    EACH_OWN_ENTRY (p, &s->a, i, item)
        shared_raise(s->worst, compare_with_mirror(&s->a, i, column_at(&s->a, i, p), s->a.values[p]));
}

typedef struct {
    csr_view a;
    scalar *diagonal;
    double *sums, *largest;
    int32_t *needs_double;
} summarize_row_arguments;

STEP void summarize_row_step(const summarize_row_arguments *s, int64_t item)
{
    const int64_t i = item / SUBGROUP;
    double sum = 0, largest = 0;
    bool is_single = SCALAR_PARTS == 1;
    EACH_OWN_ENTRY (p, &s->a, i, item) {
        const double size = scalar_abs(s->a.values[p]);
        sum += size;
        largest = greater(largest, size);
        is_single = is_single && size <= FLT_MAX && size == (float)size;
    }
    sum = subgroup_sum(sum);
    largest = subgroup_greatest(largest);
    shared_raise(s->needs_double, !is_single || sum > FLT_MAX);
    if (item % SUBGROUP > 0)
        return;
    s->diagonal[i] = stored_entry(&s->a, i, i);
    s->sums[i] = fmin(sum, DBL_MAX);
    s->largest[i] = largest;
}

/* (A + Aᵀ) / 2, for a symmetric pattern. */
typedef struct {
    csr_view a;
    scalar *mean;
} average_row_arguments;

STEP void average_row_step(const average_row_arguments *s, int64_t item)
{
    const int64_t i = item / SUBGROUP;
    EACH_OWN_ENTRY (p, &s->a, i, item)
        s->mean[p] = s->a.values[p] / 2 + scalar_conj(stored_entry(&s->a, column_at(&s->a, i, p), i)) / 2;
}

/* A dense symmetric matrix from one triangle. The two views may be one. */
typedef struct {
    view triangle;
    bool is_upper;
    view whole;
} mirror_row_arguments;

STEP void mirror_row_step(const mirror_row_arguments *s, int64_t item)
{
    const int64_t i = item / SUBGROUP, member = item % SUBGROUP, n = s->whole.columns;
    for (int64_t j = (s->is_upper ? i + 1 : 0) + member, end = s->is_upper ? n : i; j < end; j += SUBGROUP)
        *view_at(s->whole, i, j) = *view_at(s->triangle, i, j);
    for (int64_t j = (s->is_upper ? 0 : i + 1) + member, end = s->is_upper ? i : n; j < end; j += SUBGROUP)
        *view_at(s->whole, i, j) = scalar_conj(*view_at(s->triangle, j, i));
    if (member == 0)
        *view_at(s->whole, i, i) = scalar_of(scalar_real(*view_at(s->triangle, i, i)), 0);
}

/* Leaves the upper triangle. */
typedef struct {
    view a;
} clear_row_arguments;

STEP void clear_row_step(const clear_row_arguments *s, int64_t item)
{
    for (int64_t i = item / SUBGROUP, j = item % SUBGROUP; j < i; j += SUBGROUP)
        *view_at(s->a, i, j) = scalar_of(0, 0);
}

/* 2^exponent · A */
typedef struct {
    csr_view a;
    int exponent;
    scalar *scaled;
} shift_exponents_arguments;

STEP void shift_exponents_step(const shift_exponents_arguments *s, int64_t item)
{
    EACH_OWN_ENTRY (p, &s->a, item / SUBGROUP, item)
        s->scaled[p] = scalar_ldexp(s->a.values[p], s->exponent);
}

/* Keeps the rows and columns that have a place; the places ascend. A dense result has no offsets. */
typedef struct {
    csr_view a;
    const int32_t *places;
    int64_t order;
    csr_draft kept;
} keep_unknowns_arguments;

STEP void keep_unknowns_step(const keep_unknowns_arguments *s, int64_t item)
{
    const int64_t i = item / SUBGROUP, row = s->places[i];
    if (row < 0)
        return;
    int64_t next = !s->kept.offsets ? row * s->order : s->kept.values ? s->kept.offsets[row] : 0;
    EACH_TURN (p, &s->a, i, item) {
        const int32_t column = p < p_end ? s->places[column_at(&s->a, i, p)] : -1;
        const int64_t place = subgroup_take_place(column >= 0, &next);
        if (column >= 0 && s->kept.indices)
            s->kept.indices[place] = column;
        if (column >= 0 && s->kept.values)
            s->kept.values[place] = s->a.values[p];
    }
    if (!s->kept.values && item % SUBGROUP == 0)
        s->kept.offsets[row] = next;
}

/* The largest |Aᵢⱼ| dⱼ of each row. */
typedef struct {
    csr_view a;
    const double *d;
    double *largest;
} largest_scaled_arguments;

STEP void largest_scaled_step(const largest_scaled_arguments *s, int64_t item)
{
    const int64_t i = item / SUBGROUP;
    double largest = 0;
    EACH_OWN_ENTRY (p, &s->a, i, item)
        largest = greater(largest, scalar_abs(s->a.values[p]) * s->d[column_at(&s->a, i, p)]);
    largest = subgroup_greatest(largest);
    if (item % SUBGROUP == 0)
        s->largest[i] = largest;
}

#endif
