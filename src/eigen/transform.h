/* The operator that Lanczos runs on. All forms are self-adjoint in the inner product of M:
 *     direct      M⁻¹K                  θ = λ
 *     polynomial  p(K), with no mass    θ = p(λ)
 *     inverted    ±(K − σM)⁻¹M          θ = ±1 / (λ − σ) */
#ifndef RITZ_EIGEN_TRANSFORM_H
#define RITZ_EIGEN_TRANSFORM_H

#include "eigen/polynomial.h"

/* Each value is the sign that makes K − σM positive definite beyond that end. */
typedef enum { HIGH_END = -1, LOW_END = 1 } spectrum_end;

typedef struct {
    bool inverted;
    bool definite; /* the shift lies beyond an end of the spectrum */
    bool fixed;    /* the user's inverse, whose shift cannot move */
    double shift, sign;
    const linear_operator *inverse; /* of sign · (K − σM), or of M; null for the identity */
    polynomial polynomial;
} transform;

ritz_status transform_direct(job *j, transform *t);
/* Searches for a shift beyond one end. */
ritz_status transform_beyond(job *j, spectrum_end end, transform *t);
/* At a given shift, or as near to it as a factorization exists. */
ritz_status transform_at(job *j, double shift, double sign, transform *t);
ritz_status transform_given(job *j, transform *t);

/* Moves a shift that lies on a found value. With a singular mass, the rounding along that vector would pass
 * for the infinite values, and hide all the finite ones. */
ritz_status transform_keep_clear(job *j, transform *t);

/* Factorizes again if the job's factor has since served for something else. */
ritz_status transform_restore(job *j, const transform *t);

/* `work` is a third block of the same width. */
ritz_status transform_apply(const job *j, const transform *t, block x, block mass_x, block work, block y);

static inline double transform_value(const transform *t, double theta)
{
    if (t->polynomial.degree > 0)
        return polynomial_inverse(&t->polynomial, theta);
    return t->inverted ? t->shift + t->sign / theta : theta;
}

static inline double transform_goal_key(const job *j, const transform *t, double theta)
{
    return goal_key(&j->goal, transform_value(t, theta));
}

/* Smaller is more wanted. */
static inline double transform_key(const job *j, const transform *t, double theta)
{
    return t->inverted ? -fabs(theta) : transform_goal_key(j, t, theta);
}

/* No eigenvalue that counts as finite lies further from zero. */
double transform_reach(const pencil *p);

/* Sets the job's `infinite`. */
ritz_status transform_count_infinite(job *j);

#endif
