/* Steps that examine a square matrix where it lies. Items are rows. A dense matrix has no offsets or indices.
 */
#ifndef RITZ_BACKEND_STEPS_OUTLINE_H
#define RITZ_BACKEND_STEPS_OUTLINE_H

#include <float.h>

#include "backend/steps/step.h"

#define EACH_STORED(p, a, i)                                                                                 \
    for (int64_t p = row_begin(a, i), p##_end = row_begin(a, (i) + 1); p < p##_end; p++)

STEP int64_t row_begin(const csr_view *a, int64_t i)
{
    return a->offsets ? a->offsets[i] : i * a->columns;
}

STEP int64_t column_at(const csr_view *a, int64_t i, int64_t p)
{
    return a->offsets ? a->indices[p] : p - i * a->columns;
}

STEP int64_t stored_place(const csr_view *a, int64_t i, int64_t j)
{
    return a->offsets ? find_entry(a, i, j) : i * a->columns + j;
}

STEP double stored_entry(const csr_view *a, int64_t i, int64_t j)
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

STEP void find_faults_step(const find_faults_arguments *s, int64_t i)
{
    const int64_t begin = row_begin(&s->a, i), end = row_begin(&s->a, i + 1);
    const int32_t mark = (int32_t)(s->a.rows - i);
    if (begin < 0 || end < begin || end > s->a.entries || (i == 0 && begin != 0)) {
        shared_raise(s->faults + FAULT_OFFSETS, mark);
        return;
    }
    for (int64_t p = begin; p < end; p++) {
        const int64_t j = column_at(&s->a, i, p);
        if (j < 0 || j >= s->a.columns)
            shared_raise(s->faults + FAULT_RANGE, mark);
        if (p > begin && j <= column_at(&s->a, i, p - 1))
            shared_raise(s->faults + FAULT_ORDER, mark);
        if (!(fabs(s->a.values[p]) <= DBL_MAX))
            shared_raise(s->faults + FAULT_NOT_FINITE, mark);
    }
}

/* How far an entry is from its mirror image. Only the host knows the rounding of each kind of export. */
enum { MIRROR_EQUAL, MIRROR_ROUNDED, MIRROR_UNCLEAR, MIRROR_DIFFERENT };

typedef struct {
    csr_view a;
    double *diagonal, *sums, *largest;
    int32_t *mirror, *needs_double; /* the worst of all entries */
} outline_row_arguments;

STEP int32_t compare_with_mirror(const csr_view *a, int64_t i, int64_t j, double entry)
{
    const int64_t place = stored_place(a, j, i);
    const double image = place < 0 ? 0 : a->values[place];
    if (image == entry)
        return place < 0 ? MIRROR_UNCLEAR : MIRROR_EQUAL;
    const double difference = fabs(entry - image), size = greater(fabs(entry), fabs(image));
    const double noise = 1e-13 * fmin(fabs(stored_entry(a, i, i)), fabs(stored_entry(a, j, j)));
    if (difference > greater(1e-4 * size, noise))
        return MIRROR_DIFFERENT;
    return place >= 0 && difference <= greater(1e-10 * size, noise) ? MIRROR_ROUNDED : MIRROR_UNCLEAR;
}

STEP void outline_row_step(const outline_row_arguments *s, int64_t i)
{
    double sum = 0, largest = 0;
    int32_t worst = shared_read(s->mirror);
    bool is_single = true;
    EACH_STORED(p, &s->a, i)
    {
        const double entry = s->a.values[p];
        sum += fabs(entry);
        largest = greater(largest, fabs(entry));
        is_single = is_single && sum <= FLT_MAX && entry == (float)entry;
        if (worst < MIRROR_DIFFERENT) {
            const int32_t found = compare_with_mirror(&s->a, i, column_at(&s->a, i, p), entry);
            worst = found > worst ? found : worst;
        }
    }
    s->diagonal[i] = stored_entry(&s->a, i, i);
    s->sums[i] = fmin(sum, DBL_MAX);
    s->largest[i] = largest;
    shared_raise(s->mirror, worst);
    shared_raise(s->needs_double, !is_single);
}

/* (A + Aᵀ) / 2, for a symmetric pattern. */
typedef struct {
    csr_view a;
    double *mean;
} average_row_arguments;

STEP void average_row_step(const average_row_arguments *s, int64_t i)
{
    EACH_STORED(p, &s->a, i)
    s->mean[p] = s->a.values[p] / 2 + stored_entry(&s->a, column_at(&s->a, i, p), i) / 2;
}

/* The largest |Aᵢⱼ| dⱼ of each row. */
typedef struct {
    csr_view a;
    const double *d;
    double *largest;
} largest_scaled_arguments;

STEP void largest_scaled_step(const largest_scaled_arguments *s, int64_t i)
{
    double largest = 0;
    EACH_STORED(p, &s->a, i)
    largest = greater(largest, fabs(s->a.values[p]) * s->d[column_at(&s->a, i, p)]);
    s->largest[i] = largest;
}

#endif
