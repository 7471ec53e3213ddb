/* The operator S that Arnoldi runs on, for a problem that need not be symmetric. With T(σ) = K − σM, or
 * K + σC + σ²M for a quadratic problem:
 *
 * - direct: S = M⁻¹K, and θ = λ;
 * - inverted: S = T(σ)⁻¹M, and θ = 1 / (λ − σ);
 * - linearized: the same for the pencil of twice the order whose vectors are x above λx / γ. It takes one
 *   solve with T(σ). */
#ifndef RITZ_EIGEN_TRANSFORM_GENERAL_H
#define RITZ_EIGEN_TRANSFORM_GENERAL_H

#include "eigen/problem/problem.h"

#define SINGULAR_MASS                                                                                        \
    "the mass matrix is singular, so some eigenvalues are infinite; `shift` finds the finite ones"

typedef struct {
    const eigenproblem *problem;
    monitor *monitor;
    scope *memory;
    row_space space; /* of the vectors of S */
    linear_operator op;
    const linear_operator *inverse; /* of M, or of T(σ) */
    scalar pole;                    /* σ */
    double gamma;

    factor *factor; /* null unless the inverse is a factorization */
    int factorizations;
    scope *pole_memory;      /* of what a quadratic problem makes anew for each pole */
    linear_operator shifted; /* T(σ) */
} general_transform;

/* `t` must stay where it is. It has no operator until one of the next two has been called. */
ritz_status general_transform_create(scope *s, monitor *m, const eigenproblem *p, general_transform *t);
ritz_status general_transform_direct(general_transform *t);

/* A pole that is an eigenvalue is nudged aside, and that of the user's inverse stays. `reach` is about how
 * far the wanted values lie from it, or 0 if that is not known. */
ritz_status general_transform_invert(general_transform *t, scalar pole, double reach);

/* The x of each vector of S. */
static inline block general_transform_vectors(const general_transform *t, block z)
{
    return (block){t->problem->space, z.data, z.width, z.stride};
}

#endif
