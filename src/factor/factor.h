/* Factorizations of αA + βB, for one pair of matrices and any number of α and β: Cholesky or LDLᵀ if both are
 * symmetric, and otherwise LU. Solves take blocks on the matrices' backend. */
#ifndef RITZ_FACTOR_FACTOR_H
#define RITZ_FACTOR_FACTOR_H

#include "factor/cost.h"
#include "vectors/operator.h"

typedef struct factor factor;

typedef enum { STRUCTURE_SYMMETRIC, STRUCTURE_GENERAL } matrix_structure;

typedef struct {
    bool singular; /* a pivot was exactly zero; nothing can be solved, and the count is void */
    bool doubtful; /* pivots grew so much that the count is no proof; only factor_inertia leaves this set */
    int64_t negative; /* eigenvalues of a symmetric combination */
    /* Without pivoting, how far the counted matrix may lie from the true one, as a share of its rows.
     * Infinite if the counts mean nothing. */
    double error;
} inertia;

/* Only chooses; the ordering and the memory wait until they are needed. A null B is the identity. */
ritz_status factor_create(scope *s, const resident_matrix *a, const resident_matrix *b,
                          matrix_structure structure, ritz_factor kind, factor **f);

/* Ends its use before its scope ends. */
void factor_release(factor *f);

/* After the values of the matrices have changed in place. The ordering stays. */
void factor_forget(factor *f);

/* Before the ordering is needed. Null keeps none. */
void factor_keep_ordering(factor *f, ritz_ordering *kept);

/* Before the first factorization: what it must leave free on the backend, and how many rounds of a few
 * factorizations and some dozen solves will follow. */
void factor_expect(factor *f, double solver_bytes, double rounds);
/* From now on the multifrontal engine, whose pivots may grow, refines each solve by one step. False if it
 * already did, or is not in use. */
bool factor_refine_solves(factor *f);
/* Starts the ordering in the background. */
ritz_status factor_prefetch(factor *f);

/* What a definite combination will cost. */
ritz_status factor_estimate(factor *f, factor_cost *cost);

/* Both replace the factorization held, unless it is the one asked for. The second is for symmetric matrices:
 * it can be cheaper, and holds a factorization only if it finds the combination positive definite. */
ritz_status factor_compute(factor *f, double alpha, scalar beta, inertia *counts);
ritz_status factor_definite(factor *f, double alpha, double beta, bool *definite);
/* Only counts, and may hold no factorization afterwards. Unless it is `thorough`, it leaves a doubt standing
 * where it would otherwise turn to a slower engine. */
ritz_status factor_inertia(factor *f, double alpha, double beta, bool thorough, inertia *counts);

/* Whether αA + βB + YYᵀ is positive definite. It holds no factorization afterwards. */
bool factor_can_lift(const factor *f);
ritz_status factor_lifted_definite(factor *f, double alpha, double beta, block y, bool *definite);

/* The inverse of whichever factorization is held when it is applied. */
const linear_operator *factor_inverse(const factor *f);

/* What made the factorization held, for reports. */
const char *factor_name(const factor *f);
int64_t factor_count(const factor *f);
/* Those of the latest factorization. */
inertia factor_counts(const factor *f);
/* The flops and entries of one factorization, once one has been made. */
factor_cost factor_size(const factor *f);

/* Marks rows whose removal leaves αA + βB regular: one for each direction in which it is zero to rounding. */
ritz_status factor_null_rows(const matrix *a, const matrix *b, double alpha, double beta, bool *is_null);

#endif
