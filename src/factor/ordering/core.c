#include "factor/ordering/core.h"

#include <omp.h>
#include <string.h>

#include "base/arithmetic.h"

enum {
    PEELED = -1,
    MOST_PEELS = 32,      /* a longer branch would be a long chain of small fronts */
    WIDEST_COVERED = 256, /* in neighbours, which bounds the time of one test */
    HUB_RATIO = 8,        /* a hub covers all around it, and would make one dense front of them */
    VERTICES_PER_THREAD = 2048
};

/* Leaves each other vertex with the number of neighbours that it still has. */
static void peel_trees(graph_core *c, int32_t *degrees)
{
    const row_graph *g = c->whole;
    int32_t end = 0;
    for (int32_t v = 0; v < g->vertices; v++)
        if ((degrees[v] = g->offsets[v + 1] - g->offsets[v]) <= 1)
            c->peeled[end++] = v;
    for (int round = 0; round < MOST_PEELS; round++) {
        for (const int32_t round_end = end; c->peeled_count < round_end; c->peeled_count++) {
            const int32_t v = c->peeled[c->peeled_count];
            degrees[v] = PEELED;
            for (int32_t p = g->offsets[v]; p < g->offsets[v + 1]; p++)
                if (degrees[g->neighbours[p]] != PEELED && --degrees[g->neighbours[p]] == 1)
                    c->peeled[end++] = g->neighbours[p];
        }
    }
}

/* `marks` holds u + 1 at u and its neighbours. Of two that cover each other, the first counts. */
static bool is_covered_by(const row_graph *g, const int32_t *degrees, const int32_t *marks, int32_t v,
                          int32_t u)
{
    if (degrees[v] > degrees[u] - (v < u) || degrees[v] > WIDEST_COVERED ||
        HUB_RATIO * degrees[v] < degrees[u])
        return false;
    for (int32_t low = g->offsets[v], high = g->offsets[v + 1] - 1; low <= high; low++, high--) {
        const int32_t first = g->neighbours[low], last = g->neighbours[high];
        if ((marks[first] != u + 1 && degrees[first] != PEELED) ||
            (marks[last] != u + 1 && degrees[last] != PEELED))
            return false;
    }
    return true;
}

static ritz_status find_covers(const graph_core *c, const int32_t *degrees, bool *is_covered)
{
    LOCAL_SCOPE(temporary);
    const row_graph *g = c->whole;
    const int threads = (int)least(least(omp_get_max_threads(), 16), 1 + g->vertices / VERTICES_PER_THREAD);
    int32_t *all_marks = NEW(&temporary, int32_t, (int64_t)threads * g->vertices);
    TRY(temporary.status);
#pragma omp parallel num_threads(threads)
    {
        int32_t *marks = all_marks + (int64_t)omp_get_thread_num() * g->vertices;
        memset(marks, 0, (size_t)g->vertices * sizeof *marks);
#pragma omp for schedule(dynamic, 256)
        for (int32_t u = 0; u < g->vertices; u++) {
            marks[u] = u + 1;
            c->covers_any[u] = false;
            for (int32_t p = g->offsets[u]; p < g->offsets[u + 1]; p++)
                marks[g->neighbours[p]] = u + 1;
            for (int32_t p = g->offsets[u]; p < g->offsets[u + 1]; p++) {
                c->covers[p] = degrees[u] != PEELED && is_covered_by(g, degrees, marks, g->neighbours[p], u);
                if (c->covers[p]) {
                    c->covers_any[u] = true;
#pragma omp atomic write
                    is_covered[g->neighbours[p]] = true;
                }
            }
        }
    }
    return RITZ_OK;
}

/* `counts` starts as zeros. */
static void share_weights(const graph_core *c, int32_t *counts)
{
    const row_graph *g = c->whole;
    int32_t *first_row = c->graph.first_row;
#pragma omp parallel if (g->vertices > VERTICES_PER_THREAD)
    {
#pragma omp for
        for (int32_t i = 0; i < c->graph.vertices; i++) {
            for (int32_t p = g->offsets[c->members[i]]; p < g->offsets[c->members[i] + 1]; p++) {
                if (c->covers[p]) {
#pragma omp atomic
                    counts[g->neighbours[p]]++;
                }
            }
        }
#pragma omp for
        for (int32_t i = 0; i < c->graph.vertices; i++) {
            const int32_t u = c->members[i];
            double weight = graph_weight(g, u);
            for (int32_t p = g->offsets[u]; p < g->offsets[u + 1]; p++)
                if (c->covers[p])
                    weight += graph_weight(g, g->neighbours[p]) / (double)counts[g->neighbours[p]];
            first_row[i + 1] = (int32_t)weight;
        }
    }
    for (int32_t i = 0; i < c->graph.vertices; i++)
        first_row[i + 1] += first_row[i];
}

double core_share(const graph_core *c)
{
    double own = 0;
    for (int32_t i = 0; i < c->graph.vertices; i++)
        own += graph_weight(c->whole, c->members[i]);
    return own / larger(c->graph.first_row[c->graph.vertices], 1);
}

ritz_status core_find(scope *s, const row_graph *g, graph_core *c)
{
    LOCAL_SCOPE(temporary);
    int32_t *degrees = NEW(&temporary, int32_t, g->vertices),
                           *position = NEW(&temporary, int32_t, g->vertices);
    bool *is_covered = NEW_ZEROS(&temporary, bool, g->vertices);
    *c = (graph_core){.whole = g, .covers = NEW(s, bool, graph_edges(g))};
    c->covers_any = NEW(s, bool, g->vertices);
    c->members = NEW(s, int32_t, g->vertices);
    c->peeled = NEW(s, int32_t, g->vertices);
    TRY(temporary.status);
    TRY(s->status);
    peel_trees(c, degrees);
    TRY(find_covers(c, degrees, is_covered));
    int32_t count = 0;
    for (int32_t v = 0; v < g->vertices; v++) {
        c->members[count] = v;
        position[v] = degrees[v] == PEELED || is_covered[v] ? -1 : count++;
    }
    TRY(graph_induce(s, g, c->members, position, 0, count, &c->graph));
    share_weights(c, memset(degrees, 0, (size_t)g->vertices * sizeof *degrees));
    return RITZ_OK;
}
