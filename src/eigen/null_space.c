/* Directions with neither stiffness nor mass, which would make every K − σM singular. */
#include <inttypes.h>

#include "backend/outline.h"
#include "eigen/pencil.h"

/* A null direction has an eigenvalue under 1e-13 once the diagonal is 1. Two inverse iterations leave it
 * shorter than this with a chance of a millionth. */
static const double longest_regular = 1e20;

/* This stays on the backend, and its ordering serves the solve. `roots` are those of the diagonal. */
static ritz_status is_clearly_regular(job *j, double shift, const double *roots, bool *is_regular)
{
    LOCAL_SCOPE(temporary);
    TRY(job_prepare_factor(j));
    TRY(factor_definite(j->factor, 1, shift, is_regular));
    if (!*is_regular)
        return RITZ_OK;
    const block scaling = block_create(&temporary, &j->space, 1), x = block_create(&temporary, &j->space, 1),
                y = block_create(&temporary, &j->space, 1);
    double squared = 0;
    TRY(temporary.status);
    TRY(block_upload(roots, scaling));
    TRY(block_random(job_next_seed(j), -1, 1, x));
    for (int step = 0; step < 2; step++) {
        TRY(block_entrywise(ENTRY_PRODUCT, scaling, x));
        TRY(operator_apply(factor_inverse(j->factor), x, y));
        TRY(block_entrywise(ENTRY_PRODUCT, scaling, y));
        TRY(block_copy(y, x));
    }
    TRY(block_dots(x, x, &squared));
    *is_regular = squared < longest_regular * longest_regular;
    return RITZ_OK;
}

static ritz_status add_springs(job *j, double shift, const double *roots)
{
    LOCAL_SCOPE(temporary);
    pencil *p = &j->pencil;
    const matrix *stiffness = p->stored_stiffness->host, *mass = p->stored_mass->host;
    bool *is_null = NEW_ZEROS(&temporary, bool, stiffness->rows);
    double *springs = NEW(&temporary, double, stiffness->rows);
    TRY(temporary.status);
    TRY(outline_complete(&stiffness));
    TRY(outline_complete(&mass));
    TRY(factor_null_rows(stiffness, mass, 1, shift, is_null));
    int64_t held = 0;
    for (int64_t i = 0; i < stiffness->rows; i++) {
        springs[i] = !is_null[i] ? 0 : roots[i] > 0 ? roots[i] * roots[i] : 1;
        held += is_null[i];
    }
    TRY(team_count(j->space.group, &held));
    if (held == 0)
        return RITZ_OK;
    matrix *sprung = NULL;
    TRY(matrix_add_diagonal(j->memory, stiffness, springs, &sprung));
    TRY(pencil_operator(j, sprung, 0, &p->stored_stiffness, &p->held_stiffness));
    return job_note(j,
                    "K and M share a null space of dimension %" PRId64 ", with neither stiffness nor mass. "
                    "It was deflated.",
                    held);
}

ritz_status null_space_hold(job *j)
{
    if (!job_may_factorize(j))
        return RITZ_OK;
    LOCAL_SCOPE(temporary);
    const pencil *p = &j->pencil;
    double *roots = NEW(&temporary, double, j->space.local);
    TRY(temporary.status);
    /* Any shift would do that is not an eigenvalue, and this one gives both matrices a say. */
    const double shift = M_LN2 * p->typical_row;
    for (int64_t i = 0; i < j->space.local; i++)
        roots[i] = sqrt(fabs(matrix_entry(p->stored_stiffness->host, i, i)) +
                        shift * fabs(matrix_entry(p->stored_mass->host, i, i)));
    bool is_regular = false;
    TRY(is_clearly_regular(j, shift, roots, &is_regular));
    /* Springs would change K, and a dense factor has no ordering that is worth its memory. */
    if (!is_regular || factor_can_lift(j->factor)) {
        factor_release(j->factor);
        j->factor = NULL;
    }
    return is_regular ? RITZ_OK : add_springs(j, shift, roots);
}
