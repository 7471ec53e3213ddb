/* The operator S that Lanczos runs on, its inner product, and the way back from its values θ to λ.
 * All forms are self-adjoint in the inner product of M:
 *
 * - direct: S = M⁻¹K, and θ = λ;
 * - polynomial: S = p(K) with no mass, and θ = p(λ);
 * - inverted: S = ±(K − σM)⁻¹M, and θ = ±1 / (λ − σ). */
#ifndef RITZ_EIGEN_TRANSFORM_TRANSFORM_H
#define RITZ_EIGEN_TRANSFORM_TRANSFORM_H

#include "eigen/problem/goal.h"
#include "eigen/transform/polynomial.h"
#include "vectors/operator.h"

typedef struct {
    const row_space *space;
    goal goal;
    const linear_operator *stiffness, *mass; /* a null M is the identity */
    bool mass_is_singular;
    bool inverted;
    bool definite;   /* the shift lies beyond an end of the spectrum */
    bool fixed;      /* the user's inverse, whose shift cannot move */
    bool looks_back; /* the values between the shift and the end come first */
    double shift, sign;
    const linear_operator *inverse; /* of sign · (K − σM), or of M; null for the identity */
    polynomial polynomial;
} transform;

/* y = S x. `work` is a third block of the same width. */
ritz_status transform_apply(const transform *t, block x, block mass_x, block work, block y);

static inline double transform_value(const transform *t, double theta)
{
    if (t->polynomial.degree > 0)
        return polynomial_inverse(&t->polynomial, theta);
    return t->inverted ? t->shift + t->sign / theta : theta;
}

static inline double transform_goal_key(const transform *t, double theta)
{
    return goal_key(&t->goal, transform_value(t, theta));
}

/* In what order Lanczos takes the values. Smaller comes first. */
static inline double transform_key(const transform *t, double theta)
{
    if (t->looks_back)
        return theta < 0 ? theta : 1 / theta;
    return t->inverted ? -fabs(theta) : transform_goal_key(t, theta);
}

#endif
