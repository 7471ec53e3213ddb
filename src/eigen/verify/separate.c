/* Pairs that were verified apart overlap by about their residuals over their gaps. Most have converged so far
 * that this is nothing. Of two that do overlap, the rougher gives way, which also takes that error out of it.
 */

#include "base/sort.h"
#include "eigen/verify/verify.h"
#include "vectors/orthonormalize.h"

static ritz_status sort_by_residual(found_set *found, int count)
{
    LOCAL_SCOPE(temporary);
    double *keys = NEW(&temporary, double, count);
    int32_t *order = NEW(&temporary, int32_t, count);
    TRY(temporary.status);
    for (int i = 0; i < count; i++)
        keys[i] = found->pairs[i].residual;
    sort_positions(count, keys, order);
    return found_take(found, found, order, count);
}

static bool is_clean(const pair *p)
{
    return sqrt(p->overlap) <= ORTHOGONALITY_LIMIT / 30;
}

/* Locks those that overlap none before them. The others follow as candidates. */
static ritz_status lock_clean(found_set *found, int count)
{
    LOCAL_SCOPE(temporary);
    int32_t *order = NEW(&temporary, int32_t, count), clean = 0;
    TRY(temporary.status);
    TRY(verify_measure_overlaps(found, count));
    for (int i = 0; i < count; i++)
        if (is_clean(&found->pairs[i]))
            order[clean++] = i;
    for (int i = 0, next = clean; i < count; i++)
        if (!is_clean(&found->pairs[i]))
            order[next++] = i;
    if (clean < count)
        TRY(found_take(found, found, order, count));
    found->locked.size = clean;
    return RITZ_OK;
}

static ritz_status make_orthogonal(found_set *found, block x, bool *independent)
{
    LOCAL_SCOPE(temporary);
    const block mass_x = block_create(&temporary, x.space, x.width);
    scalar *coefficients = NEW(&temporary, scalar, (int64_t)found->locked.size * x.width);
    TRY(temporary.status);
    TRY(found->problem->mass ? operator_apply_wide(found->problem->mass, x, mass_x) : block_copy(x, mass_x));
    TRY(basis_project_out(&found->locked, mass_x, x, coefficients));
    scope_close(&temporary);
    return orthonormalize_in_place(found->problem->mass, x, independent);
}

ritz_status verify_separate_pairs(found_set *found, int count, bool *passes)
{
    *passes = true;
    if (count == 0)
        return RITZ_OK;
    TRY(sort_by_residual(found, count));
    TRY(lock_clean(found, count));
    const int clean = found->locked.size;

    if (clean < count) {
        TRY(make_orthogonal(found, block_columns(found->locked.storage, clean, count - clean), passes));
        TRY(verify_measure_unscaled(found, clean, count - clean));
    }
    verify_set_scales(found, count);
    while (*passes && found->locked.size < count)
        *passes = verify_passes(found, &found->pairs[found->locked.size++]);
    return RITZ_OK;
}
