/* The matrix of a linear system, examined and ready for products. */
#ifndef RITZ_LINEAR_SYSTEM_H
#define RITZ_LINEAR_SYSTEM_H

#include "matrix/symmetry.h"
#include "vectors/operator.h"

/* Within this range no square of a norm overflows, and the matrix is used without a copy. */
enum { SAFE_EXPONENT = 100 };

typedef struct {
    const matrix *given;
    matrix host;               /* mirrored, shifted and scaled */
    resident_matrix *resident; /* null for a callback */
    const linear_operator *op;
    int exponent;          /* the user's A − shift·I is ours times 2 to this */
    const double *weights; /* on the backend: 1 / Σⱼ|Aᵢⱼ|. Null if the rows are alike, or unknown. */
    double least_row;      /* the least of the largest entries of the rows that are not empty */
    double largest_row;
    bool one_signed; /* the diagonal is, as that of a definite matrix must be */
    bool dominant;   /* by so much in each row that the diagonal is preconditioner enough */
    bool knows_symmetry;
    symmetry symmetry;
} linear_system;

/* `result` must stay where it is. */
ritz_status system_create(scope *s, const row_space *space, const matrix *a,
                          const ritz_solve_options *options, linear_system *result);

/* Whether the options name something that a callback cannot serve. */
static inline bool linear_needs_entries(const ritz_solve_options *o)
{
    return o->method == RITZ_SOLVE_DIRECT ||
           (o->precond != RITZ_PRECOND_AUTO && o->precond != RITZ_PRECOND_NONE);
}

/* summary_complete, for a copy of the system's matrix. */
ritz_status system_complete(matrix *a);

/* To the rounding of an export. It looks only when first asked, since plain iterations need not know. */
bool system_is_symmetric(linear_system *system);

/* Whether, by a sample of its rows, a sparse matrix is that of a diffusion with a mild convection at most. */
bool system_is_diffusive(const linear_system *system);

/* Whether it has the long, uneven rows of elasticity on an unstructured mesh. */
bool system_is_meshed_structure(linear_system *system);

static inline bool system_has_entries(const linear_system *system)
{
    return system->resident != NULL;
}

#endif
