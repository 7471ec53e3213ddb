/* The engines behind factor.h. */
#ifndef RITZ_FACTOR_ENGINE_H
#define RITZ_FACTOR_ENGINE_H

#include "factor/combination.h"
#include "factor/factor.h"

/* A pivoted factorization on the host, of D(αA + βB)D, given the diagonal of D. LU scales by itself, and
 * takes a null D. */
typedef struct host_engine {
    const char *name;
    void *state;
    factor_cost cost;
    ritz_status (*compute)(void *state, const combination *c, const double *d, inertia *counts);
    /* In place, for `count` vectors that lie one after another. */
    ritz_status (*solve)(void *state, int count, scalar *vectors);
} host_engine;

ritz_status mumps_create(scope *s, const combination *pattern, bool is_lu, host_engine *engine);
ritz_status mumps_null_rows(const combination *c, const double *d, bool *is_null);

/* For a complex Hermitian pair, which MUMPS does not take: the real one of twice the order. That costs what a
 * complex LU would, and gives the inertia too. */
ritz_status embedded_mumps_create(scope *s, const combination *pattern, host_engine *engine);

/* A sparse LU with no dense fronts. It leaves the engine as it is unless the factor will be light. Where
 * pivoting makes that untrue, MUMPS takes the engine's place. */
ritz_status light_lu_create(scope *s, const combination *pattern, host_engine *engine);
ritz_status bunch_kaufman_create(scope *s, int64_t order, host_engine *engine);

/* A dense Cholesky factorization on the backend. */
typedef struct cholesky cholesky;

factor_cost cholesky_cost(const backend *b, int64_t order);
ritz_status cholesky_create(scope *s, const resident_matrix *a, const resident_matrix *b, cholesky **c);
ritz_status cholesky_compute(cholesky *c, double alpha, double beta, bool *definite);
ritz_status cholesky_lifted_definite(cholesky *c, double alpha, double beta, block y, bool *definite);
ritz_status cholesky_solve(const cholesky *c, block x, block y);

typedef struct dense_lu dense_lu;

factor_cost dense_lu_cost(int64_t order);
ritz_status dense_lu_create(scope *s, const resident_matrix *a, const resident_matrix *b, dense_lu **f);
ritz_status dense_lu_compute(dense_lu *f, double alpha, scalar beta, bool *singular);
/* In place, for vectors that are the rows of an array on the backend. */
ritz_status dense_lu_solve(const dense_lu *f, view vectors);

#endif
