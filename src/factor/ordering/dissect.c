/* Nested dissection by METIS, with the parts of each level cut side by side. */
#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "factor/ordering/metis_call.h"
#include "factor/ordering/ordering.h"

/* How far the graph is cut goes by its size alone, so that any number of threads give the same order. */
enum { MOST_LEVELS = 6, MOST_PARTS = 1 << MOST_LEVELS, SMALLEST_CUT = 600, SEPARATOR = 2 };

/* A stretch of the order. Whatever borders on it has already gone into a separator. */
typedef struct {
    int32_t first, count;
} part;

typedef struct {
    const row_graph *graph;
    int32_t *order, *position;  /* each other's inverse */
    _Atomic ritz_status status; /* the first failure */
    char message[256];
} dissection;

/* Vertex `sequence[i]` of the part comes to its place i. */
static void rearrange(const dissection *d, part p, int32_t *sequence)
{
    for (int32_t i = 0; i < p.count; i++)
        sequence[i] = d->order[p.first + sequence[i]];
    for (int32_t i = 0; i < p.count; i++) {
        d->order[p.first + i] = sequence[i];
        d->position[sequence[i]] = p.first + i;
    }
}

/* Cuts it into two halves with the separator last, or else orders it whole and leaves both empty. */
static ritz_status work_on(const dissection *d, part p, bool may_cut, part *halves)
{
    LOCAL_SCOPE(temporary);
    row_graph g;
    int32_t *sides = NEW(&temporary, int32_t, p.count), *sequence = NEW(&temporary, int32_t, p.count);
    TRY(graph_induce(&temporary, d->graph, d->order + p.first, d->position, p.first, p.count, &g));
    if (graph_edges(&g) == 0)
        return RITZ_OK;
    if (!may_cut || p.count < SMALLEST_CUT) {
        TRY(metis_dissect(&g, sequence));
    } else {
        TRY(metis_separate(&g, sides));
        for (int32_t side = 0, placed = 0; side <= SEPARATOR; side++) {
            const int32_t before = placed;
            for (int32_t i = 0; i < p.count; i++)
                if (sides[i] == side)
                    sequence[placed++] = i;
            if (side < SEPARATOR)
                halves[side] = (part){p.first + before, placed - before};
        }
    }
    rearrange(d, p, sequence);
    return RITZ_OK;
}

static bool has_failed(void *d)
{
    return ((dissection *)d)->status != RITZ_OK;
}

/* Only the calling thread hears of an interruption. The others stop when any has failed. */
static void work_in_team(dissection *d, part p, bool may_cut, part *halves)
{
    ritz_status status = RITZ_OK, none = RITZ_OK;
    if (omp_get_thread_num() == 0) {
        status = work_on(d, p, may_cut, halves);
    } else {
        WITH_INTERRUPT(has_failed, d);
        status = work_on(d, p, may_cut, halves);
    }
    if (status != RITZ_OK && atomic_compare_exchange_strong(&d->status, &none, status))
        snprintf(d->message, sizeof d->message, "%s", status_message());
}

ritz_status ordering_dissect(const row_graph *g, int32_t *order)
{
    LOCAL_SCOPE(temporary);
    dissection d = {.graph = g, .order = order, .position = NEW(&temporary, int32_t, g->vertices)};
    TRY(temporary.status);
    TRY(memory_require(48.0 * graph_edges(g) + 160.0 * g->vertices,
                       "ordering the matrix")); /* METIS would print */
    for (int32_t v = 0; v < g->vertices; v++)
        order[v] = d.position[v] = v;
    part parts[2 * MOST_PARTS] = {[1] = {0, g->vertices}}; /* the halves of part i are 2i and 2i + 1 */
    for (int level = 0; level <= MOST_LEVELS && d.status == RITZ_OK; level++) {
#pragma omp parallel for schedule(dynamic) if (level > 0 && g->vertices >= SMALLEST_CUT)
        for (int64_t i = 1 << level; i < 2 << level; i++)
            if (parts[i].count > 1 && d.status == RITZ_OK)
                work_in_team(&d, parts[i], level < MOST_LEVELS, level < MOST_LEVELS ? &parts[2 * i] : NULL);
    }
    return d.status == RITZ_OK ? RITZ_OK : FAIL(d.status, "%s", d.message);
}
