#include "linear/together.h"

#include <string.h>

#include "base/arithmetic.h"
#include "linear/refine.h"

/* A column that needs more goes on in its own turn. */
static const double deepest_reduction = 1e-14;
/* GMRES restarts here only while a cycle leaves less of the residual than this. */
static const double slow_cycle = 0.9;

typedef struct {
    iteration it;
    block x, r;
    double length;   /* of b, which is scaled to 1; 0 if it is left to its own turn */
    double residual; /* at the start of the latest run */
    int64_t history_room;
    bool is_running, may_restart;
} member;

typedef struct {
    const together_request *request;
    together_result *result;
    scope *result_memory;
    int width;
    member members[MOST_TOGETHER];
    span rows; /* the members' vectors side by side */
    block in, out;
    bool is_stopped;
} group;

/* The products that the running members have asked for, as one. */
static ritz_status multiply(group *g)
{
    const member *asking[MOST_TOGETHER];
    int count = 0;
    for (const member *m = g->members; m < g->members + g->width; m++)
        if (m->is_running && m->it.asked.op)
            asking[count++] = m;
    if (count <= 1)
        return count == 0
                   ? RITZ_OK
                   : operator_apply(asking[0]->it.asked.op, asking[0]->it.asked.x, asking[0]->it.asked.y);
    backend *b = g->rows.space->backend;
    const block in = block_reshape(g->in, count), out = block_reshape(g->out, count);
    const view rows = view_rows(g->rows.vectors, 0, count);
    for (int c = 0; c < count; c++)
        TRY(block_copy(asking[c]->it.asked.x, span_vector(&g->rows, c)));
    TRY(KERNEL(b, gather, FLIPPED, rows, NULL, block_view(in)));
    TRY(operator_apply(asking[0]->it.asked.op, in, out));
    TRY(KERNEL(b, gather, FLIPPED, block_view(out), NULL, rows));
    for (int c = 0; c < count; c++)
        TRY(block_copy(span_vector(&g->rows, c), asking[c]->it.asked.y));
    return RITZ_OK;
}

static ritz_status remember(group *g, int c, double residual)
{
    member *m = &g->members[c];
    const int64_t step = g->result->steps[c]++;
    if (step == m->history_room) {
        m->history_room = most(64, 4 * step);
        double *longer = NEW(g->result_memory, double, m->history_room);
        TRY(g->result_memory->status);
        g->result->history[c] =
            step > 0 ? memcpy(longer, g->result->history[c], (size_t)step * sizeof *longer) : longer;
    }
    g->result->history[c][step] = residual;
    return RITZ_OK;
}

/* From the true residuals. Returns in `any` whether a member has a run to make. */
static ritz_status start_runs(group *g, bool *any)
{
    const together_request *q = g->request;
    for (member *m = g->members; m < g->members + g->width; m++) {
        m->is_running = m->may_restart;
        iteration_ask(&m->it, m->it.a, m->x, m->r);
    }
    TRY(multiply(g));
    *any = false;
    for (int c = 0; c < g->width; c++) {
        member *m = &g->members[c];
        double squared = 0;
        if (!m->is_running)
            continue;
        TRY(block_add(1 / m->length, block_columns(q->b, c, 1), -1, m->r));
        TRY(block_dots(m->r, m->r, &squared));
        const double residual = sqrt(squared),
                     target = larger(q->tolerance, q->absolute_tolerance / m->length);
        const krylov_scalars settings = {.target = larger(RUN_MARGIN * target, deepest_reduction * residual),
                                         .null_ratio = RUN_NULL_RATIO};
        m->may_restart = m->is_running = residual > target && residual < slow_cycle * m->residual;
        m->residual = residual;
        if (m->is_running)
            TRY(iteration_start(&m->it, m->r, residual, &settings));
        *any |= m->is_running;
    }
    return RITZ_OK;
}

/* Ends the run of a member that has arrived, or is in trouble. */
static ritz_status follow(group *g, int c, double *residual)
{
    member *m = &g->members[c];
    const krylov_scalars *s = &m->it.scalars;
    const int64_t before = s->steps;
    TRY(m->it.method->poll(&m->it));
    *residual = s->steps > before ? s->history[before % KRYLOV_BATCH] : m->residual;
    if (s->steps > before)
        TRY(remember(g, c, *residual));
    const bool may_go_on =
        g->result->steps[c] < g->request->limit && *residual < RUN_DIVERGENCE * m->residual && !g->is_stopped;
    m->is_running = s->outcome == KRYLOV_RUNNING && may_go_on;
    m->may_restart = s->outcome == KRYLOV_FULL && may_go_on;
    return m->is_running ? RITZ_OK : m->it.method->correct(&m->it, m->x, m->x);
}

static ritz_status take_step(group *g, bool *any)
{
    for (int stage = 0; stage < g->request->like->method->stages; stage++) {
        for (member *m = g->members; m < g->members + g->width; m++)
            if (m->is_running)
                TRY(iteration_run_stage(&m->it, stage));
        TRY(multiply(g));
    }
    double worst = 0;
    int64_t steps = 0;
    *any = false;
    for (int c = 0; c < g->width; c++) {
        double residual = 0;
        if (g->members[c].is_running)
            TRY(follow(g, c, &residual));
        *any |= g->members[c].is_running;
        worst = larger(worst, residual);
        steps = most(steps, g->result->steps[c]);
    }
    g->is_stopped = g->is_stopped || g->request->wants_stop(g->request->watcher, steps, worst);
    return RITZ_OK;
}

static ritz_status create_member(scope *s, const together_request *q, int c, member *m)
{
    const iteration *like = q->like;
    double squared = 0;
    *m = (member){.it = {.method = like->method,
                         .space = like->space,
                         .a = like->a,
                         .precond = like->precond,
                         .diagonal = like->diagonal,
                         .restart = like->restart > 0 ? like->restart : FIRST_RESTART},
                  .x = block_create(s, like->space, 1),
                  .r = block_create(s, like->space, 1),
                  .residual = INFINITY};
    TRY(iteration_create(s, &m->it));
    TRY(block_dots(block_columns(q->b, c, 1), block_columns(q->b, c, 1), &squared));
    m->may_restart = squared > 1e-200 && squared < 1e200;
    m->length = m->may_restart ? sqrt(squared) : 0;
    return q->guess.data && m->may_restart
               ? block_add(q->guess_scale / m->length, block_columns(q->guess, c, 1), 0, m->x)
               : vector_clear(m->x);
}

ritz_status together_solve(scope *s, const together_request *request, together_result *result)
{
    LOCAL_SCOPE(temporary);
    const row_space *space = request->like->space;
    const int width = request->b.width;
    group *g = NEW(&temporary, group, 1);
    *result = (together_result){.solutions = block_create(s, space, width)};
    TRY(s->status);
    TRY(temporary.status);
    *g = (group){.request = request,
                 .result = result,
                 .result_memory = s,
                 .width = width,
                 .in = block_create(&temporary, space, width),
                 .out = block_create(&temporary, space, width)};
    TRY(span_create(&temporary, space, width, &g->rows));
    for (int c = 0; c < width; c++)
        TRY(create_member(&temporary, request, c, &g->members[c]));
    for (bool any = true; any && !g->is_stopped;) {
        TRY(start_runs(g, &any));
        for (bool is_running = any; is_running;)
            TRY(take_step(g, &is_running));
    }
    for (int c = 0; c < width; c++)
        TRY(block_add(g->members[c].length, g->members[c].x, 0, block_columns(result->solutions, c, 1)));
    return RITZ_OK;
}
