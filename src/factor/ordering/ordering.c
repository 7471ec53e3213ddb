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

ritz_status ordering_find(const graph_core *core, ordering_kind kind, ritz_ordering *kept, int32_t *order)
{
    LOCAL_SCOPE(temporary);
    int32_t *core_order = NEW(&temporary, int32_t, core->graph.vertices);
    TRY(temporary.status);
    TRY(kind == BY_LEVELS ? ordering_by_levels(&core->graph, core_order)
                          : dissect_or_recall(&core->graph, kept, core_order));
    return core_expand(core, core_order, order);
}

ritz_status ordering_nested_dissection(const combination *pattern, int32_t *positions)
{
    LOCAL_SCOPE(temporary);
    row_graph g;
    graph_core core;
    TRY(graph_build(&temporary, pattern, &g));
    TRY(core_find(&temporary, &g, &core));
    int32_t *order = NEW(&temporary, int32_t, g.vertices);
    TRY(temporary.status);
    TRY(ordering_find(&core, BY_METIS, pattern->kept, order));
    for (int32_t step = 0, position = 0; step < g.vertices; step++)
        for (int32_t i = g.first_row[order[step]]; i < g.first_row[order[step] + 1]; i++)
            positions[i] = position++;
    return RITZ_OK;
}
