#include "factor/ordering/ordering.h"

#include <string.h>

#include "base/random.h"
#include "factor/ordering/metis_call.h"

/* METIS is slow on vertices without a neighbour, and they cause no fill. */
static ritz_status leave_out_lone(scope *s, const row_graph *g, metis_graph *m, int32_t *original,
                                  int32_t *lone)
{
    const int32_t edges = g->offsets[g->vertices];
    idx_t *renamed = NEW(s, idx_t, g->vertices);
    *m = (metis_graph){.offsets = NEW(s, idx_t, g->vertices + 1)};
    m->neighbours = NEW(s, idx_t, edges);
    m->weights = NEW(s, idx_t, g->vertices);
    TRY(s->status);
    for (int32_t v = 0; v < g->vertices; v++) {
        if (g->offsets[v + 1] == g->offsets[v]) {
            *lone++ = v;
            continue;
        }
        m->offsets[m->vertices] = g->offsets[v];
        m->weights[m->vertices] = graph_weight(g, v);
        original[m->vertices] = v;
        renamed[v] = m->vertices++;
    }
    m->offsets[m->vertices] = edges;
    for (int32_t p = 0; p < edges; p++)
        m->neighbours[p] = renamed[g->neighbours[p]];
    return RITZ_OK;
}

static ritz_status run_metis(const row_graph *g, int32_t *order)
{
    LOCAL_SCOPE(temporary);
    metis_graph m;
    int32_t *original = NEW(&temporary, int32_t, g->vertices);
    TRY(leave_out_lone(&temporary, g, &m, original, order));
    idx_t *sequence = NEW(&temporary, idx_t, m.vertices), *steps = NEW(&temporary, idx_t, m.vertices);
    TRY(temporary.status);
    if (m.vertices == 0)
        return RITZ_OK;
    TRY(metis_dissect(m, sequence, steps));
    for (idx_t step = 0; step < m.vertices; step++)
        order[g->vertices - m.vertices + step] = original[sequence[step]];
    return RITZ_OK;
}

static uint64_t fingerprint_of(const row_graph *g)
{
    uint64_t sum = 0;
    for (int32_t v = 0; v < g->vertices; v++)
        for (int32_t p = g->offsets[v]; p < g->offsets[v + 1]; p++)
            sum += random_bits((uint64_t)g->first_row[v], (uint64_t)g->first_row[g->neighbours[p] + 1]);
    return sum;
}

ritz_status ordering_metis(const row_graph *g, ritz_ordering *kept, int32_t *order)
{
    if (!kept)
        return run_metis(g, order);
    const uint64_t fingerprint = fingerprint_of(g);
    if (!kept->order || kept->vertices != g->vertices || kept->fingerprint != fingerprint) {
        LOCAL_SCOPE(memory);
        int32_t *found = NEW(&memory, int32_t, g->vertices);
        TRY(memory.status);
        TRY(run_metis(g, found));
        scope_close(&kept->memory);
        *kept = (ritz_ordering){fingerprint, g->vertices, found, scope_move(&memory), kept->owned};
    }
    memcpy(order, kept->order, (size_t)g->vertices * sizeof *order);
    return RITZ_OK;
}

ritz_status ordering_nested_dissection(const combination *pattern, int32_t *positions)
{
    LOCAL_SCOPE(temporary);
    row_graph g;
    TRY(graph_build(&temporary, pattern, &g));
    int32_t *order = NEW(&temporary, int32_t, g.vertices);
    TRY(temporary.status);
    TRY(ordering_metis(&g, pattern->kept, order));
    for (int32_t step = 0, position = 0; step < g.vertices; step++)
        for (int32_t i = g.first_row[order[step]]; i < g.first_row[order[step] + 1]; i++)
            positions[i] = position++;
    return RITZ_OK;
}
