/* Builds the levels. Their patterns are found on the way down the first time, since they depend on the values
 * above them; a refresh goes the same way, and finds them there. */
#include "precond/amg.h"

#include <stdio.h>

#include "backend/kernels/precond.h"
#include "base/arithmetic.h"

/* A level that keeps more of the rows than this is not worth having. */
static const double stalled_share = 0.8;
/* A P may have this many times the entries of A and of the tentative prolongator. Around the hubs of a graph
 * smoothing would fill it, and is left out. */
static const double most_growth = 4;
/* Float32 spoils the cycle's result by about its epsilon times the condition, in the residual. */
static const double single_condition = 1e7;
/* A coarse unknown with less energy than this spans a null vector of a matrix with a unit diagonal. */
static const double negligible_energy = 1e-12;
/* Times the radius; a little above the usual 4/3, since the radius errs on the high side. */
static const double prolongator_damping = 1.5;

/* About the centre, so that rotations do not cancel against translations. */
static ritz_status keep_coordinates(precond *p, amg *m)
{
    const precond_options *o = &p->options;
    const int64_t count = o->points * o->dimensions;
    double centre[3] = {0}, *centred = NEW(p->memory, double, count);
    TRY(p->memory->status);
    for (int64_t k = 0; k < count; k++)
        centre[k % o->dimensions] += o->coordinates[k] / (double)o->points;
    for (int64_t k = 0; k < count; k++)
        centred[k] = o->coordinates[k] - centre[k % o->dimensions];
    m->coordinates = backend_borrow(p->backend, p->memory, centred, count, sizeof *centred);
    m->dimensions = o->dimensions;
    return p->memory->status;
}

static ritz_status allocate_level(scope *s, backend *b, level *l, int node_size, int64_t modes)
{
    l->block = node_size;
    l->scale = NEW_ON(b, s, double, l->a.rows);
    l->modes = view_create(b, s, l->a.rows, modes);
    return s->status;
}

static ritz_status analyse(precond *p)
{
    const precond_options *o = &p->options;
    amg *m = p->state = NEW_ZEROS(p->memory, amg, 1);
    TRY(p->memory->status);
    m->backend = p->backend;
    m->symmetric = o->symmetric;
    m->parallel_roots = o->parallel_roots;
    int node_size = o->coordinates ? (int)(p->a.rows / o->points) : o->block_size;
    if (node_size == 0)
        TRY(csr_block_size(p->backend, &p->a, &node_size));
    if (p->a.rows % node_size != 0)
        return FAIL(RITZ_BAD_INPUT, "the unknowns do not make whole nodes of %d", node_size);
    const int rigid = o->dimensions == 3 ? 6 : 3;
    const bool rotates =
        o->coordinates && o->dimensions > 1 && (node_size == o->dimensions || node_size == rigid);
    if (rotates)
        TRY(keep_coordinates(p, m));
    m->levels[0].a = csr_like(p->memory, p->backend, p->a);
    m->signed_scale = NEW_ON(p->backend, p->memory, double, p->a.rows);
    return allocate_level(p->memory, p->backend, m->levels, node_size, rotates ? rigid : node_size);
}

/* On a GPU, neighbouring threads share a row, so that they read and write together. */
static ritz_status scale_matrix(backend *b, csr_view a, const double *left, const double *right,
                                double *values)
{
    int sharing = 0;
    while (b->tuning->has_warps && sharing < 5 && (a.rows << (sharing + 1)) < a.entries)
        sharing++;
    return RUN_STEP(b, precond, scale_matrix, a.rows << sharing, a, sharing, left, right, values);
}

ritz_status precond_check_amg(bool has_zeros, bool has_both_signs)
{
    if (has_zeros || has_both_signs)
        return FAIL(RITZ_BAD_INPUT, "AMG does not suit this matrix, whose diagonal has %s; ILU(0) takes it",
                    has_zeros ? "zeros" : "both signs");
    return RITZ_OK;
}

static ritz_status fill_first_level(const precond *p, amg *m)
{
    int32_t found[DIAGONAL_KINDS];
    TRY(precond_survey_diagonal(p, found));
    TRY(precond_check_amg(found[DIAGONAL_ZERO],
                          m->symmetric && found[DIAGONAL_POSITIVE] && found[DIAGONAL_NEGATIVE]));
    level *l = m->levels;
    l->a.offsets = p->a.offsets;
    l->a.indices = p->a.indices;
    TRY(RUN_STEP(m->backend, precond, rigid_modes, l->a.rows, m->coordinates, m->dimensions, l->block,
                 l->modes));
    TRY(RUN_STEP(m->backend, precond, find_scale, l->a.rows, p->a, 0, 1, l->scale, m->signed_scale,
                 l->modes));
    return scale_matrix(m->backend, p->a, m->signed_scale, l->scale, csr_values(l->a));
}

/* With one unknown a node, only strong couplings spread the prolongator, which keeps it sparse along weak
 * directions. With more, no single number could make up for what is left out. */
static csr_view smoother_pattern(const level *l)
{
    return l->block == 1 ? l->aggregates.graph : l->a;
}

/* Says in `worthwhile` whether it fits most_growth. */
static ritz_status plan_smoothed(scope *s, backend *b, level *l, bool *worthwhile)
{
    const csr_view smoother = smoother_pattern(l), *tentative = &l->aggregates.tentative;
    TRY(product_count(s, b, &smoother, tentative, &l->prolongation));
    TRY(product_pattern(s, b, &smoother, tentative, &l->prolongation));
    TRY(product_count(s, b, &l->a, &l->prolongation, &l->half));
    *worthwhile = (double)l->half.entries <= most_growth * (double)(l->a.entries + tentative->entries);
    return RITZ_OK;
}

/* Finds the patterns of the next level, unless coarsening has stalled. */
static ritz_status plan_next(scope *s, amg *m, level *l, bool *planned)
{
    backend *b = m->backend;
    scope *aggregates = scope_child(s), *smoothed = scope_child(s);
    TRY(s->status);
    TRY(aggregation_create(aggregates, b, l, m->parallel_roots, &l->aggregates));
    const csr_view *tentative = &l->aggregates.tentative;
    *planned = tentative->columns > 0 && (double)tentative->columns <= stalled_share * (double)l->a.rows;
    if (!*planned) {
        scope_close(aggregates);
        return RITZ_OK;
    }
    /* Where convection rivals diffusion, smoothing spoils the signs that keep the levels stable. */
    if (2 * l->skewed_rows < l->a.rows)
        TRY(plan_smoothed(smoothed, b, l, &l->smoothed));
    if (!l->smoothed) {
        scope_close(smoothed);
        l->prolongation = *tentative;
        TRY(product_count(s, b, &l->a, &l->prolongation, &l->half));
    }
    level *next = l + 1;
    l->half.indices = NEW_ON(b, s, int32_t, l->half.entries);
    TRY(s->status);
    TRY(KERNEL_OF(b, algebra, product_pattern, &l->a, &l->prolongation, &l->half));
    TRY(transpose_pattern(s, b, &l->prolongation, &l->restriction));
    TRY(product_count(s, b, &l->restriction.matrix, &l->half, &next->a));
    TRY(product_pattern(s, b, &l->restriction.matrix, &l->half, &next->a));
    return allocate_level(s, b, next, (int)l->modes.columns, l->modes.columns);
}

static ritz_status fill_prolongation(backend *b, const level *l)
{
    LOCAL_SCOPE(temporary);
    const aggregation *g = &l->aggregates;
    TRY(RUN_STEP(b, precond, orthonormalize_aggregate, g->count, g->starts, g->members, l->block, l->modes,
                 g->tentative, l[1].modes.data));
    if (!l->smoothed)
        return RITZ_OK;
    const csr_view smoother = csr_like(&temporary, b, smoother_pattern(l));
    TRY(temporary.status);
    TRY(RUN_STEP(b, precond, fill_smoother, l->a.rows, l->a, smoother, prolongator_damping / l->radius,
                 l->modes.data, l->skew_share));
    return product_values(b, &smoother, &g->tentative, &l->prolongation);
}

/* Galerkin's Pᵀ A P. Its scale goes into P. */
static ritz_status fill_next(backend *b, const level *l)
{
    LOCAL_SCOPE(temporary);
    const level *next = l + 1;
    const csr_view p = l->prolongation, r = l->restriction.matrix;
    TRY(fill_prolongation(b, l));
    const csr_view half = csr_like(&temporary, b, l->half);
    TRY(temporary.status);
    TRY(transpose_values(b, &p, &l->restriction));
    TRY(product_values(b, &l->a, &p, &half));
    TRY(product_values(b, &r, &half, &next->a));
    TRY(RUN_STEP(b, precond, find_scale, r.rows, next->a, negligible_energy, 0, next->scale, NULL,
                 next->modes));
    TRY(scale_matrix(b, next->a, next->scale, next->scale, csr_values(next->a)));
    TRY(scale_matrix(b, r, next->scale, NULL, csr_values(r)));
    return scale_matrix(b, p, NULL, next->scale, csr_values(p));
}

static void describe(precond *p, const amg *m)
{
    double entries = 0;
    for (int depth = 0; depth < m->count; depth++)
        entries += (double)m->levels[depth].a.entries;
    snprintf(p->name, sizeof p->name, "amg (%d level%s, complexity %.2f%s%s)", m->count,
             m->count > 1 ? "s" : "", entries / (double)most(1, p->a.entries),
             m->coordinates ? ", rigid-body modes" : "", m->type == FLOAT32 ? ", float32" : "");
}

static ritz_status compute(precond *p)
{
    amg *m = p->state;
    const int known = m->count;
    TRY(fill_first_level(p, m));
    for (int depth = 0;; depth++) {
        level *l = m->levels + depth;
        TRY(level_find_radius(m->backend, m->symmetric, l));
        bool goes_on = depth + 1 < known;
        if (!known && l->a.rows > DENSE_ROWS && depth + 1 < MOST_LEVELS)
            TRY(plan_next(p->memory, m, l, &goes_on));
        if (!goes_on) {
            m->count = depth + 1;
            break;
        }
        TRY(fill_next(m->backend, l));
    }
    double condition = 0;
    TRY(amg_invert_last(p->numbers, m, &condition));
    m->type = !p->options.double_only && m->count > 1 && condition < single_condition ? FLOAT32 : FLOAT64;
    describe(p, m);
    return cycle_prepare(p->numbers, m, p->exactly_symmetric && m->symmetric);
}

static ritz_status apply(const precond *p, block x, block y)
{
    for (int j = 0; j < x.width; j++)
        TRY(cycle_apply(p->state, block_view(block_columns(x, j, 1)), block_view(block_columns(y, j, 1))));
    return RITZ_OK;
}

const precond_method amg_method = {analyse, compute, apply};
