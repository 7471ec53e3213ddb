#include "factor/ordering/ordering.h"

#include <string.h>

#include "base/random.h"

static uint64_t fingerprint_of(const row_graph *g)
{
    uint64_t sum = 0;
    for (int32_t v = 0; v < g->vertices; v++)
        for (int32_t p = g->offsets[v]; p < g->offsets[v + 1]; p++)
            sum += random_bits((uint64_t)g->first_row[v], (uint64_t)g->first_row[g->neighbours[p] + 1]);
    return sum;
}

static ritz_status dissect_or_recall(const row_graph *g, ritz_ordering *kept, int32_t *order)
{
    if (!kept)
        return ordering_dissect(g, order);
    const uint64_t fingerprint = fingerprint_of(g);
    if (!kept->order || kept->vertices != g->vertices || kept->fingerprint != fingerprint) {
        LOCAL_SCOPE(memory);
        int32_t *found = NEW(&memory, int32_t, g->vertices);
        TRY(memory.status);
        TRY(ordering_dissect(g, found));
        scope_close(&kept->memory);
        *kept = (ritz_ordering){fingerprint, g->vertices, found, scope_move(&memory), kept->owned};
    }
    memcpy(order, kept->order, (size_t)g->vertices * sizeof *order);
    return RITZ_OK;
}

ritz_status ordering_find(scope *s, const graph_core *core, ordering_kind kind, ritz_ordering *kept,
                          int small_front, assembly_tree *t)
{
    LOCAL_SCOPE(temporary);
    int32_t *order = NEW(&temporary, int32_t, core->graph.vertices);
    TRY(temporary.status);
    TRY(kind == BY_LEVELS ? ordering_by_levels(&core->graph, order)
                          : dissect_or_recall(&core->graph, kept, order));
    return tree_build(s, &core->graph, order, small_front, t);
}

ritz_status ordering_nested_dissection(const combination *pattern, int32_t *positions)
{
    LOCAL_SCOPE(temporary);
    row_graph g;
    graph_core core;
    assembly_tree of_core, tree;
    buckets own;
    TRY(graph_build(&temporary, pattern, &g));
    TRY(core_find(&temporary, &g, &core));
    TRY(ordering_find(&temporary, &core, BY_METIS, pattern->kept, NO_MERGING, &of_core));
    TRY(core_expand(&temporary, &core, &of_core, NO_MERGING, &tree));
    TRY(sort_into_buckets(&temporary, g.vertices, tree.node_of, tree.count, &own));
    for (int32_t step = 0, position = 0; step < g.vertices; step++)
        for (int32_t i = g.first_row[own.items[step]]; i < g.first_row[own.items[step] + 1]; i++)
            positions[i] = position++;
    return RITZ_OK;
}
