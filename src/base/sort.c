#include "base/sort.h"

#include <stdlib.h>

#include "base/arithmetic.h"

static int compare_positions(const void *left, const void *right, void *keys)
{
    const int32_t i = *(const int32_t *)left, j = *(const int32_t *)right;
    const double a = ((const double *)keys)[i], b = ((const double *)keys)[j];
    return a < b ? -1 : a > b ? 1 : (i > j) - (i < j);
}

void sort_positions(int64_t count, const double *keys, int32_t *order)
{
    for (int64_t i = 0; i < count; i++)
        order[i] = (int32_t)i;
    qsort_r(order, (size_t)count, sizeof *order, compare_positions, (void *)keys);
}

ritz_status sort_into_buckets(scope *s, int32_t count, const int32_t *keys, int32_t bucket_count, buckets *b)
{
    int32_t *starts = NEW_ZEROS(s, int32_t, (int64_t)bucket_count + 2);
    *b = (buckets){bucket_count, starts, NEW(s, int32_t, count)};
    TRY(s->status);
    for (int32_t i = 0; i < count; i++)
        if (keys[i] >= 0)
            starts[keys[i] + 2]++;
    for (int32_t key = 1; key < bucket_count; key++)
        starts[key + 1] += starts[key];
    for (int32_t i = 0; i < count; i++)
        if (keys[i] >= 0)
            b->items[starts[keys[i] + 1]++] = i;
    return RITZ_OK;
}

ritz_status typical_positive(team *t, int64_t count, const double *values, double *typical)
{
    enum { LOWEST = DBL_MIN_EXP - DBL_MANT_DIG, EXPONENTS = DBL_MAX_EXP - LOWEST };
    double histogram[EXPONENTS] = {0}, positive = 0, seen = 0;
#pragma omp parallel for reduction(+ : histogram) if (count > 64 * EXPONENTS)
    for (int64_t i = 0; i < count; i++)
        if (values[i] > 0)
            histogram[ilogb(smaller(values[i], DBL_MAX)) - LOWEST]++;
    TRY(team_sum(t, histogram, EXPONENTS));
    for (int e = 0; e < EXPONENTS; e++)
        positive += histogram[e];
    *typical = 0;
    for (int e = 0; 2 * seen < positive; e++) {
        seen += histogram[e];
        *typical = ldexp(1, e + LOWEST);
    }
    return RITZ_OK;
}
