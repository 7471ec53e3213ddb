#include "eigen/count.h"

static double key_of(const job *j, int i)
{
    return goal_key(&j->goal, j->pairs[i].value);
}

double count_uncertainty(const job *j, int i)
{
    const pair *p = &j->pairs[i];
    const double of_key = j->goal.which == RITZ_NEAREST ? 4 * DBL_EPSILON * key_of(j, i) : 0;
    return j->options->tolerance * p->scale + 4 * p->bound + of_key;
}

int count_found_within(const job *j, double boundary)
{
    int count = 0;
    for (int i = 0; i < j->found.size; i++)
        count += key_of(j, i) < boundary;
    return count;
}

ritz_status count_window(const job *j, double widening, window *w)
{
    LOCAL_SCOPE(temporary);
    int32_t *order = NULL;
    TRY(job_rank(j, &temporary, &order));
    double boundary = key_of(j, order[j->goal.count - 1]);
    for (bool moved = true; moved;) {
        moved = false;
        for (int rank = j->found.size - 1; rank >= 0; rank--) {
            const double key = key_of(j, order[rank]), margin = widening * count_uncertainty(j, order[rank]);
            if (key - margin < boundary && boundary <= key + margin) {
                boundary = key - margin;
                moved = true;
            }
        }
    }
    *w = (window){boundary, count_found_within(j, boundary)};
    return RITZ_OK;
}

/* If ±(K − σM) + YYᵀ is positive definite, no more eigenvalues lie beyond σ than Y has columns. Y is MX for
 * the found ones there, scaled to lift each past σ. */
static ritz_status lift(job *j, spectrum_end end, double shift, bool *definite)
{
    LOCAL_SCOPE(temporary);
    int32_t *picks = NEW(&temporary, int32_t, j->found.size);
    double *weights = NEW(&temporary, double, j->found.size), deepest = 0;
    TRY(temporary.status);
    int count = 0;
    for (int i = 0; i < j->found.size; i++) {
        weights[count] = end * (shift - j->pairs[i].value);
        deepest = larger(deepest, weights[count]);
        if (weights[count] > 0)
            picks[count++] = i;
    }
    for (int c = 0; c < count; c++)
        weights[c] = sqrt(weights[c] + fmin(deepest, larger(weights[c], fabs(shift))));
    const block y = block_create(&temporary, &j->space, count);
    TRY(temporary.status);
    TRY(block_gather(basis_vectors(&j->found), picks, y));
    TRY(block_add_scaled_columns(y, weights, 0, y));
    if (j->pencil.mass)
        TRY(operator_apply_wide(j->pencil.mass, y, y));
    return factor_lifted_definite(j->factor, end, -end * shift, y, definite);
}

static ritz_status count_unfound(job *j, spectrum_end end, double shift, bool thorough, inertia *counts,
                                 int64_t *missing)
{
    TRY(factor_inertia(j->factor, end, -end * shift, thorough, counts));
    *missing = counts->negative - j->infinite;
    for (int i = 0; i < j->found.size; i++)
        *missing -= end * (shift - j->pairs[i].value) > 0;
    return RITZ_OK;
}

/* A shift further from the end than `shift`, and not near any found value. */
static double clear_of_found(const job *j, spectrum_end end, double shift)
{
    for (bool moved = true; moved;) {
        moved = false;
        for (int i = 0; i < j->found.size; i++) {
            const double margin = 1e-4 * j->pairs[i].scale + 2 * count_uncertainty(j, i),
                         value = j->pairs[i].value;
            if (fabs(shift - value) < 0.9 * margin) {
                shift = value + end * margin;
                moved = true;
            }
        }
    }
    return shift;
}

/* Adds to the tally the eigenvalues between one end and the shift. */
static ritz_status count_beyond(job *j, spectrum_end end, double shift, tally *t)
{
    bool complete = false;
    TRY(transform_count_infinite(j));
    if (factor_can_lift(j->factor) && j->infinite == 0)
        TRY(lift(j, end, shift, &complete));
    if (complete)
        return RITZ_OK;
    inertia counts;
    int64_t missing = 0;
    TRY(count_unfound(j, end, shift, false, &counts, &missing));
    /* A mode that lives in one part of the model makes that part nearly singular. Finding none missing a
     * little further out proves as much, and spares the slower engine. */
    if (counts.doubtful) {
        TRY(count_unfound(j, end, clear_of_found(j, end, shift), false, &counts, &missing));
        if (counts.doubtful || missing != 0)
            TRY(count_unfound(j, end, shift, true, &counts, &missing));
    }
    t->doubtful |= counts.singular || missing < 0;
    if (missing > 0 && t->missing == 0)
        *t = (tally){t->doubtful, missing, end};
    return RITZ_OK;
}

static ritz_status count_around(job *j, const window *w, tally *t)
{
    if (w->boundary <= 0)
        return RITZ_OK; /* all the found values lie on the shift, and none can be nearer */
    inertia low, high;
    TRY(factor_inertia(j->factor, 1, w->boundary - j->goal.shift, true, &low));
    TRY(factor_inertia(j->factor, 1, -w->boundary - j->goal.shift, true, &high));
    t->missing = high.negative - low.negative - w->inside;
    t->doubtful = low.singular || high.singular || t->missing < 0;
    return RITZ_OK;
}

ritz_status count_missing(job *j, const window *w, tally *t)
{
    const ritz_which which = j->goal.which;
    const char *phase = job_enter(j, "count");
    *t = (tally){.end = LOW_END};
    TRY(job_prepare_factor(j));
    if (which == RITZ_NEAREST)
        TRY(count_around(j, w, t));
    if (which == RITZ_LARGEST || which == RITZ_MAGNITUDE)
        TRY(count_beyond(j, HIGH_END, -w->boundary, t));
    if (which != RITZ_NEAREST && which != RITZ_LARGEST && t->missing == 0)
        TRY(count_beyond(j, LOW_END, w->boundary, t));
    job_enter(j, phase);
    return RITZ_OK;
}
