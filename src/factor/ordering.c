#include "factor/ordering.h"

#include <metis.h>
#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"

/* METIS draws from one random sequence for the whole process. */
static pthread_mutex_t metis_lock = PTHREAD_MUTEX_INITIALIZER;

/* Of the vertices that have a neighbour: METIS is slow on the others, and they cause no fill. */
typedef struct {
    idx_t vertices;
    idx_t *offsets, *neighbours, *weights;
    int32_t *original;
} metis_graph;

static ritz_status leave_out_lone(scope *s, const row_graph *g, metis_graph *m, int32_t *lone)
{
    const int32_t edges = g->offsets[g->vertices];
    idx_t *renamed = NEW(s, idx_t, g->vertices);
    *m = (metis_graph){0, NEW(s, idx_t, g->vertices + 1),
                              NEW(s, idx_t, edges), NEW(s, idx_t, g->vertices), NEW(s, int32_t, g->vertices)};
    TRY(s->status);
    for (int32_t v = 0; v < g->vertices; v++) {
        if (g->offsets[v + 1] == g->offsets[v]) {
            *lone++ = v;
            continue;
        }
        m->offsets[m->vertices] = g->offsets[v];
        m->weights[m->vertices] = graph_weight(g, v);
        m->original[m->vertices] = v;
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
    /* METIS prints and raises a signal when memory runs out. */
    TRY(memory_require(32.0 * g->offsets[g->vertices] + 128.0 * g->vertices, "ordering the matrix"));
    TRY(leave_out_lone(&temporary, g, &m, order));
    idx_t *sequence = NEW(&temporary, idx_t, m.vertices), *steps = NEW(&temporary, idx_t, m.vertices);
    TRY(temporary.status);
    if (m.vertices == 0)
        return RITZ_OK;
    pthread_mutex_lock(&metis_lock);
    const int code = METIS_NodeND(&m.vertices, m.offsets, m.neighbours, m.weights, NULL, sequence, steps);
    pthread_mutex_unlock(&metis_lock);
    if (code != METIS_OK)
        return FAIL(code == METIS_ERROR_MEMORY ? RITZ_NO_MEMORY : RITZ_LIBRARY_ERROR,
                    "METIS failed with code %d", code);
    for (idx_t step = 0; step < m.vertices; step++)
        order[g->vertices - m.vertices + step] = m.original[sequence[step]];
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
