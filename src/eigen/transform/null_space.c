/* Directions with neither stiffness nor mass, which would make every K − σM singular. */
#include <inttypes.h>

#include "eigen/problem/notes.h"
#include "eigen/transform/shifted.h"
#include "sparse/summary.h"

/* A null direction has an eigenvalue under 1e-13 once the diagonal is 1. Four inverse iterations leave it
 * shorter than this with a chance of a millionth. */
static const double longest_regular = 1e46;

/* This stays on the backend, and its ordering serves the solve. `roots` are those of the diagonal. */
static ritz_status is_clearly_regular(shifted_pencil *f, double shift, const double *roots, bool *is_regular)
{
    LOCAL_SCOPE(temporary);
    TRY(pencil_prepare_factor(f));
    TRY(factor_definite(f->factor, 1, shift, is_regular));
    if (!*is_regular)
        return RITZ_OK;
    const block scaling = block_create(&temporary, f->problem->space, 1),
                x = block_create(&temporary, f->problem->space, 1),
                y = block_create(&temporary, f->problem->space, 1);
    double squared = 0;
    TRY(temporary.status);
    TRY(block_upload_real(roots, scaling));
    TRY(block_random(monitor_next_seed(f->monitor), -1, 1, x));
    for (int step = 0; step < 4; step++) {
        TRY(block_entrywise(ENTRY_PRODUCT, scaling, x));
        TRY(operator_apply(factor_inverse(f->factor), x, y));
        TRY(block_entrywise(ENTRY_PRODUCT, scaling, y));
        TRY(block_copy(y, x));
    }
    TRY(block_dots(x, x, &squared));
    *is_regular = squared < longest_regular * longest_regular;
    return RITZ_OK;
}

static ritz_status add_springs(shifted_pencil *f, double shift, const double *roots, eigenproblem *p)
{
    LOCAL_SCOPE(temporary);
    const matrix *stiffness = p->stored_stiffness->host, *mass = p->stored_mass->host;
    bool *is_null = NEW_ZEROS(&temporary, bool, stiffness->rows);
    double *springs = NEW(&temporary, double, stiffness->rows);
    TRY(temporary.status);
    TRY(summary_complete(&stiffness));
    TRY(summary_complete(&mass));
    TRY(factor_null_rows(stiffness, mass, 1, shift, is_null));
    int64_t held = 0;
    for (int64_t i = 0; i < stiffness->rows; i++) {
        springs[i] = !is_null[i] ? 0 : roots[i] > 0 ? roots[i] * roots[i] : 1;
        held += is_null[i];
    }
    TRY(team_count(f->problem->space->group, &held));
    if (held == 0)
        return RITZ_OK;
    matrix *sprung = NULL;
    TRY(matrix_add_diagonal(f->memory, stiffness, springs, &sprung));
    TRY(scaled_operator(f->memory, f->problem->space->backend, sprung, 0, &p->stored_stiffness,
                        &p->held_stiffness));
    return monitor_note(f->monitor,
                        NULL_SPACE_NOTE "%" PRId64 ", with neither stiffness nor mass. "
                                        "It was deflated.",
                        held);
}

ritz_status pencil_hold_null_space(shifted_pencil *f, eigenproblem *p)
{
    if (!p->mass_is_singular || !problem_may_factorize(p))
        return RITZ_OK;
    LOCAL_SCOPE(temporary);
    double *roots = NEW(&temporary, double, f->problem->space->local);
    TRY(temporary.status);
    /* Any shift would do that is not an eigenvalue, and this one gives both matrices a say. */
    const double shift = M_LN2 * p->typical_row;
#pragma omp parallel for if (p->space->local > ROWS_FOR_A_TEAM)
    for (int64_t i = 0; i < f->problem->space->local; i++)
        roots[i] = sqrt(fabs(matrix_diagonal(p->stored_stiffness->host, i)) +
                        shift * fabs(matrix_diagonal(p->stored_mass->host, i)));
    bool is_regular = false;
    if (p->goal.which == RITZ_SMALLEST) /* the solve will take this factorization over */
        TRY(is_clearly_regular(f, pencil_first_distance(p, LOW_END), roots, &is_regular));
    if (!is_regular)
        TRY(is_clearly_regular(f, shift, roots, &is_regular));
    /* Springs would change K, and a dense factor has no ordering that is worth its memory. */
    if (!is_regular || factor_can_lift(f->factor)) {
        factor_release(f->factor);
        f->factor = NULL;
    }
    return is_regular ? RITZ_OK : add_springs(f, shift, roots, p);
}
