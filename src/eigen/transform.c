#include "eigen/transform.h"

#include "eigen/pencil.h"
#include "linear/inverse.h"

enum { MOST_NUDGES = 8, LARGEST_FACTORIZED_MASS = 200000 };

/* Of a typical row: clear of the rounding of rigid-body modes, yet below the first mode of most models. */
static const double first_offset = 1e-10;

static ritz_status invert_diagonal_mass(job *j, const linear_operator **inverse)
{
    matrix *reciprocal = NULL;
    const resident_matrix *stored = NULL;
    TRY(matrix_create_diagonal(j->memory, j->space.local, NULL, &reciprocal));
    for (int64_t i = 0; i < reciprocal->rows; i++)
        reciprocal->values[i] = 1 / matrix_entry(j->pencil.stored_mass->host, i, i);
    return pencil_operator(j, reciprocal, 0, &stored, inverse);
}

static ritz_status factorize_mass(job *j, const linear_operator **inverse)
{
    factor *f = NULL;
    bool definite = false;
    const char *phase = job_enter(j, "factorize");
    TRY(factor_create(j->memory, j->pencil.stored_mass, j->pencil.stored_mass, j->options->factor, &f));
    TRY(factor_definite(f, 1, 0, &definite));
    job_enter(j, phase);
    *inverse = factor_inverse(f);
    return definite ? RITZ_OK : FAIL(RITZ_BAD_INPUT, "the mass matrix is not positive definite");
}

/* Conjugate gradients take some fifty products on a well-conditioned mass, and never any fill. */
static bool iterates_on_mass(const job *j)
{
    const pencil *p = &j->pencil;
    return !p->stored_mass || (p->mass_is_benign && j->options->factor == RITZ_FACTOR_AUTO &&
                               (j->space.global > LARGEST_FACTORIZED_MASS || !job_may_factorize(j)));
}

static ritz_status iterate_on_mass(job *j, const linear_operator **inverse)
{
    const resident_matrix *stored = j->pencil.stored_mass;
    double *diagonal = stored ? NEW(j->memory, double, j->space.local) : NULL;
    TRY(j->memory->status);
    for (int64_t i = 0; diagonal && i < j->space.local; i++)
        diagonal[i] = matrix_entry(stored->host, i, i);
    return linear_cg_inverse(j->memory, &j->space, j->pencil.mass, diagonal, inverse);
}

ritz_status transform_direct(job *j, transform *t)
{
    const pencil *p = &j->pencil;
    const resident_matrix *stored = NULL;
    *t = (transform){.sign = 1};
    if (!p->mass)
        return RITZ_OK;
    if (p->mass_is_singular)
        return FAIL(RITZ_BAD_INPUT,
                    "the mass matrix is singular, and Lanczos without shift-invert needs its inverse");
    if (j->options->mass_inverse)
        return pencil_operator(j, j->options->mass_inverse, p->mass_exponent, &stored, &t->inverse);
    if (p->mass_is_diagonal)
        return invert_diagonal_mass(j, &t->inverse);
    return iterates_on_mass(j) ? iterate_on_mass(j, &t->inverse) : factorize_mass(j, &t->inverse);
}

ritz_status transform_given(job *j, transform *t)
{
    const resident_matrix *stored = NULL;
    *t = (transform){.inverted = true, .fixed = true, .shift = j->goal.shift, .sign = 1};
    return pencil_operator(j, j->options->shifted_inverse, j->pencil.stiffness_exponent, &stored,
                           &t->inverse);
}

/* Below every finite eigenvalue, but not so far that the rounding of M outweighs K. */
static double far_distance(const pencil *p)
{
    return 1e4 * fmin(p->largest_row, 1e8 * p->typical_row);
}

double transform_reach(const pencil *p)
{
    if (p->mass_is_singular)
        return larger(far_distance(p), 1e4 * p->largest_row);
    return (p->mass_is_diagonal ? 2 : 1e12) * p->largest_row;
}

/* Further down, true negative values drop out of the count, and the rounding of a singular mass adds false
 * ones. The least count on the way has neither. */
ritz_status transform_count_infinite(job *j)
{
    const pencil *p = &j->pencil;
    if (j->infinite >= 0)
        return RITZ_OK;
    int64_t fewest = p->mass_is_singular ? INT64_MAX : 0;
    for (int rung = 0; fewest > 0 && 1e-9 * pow(1e3, rung) * p->typical_row < far_distance(p); rung++) {
        const double distance = fmin(M_LN2 * 1e-6 * pow(1e3, rung) * p->typical_row, far_distance(p));
        inertia counts;
        TRY(factor_inertia(j->factor, 1, distance, true, &counts));
        if (!counts.singular)
            fewest = least(fewest, counts.negative);
    }
    if (fewest == INT64_MAX)
        return FAIL(RITZ_BAD_INPUT,
                    "K - sigma M is singular for every shift, so the eigenvalues are not defined");
    j->infinite = fewest;
    return RITZ_OK;
}

static ritz_status lies_beyond(job *j, transform *t, bool *beyond)
{
    t->definite = j->infinite <= 0;
    if (t->definite) {
        TRY(factor_definite(j->factor, t->sign, -t->sign * t->shift, beyond));
        if (*beyond)
            j->infinite = 0;
        TRY(transform_count_infinite(j));
        t->definite = j->infinite == 0;
    }
    if (!t->definite) {
        inertia counts;
        TRY(factor_indefinite(j->factor, t->sign, -t->sign * t->shift, &counts));
        *beyond = !counts.singular && counts.negative <= j->infinite;
        if (*beyond)
            j->infinite = counts.negative;
    }
    return RITZ_OK;
}

ritz_status transform_beyond(job *j, spectrum_end end, transform *t)
{
    const pencil *p = &j->pencil;
    const char *phase = job_enter(j, "factorize");
    TRY(job_prepare_factor(j));
    *t = (transform){.inverted = true, .sign = end, .inverse = factor_inverse(j->factor)};
    const double known = end == LOW_END ? -p->lowest_diagonal : p->highest_diagonal;
    double distance =
        2 * larger(known, 0) + larger(fmin(first_offset * p->typical_row, p->least_row), DBL_MIN);
    for (bool beyond = false; !beyond;) {
        if (!isfinite(distance))
            return FAIL(RITZ_BAD_INPUT,
                        "no shift lies beyond the spectrum, so the eigenvalues are not defined");
        t->shift = -t->sign * distance;
        TRY(lies_beyond(j, t, &beyond));
        distance *= distance < 1e-3 * p->typical_row ? 128 : 4;
    }
    j->engine = factor_name(j->factor);
    job_enter(j, phase);
    return RITZ_OK;
}

ritz_status transform_at(job *j, double shift, double sign, transform *t)
{
    const char *phase = job_enter(j, "factorize");
    TRY(job_prepare_factor(j));
    *t = (transform){.inverted = true, .shift = shift, .sign = sign, .inverse = factor_inverse(j->factor)};
    /* Worth a try where it keeps the solves on the device. */
    if (factor_can_lift(j->factor) && j->infinite <= 0)
        TRY(factor_definite(j->factor, sign, -sign * shift, &t->definite));
    inertia counts = {.singular = !t->definite};
    double nudge = first_offset * (fabs(shift) + j->pencil.least_row);
    for (int attempt = 0; counts.singular; attempt++, nudge *= 16) {
        if (attempt == MOST_NUDGES)
            return FAIL(RITZ_BAD_INPUT,
                        "K - sigma M is singular for every shift, so the eigenvalues are not defined");
        t->shift = attempt == 0 ? shift : shift - sign * nudge;
        TRY(factor_indefinite(j->factor, sign, -sign * t->shift, &counts));
    }
    j->engine = factor_name(j->factor);
    job_enter(j, phase);
    return RITZ_OK;
}

ritz_status transform_keep_clear(job *j, transform *t)
{
    const double step = first_offset * (fabs(t->shift) + j->pencil.typical_row);
    bool is_near = false;
    for (int i = 0; i < j->found.size; i++)
        is_near |= fabs(j->pairs[i].value - t->shift) < step / 16;
    if (!is_near || !t->inverted || t->fixed || !j->pencil.mass_is_singular)
        return RITZ_OK;
    return transform_at(j, t->shift - t->sign * step, t->sign, t);
}

ritz_status transform_restore(job *j, const transform *t)
{
    if (!t->inverted || t->fixed)
        return RITZ_OK;
    bool definite = false;
    inertia counts;
    const char *phase = job_enter(j, "factorize");
    if (t->definite)
        TRY(factor_definite(j->factor, t->sign, -t->sign * t->shift, &definite));
    if (!definite)
        TRY(factor_indefinite(j->factor, t->sign, -t->sign * t->shift, &counts));
    job_enter(j, phase);
    return RITZ_OK;
}

ritz_status transform_apply(const job *j, const transform *t, block x, block mass_x, block work, block y)
{
    if (t->inverted)
        return operator_apply(t->inverse, mass_x, y);
    if (t->polynomial.degree > 0)
        return polynomial_apply(j, &t->polynomial, x, work, y);
    if (!t->inverse)
        return operator_apply(j->pencil.held_stiffness, x, y);
    TRY(operator_apply(j->pencil.held_stiffness, x, work));
    return operator_apply(t->inverse, work, y);
}
