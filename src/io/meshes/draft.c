#include "io/meshes/draft.h"

#include "io/format.h"

ritz_status at_origin(origin where, ritz_status status)
{
    return where.path ? name_file(where.path, at_line(where.line, status)) : at_line(where.line, status);
}

ritz_status draft_create(scope *kept, scope *memory, const char *name, draft *d)
{
    *d = (draft){
        .memory = memory,
        .kept = kept,
        .structural_cells = INT64_MAX,
        .mesh = NEW_ZEROS(kept, mesh, 1), .numbers = NEW_LIST(kept, int64_t),
                          .coordinates = NEW_LIST(kept, vector3), .types = NEW_LIST(kept, ritz_cell_type),
                          .offsets = NEW_LIST(kept, int64_t), .nodes = NEW_LIST(kept, int32_t),
                          .cell_origins = NEW_LIST(memory, origin), .local_axes = NEW_LIST(kept, axes),
                          .constraints = NEW_LIST(kept, constraint), .terms = NEW_LIST(kept, term)};
    TRY(memory->status);
    TRY(kept->status);
    d->mesh->name = scope_format(kept, "%s", name);
    TRY(kept->status);
    return list_append(d->offsets, &d->nodes->count, 1);
}

static ritz_status check_number(int64_t number)
{
    if (number < 1 || number > INT32_MAX)
        return FAIL(RITZ_BAD_INPUT, "node numbers run from 1 to %d, and this is %" PRId64, INT32_MAX, number);
    return RITZ_OK;
}

ritz_status draft_add_node(draft *d, int64_t number, vector3 point)
{
    TRY(check_number(number));
    if (!isfinite(norm(point)))
        return FAIL(RITZ_BAD_INPUT, "node %" PRId64 " has a coordinate that is not finite, or huge", number);
    TRY(list_append(d->numbers, &number, 1));
    return list_append(d->coordinates, &point, 1);
}

ritz_status draft_add_cell(draft *d, origin where, ritz_cell_type type, const int64_t *numbers)
{
    int32_t narrow[MOST_CELL_NODES];
    const int count = cell_shape_of(type).nodes;
    for (int i = 0; i < count; i++) {
        TRY(check_number(numbers[i]));
        narrow[i] = (int32_t)numbers[i];
    }
    TRY(list_append(d->nodes, narrow, count));
    TRY(list_append(d->offsets, &d->nodes->count, 1));
    TRY(list_append(d->cell_origins, &where, 1));
    return list_append(d->types, &type, 1);
}

static ritz_status index_nodes(draft *d)
{
    mesh *m = d->mesh;
    int64_t *numbers = d->numbers->items;
    vector3 *points = d->coordinates->items;
    if (d->numbers->count == 0)
        return FAIL(RITZ_BAD_INPUT,
                    "it has no *NODE or GRID cards, so it is no deck of Abaqus, CalculiX or Nastran");
    TRY(mesh_start_index(d->kept, d->numbers->count, m));
    m->arrays.numbers = numbers;
    m->arrays.coordinates = d->coordinates->items;
    for (int64_t i = 0; i < d->numbers->count; i++) {
        int32_t *slot = mesh_slot(m, numbers[i]);
        *slot = *slot < 0 ? (int32_t)m->arrays.node_count++ : *slot;
        numbers[*slot] = numbers[i];
        points[*slot] = points[i];
    }
    return RITZ_OK;
}

ritz_status draft_close_nodes(draft *d, int64_t most_generated)
{
    mesh *m = d->mesh;
    int32_t *nodes = d->nodes->items;
    TRY(index_nodes(d));
    m->facts = NEW_ZEROS(d->kept, node_facts, m->arrays.node_count + most_generated);
    d->card_axes = NEW_ZEROS(d->memory, int32_t, m->arrays.node_count + most_generated);
    TRY(d->kept->status);
    TRY(d->memory->status);
    m->arrays.cell_count = d->types->count;
    m->arrays.types = d->types->items;
    m->arrays.offsets = d->offsets->items;
    m->arrays.nodes = nodes;
    for (int64_t cell = 0; cell < m->arrays.cell_count; cell++) {
        for (int64_t p = m->arrays.offsets[cell]; p < m->arrays.offsets[cell + 1]; p++) {
            const ritz_status status = draft_find(d, nodes[p], &nodes[p]);
            if (status != RITZ_OK)
                return at_origin(ITEMS(d->cell_origins, origin)[cell], status);
            m->facts[nodes[p]].is_used |= cell < d->structural_cells;
        }
    }
    return RITZ_OK;
}

ritz_status draft_find(const draft *d, int64_t number, int32_t *node)
{
    *node = *mesh_slot(d->mesh, number);
    return *node >= 0 ? RITZ_OK : FAIL(RITZ_BAD_INPUT, "node %" PRId64 " is not defined", number);
}

ritz_status draft_set_axes(draft *d, int32_t node, axes own)
{
    if (d->card_axes[node] > 0) {
        ITEMS(d->local_axes, axes)[d->card_axes[node] - 1] = own;
        return RITZ_OK;
    }
    TRY(list_append(d->local_axes, &own, 1));
    d->mesh->local_axes = d->local_axes->items;
    d->card_axes[node] = (int32_t)d->local_axes->count;
    d->mesh->facts[node].axes = d->has_global_unknowns ? 0 : d->card_axes[node];
    return RITZ_OK;
}

static vector3 card_direction(const draft *d, int32_t node, int component)
{
    return d->card_axes[node] ? ITEMS(d->local_axes, axes)[d->card_axes[node] - 1].along[component % 3]
                              : unit_vector(component % 3);
}

ritz_status draft_start_constraint(draft *d, int32_t owner)
{
    if (d->constraints->count == INT32_MAX)
        return FAIL(RITZ_BAD_INPUT, "a deck can have up to %d constraints", INT32_MAX);
    return list_append(d->constraints, &(constraint){owner, 0, d->terms->count}, 1);
}

/* Adds the product of a global vector with the translation of a node, or with its rotation. */
static ritz_status add_product(draft *d, int32_t node, bool of_rotation, vector3 global)
{
    const axes own = mesh_axes(d->mesh, node);
    const vector3 weights = to_local(&own, global);
    for (int i = 0; i < 3; i++) {
        if (fabs(weights.at[i]) <= 1e-12 * norm(global))
            continue;
        TRY(list_append(d->terms, &(term){node, 3 * of_rotation + i, weights.at[i]}, 1));
        ITEMS(d->constraints, constraint)[d->constraints->count - 1].count++;
    }
    return RITZ_OK;
}

ritz_status draft_add_term(draft *d, int32_t node, int component, double weight)
{
    return add_product(d, node, component >= 3, times(weight, card_direction(d, node, component)));
}

ritz_status draft_hold(draft *d, int32_t node, int component)
{
    if (d->card_axes[node] == d->mesh->facts[node].axes) {
        d->mesh->facts[node].held |= (uint8_t)(1 << component);
        return RITZ_OK;
    }
    TRY(draft_start_constraint(d, node));
    return draft_add_term(d, node, component, 1);
}

ritz_status draft_link(draft *d, int32_t owner, double weight, int32_t follower, int bits, leader l)
{
    const vector3 arm = minus(mesh_point(d->mesh, follower), mesh_point(d->mesh, l.node));
    for (int component = 0; component < COMPONENTS; component++) {
        if (!(bits >> component & 1))
            continue;
        const vector3 against = times(-weight, card_direction(d, follower, component));
        TRY(draft_start_constraint(d, owner));
        TRY(draft_add_term(d, follower, component, weight));
        if (component < 3)
            TRY(add_product(d, l.node, false, against));
        TRY(add_product(d, l.rotation_node < 0 ? l.node : l.rotation_node, l.rotation_node < 0,
                        component < 3 ? cross(arm, against) : against));
    }
    return RITZ_OK;
}

ritz_status draft_attach(draft *d, int32_t node, const projection *to)
{
    for (int direction = 0; to->on && direction < 3; direction++) {
        TRY(draft_start_constraint(d, node));
        TRY(add_product(d, node, false, unit_vector(direction)));
        for (int i = 0; i < to->on->count; i++)
            TRY(add_product(d, to->on->nodes[i], false, times(-to->weights[i], unit_vector(direction))));
    }
    return RITZ_OK;
}

ritz_status draft_note(draft *d, const char *text)
{
    if (text && d->mesh->note_count < MOST_MESH_NOTES)
        d->mesh->notes[d->mesh->note_count++] = text;
    return d->kept->status;
}

mesh *draft_finish(draft *d)
{
    d->mesh->constraint_count = d->constraints->count;
    d->mesh->constraints = d->constraints->items;
    d->mesh->terms = d->terms->items;
    return d->mesh;
}
