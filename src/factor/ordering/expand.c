/* From an order of the core to one of the whole graph. */
#include <string.h>

#include "base/arithmetic.h"
#include "factor/ordering/core.h"
#include "factor/ordering/tree.h"

/* Where each vertex stands in the tree of the core's order. */
typedef struct {
    const graph_core *core;
    assembly_tree tree;
    int32_t *first_below; /* of each node: its subtree starts there */
    int32_t *node_of;     /* of each vertex of the whole; −1 until it is placed, and if it was peeled */
    int32_t *sequence, count;
} placement;

/* After all that it covers. Those are its neighbours, which bounds the depth. */
static void place(placement *p, int32_t u, int32_t node)
{
    const row_graph *g = p->core->whole;
    p->node_of[u] = node;
    for (int32_t e = g->offsets[u]; e < g->offsets[u + 1]; e++)
        if (p->core->covers[e] && p->node_of[g->neighbours[e]] < 0)
            place(p, g->neighbours[e], node);
    p->sequence[p->count++] = u;
}

/* An edge between two corners of a separator often lies to one side of it. So a vertex sinks to the lowest
 * node that has each of its neighbours above or below. */
static int32_t lowest_node(const placement *p, int32_t v)
{
    const row_graph *g = p->core->whole;
    int32_t lowest = p->node_of[v], latest_start = 0;
    for (int32_t e = g->offsets[v]; e < g->offsets[v + 1]; e++) {
        const int32_t node = p->node_of[g->neighbours[e]];
        if (node >= 0) {
            lowest = (int32_t)least(lowest, node);
            latest_start = (int32_t)most(latest_start, p->first_below[node]);
        }
    }
    while (lowest < latest_start)
        lowest = p->tree.nodes[lowest].parent;
    return lowest;
}

/* From the top down, which leaves each vertex the most room. */
static ritz_status sink_and_sort(scope *s, placement *p, int32_t *order)
{
    const tree_node *nodes = p->tree.nodes;
    int32_t *starts = NEW_ZEROS(s, int32_t, p->tree.count + 1);
    p->first_below = NEW(s, int32_t, p->tree.count);
    TRY(s->status);
    for (int32_t i = 0; i < p->tree.count; i++)
        p->first_below[i] = i;
    for (int32_t i = 0; i < p->tree.count; i++)
        if (nodes[i].parent >= 0)
            p->first_below[nodes[i].parent] =
                (int32_t)least(p->first_below[nodes[i].parent], p->first_below[i]);
    for (int32_t i = p->count - 1; i >= 0; i--) {
        int32_t *node = &p->node_of[p->sequence[i]];
        if (p->first_below[*node] < *node)
            *node = lowest_node(p, p->sequence[i]);
        starts[*node + 1]++;
    }
    for (int32_t i = 0; i < p->tree.count; i++)
        starts[i + 1] += starts[i];
    for (int32_t i = 0; i < p->count; i++)
        order[starts[p->node_of[p->sequence[i]]]++] = p->sequence[i];
    return RITZ_OK;
}

ritz_status core_expand(const graph_core *c, const int32_t *core_order, int32_t *order)
{
    LOCAL_SCOPE(temporary);
    const int32_t vertices = c->whole->vertices;
    const bool sinks = core_is_small(c);
    int32_t *rest = order + c->peeled_count;
    placement p = {.core = c, .node_of = NEW(&temporary, int32_t, vertices)};
    p.sequence = sinks ? NEW(&temporary, int32_t, vertices) : rest;
    TRY(temporary.status);
    if (sinks)
        TRY(tree_build(&temporary, &c->graph, core_order, NO_MERGING, &p.tree));
    memcpy(order, c->peeled, (size_t)c->peeled_count * sizeof *order);
    memset(p.node_of, -1, (size_t)vertices * sizeof *p.node_of);
    for (int32_t step = 0; step < c->graph.vertices; step++)
        place(&p, c->members[core_order[step]], sinks ? p.tree.node_of[core_order[step]] : 0);
    return sinks ? sink_and_sort(&temporary, &p, rest) : RITZ_OK;
}
