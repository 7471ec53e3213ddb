/* George's automatic nested dissection. A part is a stretch of the order, and whatever borders on it has
 * already gone into a separator, so parts can be cut at the same time. */
#include <string.h>

#include "base/arithmetic.h"
#include "factor/ordering/ordering.h"

enum { LEAF_VERTICES = 12, TASK_VERTICES = 400, DEEPEST = 200, UNREACHED = -1, SEPARATED = INT32_MAX };

typedef struct {
    const row_graph *graph;
    int32_t *order, *queue; /* a part uses its own stretch of both */
    int32_t *level;
} dissection;

/* Lists the component of `start` by levels, and returns its size. */
static int32_t search(const dissection *d, int32_t start, int32_t *queue)
{
    const row_graph *g = d->graph;
    int32_t count = 1;
    queue[0] = start;
    d->level[start] = 0;
    for (int32_t next = 0; next < count; next++) {
        const int32_t v = queue[next];
        for (int32_t p = g->offsets[v]; p < g->offsets[v + 1]; p++) {
            if (d->level[g->neighbours[p]] == UNREACHED) {
                d->level[g->neighbours[p]] = d->level[v] + 1;
                queue[count++] = g->neighbours[p];
            }
        }
    }
    return count;
}

static void forget(const dissection *d, const int32_t *vertices, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        d->level[vertices[i]] = UNREACHED;
}

/* The level that is smallest for the balance that it gives, or 0 if none has vertices on both sides. */
static int32_t choose_level(const dissection *d, const int32_t *queue, int32_t count)
{
    int32_t best = 0;
    double least_cost = INFINITY;
    for (int32_t first = 1, end = 1; first < count; first = end) {
        while (end < count && d->level[queue[end]] == d->level[queue[first]])
            end++;
        const double cost = (end - first) / ((double)first * (count - end));
        if (end < count && cost < least_cost) {
            least_cost = cost;
            best = d->level[queue[first]];
        }
    }
    return best;
}

static bool touches_next_level(const dissection *d, int32_t v)
{
    for (int32_t p = d->graph->offsets[v]; p < d->graph->offsets[v + 1]; p++)
        if (d->level[d->graph->neighbours[p]] == d->level[v] + 1)
            return true;
    return false;
}

static void dissect(const dissection *d, int32_t first, int32_t count, int depth);

/* For a connected part whose last vertex is far from some other. */
static void cut(const dissection *d, int32_t first, int32_t count, int depth)
{
    int32_t *order = d->order + first, *queue = d->queue + first;
    search(d, order[count - 1], queue);
    const int32_t level = choose_level(d, queue, count);
    int32_t kept = 0, end = count;
    for (int32_t i = 0; i < count; i++) {
        const bool separates = level > 0 && d->level[queue[i]] == level && touches_next_level(d, queue[i]);
        order[separates ? --end : kept++] = queue[i];
    }
    for (int32_t i = kept; i < count; i++)
        d->level[order[i]] = SEPARATED;
    forget(d, order, kept);
    if (kept < count)
        dissect(d, first, kept, depth + 1);
}

static void dissect(const dissection *d, int32_t first, int32_t count, int depth)
{
    int32_t *order = d->order + first, *queue = d->queue + first;
    for (int32_t i = 0, listed = 0; i < count; i++)
        if (d->level[order[i]] == UNREACHED)
            listed += search(d, order[i], queue + listed);
    memcpy(order, queue, (size_t)count * sizeof *order);
    for (int32_t start = 0, end = 1; start < count; start = end++) {
        while (end < count && d->level[order[end]] != 0)
            end++;
        forget(d, order + start, end - start);
        if (end - start > LEAF_VERTICES && depth < DEEPEST) {
#pragma omp task if (end - start > TASK_VERTICES)
            cut(d, first + start, end - start, depth);
        }
    }
}

ritz_status ordering_by_levels(const row_graph *g, int32_t *order)
{
    LOCAL_SCOPE(temporary);
    const dissection d = {g, order,
                          NEW(&temporary, int32_t, g->vertices), NEW(&temporary, int32_t, g->vertices)};
    TRY(temporary.status);
    for (int32_t v = 0; v < g->vertices; v++) {
        order[v] = v;
        d.level[v] = UNREACHED;
    }
#pragma omp parallel
#pragma omp single
    dissect(&d, 0, g->vertices, 0);
    return RITZ_OK;
}
