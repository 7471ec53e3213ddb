#ifndef RITZ_BASE_SORT_H
#define RITZ_BASE_SORT_H

#include "base/scope.h"
#include "base/team.h"

/* Fills `order` with the positions of the keys, ascending. Equal keys keep their order. */
void sort_positions(int64_t count, const double *keys, int32_t *order);

/* Positions grouped by a small key, ascending within each bucket. */
typedef struct {
    int32_t count;
    int32_t *starts, *items;
} buckets;

/* Negative keys are left out. */
ritz_status sort_into_buckets(scope *s, int32_t count, const int32_t *keys, int32_t bucket_count, buckets *b);

/* The median of the positive values of all members, to within a factor of two; 0 if there is none. */
ritz_status typical_positive(team *t, int64_t count, const double *values, double *typical);

#endif
