#include "eigen/transform/general.h"

#include "linear/inverse.h"
#include "sparse/summary.h"

enum { MOST_NUDGES = 5, POWER_STEPS = 3 };

/* Past this cancellation in the rows of T(σ) y, the matrix is singular to rounding. */
static const double most_cancellation = 0.01 / DBL_EPSILON;

/* y += weight · op x */
static ritz_status add_product(const linear_operator *op, product_mode mode, scalar weight, block x, block y)
{
    LOCAL_SCOPE(temporary);
    if (weight == 0)
        return RITZ_OK;
    const block product = block_create(&temporary, x.space, x.width);
    TRY(temporary.status);
    TRY(operator_apply_as(op, mode, x, product));
    return block_add(mode == PRODUCT_ABSOLUTE ? scalar_abs(weight) : weight, product, 1, y);
}

static ritz_status apply_shifted(void *state, product_mode mode, block x, block y)
{
    const general_transform *t = state;
    const eigenproblem *p = t->problem;
    TRY(operator_apply_as(p->stiffness, mode, x, y));
    TRY(add_product(p->mass, mode, p->damping ? t->pole * t->pole : -t->pole, x, y));
    return p->damping ? add_product(p->damping, mode, t->pole, x, y) : RITZ_OK;
}

static ritz_status solve_after(const general_transform *t, const linear_operator *first, block x, block y)
{
    LOCAL_SCOPE(temporary);
    if (!first)
        return operator_apply(t->inverse, x, y);
    const block product = block_create(&temporary, x.space, x.width);
    TRY(temporary.status);
    TRY(operator_apply(first, x, product));
    return operator_apply(t->inverse, product, y);
}

static ritz_status apply_direct(void *state, product_mode mode, block x, block y)
{
    const general_transform *t = state;
    (void)mode;
    return solve_after(t, t->problem->stiffness, x, y);
}

static ritz_status apply_inverted(void *state, product_mode mode, block x, block y)
{
    const general_transform *t = state;
    (void)mode;
    return solve_after(t, t->problem->mass, x, y);
}

static block lower_half(const general_transform *t, block z)
{
    block half = general_transform_vectors(t, z);
    half.data += half.space->local * z.stride;
    return half;
}

/* u₁ = −T(σ)⁻¹(C z₁ + M(σz₁ + γz₂)), and u₂ = (z₁ + σu₁) / γ. */
static ritz_status apply_linearized(void *state, product_mode mode, block z, block u)
{
    const general_transform *t = state;
    const block z1 = general_transform_vectors(t, z), u1 = general_transform_vectors(t, u),
                u2 = lower_half(t, u);
    (void)mode;
    TRY(block_add(-t->gamma, lower_half(t, z), 0, u1));
    TRY(block_add(-t->pole, z1, 1, u1));
    TRY(operator_apply(t->problem->mass, u1, u2));
    TRY(add_product(t->problem->damping, PRODUCT_PLAIN, -1, z1, u2));
    TRY(operator_apply(t->inverse, u2, u1));
    TRY(block_add(1 / t->gamma, z1, 0, u2));
    return block_add(t->pole / t->gamma, u1, 1, u2);
}

ritz_status general_transform_create(scope *s, monitor *m, const eigenproblem *p, general_transform *t)
{
    *t = (general_transform){.problem = p,
                             .monitor = m,
                             .memory = s,
                             .space = *p->space,
                             .pole_memory = scope_child(s),
                             .shifted = {apply_shifted, t}};
    if (p->damping) {
        t->space.local *= 2;
        t->space.global *= 2;
        t->space.offset *= 2;
    }
    return s->status;
}

/* Two solves, of which the first only finds the scale of each row. */
static ritz_status is_singular_to_rounding(const general_transform *t, const linear_operator *a,
                                           bool *singular)
{
    LOCAL_SCOPE(temporary);
    const row_space *space = t->problem->space;
    const block sizes = block_create(&temporary, space, 1), r = block_create(&temporary, space, 1),
                y = block_create(&temporary, space, 1);
    double given = 0, needed = 0;
    TRY(temporary.status);
    TRY(KERNEL(space->backend, fill, 1, 1, block_view(sizes)));
    for (int step = 0; step < 2; step++) {
        TRY(block_random(monitor_next_seed(t->monitor), -1, 1, r));
        TRY(block_entrywise(ENTRY_PRODUCT, sizes, r));
        TRY(block_dots(r, r, &given));
        TRY(operator_apply(t->inverse, r, y));
        TRY(block_entrywise(ENTRY_ABSOLUTE, y, y));
        TRY(operator_apply_as(a, PRODUCT_ABSOLUTE, y, sizes));
        TRY(block_dots(sizes, sizes, &needed));
    }
    *singular = !(sqrt(needed / given) < most_cancellation);
    return RITZ_OK;
}

static ritz_status create_factor(scope *s, general_transform *t, const resident_matrix *a,
                                 const resident_matrix *b, bool is_real)
{
    const bool is_symmetric = t->problem->mass && is_real && a->symmetric && (!b || b->symmetric);
    return factor_create(s, a, b, is_symmetric ? STRUCTURE_SYMMETRIC : STRUCTURE_GENERAL,
                         t->problem->options.factor, &t->factor);
}

/* Of the first of its matrices, plus β times the second. `a` is that sum. */
static ritz_status factorize(general_transform *t, scalar beta, const linear_operator *a, bool *singular)
{
    inertia counts;
    monitor_enter(t->monitor, "factorize");
    TRY(factor_compute(t->factor, 1, beta, &counts));
    t->factorizations++;
    t->inverse = factor_inverse(t->factor);
    *singular = counts.singular;
    return *singular || !t->problem->mass ? RITZ_OK : is_singular_to_rounding(t, a, singular);
}

ritz_status general_transform_direct(general_transform *t)
{
    const eigenproblem *p = t->problem;
    const resident_matrix *stored = NULL;
    bool singular = false;
    t->op = p->mass ? (linear_operator){apply_direct, t} : *p->stiffness;
    if (!p->mass)
        return RITZ_OK;
    if (p->options.mass_inverse)
        return scaled_operator(t->memory, p->space->backend, p->options.mass_inverse, p->mass_exponent,
                               &stored, &t->inverse);
    if (!p->stored_mass)
        return linear_gmres_inverse(t->memory, t->monitor, p->space, p->mass, &t->inverse);
    TRY(create_factor(t->memory, t, p->stored_mass, NULL, true));
    TRY(factorize(t, 0, p->mass, &singular));
    return singular ? FAIL(RITZ_BAD_INPUT, SINGULAR_MASS) : RITZ_OK;
}

/* A factor takes two matrices, so K + σC is formed. */
static ritz_status factorize_quadratic(general_transform *t, bool *singular)
{
    const eigenproblem *p = t->problem;
    scope_close(t->pole_memory);
    if (t->pole == 0) {
        TRY(create_factor(t->pole_memory, t, p->stored_stiffness, NULL, true));
        return factorize(t, 0, &t->shifted, singular);
    }
    const matrix *k = p->stored_stiffness->host, *c = p->stored_damping->host;
    const resident_matrix *stored = NULL;
    const linear_operator *unused = NULL;
    matrix *sum = NULL;
    TRY(summary_complete(&k));
    TRY(summary_complete(&c));
    TRY(matrix_add(t->pole_memory, k, t->pole, c, &sum));

    TRY(scaled_operator(t->pole_memory, p->space->backend, sum, 0, &stored, &unused));
    TRY(create_factor(t->pole_memory, t, stored, p->stored_mass, scalar_imaginary(t->pole * t->pole) == 0));
    return factorize(t, t->pole * t->pole, &t->shifted, singular);
}

static ritz_status factorize_near_pole(general_transform *t)
{
    const eigenproblem *p = t->problem;
    if (!t->factor && !p->damping)
        TRY(create_factor(t->memory, t, p->stored_stiffness, p->stored_mass, scalar_imaginary(t->pole) == 0));
    /* A rigid-body mode feels only the square of the pole. */
    double nudge = (p->damping ? 1e-5 : 1e-9) * larger(scalar_abs(t->pole), p->least_row);
    for (int attempt = 0; attempt < MOST_NUDGES; attempt++) {
        bool singular = false;
        TRY(p->damping ? factorize_quadratic(t, &singular) : factorize(t, -t->pole, &t->shifted, &singular));
        if (!singular)
            return RITZ_OK;
        t->pole += nudge;
        nudge *= p->damping ? 20 : 100;
    }
    if (!p->mass)
        return FAIL(RITZ_LIBRARY_ERROR, "the shifted matrix is singular at every shift that was tried");
    return FAIL(RITZ_BAD_INPUT,
                "the pencil is singular, to rounding at least: %s has no inverse for any sigma that was "
                "tried, so its eigenvalues are not defined",
                p->damping ? "K + sigma C + sigma^2 M" : "A - sigma B");
}

/* The two halves of a vector are alike in size, and its value well conditioned, if γ is near |λ|. The power
 * method on T(σ)⁻¹M finds the least |λ² − σ²| of a lightly damped problem. */
static ritz_status estimate_gamma(general_transform *t)
{
    LOCAL_SCOPE(temporary);
    const eigenproblem *p = t->problem;
    const block x = block_create(&temporary, p->space, 1), y = block_create(&temporary, p->space, 1);
    double squared = 0;
    TRY(temporary.status);
    TRY(block_random(monitor_next_seed(t->monitor), -1, 1, x));
    for (int step = 0; step < POWER_STEPS; step++) {
        TRY(solve_after(t, p->mass, x, y));
        TRY(block_dots(y, y, &squared));
        TRY(block_add(isnormal(squared) ? 1 / sqrt(squared) : 0, y, 0, x));
    }
    const double nearest = isnormal(squared) ? pow(squared, -0.25) : p->least_row;
    t->gamma = scalar_abs(t->pole) + sqrt(p->goal.count / 2.0) * nearest;
    return RITZ_OK;
}

ritz_status general_transform_invert(general_transform *t, scalar pole, double reach)
{
    const eigenproblem *p = t->problem;
    t->op = (linear_operator){p->damping ? apply_linearized : apply_inverted, t};
    t->pole = p->shifted_inverse ? goal_shift(&p->goal) : pole;
    if (p->shifted_inverse)
        t->inverse = p->shifted_inverse;
    else if (problem_has_entries(p))
        TRY(factorize_near_pole(t));
    else if (!t->inverse)
        TRY(linear_gmres_inverse(t->memory, t->monitor, p->space, &t->shifted, &t->inverse));
    t->gamma = scalar_abs(t->pole) + reach / 3;
    return p->damping && reach == 0 ? estimate_gamma(t) : RITZ_OK;
}
