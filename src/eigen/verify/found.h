/* The answer so far. A pair joins it only through verification. */
#ifndef RITZ_EIGEN_VERIFY_FOUND_H
#define RITZ_EIGEN_VERIFY_FOUND_H

#include "dense/schur.h"
#include "eigen/problem/problem.h"
#include "vectors/basis.h"

/* What verification measured of one vector. In real arithmetic a conjugate pair takes two columns, as in
 * dense/schur.h, and both have the same measures. */
typedef struct {
    double value, imaginary; /* of a symmetric problem, its Rayleigh quotient */
    double residual;   /* ‖Kx − λMx‖ / ‖Mx‖, where a quadratic problem has −(C + λM) for M */
    double floor;      /* what rounding alone can leave of that */
    double bound;      /* how far rounding the matrices can move the value */
    double mass_bound; /* the part of that which is due to M */
    double scale;      /* |λ|, or a stand-in if that is zero to rounding */
    /* Of a symmetric problem: its share of ‖XᵀMX − I‖², with itself and the vectors before it */
    double overlap;
    bool is_oblique; /* that is too large */
    /* Of a general one, as sensitivity.h sets them */
    bool fits, is_sure;
    double condition, error;
} pair;

static inline double complex pair_value(const pair *p)
{
    return p->value + p->imaginary * I;
}

/* The column of the other part of its vector, counted from its own: 1, −1, or 0 if there is none. */
static inline int pair_partner(const pair *p)
{
    return conjugate_partner(p->imaginary);
}

enum { MOST_REMARKS = 4 };

typedef struct {
    const eigenproblem *problem;
    monitor *monitor;
    scope *memory;
    ritz_completeness completeness;
    basis locked;         /* the verified vectors; candidates wait in the storage after them */
    pair *pairs;          /* one for each column of that storage */
    bool lacks_vectors;   /* a whole spectrum was checked without them, so the storage is not used */
    double cluster_width; /* values this close count as copies, once a cluster has shown that no shift parts
                             them */
    const char *remarks[MOST_REMARKS]; /* notes that hold only while these pairs are kept; some may be null */
} found_set;

ritz_status found_create(scope *s, monitor *m, const eigenproblem *p, found_set *found);

/* Makes room for `count` candidates after the locked vectors, and returns it. */
ritz_status found_reserve(found_set *found, int count, block *candidates);

/* Drops all but some columns. The rest close up in their order, and `first_moved` gets the first that has
 * moved. */
ritz_status found_keep(found_set *found, const int32_t *picks, int count, int *first_moved);

/* Locks some columns of `from` in place of those held. The two sets may be one. */
ritz_status found_take(found_set *found, const found_set *from, const int32_t *picks, int count);

/* The key of a pair, which is infinite outside an interval. One that is on an edge, to its own rounding, lies
 * within. */
double found_key(const found_set *found, int i);

/* The positions of the locked pairs, most wanted first. */
ritz_status found_rank(const found_set *found, scope *s, int32_t **order);

/* From a point to the nearest locked value; infinite if there is none. */
double found_distance(const found_set *found, double point);

#endif
