/* The answer so far. A vector joins it only through verification. */
#ifndef RITZ_EIGEN_VERIFY_FOUND_H
#define RITZ_EIGEN_VERIFY_FOUND_H

#include "eigen/verify/general.h"
#include "vectors/basis.h"

/* What verification measured of one vector. */
typedef struct {
    double value;      /* its Rayleigh quotient */
    double residual;   /* ‖Kx − λMx‖ / ‖Mx‖ */
    double floor;      /* what rounding alone can leave of that */
    double bound;      /* how far rounding the matrices can move the value */
    double mass_bound; /* the part of that which is due to M */
    double scale;      /* |λ|, or a stand-in if that is zero to rounding */
    double overlap;    /* its share of ‖XᵀMX − I‖², with itself and the vectors before it */
    bool orthonormal;
} pair;

typedef struct {
    const eigenproblem *problem;
    monitor *monitor;
    scope *memory;
    ritz_completeness completeness;

    /* Of a symmetric problem */
    basis locked;         /* the verified vectors; candidates wait in the storage after them */
    pair *pairs;          /* one for each column of that storage */
    double cluster_width; /* values this close count as copies, once a cluster has shown that no shift parts
                             them */
    const double *values_alone; /* a whole spectrum that was checked without vectors, or null */

    /* Of a general one: the best attempt */
    general_pairs general;
    scope *general_memory;
} found_set;

ritz_status found_create(scope *s, monitor *m, const eigenproblem *p, found_set *found);

/* Makes room for `count` candidates after the locked vectors, and returns it. */
ritz_status found_reserve(found_set *found, int count, block *candidates);

/* The key of a pair, which is infinite outside an interval. One that is on an edge, to its own rounding, lies
 * within. */
double found_key(const found_set *found, int i);
/* The positions of the locked pairs, most wanted first. */
ritz_status found_rank(const found_set *found, scope *s, int32_t **order);
/* From a point to the nearest locked value; infinite if there is none. */
double found_distance(const found_set *found, double point);

#endif
