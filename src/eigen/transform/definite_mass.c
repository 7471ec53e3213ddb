/* A mass that is as ill-conditioned as a stiffness matrix, as in buckling. Its rows say little of where the
 * spectrum ends. */
#include "eigen/problem/parts.h"
#include "eigen/transform/shifted.h"

enum { POWER_WIDTH = 4, POWER_STEPS = 5 };

/* Leaves y = M⁻¹K x with unit columns in x. `growths` are their lengths in the norm of M, if x had unit ones.
 */
static ritz_status take_step(shifted_pencil *f, block x, block y, double *growths)
{
    double factors[POWER_WIDTH];
    TRY(operator_apply(f->problem->stiffness, x, y));
    TRY(operator_apply(factor_inverse(f->factor), y, x));
    TRY(block_dots(x, y, growths));
    for (int c = 0; c < POWER_WIDTH; c++) {
        growths[c] = sqrt(fabs(growths[c]));
        factors[c] = growths[c] > 0 ? 1 / growths[c] : 0;
    }
    return block_add_scaled_columns(x, factors, 0, x);
}

/* From y = M⁻¹ r, whose energy goes with the inverse of the least eigenvalue of M. */
static ritz_status is_regular(shifted_pencil *f, block x, block y, bool *regular)
{
    double energies[POWER_WIDTH], roundings[POWER_WIDTH];
    TRY(block_random(monitor_next_seed(f->monitor), -1, 1, y));
    TRY(operator_apply(factor_inverse(f->factor), y, x));
    TRY(block_dots(x, y, energies));
    TRY(block_entrywise(ENTRY_ABSOLUTE, x, x));
    TRY(operator_apply_as(f->problem->mass, PRODUCT_ABSOLUTE, x, y));
    TRY(block_dots(x, y, roundings));
    for (int c = 0; c < POWER_WIDTH; c++)
        *regular &= energies[c] > DBL_EPSILON * roundings[c];
    return RITZ_OK;
}

ritz_status pencil_survey_definite_mass(shifted_pencil *f, eigenproblem *p)
{
    if (!p->options.definite_mass || !p->stored_mass || !p->stored_stiffness)
        return RITZ_OK;
    LOCAL_SCOPE(temporary);
    const block x = block_create(&temporary, p->space, POWER_WIDTH),
                y = block_create(&temporary, p->space, POWER_WIDTH);
    double growths[POWER_WIDTH];
    bool definite = false;
    TRY(temporary.status);
    TRY(pencil_prepare_factor(f));
    TRY(factor_definite(f->factor, 0, 1, &definite));
    if (definite)
        TRY(is_regular(f, x, y, &definite));
    if (!definite)
        return FAIL(RITZ_BAD_INPUT, "%s is not positive definite", name_or(p->given_mass, "the mass matrix"));
    TRY(block_random(monitor_next_seed(f->monitor), -1, 1, x));
    for (int step = 0; step < POWER_STEPS; step++)
        TRY(take_step(f, x, y, growths));
    for (int c = 0; c < POWER_WIDTH; c++)
        p->radius = larger(p->radius, growths[c]);
    return RITZ_OK;
}
