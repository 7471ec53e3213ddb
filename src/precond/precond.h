/* Preconditioners: operators that stand in for A⁻¹, set up and applied on the backend that holds A. */
#ifndef RITZ_PRECOND_PRECOND_H
#define RITZ_PRECOND_PRECOND_H

#include "vectors/operator.h"

typedef struct precond precond;

typedef enum { PRECOND_NONE, PRECOND_JACOBI, PRECOND_BLOCK_JACOBI, PRECOND_ILU0, PRECOND_AMG } precond_kind;

/* For any but RITZ_PRECOND_AUTO. */
static inline precond_kind precond_kind_of(ritz_precond asked)
{
    static const precond_kind kinds[] = {[RITZ_PRECOND_NONE] = PRECOND_NONE,
                                         [RITZ_PRECOND_JACOBI] = PRECOND_JACOBI,
                                         [RITZ_PRECOND_ILU0] = PRECOND_ILU0,
                                         [RITZ_PRECOND_AMG] = PRECOND_AMG,
                                         [RITZ_PRECOND_BLOCK_JACOBI] = PRECOND_BLOCK_JACOBI};
    return kinds[asked];
}

/* The order of ILU(0). The matrix's own needs fewer iterations, and colours need fewer steps in each. */
typedef enum { ORDERING_AUTO, ORDERING_LEVELS, ORDERING_COLOURS } precond_ordering;

/* Zeros are the defaults. */
typedef struct {
    precond_kind kind;
    precond_ordering ordering;
    int block_size; /* consecutive unknowns that belong to one node, up to 8; 0 detects it */
    bool symmetric; /* A is; the operator is then symmetric positive definite, as CG and MINRES need */
    bool may_be_indefinite; /* then AMG across processes keeps to their blocks, where it stays definite */
    bool double_only;       /* AMG keeps no level in float32 */
    bool parallel_roots;    /* AMG on a CPU forms the aggregates that it would on a GPU */
    /* For AMG's rigid-body modes: points × dimensions, on the host, read only by precond_create. Each point
     * is a node, and stands for rows / points consecutive unknowns. */
    const double *coordinates;
    int64_t points;
    int dimensions;
} precond_options;

/* `a` and `space` outlive the result. AMG expects the user's unknowns: scale A by one number or not at all.
 * RITZ_BAD_INPUT means that this kind does not suit the matrix or the options, and the message says why. */
ritz_status precond_create(scope *s, const resident_matrix *a, const row_space *space,
                           const precond_options *options, precond **p);

/* Takes new values in the same pattern, and keeps orderings, aggregates and symbolic products. `a` replaces
 * the earlier matrix, which may be gone. After a failure the operator is void until a refresh succeeds. */
ritz_status precond_refresh(precond *p, const resident_matrix *a);

/* For packed blocks of any width. Null, the identity, for PRECOND_NONE. It lasts through a refresh. */
const linear_operator *precond_operator(const precond *p);

/* If the operator multiplies row i by a number, those numbers, on the backend, for fused updates; or null. */
const double *precond_diagonal(const precond *p);

/* For reports. It starts with the option's word, as in "amg (4 levels, complexity 1.31, float32)". */
const char *precond_name(const precond *p);

#endif
