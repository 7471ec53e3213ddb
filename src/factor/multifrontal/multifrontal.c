#include "factor/multifrontal/multifrontal.h"

#include "base/arithmetic.h"
#include "base/interrupt.h"
#include "factor/multifrontal/solve.h"

enum { STRIP_ROWS = 1024, CHECK_SEED = 7 };

/* The backward error is at most ε times the growth, in an equilibrated matrix. The first two keep it far
 * below any tolerance. As a rule it is far less, so up to the third a solve is tried. */
static const double most_growth = 1e6, most_solve_error = 1e-10, most_tried_growth = 1e12;
/* A step of refinement that changes a solution by less shows that no eigenvalue has changed its sign. */
static const double most_correction = 1e-2;

struct multifrontal {
    backend *backend;
    const resident_matrix *a, *b;
    const schedule *schedule;
    front_plan plan; /* on the backend */
    scope *kept;     /* holds the next two, once a factorization has been kept */
    panel_store panels;
    front_solver solver;
    double *scaling;
    double alpha, beta;
    bool refines; /* each solve, by one step */
};

static void borrow_lists(backend *b, scope *s, const schedule *plan, front_plan *p)
{
    const int64_t n = plan->order, rows = plan->rows;
    const struct {
        const int32_t **array;
        int64_t count;
    } lists[] = {{&p->position, n},
                 {&p->original, n},
                 {&p->row_front, rows},
                 {&p->row_pivot, rows},
                 {&p->parent_slot, rows},
                 {&p->children.starts, rows + 1},
                 {&p->children.rows, rows - n}};
    for (int i = 0; i < LENGTH(lists); i++)
        *lists[i].array = backend_borrow(b, s, *lists[i].array, lists[i].count, sizeof(int32_t));
    p->fronts = backend_borrow(b, s, p->fronts, plan->front_count, sizeof *p->fronts);
}

ritz_status multifrontal_create(scope *s, const resident_matrix *a, const resident_matrix *b,
                                const symbolic_factor *symbolic, multifrontal **result)
{
    multifrontal m = {.backend = a->backend,
                      .a = a,
                      .b = b,
                      .schedule = &symbolic->schedule,
                      .plan = symbolic->lists,
                      .kept = scope_child(s)};
    borrow_lists(m.backend, s, m.schedule, &m.plan);
    m.plan.wide_pivots = m.backend->tuning->wide_front_pivots;
    m.plan.scaling = m.scaling = NEW_ON(m.backend, s, double, m.schedule->order);
    m.plan.signs = NEW_ON(m.backend, s, double, m.schedule->order + 1);
    multifrontal *kept = NEW(s, multifrontal, 1);
    TRY(s->status);
    m.plan.growth = m.plan.signs + m.schedule->order;
    *kept = m;
    *result = kept;
    return RITZ_OK;
}

static bool is_large(const multifrontal *m, const front *f)
{
    const double border = f->size - f->pivots;
    return f->pivots * border * border > m->backend->tuning->library_update_flops;
}

/* The upper part of c −= uᵀ signed_u, where u is the left part of signed_u but for the signs. */
static ritz_status update_by_strips(backend *b, view u, view signed_u, view c)
{
    for (int64_t top = 0; top < c.rows; top += STRIP_ROWS) {
        const int64_t rows = least(STRIP_ROWS, c.rows - top), columns = c.columns - top;
        TRY(KERNEL(b, gemm, -1, TRANSPOSED, view_part(u, 0, u.rows, top, rows), AS_IS,
                   view_part(signed_u, 0, u.rows, top, columns), 1, view_part(c, top, rows, top, columns)));
    }
    return RITZ_OK;
}

typedef struct {
    view panel, u, signed_u, update;
} front_views;

static front_views views_of(const front_plan *p, front f)
{
    scalar *u = p->workspace + f.work;
    const int64_t stride = front_stride(f.size);
    return (front_views){{p->panels + f.panel, f.pivots, f.size, stride},
                         {u, f.pivots, f.size, stride},
                         {u + f.pivots * stride, f.pivots, f.size, stride},
                         view_packed(p->workspace + f.update, f.size - f.pivots, f.size - f.pivots)};
}

static ritz_status update_border(backend *b, const front_plan *p, front f)
{
    const front_views v = views_of(p, f);
    return update_by_strips(b, view_part(v.u, 0, f.pivots, f.pivots, v.update.rows),
                            view_part(v.signed_u, 0, f.pivots, f.pivots, v.update.rows), v.update);
}

/* What the steps from `first` to `end` of a wide front have left undone. */
static ritz_status finish_group(backend *b, const front_plan *p, front f, int first, int end, bool solves)
{
    const front_views v = views_of(p, f);
    const int depth = end - first, right = f.size - end, step = backend_groups(b)->front->block;
    const view u = view_part(v.u, first, depth, end, right);
    TRY(update_by_strips(b, u, view_part(v.signed_u, first, depth, end, right),
                         view_part(v.panel, end, f.pivots - end, end, right)));
    if (!solves || right == 0)
        return RITZ_OK;
    /* Earlier strips have spoiled the zeros left of the diagonal. */
    for (int top = first + step; top < end; top += step)
        TRY(KERNEL(b, fill, 0, 0, view_part(v.panel, top, least(step, end - top), first, top - first)));
    return KERNEL(b, gemm, -1, AS_IS, view_part(v.panel, 0, end, first, depth), AS_IS, u, 1,
                  view_part(v.panel, 0, end, end, right));
}

static ritz_status finish_groups(const multifrontal *m, const front_plan *p, const wave *w, int first,
                                 bool solves)
{
    const int step = backend_groups(m->backend)->front->block, group = FRONT_GROUP_STEPS * step;
    const front *fronts = m->schedule->fronts + w->first;
    for (const front *f = fronts; f < fronts + w->count && f->pivots >= p->wide_pivots; f++) {
        const int end = (int)least(first + step, f->pivots);
        if (end % group == 0 || end == f->pivots)
            TRY(finish_group(m->backend, p, *f, first / group * group, end, solves));
    }
    return RITZ_OK;
}

static ritz_status factorize_wave(const multifrontal *m, const front_plan *p, const wave *w, bool solves)
{
    backend *b = m->backend;
    const front *fronts = m->schedule->fronts;
    const int block_size = backend_groups(b)->front->block;
    wave part = *w;
    for (int first = 0; first < w->most_pivots; first += block_size) {
        TRY(interrupt_poll());
        while (fronts[part.first + part.count - 1].pivots <= first)
            part.count--;
        TRY(KERNEL_OF(b, front, pivot, p, &part, first, solves));
        if (first + block_size < w->most_pivots)
            TRY(KERNEL_OF(b, front, multiply, p, &part, FRONT_ELIMINATE, first));
        if (solves)
            TRY(KERNEL_OF(b, front, multiply, p, &part, FRONT_INVERT, first));
        TRY(finish_groups(m, p, &part, first, solves));
    }
    for (part = *w; part.count > 0 && is_large(m, &fronts[part.first]); part.first++, part.count--)
        TRY(update_border(b, p, fronts[part.first]));
    return part.count > 0 ? KERNEL_OF(b, front, multiply, p, &part, FRONT_UPDATE, 0) : RITZ_OK;
}

static ritz_status read_counts(const multifrontal *m, inertia *counts)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = m->schedule->order;
    double *signs = NEW(&temporary, double, n + 1);
    TRY(temporary.status);
    TRY(backend_download(m->backend, m->plan.signs, signs, (size_t)(n + 1) * sizeof *signs));
    const double growth = signs[n] * signs[n];
    *counts = (inertia){.error = growth <= most_tried_growth ? DBL_EPSILON * growth : INFINITY};
    for (int64_t i = 0; i < n; i++) {
        counts->negative += signs[i] < 0;
        counts->error = signs[i] == 0 ? INFINITY : counts->error;
    }
    counts->doubtful = counts->error > DBL_EPSILON * most_growth;
    return RITZ_OK;
}

/* r = b − (αA + βB) x */
static ritz_status form_residual(const multifrontal *m, block b, block x, block r, block work)
{
    TRY(resident_multiply(m->a, PRODUCT_PLAIN, block_view(x), block_view(r)));
    TRY(resident_multiply(m->b, PRODUCT_PLAIN, block_view(x), block_view(work)));
    TRY(block_add(-m->beta, work, -m->alpha, r));
    return block_add(1, b, 1, r);
}

static ritz_status scaled_length(block scaling, block x, block work, double *length)
{
    TRY(block_copy(x, work));
    TRY(block_entrywise(ENTRY_PRODUCT, scaling, work));
    TRY(block_dots(work, work, length));
    *length = sqrt(*length);
    return RITZ_OK;
}

/* Solves for a random right-hand side, and measures the residual in the equilibrated matrix. If that is too
 * large, it tries a step of refinement. */
static ritz_status check_solve(multifrontal *m, const double *d, bool *doubtful)
{
    LOCAL_SCOPE(temporary);
    const row_space space = row_space_whole(m->backend, m->schedule->order);
    block right, x, r, work, scaling, inverse_scaling;
    block *const blocks[] = {&right, &x, &r, &work, &scaling, &inverse_scaling};
    for (int i = 0; i < LENGTH(blocks); i++)
        *blocks[i] = block_create(&temporary, &space, 1);
    double *inverses = NEW(&temporary, double, space.local), error = 0, size = 0, correction = 0;
    TRY(temporary.status);
    for (int64_t i = 0; i < space.local; i++)
        inverses[i] = 1 / d[i];
    TRY(block_upload_real(inverses, inverse_scaling));
    TRY(block_upload_real(d, scaling));
    TRY(block_random(CHECK_SEED, -1, 1, right));
    TRY(block_entrywise(ENTRY_PRODUCT, inverse_scaling, right));
    TRY(solver_apply(&m->solver, m->plan, right, x));
    TRY(scaled_length(inverse_scaling, x, work, &size));
    TRY(form_residual(m, right, x, r, work));
    TRY(scaled_length(scaling, r, work, &error));
    m->refines = !(error <= most_solve_error * size);
    if (m->refines) {
        TRY(solver_apply(&m->solver, m->plan, r, work));
        TRY(block_add(1, work, 1, x));
        TRY(scaled_length(inverse_scaling, work, r, &correction));
        TRY(form_residual(m, right, x, r, work));
        TRY(scaled_length(scaling, r, work, &error));
    }
    *doubtful = !(error <= most_solve_error * size && correction <= most_correction * size);
    return RITZ_OK;
}

static void drop_panels(multifrontal *m)
{
    scope_close(m->kept);
    m->panels = (panel_store){0};
    m->solver = (front_solver){0};
}

static ritz_status keep_panels(multifrontal *m, double room)
{
    ritz_status status = panels_create(m->kept, m->backend, m->schedule, room, true, &m->panels);
    if (status == RITZ_OK)
        status = solver_create(m->kept, &m->panels, &m->solver);
    if (status != RITZ_OK)
        drop_panels(m);
    return status;
}

bool multifrontal_has_panels(const multifrontal *m)
{
    return m && m->panels.backend;
}

/* The caller may since have filled the memory that the workspace had, as with the vectors that it has found.
 */
static ritz_status make_room(multifrontal *m, double *panel_room)
{
    const double needed = 1.02 * sizeof(scalar) * (double)m->schedule->workspace_entries;
    double available = INFINITY;
    solver_release_vectors(&m->solver);
    if (isfinite(*panel_room))
        TRY(backend_available(m->backend, &available));
    if (available < needed && m->panels.backend) {
        drop_panels(m);
        TRY(backend_available(m->backend, &available));
    }
    *panel_room = fmin(*panel_room, available - needed);
    return RITZ_OK;
}

ritz_status multifrontal_compute(multifrontal *m, double alpha, double beta, const double *d, bool solves,
                                 double panel_room, inertia *counts)
{
    LOCAL_SCOPE(temporary);
    backend *b = m->backend;
    const front_source source = {{m->a->sparse, m->b->sparse}, {alpha, beta}};
    front_plan p = m->plan;
    m->alpha = alpha;
    m->beta = beta;
    m->refines = false;
    TRY(make_room(m, &panel_room));
    if (solves && !m->panels.backend)
        TRY(keep_panels(m, panel_room));
    panel_store panels = m->panels;
    if (!panels.backend)
        TRY(panels_create(&temporary, b, m->schedule, panel_room, false, &panels));
    p.workspace = NEW_ON(b, &temporary, scalar, m->schedule->workspace_entries);
    TRY(temporary.status);
    TRY(backend_upload(b, d, m->scaling, (size_t)m->schedule->order * sizeof *d));
    TRY(backend_upload(b, &(double){0}, p.growth, sizeof *p.growth));
    for (int32_t i = 0; i < m->schedule->wave_count; i++) {
        p.panels = panels_origin(&panels, i);
        TRY(KERNEL_OF(b, front, assemble, &p, &m->schedule->waves[i], &source));
        TRY(factorize_wave(m, &p, &m->schedule->waves[i], solves));
        if (solves)
            TRY(panels_save(&panels, i));
    }
    scope_close(&temporary);
    TRY(read_counts(m, counts));
    return solves && isfinite(counts->error) && counts->negative > 0 ? check_solve(m, d, &counts->doubtful)
                                                                     : RITZ_OK;
}

ritz_status multifrontal_solve(multifrontal *m, bool always_refines, block x, block y)
{
    LOCAL_SCOPE(temporary);
    TRY(solver_apply(&m->solver, m->plan, x, y));
    if (!m->refines && !always_refines)
        return RITZ_OK;
    const block r = block_create(&temporary, x.space, x.width),
                correction = block_create(&temporary, x.space, x.width);
    TRY(temporary.status);
    TRY(form_residual(m, x, y, r, correction));
    TRY(solver_apply(&m->solver, m->plan, r, correction));
    return block_add(1, correction, 1, y);
}
