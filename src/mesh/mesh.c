#include "mesh/mesh.h"

#include <inttypes.h>
#include <string.h>

#include "base/random.h"

ritz_status mesh_start_index(scope *s, int64_t count, mesh *m)
{
    if (count < 1 || count > INT32_MAX / 2)
        return FAIL(RITZ_BAD_INPUT, "the mesh has %" PRId64 " nodes, and must have 1 to %d", count,
                    INT32_MAX / 2);
    int64_t slots = 64;
    while (slots < 2 * count)
        slots *= 2;
    m->slots = NEW(s, int32_t, slots);
    TRY(s->status);
    memset(m->slots, -1, (size_t)slots * sizeof *m->slots);
    m->slot_mask = (uint64_t)slots - 1;
    return RITZ_OK;
}

/* Runs of eight numbers share a line of the cache. */
int32_t *mesh_slot(const mesh *m, int64_t number)
{
    for (uint64_t place = 8 * random_mix((uint64_t)number / 8) + (uint64_t)number % 8;; place += 9) {
        int32_t *slot = m->slots + (place & m->slot_mask);
        if (*slot < 0 || m->arrays.numbers[*slot] == number)
            return slot;
    }
}

static void *copy_of(scope *s, const void *items, int64_t count, size_t size)
{
    void *copy = scope_allocate(s, count, size);
    return copy && count > 0 ? memcpy(copy, items, (size_t)count * size) : copy;
}

static ritz_status take_nodes(scope *s, const ritz_mesh_arrays *given, mesh *m)
{
    TRY(mesh_start_index(s, given->node_count, m));
    int64_t *numbers = NEW(s, int64_t, given->node_count);
    m->arrays.numbers = numbers;
    m->arrays.coordinates = copy_of(s, given->coordinates, 3 * given->node_count, sizeof(double));
    m->facts = NEW_ZEROS(s, node_facts, given->node_count);
    TRY(s->status);
    for (int32_t i = 0; i < given->node_count; i++) {
        numbers[i] = given->numbers ? given->numbers[i] : i + 1;
        int32_t *slot = mesh_slot(m, numbers[i]);
        if (*slot >= 0 || !isfinite(norm(mesh_point(m, i))))
            return FAIL(RITZ_BAD_INPUT, "node %" PRId64 " of the mesh %s", numbers[i],
                        *slot >= 0 ? "comes twice" : "has a coordinate that is not finite");
        *slot = i;
    }
    return RITZ_OK;
}

static ritz_status take_cells(scope *s, const ritz_mesh_arrays *given, mesh *m)
{
    int64_t *offsets = NEW_ZEROS(s, int64_t, given->cell_count + 1);
    TRY(s->status);
    for (int64_t cell = 0; cell < given->cell_count; cell++) {
        offsets[cell + 1] = offsets[cell] + cell_shape_of(given->types[cell]).nodes;
        if (offsets[cell + 1] == offsets[cell] || given->offsets[cell] != offsets[cell] ||
            given->offsets[cell + 1] != offsets[cell + 1])
            return FAIL(RITZ_BAD_INPUT,
                        "cell %" PRId64
                        " of the mesh, counted from 0, has an unknown type, or offsets that do not fit it",
                        cell);
        for (int64_t p = offsets[cell]; p < offsets[cell + 1]; p++) {
            if (given->nodes[p] < 0 || given->nodes[p] >= given->node_count)
                return FAIL(RITZ_BAD_INPUT,
                            "cell %" PRId64 " of the mesh, counted from 0, has a node out of range", cell);
            m->facts[given->nodes[p]].is_used = true;
        }
    }
    m->arrays.offsets = offsets;
    m->arrays.types = copy_of(s, given->types, given->cell_count, sizeof *given->types);
    m->arrays.nodes = copy_of(s, given->nodes, offsets[given->cell_count], sizeof *given->nodes);
    return s->status;
}

ritz_status mesh_from_arrays(scope *s, const ritz_mesh_arrays *given, mesh **m)
{
    if (!given->coordinates || given->cell_count < 0 ||
        (given->cell_count > 0 && (!given->types || !given->offsets || !given->nodes)))
        return FAIL(RITZ_BAD_INPUT, "the `coordinates` of the mesh are null, or its cells are incomplete");
    *m = NEW(s, mesh, 1);
    TRY(s->status);
    **m = (mesh){.arrays = *given, .name = "the mesh"};
    TRY(take_nodes(s, given, *m));
    return take_cells(s, given, *m);
}
