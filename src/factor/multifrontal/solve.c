#include "factor/multifrontal/solve.h"

#include "base/arithmetic.h"

/* Each front's stage, less a fraction that puts the large ones first. Returns the number of stages. */
static int32_t assign_stages(const panel_store *panels, int32_t *stages, double *keys)
{
    const schedule *plan = panels->schedule;
    const int32_t waiting = panels->first_resident,
                  first = waiting < plan->wave_count ? plan->waves[waiting].first : plan->front_count;
    int32_t levels = 0;
    for (int32_t i = plan->front_count - 1; i >= first; i--) {
        stages[i] = plan->parent[i] < 0 ? 1 : stages[plan->parent[i]] + 1;
        levels = (int32_t)most(levels, stages[i]);
    }
    for (int32_t i = 0, index = 0; i < plan->front_count; i++) {
        index += i == plan->waves[index].first + plan->waves[index].count;
        stages[i] = i < first ? index : waiting + levels - stages[i];
        keys[i] = stages[i] - 0x1p-21 * fmin(plan->fronts[i].size, 0x1p20);
    }
    return waiting + levels;
}

static int tile_height(const backend *b, int depth)
{
    int height = backend_groups(b)->front->block;
    while (2 * height <= b->tuning->tallest_solve_tile &&
           2 * (int64_t)height * depth <= b->tuning->solve_tile_entries)
        height *= 2;
    return height;
}

static ritz_status list_tiles(scope *s, const front_solver *solver, const int32_t *stages,
                              const int32_t *sequence, bool has_all_rows, tile_list *list)
{
    backend *b = solver->panels->backend;
    const schedule *plan = solver->panels->schedule;
    front_tile *tiles =
        NEW(s, front_tile, plan->front_count + (has_all_rows ? plan->rows : plan->order) / backend_groups(b)->front->block);
    list->starts = NEW_ZEROS(s, int32_t, solver->stages + 1);
    TRY(s->status);
    int32_t count = 0;
    for (const int32_t *i = sequence; i < sequence + plan->front_count; i++) {
        const front f = plan->fronts[*i];
        const int rows = has_all_rows ? f.size : f.pivots,
                  height = tile_height(b, has_all_rows ? f.pivots : f.size);
        for (int top = 0; top < rows; top += height)
            tiles[count++] = (front_tile){*i, top, (int32_t)least(height, rows - top)};
        list->starts[stages[*i] + 1] = count;
    }
    list->tiles = backend_borrow(b, s, tiles, count, sizeof *tiles);
    return s->status;
}

ritz_status solver_create(scope *s, const panel_store *panels, front_solver *solver)
{
    LOCAL_SCOPE(temporary);
    const int32_t count = panels->schedule->front_count;
    int32_t *stages = NEW(&temporary, int32_t, count), *sequence = NEW(&temporary, int32_t, count);
    double *keys = NEW(&temporary, double, count);
    TRY(temporary.status);
    *solver = (front_solver){
        .panels = panels, .stages = assign_stages(panels, stages, keys), .memory = scope_child(s)};
    sort_positions(count, keys, sequence);
    TRY(list_tiles(s, solver, stages, sequence, false, &solver->of_pivots));
    return list_tiles(s, solver, stages, sequence, true, &solver->of_rows);
}

void solver_release_vectors(front_solver *solver)
{
    if (solver->memory)
        scope_close(solver->memory);
    solver->vectors.width = 0;
}

static ritz_status reserve_vectors(front_solver *solver, int width)
{
    backend *b = solver->panels->backend;
    const schedule *plan = solver->panels->schedule;
    if (width <= solver->vectors.width)
        return RITZ_OK;
    solver_release_vectors(solver);
    solver->vectors.at_pivots = NEW_ON(b, solver->memory, scalar, plan->order *width);
    solver->vectors.at_rows = NEW_ON(b, solver->memory, scalar, plan->rows *width);
    TRY(solver->memory->status);
    solver->vectors.width = width;
    return RITZ_OK;
}

static ritz_status run_pass(const front_solver *solver, const front_plan *p, front_pass pass, int32_t stage,
                            block user)
{
    const tile_list *list = pass == FRONT_FORWARD ? &solver->of_rows : &solver->of_pivots;
    const front_vectors v = {user.data, solver->vectors.at_pivots, solver->vectors.at_rows, user.width};
    return KERNEL_OF(solver->panels->backend, front, solve, p, pass, list->tiles + list->starts[stage],
                     list->starts[stage + 1] - list->starts[stage], v);
}

ritz_status solver_apply(front_solver *solver, front_plan plan, block x, block y)
{
    TRY(reserve_vectors(solver, (int)round_up(x.width, 2)));
    for (int32_t stage = 0; stage < solver->stages; stage++) {
        plan.panels = panels_origin(solver->panels, stage);
        TRY(panels_load(solver->panels, stage));
        TRY(run_pass(solver, &plan, FRONT_GATHER, stage, x));
        TRY(run_pass(solver, &plan, FRONT_FORWARD, stage, x));
    }
    for (int32_t stage = solver->stages - 1; stage >= 0; stage--) {
        plan.panels = panels_origin(solver->panels, stage);
        TRY(panels_load(solver->panels, stage));
        TRY(run_pass(solver, &plan, FRONT_BACKWARD, stage, y));
    }
    if (solver->panels->backend->tuning->keeps_freed_memory)
        solver_release_vectors(solver);
    return RITZ_OK;
}
