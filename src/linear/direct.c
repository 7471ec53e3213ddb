#include "linear/direct.h"

#include <math.h>

#include "linear/iteration.h"

struct direct {
    backend *backend;
    scope *values; /* what a refresh replaces */
    /* The factor keeps the addresses of these. It factorizes A + βB for B = 0, and a new β for each set of
     * values tells it that what it holds is stale. */
    matrix host;
    resident_matrix resident;
    double beta;
    bool positive_diagonal, computed, has_memory, singular;
    factor *factor;
    lu *lu;
};

static ritz_status take_values(direct *d, linear_system *system)
{
    scope_close(d->values);
    resident_matrix *resident = system->resident;
    const bool is_symmetric = system_is_symmetric(system);
    d->host = system->host;
    if (!d->host.symmetric)
        TRY(system_complete(&d->host));
    if (is_symmetric && !d->host.symmetric) {
        matrix *mean = NULL;
        TRY(symmetry_restore(d->values, &d->host, 0.5, &mean));
        TRY(resident_create(d->values, d->backend, mean, &resident));
        d->host = *mean;
    }
    d->resident = *resident;
    d->resident.host = &d->host;
    d->beta++;
    d->positive_diagonal = system->one_signed && (d->host.rows == 0 || matrix_entry(&d->host, 0, 0) > 0);
    d->computed = false;
    return team_all(matrix_team(&d->host), &d->positive_diagonal);
}

ritz_status direct_create(scope *s, linear_system *system, direct **result)
{
    const int64_t n = system->host.rows;
    direct *d = NEW_ZEROS(s, direct, 1);
    scope *values = scope_child(s);
    const double *zeros = NEW_ZEROS(s, double, n);
    TRY(s->status);
    d->backend = system->resident->backend;
    d->values = values;
    TRY(take_values(d, system));
    if (system_is_symmetric(system)) {
        matrix *zero = NULL;
        resident_matrix *resident_zero = NULL;
        TRY(matrix_create_diagonal(s, n, zeros, &zero));
        TRY(resident_create(s, d->backend, zero, &resident_zero));
        TRY(factor_create(s, &d->resident, resident_zero, RITZ_FACTOR_AUTO, &d->factor));
    } else {
        TRY(lu_create(s, &d->host, RITZ_FACTOR_AUTO, &d->lu));
    }
    *result = d;
    return RITZ_OK;
}

ritz_status direct_refresh(direct *d, linear_system *system)
{
    return take_values(d, system);
}

ritz_status direct_estimate(direct *d, bool *fits, double *flops)
{
    factor_cost cost = d->lu ? lu_cost(d->lu) : (factor_cost){0};
    const row_space space = row_space_of(d->backend, &d->host);
    if (d->factor)
        TRY(factor_estimate(d->factor, &cost));
    TRY(row_space_fits(&space, cost.backend_bytes, cost.host_bytes, fits));
    /* Past the first values, the memory of the factor is taken already. */
    *fits |= d->has_memory;
    *flops = cost.flops;
    return RITZ_OK;
}

static ritz_status factorize(direct *d)
{
    if (d->lu)
        return lu_compute(d->lu, &d->host, 0, &d->singular);
    bool definite = false;
    inertia counts = {0};
    if (d->positive_diagonal)
        TRY(factor_definite(d->factor, 1, d->beta, &definite));
    if (!definite)
        TRY(factor_indefinite(d->factor, 1, d->beta, &counts));
    d->singular = counts.singular;
    return RITZ_OK;
}

ritz_status direct_inverse(direct *d, const linear_operator **inverse)
{
    if (!d->computed)
        TRY(factorize(d));
    d->computed = d->has_memory = true;
    *inverse = d->singular ? NULL : d->lu ? lu_inverse(d->lu) : factor_inverse(d->factor);
    return RITZ_OK;
}

const char *direct_name(const direct *d)
{
    return d->lu ? lu_name(d->lu) : factor_name(d->factor);
}

/* ---- Iterative refinement, as a method whose run is one solve with the preconditioner ---- */

static ritz_status start(iteration *it)
{
    it->room = 1;
    return RITZ_OK;
}

static ritz_status step(iteration *it)
{
    return operator_apply(it->precond, it->r, it->work[0]);
}

static ritz_status look(iteration *it)
{
    double squared = 0;
    TRY(operator_apply(it->a, it->work[0], it->work[1]));
    TRY(vector_add(1, it->r, -1, it->work[1]));
    TRY(block_dots(it->work[1], it->work[1], &squared));
    it->scalars.history[it->scalars.steps++] = sqrt(squared);
    it->scalars.outcome = KRYLOV_REACHED;
    return RITZ_OK;
}

const linear_method refinement_method = {"direct", 2, 2, start, step, look, iteration_add_first};
