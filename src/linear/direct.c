#include "linear/direct.h"

#include <math.h>

#include "linear/iteration.h"

struct direct {
    backend *backend;
    scope *values; /* what a refresh replaces */
    matrix host;   /* the factor keeps the addresses of these two */
    resident_matrix resident;
    bool is_symmetric, may_be_definite, has_memory;
    inertia counts;
    factor *factor;
};

static ritz_status take_values(direct *d, linear_system *system)
{
    scope_close(d->values);
    resident_matrix *resident = system->resident;
    const bool is_symmetric = d->is_symmetric = system_is_symmetric(system);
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
    d->may_be_definite =
        is_symmetric && system->one_signed && (d->host.rows == 0 || matrix_diagonal(&d->host, 0) > 0);
    return team_all(matrix_team(&d->host), &d->may_be_definite);
}

ritz_status direct_create(scope *s, linear_system *system, direct **result)
{
    direct *d = NEW_ZEROS(s, direct, 1);
    scope *values = scope_child(s);
    TRY(s->status);
    d->backend = system->resident->backend;
    d->values = values;
    TRY(take_values(d, system));
    TRY(factor_create(s, &d->resident, NULL,
                      system_is_symmetric(system) ? STRUCTURE_SYMMETRIC : STRUCTURE_GENERAL, RITZ_FACTOR_AUTO,
                      &d->factor));
    *result = d;
    return RITZ_OK;
}

ritz_status direct_refresh(direct *d, linear_system *system)
{
    TRY(take_values(d, system));
    factor_forget(d->factor);
    return RITZ_OK;
}

ritz_status direct_estimate(direct *d, bool *fits, factor_cost *cost)
{
    const row_space space = row_space_of(d->backend, &d->host);
    TRY(factor_estimate(d->factor, cost));
    TRY(row_space_fits(&space, cost->backend_bytes, cost->host_bytes, fits));
    /* Past the first values, the memory of the factor is taken already. */
    *fits |= d->has_memory;
    return RITZ_OK;
}

ritz_status direct_inverse(direct *d, const linear_operator **inverse)
{
    d->counts = (inertia){0};
    if (d->may_be_definite)
        TRY(factor_definite(d->factor, 1, 0, &d->may_be_definite));
    if (!d->may_be_definite)
        TRY(factor_compute(d->factor, 1, 0, &d->counts));
    d->has_memory = true;
    *inverse = d->counts.singular ? NULL : factor_inverse(d->factor);
    return RITZ_OK;
}

ritz_factorization direct_describe(const direct *d)
{
    const factor_cost size = factor_size(d->factor);
    return (ritz_factorization){.is_singular = d->counts.singular,
                                .negative = d->is_symmetric && !d->counts.singular ? d->counts.negative : -1,
                                .entries = size.entries,
                                .flops = size.flops,
                                .name = factor_name(d->factor)};
}

/* ---- Iterative refinement, as a method whose run is one solve with the preconditioner ---- */

static ritz_status start(iteration *it)
{
    it->room = 1;
    return RITZ_OK;
}

static ritz_status step(iteration *it, int stage)
{
    (void)stage;
    return iteration_ask(it, it->precond, it->r, it->work[0]);
}

static ritz_status poll(iteration *it)
{
    double squared = 0;
    TRY(operator_apply(it->a, it->work[0], it->work[1]));
    TRY(vector_add(1, it->r, -1, it->work[1]));
    TRY(block_dots(it->work[1], it->work[1], &squared));
    it->scalars.history[it->scalars.steps++] = sqrt(squared);
    it->scalars.outcome = KRYLOV_REACHED;
    return RITZ_OK;
}

const linear_method refinement_method = {"direct", 2, 2, start, 1, step, poll, iteration_add_first};
