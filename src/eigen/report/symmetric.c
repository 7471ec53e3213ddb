#include "base/sort.h"
#include "eigen/report/report.h"
#include "eigen/verify/verify.h"
#include "sparse/csr.h"

static double unscaled(const found_set *found, double value)
{
    return ldexp(value, found->problem->stiffness_exponent - found->problem->mass_exponent);
}

/* Keeps the most wanted, and measures them again: the orthogonality reported is that of what is returned. */
static ritz_status drop_extras(found_set *found, int count)
{
    LOCAL_SCOPE(temporary);
    int32_t *order = NULL;
    TRY(found_rank(found, &temporary, &order));
    const block kept = block_create(&temporary, found->problem->space, count);
    TRY(temporary.status);
    TRY(block_gather(basis_vectors(&found->locked), order, kept));
    found->locked.size = 0;
    TRY(basis_append(&found->locked, kept));
    return verify_measure(found, 0, found->locked.size);
}

/* Each vector gets a positive sum under fixed positive weights. Unlike the sign of the largest entry, that
 * does not turn on rounding where a mode is antisymmetric. */
static ritz_status fix_signs_and_scale(const found_set *found)
{
    LOCAL_SCOPE(temporary);
    const block weights = block_create(&temporary, found->problem->space, 1),
                x = basis_vectors(&found->locked);
    double *factors = NEW(&temporary, double, x.width);
    TRY(temporary.status);
    TRY(report_sign_weights(weights));
    TRY(block_inner(x, weights, factors));
    for (int c = 0; c < x.width; c++)
        factors[c] = ldexp(factors[c] < 0 ? -1 : 1, -found->problem->mass_exponent / 2);
    return block_add_scaled_columns(x, factors, 0, x);
}

static ritz_status report_vectors(const found_set *found, const int32_t *order, const report *out)
{
    LOCAL_SCOPE(temporary);
    vector_outlet outlet;
    TRY(report_open_vectors(&temporary, found->problem, out, found->locked.size, &outlet));
    if (found->locked.size == 0)
        return RITZ_OK;
    TRY(fix_signs_and_scale(found));
    const block sorted = found->problem->reported_rows
                             ? block_create(&temporary, found->problem->space, found->locked.size)
                             : outlet.sorted;
    TRY(temporary.status);
    TRY(block_gather(basis_vectors(&found->locked), order, sorted));
    if (found->problem->reported_rows)
        TRY(expand_rows(found->problem->space->backend, block_view(sorted), found->problem->reported_rows,
                        block_view(outlet.sorted)));
    return report_close_vectors(&outlet);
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

static ritz_status report_pairs(found_set *found, const report *out)
{
    LOCAL_SCOPE(temporary);
    ritz_eig_result *r = &out->result->visible;
    const int kept = count_wanted(found);
    if (found->locked.size > kept)
        TRY(drop_extras(found, kept));
    const int count = found->locked.size;
    double *numbers =
               NEW(&out->result->owned, double, 4 * (int64_t)count), *keys = NEW(&temporary, double, count);
    int32_t *order = NEW(&temporary, int32_t, count);
    TRY(out->result->owned.status);
    TRY(temporary.status);
    for (int i = 0; i < count; i++)
        keys[i] = found->pairs[i].value;
    sort_positions(count, keys, order);
    double *values = numbers, *residuals = values + count, *bounds = residuals + count, overlap = 0;
    for (int i = 0; i < count; i++) {
        const pair *p = &found->pairs[order[i]];
        values[i] = unscaled(found, p->value);
        residuals[i] = p->residual / p->scale;
        bounds[i] = unscaled(found, p->bound);
        bounds[count + i] = unscaled(found, p->mass_bound);
        overlap += p->overlap;
    }
    r->count = count;
    r->values = values;
    r->residuals = residuals;
    r->rounding_bounds = bounds;
    r->mass_rounding_bounds = found->problem->given_mass ? bounds + count : NULL;
    r->orthogonality = sqrt(overlap);
    return found->problem->options.values_only ? RITZ_OK : report_vectors(found, order, out);
}

static ritz_status report_values_alone(const found_set *found, eigen_result *result)
{
    ritz_eig_result *r = &result->visible;
    const double *scaled = found->values_alone, norm = larger(-scaled[0], scaled[r->order - 1]);
    double *values = NEW(&result->owned, double, r->order), *bounds = NEW(&result->owned, double, r->order);
    TRY(result->owned.status);
    for (int64_t i = 0; i < r->order; i++) {
        values[i] = unscaled(found, scaled[i]);
        bounds[i] = unscaled(found, DBL_EPSILON * norm);
    }
    r->count = r->order;
    r->values = values;
    r->rounding_bounds = bounds;
    r->orthogonality = NAN;
    return RITZ_OK;
}

ritz_status report_symmetric(found_set *found, report *r)
{
    return found->values_alone ? report_values_alone(found, r->result) : report_pairs(found, r);
}
