/* The direct transform, which needs the inverse of M. */
#include "eigen/transform/shifted.h"
#include "linear/inverse.h"

enum { LARGEST_FACTORIZED_MASS = 200000 };

static ritz_status invert_diagonal_mass(shifted_pencil *f, const linear_operator **inverse)
{
    matrix *reciprocal = NULL;
    const resident_matrix *stored = NULL;
    TRY(matrix_create_diagonal(f->memory, f->problem->space->local, NULL, &reciprocal));
    for (int64_t i = 0; i < reciprocal->rows; i++)
        reciprocal->values[i] = 1 / matrix_diagonal(f->problem->stored_mass->host, i);
    return scaled_operator(f->memory, f->problem->space->backend, reciprocal, 0, &stored, inverse);
}

static ritz_status factorize_mass(shifted_pencil *f, const linear_operator **inverse)
{
    factor *of_mass = NULL;
    bool definite = false;
    const char *phase = monitor_enter(f->monitor, "factorize");
    TRY(factor_create(f->memory, f->problem->stored_mass, NULL, STRUCTURE_SYMMETRIC,
                      f->problem->options.factor, &of_mass));
    TRY(factor_definite(of_mass, 1, 0, &definite));
    monitor_enter(f->monitor, phase);
    *inverse = factor_inverse(of_mass);
    return definite ? RITZ_OK : FAIL(RITZ_BAD_INPUT, "the mass matrix is not positive definite");
}

/* Conjugate gradients take some fifty products on a well-conditioned mass, and never any fill. */
static bool iterates_on_mass(const eigenproblem *p)
{
    return !p->stored_mass || (p->mass_is_benign && p->options.factor == RITZ_FACTOR_AUTO &&
                               (p->space->global > LARGEST_FACTORIZED_MASS || !problem_may_factorize(p)));
}

static ritz_status iterate_on_mass(shifted_pencil *f, const linear_operator **inverse)
{
    const resident_matrix *stored = f->problem->stored_mass;
    double *diagonal = stored ? NEW(f->memory, double, f->problem->space->local) : NULL;
    TRY(f->memory->status);
    for (int64_t i = 0; diagonal && i < f->problem->space->local; i++)
        diagonal[i] = matrix_diagonal(stored->host, i);
    return linear_cg_inverse(f->memory, f->problem->space, f->problem->mass, diagonal, inverse);
}

ritz_status transform_direct(shifted_pencil *f, transform *t)
{
    const eigenproblem *p = f->problem;
    const resident_matrix *stored = NULL;
    *t = transform_of(p);
    if (!p->mass)
        return RITZ_OK;
    if (p->mass_is_singular)
        return FAIL(RITZ_BAD_INPUT,
                    "the mass matrix is singular, and Lanczos without shift-invert needs its inverse");
    if (f->problem->options.mass_inverse)
        return scaled_operator(f->memory, f->problem->space->backend, f->problem->options.mass_inverse,
                               p->mass_exponent, &stored, &t->inverse);
    if (p->mass_is_diagonal)
        return invert_diagonal_mass(f, &t->inverse);
    return iterates_on_mass(p) ? iterate_on_mass(f, &t->inverse) : factorize_mass(f, &t->inverse);
}
