#include "factor/ordering.h"

#include <metis.h>
#include <pthread.h>

#include "base/memory.h"

/* METIS draws from one random sequence for the whole process. */
static pthread_mutex_t metis_lock = PTHREAD_MUTEX_INITIALIZER;

/* Of the rows that have a neighbour: METIS is slow on the others, and they cause no fill. */
typedef struct {
    idx_t vertices;
    idx_t *offsets, *neighbours;
    int32_t *vertex_of; /* or −1 */
} graph;

static ritz_status build_graph(scope *s, const combination *pattern, graph *g)
{
    const int64_t n = pattern->a->rows;
    int32_t *row = NEW(s, int32_t, n);
    *g = (graph){.offsets = NEW(s, idx_t, n + 1), .vertex_of = NEW(s, int32_t, n)};
    TRY(s->status);
    int64_t edges = 0;
    for (int64_t i = 0; i < n; i++) {
        const int64_t degree = combination_row(pattern, i, n, NULL, NULL) - 1;
        g->vertex_of[i] = degree > 0 ? g->vertices++ : -1;
        edges += degree;
    }
    if (edges > IDX_MAX)
        return FAIL(RITZ_NO_MEMORY, "METIS orders matrices of up to %.3g entries, and this has %.3g",
                    (double)IDX_MAX, (double)edges);
    /* METIS prints and raises a signal when memory runs out. */
    TRY(memory_require(32.0 * (double)edges + 128.0 * g->vertices, "ordering the matrix"));
    g->neighbours = NEW(s, idx_t, edges);
    TRY(s->status);
    idx_t filled = g->offsets[0] = 0;
    for (int64_t i = 0; i < n; i++) {
        if (g->vertex_of[i] < 0)
            continue;
        for (int64_t p = 0, count = combination_row(pattern, i, n, row, NULL); p < count; p++)
            if (row[p] != i && g->vertex_of[row[p]] >= 0)
                g->neighbours[filled++] = g->vertex_of[row[p]];
        g->offsets[g->vertex_of[i] + 1] = filled;
    }
    return RITZ_OK;
}

ritz_status ordering_nested_dissection(const combination *pattern, int32_t *positions)
{
    LOCAL_SCOPE(temporary);
    graph g;
    TRY(build_graph(&temporary, pattern, &g));
    idx_t *order = NEW(&temporary, idx_t, g.vertices), *steps = NEW(&temporary, idx_t, g.vertices);
    TRY(temporary.status);
    pthread_mutex_lock(&metis_lock);
    const int code = g.vertices > 0
                         ? METIS_NodeND(&g.vertices, g.offsets, g.neighbours, NULL, NULL, order, steps)
                         : METIS_OK;
    pthread_mutex_unlock(&metis_lock);
    if (code != METIS_OK)
        return FAIL(code == METIS_ERROR_MEMORY ? RITZ_NO_MEMORY : RITZ_LIBRARY_ERROR,
                    "METIS failed with code %d", code);
    int32_t next_alone = (int32_t)g.vertices;
    for (int64_t i = 0; i < pattern->a->rows; i++)
        positions[i] = g.vertex_of[i] < 0 ? next_alone++ : (int32_t)steps[g.vertex_of[i]];
    return RITZ_OK;
}
