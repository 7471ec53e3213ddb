/* Multigrid for a matrix whose rows are shared. A preconditioner is created without communication, so the
 * hierarchy is built when it is first applied. */
#include <stdio.h>

#include "backend/kernels/precond.h"
#include "base/arithmetic.h"
#include "precond/method.h"

typedef struct {
    multigrid_hints hints;
    double *points; /* of this member's nodes; null if they give no rotations */

    double signs[2]; /* whether the diagonal has positive, and negative entries */
    host_cycle cycle;
} shared_multigrid;

static ritz_status analyse(precond *p)
{
    const precond_options *o = &p->options;
    shared_multigrid *m = p->state = NEW_ZEROS(p->memory, shared_multigrid, 1);
    TRY(p->memory->status);
    m->hints.node_size = o->coordinates && o->points > 0 ? (int)(p->a.rows / o->points) : o->block_size;
    if (m->hints.node_size == 0 && p->a.rows > 0)
        TRY(csr_block_size(p->backend, &p->a, &m->hints.node_size));
    m->points = o->dimensions > 0 ? NEW(p->memory, double, o->points * o->dimensions) : NULL;
    TRY(p->memory->status);
    for (int64_t k = 0; o->coordinates && m->points && k < o->points * o->dimensions; k++)
        m->points[k] = o->coordinates[k];
    snprintf(p->name, sizeof p->name, "amg (BoomerAMG across ranks)");
    return RITZ_OK;
}

static ritz_status compute(precond *p)
{
    int32_t found[DIAGONAL_KINDS] = {0};
    shared_multigrid *m = p->state;
    m->cycle = (host_cycle){0};
    if (p->a.rows > 0)
        TRY(precond_survey_diagonal(p, found));
    m->signs[0] = found[DIAGONAL_POSITIVE];
    m->signs[1] = found[DIAGONAL_NEGATIVE];
    return precond_check_amg(found[DIAGONAL_ZERO], m->signs[0] > 0 && m->signs[1] > 0);
}

/* Members that see different nodes, or hold parts of one, take each unknown by itself. */
static ritz_status agree_on_nodes(const precond *p, multigrid_hints *hints)
{
    const double own = p->a.rows > 0 && p->space->offset % hints->node_size != 0 ? 1 : hints->node_size;
    double extremes[] = {own, p->a.rows > 0 ? -own : -INFINITY};
    TRY(team_max(p->space->group, extremes, LENGTH(extremes)));
    hints->mode_count = hints->node_size = extremes[0] == -extremes[1] ? (int)extremes[0] : 1;
    return RITZ_OK;
}

static ritz_status build(const precond *p, shared_multigrid *m)
{
    LOCAL_SCOPE(temporary);
    const int dimensions = p->options.dimensions;
    multigrid_hints hints = m->hints;
    TRY(team_max(p->space->group, m->signs, LENGTH(m->signs)));
    TRY(precond_check_amg(false, m->signs[0] > 0 && m->signs[1] > 0));
    hints.sign = m->signs[1] > 0 ? -1 : 1;
    TRY(agree_on_nodes(p, &hints));
    if (dimensions > 1 && hints.node_size == dimensions) {
        backend host = backend_cpu(NULL);
        hints.mode_count = dimensions == 3 ? 6 : 3;
        const view modes = view_create(&host, &temporary, p->a.rows, hints.mode_count);
        TRY(temporary.status);
        TRY(RUN_STEP(&host, precond, rigid_modes, p->a.rows, m->points, dimensions, hints.node_size, modes));
        hints.modes = modes.data;
    }
    return p->host->share->calls->multigrid(p->numbers, p->host, &hints, &m->cycle);
}

static ritz_status apply(const precond *p, block x, block y)
{
    LOCAL_SCOPE(temporary);
    shared_multigrid *m = p->state;
    const block column = block_create(&temporary, x.space, 1);
    double *on_host = NEW(&temporary, double, p->a.rows);
    TRY(temporary.status);
    if (!m->cycle.apply)
        TRY(build(p, m));
    for (int j = 0; j < x.width; j++) {
        TRY(block_copy(block_columns(x, j, 1), column));
        TRY(block_download(column, on_host));
        TRY(m->cycle.apply(m->cycle.state, on_host, on_host));
        TRY(block_upload(on_host, column));
        TRY(block_copy(column, block_columns(y, j, 1)));
    }
    return RITZ_OK;
}

const precond_method shared_amg_method = {analyse, compute, apply};
