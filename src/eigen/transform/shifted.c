#include "eigen/transform/shifted.h"

enum { MOST_NUDGES = 8 };

/* Of a typical row: clear of the rounding of rigid-body modes, yet below the first mode of most models. */
static const double first_offset = 1e-10;

shifted_pencil pencil_of(scope *s, monitor *m, const eigenproblem *p)
{
    return (shifted_pencil){.problem = p, .monitor = m, .memory = s, .infinite = -1};
}

ritz_status pencil_prepare_factor(shifted_pencil *f)
{
    const eigenproblem *p = f->problem;
    if (!f->factor)
        TRY(factor_create(f->memory, p->stored_stiffness, p->stored_mass, STRUCTURE_SYMMETRIC,
                          p->options.factor, &f->factor));
    factor_keep_ordering(f->factor, p->options.ordering);
    factor_expect(f->factor, f->solver_bytes,
                  p->goal.count / (double)p->space->backend->tuning->slice_values);
    return RITZ_OK;
}

transform transform_of(const eigenproblem *p)
{
    return (transform){.space = p->space,
                       .goal = p->goal,
                       .stiffness = p->held_stiffness,
                       .mass = p->mass,
                       .mass_is_singular = p->mass_is_singular,
                       .sign = 1};
}

static transform inverted(const eigenproblem *p, double shift, double sign, const linear_operator *inverse)
{
    transform t = transform_of(p);
    t.inverted = true;
    t.shift = shift;
    t.sign = sign;
    t.inverse = inverse;
    return t;
}

transform transform_given(const eigenproblem *p)
{
    transform t = inverted(p, p->goal.shift, 1, p->shifted_inverse);
    t.fixed = true;
    return t;
}

/* Below every finite eigenvalue, but not so far that the rounding of M outweighs K. */
static double far_distance(const eigenproblem *p)
{
    return 1e4 * fmin(p->largest_row, 1e8 * p->typical_row);
}

double pencil_reach(const eigenproblem *p)
{
    if (p->mass_is_singular)
        return larger(far_distance(p), 1e4 * p->largest_row);
    return larger((p->mass_is_diagonal ? 2 : 1e12) * p->largest_row, 100 * p->radius);
}

/* Further down, true negative values drop out of the count, and the rounding of a singular mass adds false
 * ones. The least count on the way has neither. */
ritz_status pencil_count_infinite(shifted_pencil *f)
{
    const eigenproblem *p = f->problem;
    if (f->infinite >= 0)
        return RITZ_OK;
    int64_t fewest = p->mass_is_singular ? INT64_MAX : 0;
    for (int rung = 0; fewest > 0 && 1e-9 * pow(1e3, rung) * p->typical_row < far_distance(p); rung++) {
        const double distance = fmin(M_LN2 * 1e-6 * pow(1e3, rung) * p->typical_row, far_distance(p));
        inertia counts;
        TRY(factor_inertia(f->factor, 1, distance, true, &counts));
        if (!counts.singular)
            fewest = least(fewest, counts.negative);
    }
    if (fewest == INT64_MAX)
        return FAIL(RITZ_BAD_INPUT,
                    "K - sigma M is singular for every shift, so the eigenvalues are not defined");
    f->infinite = fewest;
    return RITZ_OK;
}

static ritz_status lies_beyond(shifted_pencil *f, transform *t, bool *beyond)
{
    t->definite = f->infinite <= 0;
    if (t->definite) {
        TRY(factor_definite(f->factor, t->sign, -t->sign * t->shift, beyond));
        if (*beyond)
            f->infinite = 0;
        TRY(pencil_count_infinite(f));
        t->definite = f->infinite == 0;
    }
    if (!t->definite) {
        inertia counts;
        TRY(factor_compute(f->factor, t->sign, -t->sign * t->shift, &counts));
        *beyond = !counts.singular && counts.negative <= f->infinite;
        if (*beyond)
            f->infinite = counts.negative;
    }
    return RITZ_OK;
}

/* The rounding of a solve goes by the value nearest the shift, and spoils the vectors of far ones. So many
 * modes get a shift further out, though still well short of the last one of a plate. */
static double offset_from_zero(const eigenproblem *p)
{
    const double share = p->mass ? p->goal.count / (double)p->space->global : 0;
    return fmin(larger(0.05 * share * share, first_offset), 100 * first_offset);
}

double pencil_first_distance(const eigenproblem *p, spectrum_end end)
{
    const double known = end == LOW_END ? -p->lowest_diagonal : p->highest_diagonal;
    if (p->radius > 0)
        return 1.3 * p->radius;
    /* The far values of a grid crowd up to Gershgorin's bound. */
    if (problem_is_grid(p) && (known > 0 || p->is_indefinite) && (end == LOW_END || known >= 0))
        return (1 + 1e-8) * p->largest_row;
    return 2 * larger(known, 0) + larger(fmin(offset_from_zero(p) * p->typical_row, p->least_row), DBL_MIN);
}

ritz_status transform_beyond(shifted_pencil *f, spectrum_end end, transform *t)
{
    const eigenproblem *p = f->problem;
    const char *phase = monitor_enter(f->monitor, "factorize");
    TRY(pencil_prepare_factor(f));
    *t = inverted(p, 0, end, factor_inverse(f->factor));
    double distance = pencil_first_distance(p, end);
    for (bool beyond = false; !beyond;) {
        if (!isfinite(distance))
            return FAIL(RITZ_BAD_INPUT,
                        "no shift lies beyond the spectrum, so the eigenvalues are not defined");
        t->shift = -t->sign * distance;
        TRY(lies_beyond(f, t, &beyond));
        distance *= distance < 1e-3 * p->typical_row ? 128 : 4;
    }
    f->engine = factor_name(f->factor);
    monitor_enter(f->monitor, phase);
    return RITZ_OK;
}

ritz_status transform_at(shifted_pencil *f, double shift, double sign, transform *t)
{
    const char *phase = monitor_enter(f->monitor, "factorize");
    TRY(pencil_prepare_factor(f));
    *t = inverted(f->problem, shift, sign, factor_inverse(f->factor));
    /* Worth a try where it keeps the solves on the device. */
    if (factor_can_lift(f->factor) && f->infinite <= 0)
        TRY(factor_definite(f->factor, sign, -sign * shift, &t->definite));
    inertia counts = {.singular = !t->definite};
    double nudge = first_offset * (fabs(shift) + f->problem->least_row);
    for (int attempt = 0; counts.singular; attempt++, nudge *= 16) {
        if (attempt == MOST_NUDGES)
            return FAIL(RITZ_BAD_INPUT,
                        "K - sigma M is singular for every shift, so the eigenvalues are not defined");
        t->shift = attempt == 0 ? shift : shift - sign * nudge;
        TRY(factor_compute(f->factor, sign, -sign * t->shift, &counts));
    }
    f->engine = factor_name(f->factor);
    monitor_enter(f->monitor, phase);
    return RITZ_OK;
}

ritz_status transform_keep_clear(shifted_pencil *f, double distance, transform *t)
{
    const double step = first_offset * (fabs(t->shift) + f->problem->typical_row);
    if (distance >= step / 16 || !t->inverted || t->fixed || !f->problem->mass_is_singular)
        return RITZ_OK;
    return transform_at(f, t->shift - t->sign * step, t->sign, t);
}

ritz_status transform_restore(shifted_pencil *f, const transform *t)
{
    if (!t->inverted || t->fixed)
        return RITZ_OK;
    bool definite = false;
    inertia counts;
    const char *phase = monitor_enter(f->monitor, "factorize");
    if (t->definite)
        TRY(factor_definite(f->factor, t->sign, -t->sign * t->shift, &definite));
    if (!definite)
        TRY(factor_compute(f->factor, t->sign, -t->sign * t->shift, &counts));
    monitor_enter(f->monitor, phase);
    return RITZ_OK;
}
