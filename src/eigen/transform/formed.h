/* A general problem as dense matrices on the host, column-major: A alone, or the pencil A x = μ B x. A
 * quadratic problem has that of twice the order, whose vectors are x above μx. */
#ifndef RITZ_EIGEN_TRANSFORM_FORMED_H
#define RITZ_EIGEN_TRANSFORM_FORMED_H

#include "dense/schur.h"
#include "eigen/problem/problem.h"

typedef struct {
    const eigenproblem *problem;
    int64_t order;
    scalar *a, *b; /* the second is null for the identity */
    double unit;   /* λ = unit · μ */
} formed_pencil;

ritz_status formed_create(scope *s, const eigenproblem *p, formed_pencil *f);
ritz_status formed_fill(const formed_pencil *f);

/* Overwrites the matrices. The values are the problem's, and so are the first rows of the vectors. */
ritz_status formed_spectrum(const formed_pencil *f, bool balances, const dense_spectrum *all);

#endif
