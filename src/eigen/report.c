#include "eigen/report.h"

#include <inttypes.h>

#include "backend/csr.h"
#include "base/prefault.h"
#include "base/random.h"
#include "base/sort.h"
#include "eigen/verify.h"

enum { SIGN_SEED = 6 };

static double unscaled(const job *j, double value)
{
    return ldexp(value, j->pencil.stiffness_exponent - j->pencil.mass_exponent);
}

/* Keeps the most wanted, and measures them again: the orthogonality reported is that of what is returned. */
static ritz_status drop_extras(job *j, int count)
{
    LOCAL_SCOPE(temporary);
    int32_t *order = NULL;
    TRY(job_rank(j, &temporary, &order));
    const block kept = block_create(&temporary, &j->space, count);
    TRY(temporary.status);
    TRY(block_gather(basis_vectors(&j->found), order, kept));
    j->found.size = 0;
    TRY(basis_append(&j->found, kept));
    return verify_measure(j, 0, j->found.size);
}

ritz_status report_sign_weights(block weights)
{
    LOCAL_SCOPE(temporary);
    const row_space *space = weights.space;
    if (!space->original)
        return block_random(SIGN_SEED, 0, 1, weights);
    double *drawn = NEW(&temporary, double, space->local);
    TRY(temporary.status);
    for (int64_t i = 0; i < space->local; i++)
        drawn[i] = random_uniform(SIGN_SEED, (uint64_t)space->original[i]);
    return block_upload(drawn, weights);
}

/* Each vector gets a positive sum under fixed positive weights. Unlike the sign of the largest entry, that
 * does not turn on rounding where a mode is antisymmetric. */
static ritz_status fix_signs_and_scale(const job *j)
{
    LOCAL_SCOPE(temporary);
    const block weights = block_create(&temporary, &j->space, 1), x = basis_vectors(&j->found);
    double *factors = NEW(&temporary, double, x.width);
    TRY(temporary.status);
    TRY(report_sign_weights(weights));
    TRY(block_inner(x, weights, factors));
    for (int c = 0; c < x.width; c++)
        factors[c] = ldexp(factors[c] < 0 ? -1 : 1, -j->pencil.mass_exponent / 2);
    return block_add_scaled_columns(x, factors, 0, x);
}

ritz_status report_prepare(job *j)
{
    const int64_t count = j->reported_space.local * j->goal.count;
    j->mapping = scope_child(j->memory);
    TRY(j->memory->status);
    if (backend_is_host(j->space.backend) || j->options->values_only || j->options->vectors_out ||
        j->options->vectors_memory == RITZ_DEVICE_MEMORY || j->goal.which == RITZ_INTERVAL)
        return RITZ_OK;
    j->host_vectors = NEW(&j->result->owned, double, count);
    TRY(j->result->owned.status);
    return prefault(j->mapping, j->host_vectors, (size_t)count * sizeof(double));
}

ritz_status report_open_vectors(scope *s, job *j, int count, vector_outlet *outlet)
{
    backend *b = j->space.backend;
    scope *owned = &j->result->owned;
    const bool stays = backend_is_host(b) || j->options->vectors_memory == RITZ_DEVICE_MEMORY;
    const row_space *space = &j->reported_space;
    double *vectors = j->options->vectors_out ? j->options->vectors_out : j->host_vectors;
    if (!vectors)
        vectors =
            stays ? NEW_ON(b, owned, double, space->local * count) : NEW(owned, double, space->local * count);
    TRY(owned->status);
    j->result->visible.vectors = j->options->vectors_out ? NULL : vectors;
    *outlet = stays ? (vector_outlet){{space, vectors, count, count}, NULL}
                    : (vector_outlet){block_create(s, space, count), vectors};
    return s->status;
}

ritz_status report_close_vectors(const vector_outlet *outlet)
{
    backend *b = outlet->sorted.space->backend;
    return outlet->host ? block_download(outlet->sorted, outlet->host) : b->kernels->synchronize(b->device);
}

static ritz_status report_vectors(job *j, const int32_t *order)
{
    LOCAL_SCOPE(temporary);
    vector_outlet outlet;
    if (j->mapping)
        scope_close(j->mapping);
    TRY(report_open_vectors(&temporary, j, j->found.size, &outlet));
    if (j->found.size == 0)
        return RITZ_OK;
    TRY(fix_signs_and_scale(j));
    const block sorted =
        j->reported_rows ? block_create(&temporary, &j->space, j->found.size) : outlet.sorted;
    TRY(temporary.status);
    TRY(block_gather(basis_vectors(&j->found), order, sorted));
    if (j->reported_rows)
        TRY(expand_rows(j->space.backend, block_view(sorted), j->reported_rows, block_view(outlet.sorted)));
    return report_close_vectors(&outlet);
}

/* An interval was searched a little past its edges. */
static int count_wanted(const job *j)
{
    if (j->goal.which != RITZ_INTERVAL)
        return j->goal.count;
    int count = 0;
    for (int i = 0; i < j->found.size; i++)
        count += job_pair_key(j, i) < INFINITY;
    return j->goal.side ? (int)least(count, j->options->count) : count;
}

ritz_status report_pairs(job *j)
{
    LOCAL_SCOPE(temporary);
    ritz_eig_result *r = &j->result->visible;
    const int kept = count_wanted(j);
    if (j->found.size > kept)
        TRY(drop_extras(j, kept));
    const int count = j->found.size;
    double *numbers =
               NEW(&j->result->owned, double, 4 * (int64_t)count), *keys = NEW(&temporary, double, count);
    int32_t *order = NEW(&temporary, int32_t, count);
    TRY(j->result->owned.status);
    TRY(temporary.status);
    for (int i = 0; i < count; i++)
        keys[i] = j->pairs[i].value;
    sort_positions(count, keys, order);
    double *values = numbers, *residuals = values + count, *bounds = residuals + count, overlap = 0;
    for (int i = 0; i < count; i++) {
        const pair *p = &j->pairs[order[i]];
        values[i] = unscaled(j, p->value);
        residuals[i] = p->residual / p->scale;
        bounds[i] = unscaled(j, p->bound);
        bounds[count + i] = unscaled(j, p->mass_bound);
        overlap += p->overlap;
    }
    r->count = count;
    r->values = values;
    r->residuals = residuals;
    r->rounding_bounds = bounds;
    r->mass_rounding_bounds = j->given_mass ? bounds + count : NULL;
    r->orthogonality = sqrt(overlap);
    return j->options->values_only ? RITZ_OK : report_vectors(j, order);
}

ritz_status report_values(job *j, double *values, double bound)
{
    ritz_eig_result *r = &j->result->visible;
    double *bounds = NEW(&j->result->owned, double, r->order);
    TRY(j->result->owned.status);
    for (int64_t i = 0; i < r->order; i++) {
        values[i] = unscaled(j, values[i]);
        bounds[i] = unscaled(j, bound);
    }
    r->count = r->order;
    r->values = values;
    r->rounding_bounds = bounds;
    r->orthogonality = NAN;
    return RITZ_OK;
}

ritz_status report_finish(job *j)
{
    ritz_eig_result *r = &j->result->visible;
    scope *owned = &j->result->owned;
    const char *first = j->method     ? j->method
                        : j->searched ? j->searched
                                      : "none",
               *second = j->method ? j->searched : NULL;
    r->method = scope_format(owned, "%s%s%s%s", first, second ? ", finished by " : "", second ? second : "",
                             j->is_sliced ? ", by slices" : "");
    if (j->engine && r->method)
        r->method = scope_format(owned, "%s (%s)", r->method, j->engine);
    r->device = scope_format(owned, "%s", j->space.backend->name);
    TRY(owned->status);
    if (r->count > 0 && !(isfinite(r->values[0]) && isfinite(r->values[r->count - 1])))
        return FAIL(RITZ_BAD_INPUT, "an eigenvalue lies past %.1e, the largest float64", DBL_MAX);
    r->factorizations = j->factor ? factor_count(j->factor) : 0;
    r->converged = r->completeness != RITZ_COMPLETENESS_NONE;
    if (r->converged)
        return RITZ_OK;
    if (j->stop == RITZ_NOT_CONVERGED && r->iterations >= j->options->max_iterations)
        status_set_message("the limit of %" PRId64 " iterations was reached", j->options->max_iterations);
    const char *cause = j->stop == RITZ_INTERRUPTED ? "interrupted" : status_message();
    if (r->count == j->goal.count)
        return FAIL(j->stop, "%s; all %d pairs have converged, but wanted ones may have been missed", cause,
                    j->goal.count);
    return FAIL(j->stop, "%s; %d of %d pairs have converged", cause, (int)r->count, j->goal.count);
}
