#ifndef RITZ_BASE_SORT_H
#define RITZ_BASE_SORT_H

#include "base/team.h"

/* Fills `order` with the positions of the keys, ascending. Equal keys keep their order. */
void sort_positions(int64_t count, const double *keys, int32_t *order);

/* The median of the positive values of all members, to within a factor of two; 0 if there is none. */
ritz_status typical_positive(team *t, int64_t count, const double *values, double *typical);

#endif
