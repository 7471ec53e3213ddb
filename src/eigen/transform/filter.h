/* Chebyshev polynomials in A = ±D^-½ K D^-½, where D is the diagonal of M and the sign puts the wanted end
 * low. A is scaled to a norm of about 1, and the values below are on that scale. */
#ifndef RITZ_EIGEN_TRANSFORM_FILTER_H
#define RITZ_EIGEN_TRANSFORM_FILTER_H

#include "base/monitor.h"
#include "eigen/problem/goal.h"
#include "vectors/operator.h"

struct eigenproblem;

typedef struct {
    const row_space *space;
    monitor *monitor;
    const linear_operator *stiffness, *mass;
    const resident_matrix *stored; /* K, or null for a callback */
    ritz_format format;
    double least_row, largest_row;   /* which set the rounding of the values */
    double unit;                     /* a quotient xᵀKx / xᵀDx times this is a value of A */
    const linear_operator *diagonal; /* D, or null for the identity */
    double top;                      /* no eigenvalue of A lies above it */
    double mass_range[2];            /* bounds on xᵀMx / xᵀDx */
    int width;                       /* of the widest block */
    float_type type;

    const double *row_scale; /* on the backend: √|unit| D^-½ */
    double *host_row_scale;
    double typical_scale; /* one of those, the same in every process */
    scope *storage;       /* of the rest, which depends on the type */
    resident_matrix *sparse;
    float *dense;
    void *current, *previous, *forcing, *product;
} filter;

/* For the wanted end of a symmetric problem. It starts in float32, unless the options forbid that. */
ritz_status filter_create(scope *s, monitor *m, const struct eigenproblem *p, int width, filter *f);
ritz_status filter_set_type(filter *f, float_type type);

/* By how much each degree raises the logarithm of a polynomial at `value` that stays within 1 from `cut` to
 * the top. */
static inline double filter_rate(const filter *f, double cut, double value)
{
    return acosh(1 + 2 * larger(cut - value, 0) / (f->top - cut));
}

/* x ← p(A) x / p(value), column by column, as a correction that is computed from the residual Kx − λMx alone.
 * Its rounding therefore shrinks with the residual (Kodali, Ramakrishnan and Motamarri, arXiv 2503.22652).
 * `lengths` are those of the residuals, and x may have any stride. */
ritz_status filter_correct(filter *f, double cut, int degree, const double *values, block residual,
                           const double *lengths, block x);

/* x ← p(A) x / p(value), for columns of about unit entries in the norm of D. */
ritz_status filter_apply(filter *f, double cut, int degree, double value, block x);

/* A random block whose entries have unit variance in the norm of D. */
ritz_status filter_random(filter *f, block x);

#endif
