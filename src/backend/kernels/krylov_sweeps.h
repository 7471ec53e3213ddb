/* What each sweep does to one entry, and then to the scalars. Both backends compile this. An entry reads all
 * its operands before it writes any, since without a preconditioner some vectors are the same. */
#ifndef RITZ_BACKEND_KERNELS_KRYLOV_SWEEPS_H
#define RITZ_BACKEND_KERNELS_KRYLOV_SWEEPS_H

#include <float.h>
#include <math.h>

#include "backend/kernels/krylov.h"

/* Inlined, a sweep loses the branches of the others. */
#define SWEEP_FUNCTION SHARED_FUNCTION __attribute__((always_inline))

typedef struct {
    scalar first, second;
} sweep_terms;

SWEEP_FUNCTION sweep_terms terms_of(scalar first, scalar second)
{
    const sweep_terms terms = {first, second};
    return terms;
}

SWEEP_FUNCTION scalar times_diagonal(const krylov_vectors *v, int64_t i, scalar value)
{
    return v->diagonal ? v->diagonal[i] * value : value;
}

/* A term of a sum that symmetry makes real. */
SWEEP_FUNCTION double real_dot(scalar x, scalar y)
{
    return scalar_real(scalar_conj(x) * y);
}

SWEEP_FUNCTION bool is_usable_divisor(double value)
{
    return fabs(value) >= DBL_MIN && fabs(value) <= DBL_MAX;
}

SWEEP_FUNCTION void record_step(krylov_scalars *s, double residual)
{
    s->history[s->steps++ % KRYLOV_BATCH] = residual;
    if (residual <= s->target)
        s->outcome = KRYLOV_REACHED;
    else if (!(residual <= DBL_MAX))
        s->outcome = KRYLOV_BREAKDOWN;
}

/* ---- The true residual: u holds b, and r at first Ax. Its norm is summed plain and with `diagonal` as
 * weights ---- */

SWEEP_FUNCTION sweep_terms store_residual(const krylov_vectors *v, int64_t i, scalar r)
{
    const scalar weighted = times_diagonal(v, i, r);
    v->r[i] = r;
    return terms_of(scalar_abs_squared(r), scalar_abs_squared(weighted));
}

/* q holds |A||x|. */
SWEEP_FUNCTION sweep_terms drop_rounding(const krylov_vectors *v, int64_t i)
{
    const scalar r = v->r[i];
    return store_residual(
        v, i, scalar_abs(r) <= 4 * DBL_EPSILON * (scalar_real(v->q[i]) + scalar_abs(v->u[i])) ? 0 : r);
}

/* ---- CG: direction p, q = Ap, z = Mr or r. x lags by αp, which saves a pass over p. ---- */

SWEEP_FUNCTION sweep_terms cg_direction(const krylov_vectors *v, const krylov_scalars *s, int64_t i)
{
    const scalar x = v->x[i], p = v->p[i], z = times_diagonal(v, i, v->z[i]);
    v->x[i] = x + s->alpha * p;
    v->p[i] = z + s->beta * p;
    return terms_of(0, 0);
}

SWEEP_FUNCTION void cg_turn(krylov_scalars *s, double rho)
{
    if (!is_usable_divisor(rho)) {
        s->outcome = KRYLOV_BREAKDOWN;
        return;
    }
    s->beta = s->steps == 0 ? 0 : rho / s->rho;
    s->rho = rho;
}

SWEEP_FUNCTION void cg_choose_length(krylov_scalars *s, double curvature)
{
    s->indefinite |= s->steps > 0 && (curvature < 0) != (s->curvature < 0);
    s->curvature = curvature;
    if (!is_usable_divisor(curvature))
        s->outcome = KRYLOV_BREAKDOWN;
    else if (s->indefinite && s->demands_definite)
        s->outcome = KRYLOV_INDEFINITE;
    s->alpha = s->outcome == KRYLOV_RUNNING ? s->rho / curvature : 0;
}

/* ---- MINRES: Lanczos vector u of length β, z = Mu, q = Az. The vector before u is in w at first, and is
 * replaced by the one after it. ---- */

SWEEP_FUNCTION sweep_terms minres_alpha(const krylov_vectors *v, const krylov_scalars *s, int64_t i)
{
    const scalar z = v->z[i], w = s->minres.inverse_beta * v->q[i] - s->minres.ratio * v->w[i];
    v->w[i] = w;
    return terms_of(real_dot(z, w), 0);
}

SWEEP_FUNCTION sweep_terms minres_lanczos(const krylov_vectors *v, const krylov_scalars *s, int64_t i)
{
    const scalar w = v->w[i] - s->alpha * s->minres.inverse_beta * v->u[i];
    v->w[i] = w;
    return terms_of(scalar_abs_squared(w), 0);
}

/* Here u is the next Lanczos vector, and p and w are the last two directions, of which w is replaced. The
 * residual is carried along because the rotations know only its norm under M. */
SWEEP_FUNCTION sweep_terms minres_update(const krylov_vectors *v, const krylov_scalars *s, int64_t i)
{
    const scalar w = s->minres.inverse_gamma * (s->minres.inverse_beta * v->z[i] -
                                                s->minres.epsilon * v->w[i] - s->minres.delta * v->p[i]);
    const scalar x = v->x[i] + s->minres.phi * w;
    const scalar r =
        s->minres.sine * s->minres.sine * v->r[i] - s->minres.phi * s->minres.inverse_gamma * v->u[i];
    v->w[i] = w;
    v->x[i] = x;
    v->r[i] = r;
    return terms_of(scalar_abs_squared(r), 0);
}

SWEEP_FUNCTION void minres_start(krylov_scalars *s, double beta_squared)
{
    if (!(beta_squared > 0)) {
        s->outcome = KRYLOV_BAD_PRECONDITIONER;
        return;
    }
    s->beta = s->minres.next_phi = sqrt(beta_squared);
    s->minres.inverse_beta = 1 / s->beta;
    s->minres.cosine = -1;
}

/* Extends the QR factorization of the tridiagonal matrix by a column. */
SWEEP_FUNCTION void minres_rotate(krylov_scalars *s, double beta_squared)
{
    const double beta = sqrt(fabs(beta_squared)), cosine = s->minres.cosine, sine = s->minres.sine;
    const double diagonal = sine * s->minres.next_delta - cosine * s->alpha, gamma = hypot(diagonal, beta);
    s->minres.norm = fmax(s->minres.norm, hypot(s->alpha, beta));
    s->minres.epsilon = s->minres.next_epsilon;
    s->minres.delta = cosine * s->minres.next_delta + sine * s->alpha;
    s->minres.next_epsilon = sine * beta;
    s->minres.next_delta = -cosine * beta;
    if (beta_squared < 0)
        s->outcome = KRYLOV_BAD_PRECONDITIONER;
    else if (hypot(diagonal, s->minres.next_delta) <= s->null_ratio * s->minres.norm)
        s->outcome = KRYLOV_LEAST_SQUARES;
    else if (!is_usable_divisor(gamma))
        s->outcome = KRYLOV_BREAKDOWN;
    if (s->outcome != KRYLOV_RUNNING)
        return;
    s->minres.inverse_gamma = 1 / gamma;
    s->minres.cosine = diagonal / gamma;
    s->minres.sine = beta / gamma;
    s->minres.phi = s->minres.cosine * s->minres.next_phi;
    s->minres.next_phi *= s->minres.sine;
    s->minres.previous_beta = s->beta;
    s->beta = beta;
}

SWEEP_FUNCTION void minres_move_on(krylov_scalars *s, double residual)
{
    record_step(s, residual);
    if (s->outcome == KRYLOV_RUNNING && !is_usable_divisor(s->beta))
        s->outcome = KRYLOV_BREAKDOWN;
    if (s->outcome != KRYLOV_RUNNING)
        return;
    s->minres.inverse_beta = 1 / s->beta;
    s->minres.ratio = s->beta / s->minres.previous_beta;
}

/* ---- BiCGSTAB: shadow residual w, direction p, q = AMp. In the second half z = Mr and u = Az. ---- */

/* A cosine below this is all rounding. */
#define BICGSTAB_LEAST_COSINE DBL_EPSILON

SWEEP_FUNCTION sweep_terms bicgstab_update(const krylov_vectors *v, const krylov_scalars *s, int64_t i)
{
    const scalar x = v->x[i] + s->bicgstab.alpha * v->p[i] + s->bicgstab.omega * v->z[i], shadow = v->w[i];
    const scalar r = v->r[i] - s->bicgstab.omega * v->u[i];
    v->x[i] = x;
    v->r[i] = r;
    return terms_of(scalar_abs_squared(r), scalar_conj(shadow) * r);
}

SWEEP_FUNCTION void bicgstab_choose_alpha(krylov_scalars *s, scalar product, double length_squared)
{
    if (scalar_abs(product) > BICGSTAB_LEAST_COSINE * s->length * sqrt(length_squared))
        s->bicgstab.alpha = s->bicgstab.rho / product;
    else
        s->outcome = KRYLOV_BREAKDOWN;
}

/* The ω that minimizes the residual is near 0 where A is nearly skew, and the next ρ would then drown in
 * rounding. So it is kept away from 0, as Sleijpen and van der Vorst do. That only slows a matrix that has
 * shown itself nearly definite. `curvature` holds ‖r‖. */
SWEEP_FUNCTION void bicgstab_choose_omega(krylov_scalars *s, scalar product, double length_squared)
{
    const double lengths = s->curvature * sqrt(length_squared);
    s->bicgstab.best_cosine = fmax(s->bicgstab.best_cosine, scalar_abs(product) / lengths);
    const double kept = fmax(scalar_abs(product), (s->bicgstab.best_cosine < 0.8 ? 0.3 : 0.02) * lengths);
    s->bicgstab.omega = is_usable_divisor(length_squared) ? kept * scalar_sign(product) / length_squared : 0;
}

SWEEP_FUNCTION void bicgstab_turn(krylov_scalars *s, double residual, scalar rho)
{
    record_step(s, residual);
    if (s->outcome != KRYLOV_RUNNING)
        return;
    if (scalar_abs(rho) > BICGSTAB_LEAST_COSINE * s->length * residual && s->bicgstab.omega != 0)
        s->bicgstab.beta = rho / s->bicgstab.rho * (s->bicgstab.alpha / s->bicgstab.omega);
    else
        s->outcome = KRYLOV_BREAKDOWN;
    s->bicgstab.rho = rho;
}

/* ---- All sweeps. `sweep` is a constant wherever these are compiled. ---- */

SWEEP_FUNCTION bool sweep_has_sums(krylov_sweep sweep)
{
    return sweep != SWEEP_CG_DIRECTION && sweep != SWEEP_BICGSTAB_DIRECTION;
}

/* ---- Plain Lanczos: r is the newest vector and p the one before, of the lengths `length` and `rho`; q is at
 * first Ar. The history takes α and β of each step in turn. ---- */

SWEEP_FUNCTION sweep_terms lanczos_alpha(const krylov_vectors *v, const krylov_scalars *s, int64_t i)
{
    const scalar q = 1 / s->length * v->q[i] - s->length / s->rho * v->p[i];
    v->q[i] = q;
    return terms_of(real_dot(v->r[i], q), 0);
}

SWEEP_FUNCTION sweep_terms lanczos_beta(const krylov_vectors *v, const krylov_scalars *s, int64_t i)
{
    const scalar q = v->q[i] - s->alpha / s->length * v->r[i];
    v->q[i] = q;
    return terms_of(scalar_abs_squared(q), 0);
}

SWEEP_FUNCTION void lanczos_move_on(krylov_scalars *s, double beta)
{
    s->history[2 * s->steps % KRYLOV_BATCH] = s->alpha;
    s->history[2 * s->steps % KRYLOV_BATCH + 1] = beta;
    if (!(beta > 16 * DBL_EPSILON * (fabs(s->alpha) + (s->steps > 0 ? s->length : 0))))
        s->outcome = KRYLOV_BREAKDOWN;
    s->steps++;
    s->rho = s->length;
    s->length = beta;
}

SWEEP_FUNCTION sweep_terms sweep_entry(krylov_sweep sweep, const krylov_vectors *v, const krylov_scalars *s,
                                       int64_t i)
{
    switch (sweep) {
    case SWEEP_MAGNITUDE: /* the second sum cannot overflow */
        return terms_of(scalar_abs(v->x[i]), 0x1p-64 * scalar_abs(v->x[i]));
    case SWEEP_RESIDUAL:
        return store_residual(v, i, v->u[i] - v->r[i]);
    case SWEEP_DROP_ROUNDING:
        return drop_rounding(v, i);
    case SWEEP_CG_RHO:
        return terms_of(real_dot(v->r[i], times_diagonal(v, i, v->z[i])), 0);
    case SWEEP_CG_DIRECTION:
        return cg_direction(v, s, i);
    case SWEEP_CG_CURVATURE:
        return terms_of(real_dot(v->p[i], v->q[i]), 0);
    case SWEEP_CG_RESIDUAL:
    case SWEEP_BICGSTAB_HALF: {
        const scalar r = v->r[i] -
                         (sweep == SWEEP_CG_RESIDUAL ? s->alpha * v->q[i] : s->bicgstab.alpha * v->q[i]),
                     z = times_diagonal(v, i, r);
        v->r[i] = r;
        return terms_of(scalar_abs_squared(r), real_dot(r, z));
    }
    case SWEEP_MINRES_START:
    case SWEEP_MINRES_BETA:
        return terms_of(real_dot(v->u[i], v->z[i]), 0);
    case SWEEP_MINRES_ALPHA:
        return minres_alpha(v, s, i);
    case SWEEP_MINRES_LANCZOS:
        return minres_lanczos(v, s, i);
    case SWEEP_MINRES_UPDATE:
        return minres_update(v, s, i);
    case SWEEP_LANCZOS_ALPHA:
        return lanczos_alpha(v, s, i);
    case SWEEP_LANCZOS_BETA:
        return lanczos_beta(v, s, i);
    case SWEEP_BICGSTAB_START:
        return terms_of(scalar_conj(v->w[i]) * v->r[i], scalar_abs_squared(v->w[i]));
    case SWEEP_BICGSTAB_DIRECTION:
        v->p[i] = v->r[i] + s->bicgstab.beta * (v->p[i] - s->bicgstab.omega * v->q[i]);
        return terms_of(0, 0);
    case SWEEP_BICGSTAB_ALPHA:
        return terms_of(scalar_conj(v->w[i]) * v->q[i], scalar_abs_squared(v->q[i]));
    case SWEEP_BICGSTAB_OMEGA:
        return terms_of(scalar_conj(v->u[i]) * v->r[i], scalar_abs_squared(v->u[i]));
    default:
        return bicgstab_update(v, s, i);
    }
}

SWEEP_FUNCTION void sweep_scalars(krylov_sweep sweep, krylov_scalars *s)
{
    const double first = scalar_real(s->sums[0]), second = scalar_real(s->sums[1]);
    switch (sweep) {
    case SWEEP_CG_RHO:
        cg_turn(s, first);
        break;
    case SWEEP_CG_CURVATURE:
        cg_choose_length(s, first);
        break;
    case SWEEP_CG_RESIDUAL:
        record_step(s, sqrt(first));
        if (s->outcome == KRYLOV_RUNNING && !s->preconditioned)
            cg_turn(s, second);
        break;
    case SWEEP_MINRES_START:
        minres_start(s, first);
        break;
    case SWEEP_MINRES_ALPHA:
        s->alpha = first * s->minres.inverse_beta;
        break;
    case SWEEP_MINRES_LANCZOS:
    case SWEEP_MINRES_BETA:
        if (s->preconditioned == (sweep == SWEEP_MINRES_BETA))
            minres_rotate(s, first);
        break;
    case SWEEP_MINRES_UPDATE:
        minres_move_on(s, sqrt(first));
        break;
    case SWEEP_LANCZOS_ALPHA:
        s->alpha = first / s->length;
        break;
    case SWEEP_LANCZOS_BETA:
        lanczos_move_on(s, sqrt(first));
        break;
    case SWEEP_BICGSTAB_START:
        s->bicgstab.rho = s->sums[0];
        s->length = sqrt(second);
        break;
    case SWEEP_BICGSTAB_ALPHA:
        bicgstab_choose_alpha(s, s->sums[0], second);
        break;
    case SWEEP_BICGSTAB_HALF:
        s->curvature = sqrt(first);
        break;
    case SWEEP_BICGSTAB_OMEGA:
        bicgstab_choose_omega(s, s->sums[0], second);
        break;
    case SWEEP_BICGSTAB_UPDATE:
        bicgstab_turn(s, sqrt(first), s->sums[1]);
        break;
    default:
        break;
    }
}

/* The norm of a vector after the second pass of Gram–Schmidt, from the dots before it. If that pass takes
 * most of the vector, what the first left was rounding within the basis. */
SWEEP_FUNCTION double norm_after_projection(int64_t size, const scalar *dots)
{
    double taken = 0;
    for (int64_t j = 0; j < size; j++)
        taken += scalar_abs_squared(dots[j]);
    const double squared = scalar_real(dots[size]);
    return taken > 0.5 * squared || squared < DBL_MIN / DBL_EPSILON ? 0 : sqrt(squared - taken);
}

#endif
