/* The result's values, and what was measured of them. */
#include "base/sort.h"
#include "eigen/report/report.h"
#include "eigen/verify/verify.h"

static double unscaled(const found_set *found, double value)
{
    return ldexp(value, problem_value_exponent(found->problem));
}

/* An interval was searched a little past its edges. */
static int count_wanted(const found_set *found)
{
    if (found->problem->goal.which != RITZ_INTERVAL)
        return found->problem->goal.count;
    int count = 0;
    for (int i = 0; i < found->locked.size; i++)
        count += found_key(found, i) < INFINITY;
    return found->problem->goal.side ? (int)least(count, found->problem->options.count) : count;
}

/* Those that move up are measured again: the orthogonality reported is that of what is returned. */
static ritz_status drop_extras(found_set *found)
{
    LOCAL_SCOPE(temporary);
    const int count = count_wanted(found);
    int32_t *order = NULL;
    if (found->locked.size <= count || found->problem->structure != STRUCTURE_SYMMETRIC)
        return RITZ_OK;
    TRY(found_rank(found, &temporary, &order));
    int first = count;
    TRY(found_keep(found, order, count, &first));
    return verify_measure(found, first, count - first);
}

/* By real and then imaginary part. Equal conjugate pairs nest, as unequal ones of one real part do, so that
 * each value's conjugate is at its mirror place among those. */
static ritz_status sort_pairs(const pair *pairs, int count, int32_t *order)
{
    LOCAL_SCOPE(temporary);
    int32_t *before = NEW(&temporary, int32_t, count),
                          *positions = NEW(&temporary, int32_t, count), listed = 0;
    double *keys = NEW(&temporary, double, count);
    TRY(temporary.status);
    for (int i = count - 1; i >= 0; i--)
        if (pairs[i].imaginary < 0)
            order[listed++] = i;
    for (int i = 0; i < count; i++)
        if (!(pairs[i].imaginary < 0))
            order[listed++] = i;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < count; i++) {
            before[i] = order[i];
            keys[i] = pass == 0 ? pairs[order[i]].imaginary : pairs[order[i]].value;
        }
        sort_positions(count, keys, positions);
        for (int i = 0; i < count; i++)
            order[i] = before[positions[i]];
    }
    return RITZ_OK;
}

ritz_status report_pairs(found_set *found, const report *out)
{
    LOCAL_SCOPE(temporary);
    TRY(drop_extras(found));
    const int64_t count = found->locked.size;
    const bool is_symmetric = found->problem->structure == STRUCTURE_SYMMETRIC;
    double *values = NEW(&out->result->owned, double, 5 * count), overlap = 0;
    int32_t *order = NEW(&temporary, int32_t, count);
    TRY(out->result->owned.status);
    TRY(temporary.status);
    TRY(sort_pairs(found->pairs, (int)count, order));
    double *imaginary = values + count, *residuals = imaginary + count, *bounds = residuals + count;
    for (int64_t i = 0; i < count; i++) {
        const pair *p = &found->pairs[order[i]];
        values[i] = unscaled(found, p->value);
        imaginary[i] = unscaled(found, p->imaginary);
        residuals[i] = p->residual / p->scale;
        bounds[i] = unscaled(found, p->bound);
        bounds[count + i] = unscaled(found, p->mass_bound);
        overlap += p->overlap;
        if (!isfinite(values[i]) || !isfinite(imaginary[i]))
            return FAIL(RITZ_BAD_INPUT, "an eigenvalue lies past %.1e, the largest float64", DBL_MAX);
    }
    ritz_eig_result *r = &out->result->visible;
    r->count = count;
    r->is_complex = SCALAR_PARTS == 2;
    r->values = values;
    r->imaginary = is_symmetric ? NULL : imaginary;
    r->residuals = found->lacks_vectors ? NULL : residuals;
    r->rounding_bounds = bounds;
    r->mass_rounding_bounds = found->problem->given_mass && is_symmetric ? bounds + count : NULL;
    r->orthogonality = is_symmetric && !found->lacks_vectors ? sqrt(overlap) : NAN;
    return found->problem->options.values_only ? RITZ_OK : report_vectors(found, order, out);
}
