/* A dense symmetric problem on the host, solved and checked with no set-up. It leaves what it cannot
 * vouch for to the eigensolver. */
#ifndef RITZ_DENSE_DIRECT_H
#define RITZ_DENSE_DIRECT_H

#include "backend/backend.h"

/* The ranks first … first + count − 1; or, if the edges differ, the values in (low, high]. */
typedef struct {
    int first, count;
    double low, high;
} dense_part;

/* Turns a part by values into one by ranks, given all values. */
dense_part dense_part_within(dense_part part, int order, const double *values);

typedef struct {
    view a, b;     /* `b` has no data for the identity */
    bool is_upper; /* the triangle that is read */
    dense_part part;
    double *values;
    scalar *vectors; /* packed to the count, with one a column; may be null */
} dense_request;

/* Sets `found` to the count, or to −1 if it cannot vouch for the answer. */
ritz_status dense_solve_directly(const dense_request *request, int *found);

#endif
