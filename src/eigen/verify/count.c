#include "eigen/verify/count.h"

static double key_of(const found_set *found, int i)
{
    return goal_key(&found->problem->goal, found->pairs[i].value);
}

double count_uncertainty(const found_set *found, int i)
{
    const pair *p = &found->pairs[i];
    const double of_key = found->problem->goal.which == RITZ_NEAREST ? 4 * DBL_EPSILON * key_of(found, i) : 0;
    return found->problem->tolerance * p->scale + 4 * p->bound + of_key;
}

int count_found_within(const found_set *found, double boundary)
{
    int count = 0;
    for (int i = 0; i < found->locked.size; i++)
        count += key_of(found, i) < boundary;
    return count;
}

ritz_status count_window(const found_set *found, double widening, window *w)
{
    LOCAL_SCOPE(temporary);
    int32_t *order = NULL;
    TRY(found_rank(found, &temporary, &order));
    double boundary = key_of(found, order[found->problem->goal.count - 1]);
    for (bool moved = true; moved;) {
        moved = false;
        for (int rank = found->locked.size - 1; rank >= 0; rank--) {
            const double key = key_of(found, order[rank]),
                         margin = widening * count_uncertainty(found, order[rank]);
            if (key - margin < boundary && boundary <= key + margin) {
                boundary = key - margin;
                moved = true;
            }
        }
    }
    *w = (window){boundary, count_found_within(found, boundary)};
    return RITZ_OK;
}

/* If ±(K − σM) + YYᵀ is positive definite, no more eigenvalues lie beyond σ than Y has columns. Y is MX for
 * the found ones there, scaled to lift each past σ. */
static ritz_status lift(shifted_pencil *f, const found_set *found, spectrum_end end, double shift,
                        bool *definite)
{
    LOCAL_SCOPE(temporary);
    int32_t *picks = NEW(&temporary, int32_t, found->locked.size);
    double *weights = NEW(&temporary, double, found->locked.size), deepest = 0;
    TRY(temporary.status);
    int count = 0;
    for (int i = 0; i < found->locked.size; i++) {
        weights[count] = end * (shift - found->pairs[i].value);
        deepest = larger(deepest, weights[count]);
        if (weights[count] > 0)
            picks[count++] = i;
    }
    for (int c = 0; c < count; c++)
        weights[c] = sqrt(weights[c] + fmin(deepest, larger(weights[c], fabs(shift))));
    const block y = block_create(&temporary, found->problem->space, count);
    TRY(temporary.status);
    TRY(block_gather(basis_vectors(&found->locked), picks, y));
    TRY(block_add_scaled_columns(y, weights, 0, y));
    if (found->problem->mass)
        TRY(operator_apply_wide(found->problem->mass, y, y));
    return factor_lifted_definite(f->factor, end, -end * shift, y, definite);
}

static ritz_status count_unfound(shifted_pencil *f, const found_set *found, spectrum_end end, double shift,
                                 bool thorough, inertia *counts, int64_t *missing)
{
    TRY(factor_inertia(f->factor, end, -end * shift, thorough, counts));
    *missing = counts->negative - f->infinite;
    for (int i = 0; i < found->locked.size; i++)
        *missing -= end * (shift - found->pairs[i].value) > 0;
    return RITZ_OK;
}

/* A shift further from the end than `shift`, and not near any found value. */
static double clear_of_found(const found_set *found, spectrum_end end, double shift)
{
    for (bool moved = true; moved;) {
        moved = false;
        for (int i = 0; i < found->locked.size; i++) {
            const double margin = 1e-4 * found->pairs[i].scale + 2 * count_uncertainty(found, i),
                         value = found->pairs[i].value;
            if (fabs(shift - value) < 0.9 * margin) {
                shift = value + end * margin;
                moved = true;
            }
        }
    }
    return shift;
}

/* Adds to the tally the eigenvalues between one end and the shift. */
static ritz_status count_beyond(shifted_pencil *f, const found_set *found, spectrum_end end, double shift,
                                tally *t)
{
    bool complete = false;
    TRY(pencil_count_infinite(f));
    if (factor_can_lift(f->factor) && f->infinite == 0)
        TRY(lift(f, found, end, shift, &complete));
    if (complete)
        return RITZ_OK;
    inertia counts;
    int64_t missing = 0;
    TRY(count_unfound(f, found, end, shift, false, &counts, &missing));
    /* A mode that lives in one part of the model makes that part nearly singular. Finding none missing a
     * little further out proves as much, and spares the slower engine. */
    if (counts.doubtful) {
        TRY(count_unfound(f, found, end, clear_of_found(found, end, shift), false, &counts, &missing));
        if (counts.doubtful || missing != 0)
            TRY(count_unfound(f, found, end, shift, true, &counts, &missing));
    }
    t->doubtful |= counts.singular || missing < 0;
    if (missing > 0 && t->missing == 0)
        *t = (tally){t->doubtful, missing, end};
    return RITZ_OK;
}

/* The eigenvalues within `radius` of the shift. It may end at the first count whose error is over `allowed`.
 */
static ritz_status count_within(shifted_pencil *f, double radius, bool thorough, double allowed,
                                inertia *within)
{
    *within = (inertia){0};
    for (int edge = -1; edge <= 1 && !(within->doubtful && within->error > allowed); edge += 2) {
        inertia counts;
        TRY(factor_inertia(f->factor, 1, -f->problem->goal.shift - edge * radius, thorough, &counts));
        within->negative += edge * counts.negative;
        within->singular |= counts.singular;
        within->doubtful |= counts.doubtful;
        within->error = larger(within->error, counts.error);
    }
    return RITZ_OK;
}

/* Among the values of a lattice the pivots grow. Finding none missing further out than that can move a value
 * proves as much, and spares the slower engine. */
static ritz_status count_further_out(shifted_pencil *f, const found_set *found, const window *w, double error,
                                     bool *complete)
{
    enum { MARGIN = 100 };
    const double row = f->problem->largest_row, reach = MARGIN * error * row;
    double radius = w->boundary + reach;
    for (int i = 0; i < found->locked.size; i++)
        radius = larger(radius, key_of(found, i) + count_uncertainty(found, i) + reach);
    inertia within;
    TRY(count_within(f, radius, false, MARGIN * error, &within));
    *complete = !within.singular && within.error <= MARGIN * error && within.negative == found->locked.size;
    return RITZ_OK;
}

static ritz_status count_around(shifted_pencil *f, const found_set *found, const window *w, tally *t)
{
    if (w->boundary <= 0)
        return RITZ_OK; /* all the found values lie on the shift, and none can be nearer */
    inertia within;
    bool complete = false;
    within = factor_counts(f->factor); /* one that has nearly grown too much is sure to have company */
    within.doubtful = isfinite(within.error) && within.error > 1e5 * DBL_EPSILON;
    if (!within.doubtful)
        TRY(count_within(f, w->boundary, false, 0, &within));
    if (within.doubtful && isfinite(within.error) && f->problem->mass_is_diagonal)
        TRY(count_further_out(f, found, w, within.error, &complete));
    if (complete)
        return RITZ_OK;
    if (within.doubtful)
        TRY(count_within(f, w->boundary, true, INFINITY, &within));
    t->missing = within.negative - w->inside;
    t->doubtful = within.singular || t->missing < 0;
    return RITZ_OK;
}

ritz_status count_missing(shifted_pencil *f, const found_set *found, const window *w, tally *t)
{
    const ritz_which which = found->problem->goal.which;
    const char *phase = monitor_enter(found->monitor, "count");
    *t = (tally){.end = LOW_END};
    TRY(pencil_prepare_factor(f));
    if (which == RITZ_NEAREST)
        TRY(count_around(f, found, w, t));
    if (which == RITZ_LARGEST || which == RITZ_MAGNITUDE)
        TRY(count_beyond(f, found, HIGH_END, -w->boundary, t));
    if (which != RITZ_NEAREST && which != RITZ_LARGEST && t->missing == 0)
        TRY(count_beyond(f, found, LOW_END, w->boundary, t));
    monitor_enter(found->monitor, phase);
    return RITZ_OK;
}
