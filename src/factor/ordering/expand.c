/* From a tree of the core to one of the whole graph. */
#include <string.h>

#include "base/arithmetic.h"
#include "factor/ordering/core.h"

enum { NONE = -1, WORTH_A_TEAM = 4096 };

/* With all that it covers. Those are its neighbours, which bounds the depth. */
static void place(const graph_core *c, int32_t u, int32_t node, int32_t *node_of)
{
    const row_graph *g = c->whole;
    node_of[u] = node;
    if (!c->covers_any[u])
        return;
    for (int32_t e = g->offsets[u]; e < g->offsets[u + 1]; e++)
        if (c->covers[e] && node_of[g->neighbours[e]] == NONE)
            place(c, g->neighbours[e], node, node_of);
}

/* From the bottom up, so that each goes with the earliest that covers it. All that cover one vertex are
 * adjacent, so no two nodes of a level reach for it. */
static ritz_status place_covered(const graph_core *c, const assembly_tree *of_core, const buckets *levels,
                                 int32_t *node_of)
{
    LOCAL_SCOPE(temporary);
    buckets own;
    TRY(sort_into_buckets(&temporary, c->graph.vertices, of_core->node_of, of_core->count, &own));
#pragma omp parallel if (c->whole->vertices > WORTH_A_TEAM)
    for (int32_t level = levels->count - 1; level >= 0; level--) {
#pragma omp for schedule(guided)
        for (int32_t i = levels->starts[level]; i < levels->starts[level + 1]; i++)
            for (int32_t node = levels->items[i], k = own.starts[node]; k < own.starts[node + 1]; k++)
                place(c, c->members[own.items[k]], node, node_of);
    }
    return RITZ_OK;
}

/* An edge between two corners of a separator often lies to one side of it. So a vertex sinks to the lowest
 * node that has each of its neighbours above or below. The subtree of a node starts at `first_below`. */
static int32_t lowest_node(const row_graph *g, const tree_node *nodes, const int32_t *first_below,
                           const int32_t *node_of, int32_t v)
{
    int32_t lowest = node_of[v], latest_start = 0;
    for (int32_t e = g->offsets[v]; e < g->offsets[v + 1]; e++) {
        const int32_t node = node_of[g->neighbours[e]];
        if (node != NONE) {
            lowest = (int32_t)least(lowest, node);
            latest_start = (int32_t)most(latest_start, first_below[node]);
        }
    }
    while (lowest < latest_start)
        lowest = nodes[lowest].parent;
    return lowest;
}

/* From the top down, which leaves each vertex the most room. Its neighbours are in no other node of its
 * level. */
static ritz_status sink_covered(const graph_core *c, const assembly_tree *t, const buckets *levels,
                                int32_t *node_of)
{
    LOCAL_SCOPE(temporary);
    const row_graph *g = c->whole;
    int32_t *first_below = NEW(&temporary, int32_t, t->count), *keys = NEW(&temporary, int32_t, g->vertices);
    buckets covered;
    TRY(temporary.status);
    for (int32_t i = 0; i < t->count; i++)
        first_below[i] = i;
    for (int32_t i = 0; i < t->count; i++)
        if (t->nodes[i].parent != NONE)
            first_below[t->nodes[i].parent] = (int32_t)least(first_below[t->nodes[i].parent], first_below[i]);
    for (int32_t v = 0; v < g->vertices; v++)
        keys[v] = node_of[v] != NONE && first_below[node_of[v]] < node_of[v] ? node_of[v] : NONE;
    for (int32_t i = 0; i < c->graph.vertices; i++)
        keys[c->members[i]] = NONE;
    TRY(sort_into_buckets(&temporary, g->vertices, keys, t->count, &covered));
#pragma omp parallel if (g->vertices > WORTH_A_TEAM)
    for (int32_t level = 0; level < levels->count; level++) {
#pragma omp for schedule(guided)
        for (int32_t i = levels->starts[level]; i < levels->starts[level + 1]; i++)
            for (int32_t node = levels->items[i], k = covered.starts[node]; k < covered.starts[node + 1]; k++)
                node_of[covered.items[k]] = lowest_node(g, t->nodes, first_below, node_of, covered.items[k]);
    }
    return RITZ_OK;
}

/* From their roots outwards, the hanging trees take the nodes below `end`. A vertex joins the one that it
 * hangs from, or else its latest sibling, while that has room. Returns the first node that is taken. */
static int32_t hang_trees(const graph_core *c, int small_front, int32_t end, int32_t *latest_child,
                          assembly_tree *t)
{
    const row_graph *g = c->whole;
    int32_t first = end;
    for (int32_t i = c->peeled_count - 1; i >= 0; i--) {
        const int32_t v = c->peeled[i], room = small_front - graph_weight(g, v);
        int32_t above = NONE;
        for (int32_t e = g->offsets[v]; e < g->offsets[v + 1]; e++)
            above = (int32_t)most(above, t->node_of[g->neighbours[e]]);
        int32_t *node = above != NONE && above < end && t->nodes[above].pivots <= room
                            ? &above
                            : &latest_child[above + 1];
        if (*node == NONE || t->nodes[*node].pivots > room) {
            *node = --first;
            t->nodes[first] = (tree_node){.parent = above};
        }
        t->nodes[*node].pivots += graph_weight(g, v);
        t->node_of[v] = *node;
    }
    return first;
}

static void renumber(const graph_core *c, int32_t change, const tree_node *from, tree_node *to, int32_t count,
                     int32_t *node_of)
{
    for (int32_t i = 0; i < count; i++)
        to[i] = (tree_node){.parent = from[i].parent == NONE ? NONE : from[i].parent + change};
    for (int32_t v = 0; v < c->whole->vertices; v++)
        node_of[v] += node_of[v] == NONE ? 0 : change;
}

ritz_status core_expand(scope *s, const graph_core *c, const assembly_tree *of_core, int small_front,
                        assembly_tree *t)
{
    LOCAL_SCOPE(temporary);
    const int32_t most_nodes = c->peeled_count + of_core->count;
    int32_t *latest_child = NEW(&temporary, int32_t, most_nodes + 1);
    buckets levels;
    *t = (assembly_tree){.nodes = NEW(s, tree_node, most_nodes)};
    t->node_of = NEW(s, int32_t, c->whole->vertices);
    TRY(s->status);
    TRY(tree_levels(&temporary, of_core, &levels));
    memset(t->node_of, NONE, (size_t)c->whole->vertices * sizeof *t->node_of);
    memset(latest_child, NONE, ((size_t)most_nodes + 1) * sizeof *latest_child);
    TRY(place_covered(c, of_core, &levels, t->node_of));
    TRY(sink_covered(c, of_core, &levels, t->node_of));
    renumber(c, c->peeled_count, of_core->nodes, t->nodes + c->peeled_count, of_core->count, t->node_of);
    const int32_t first = hang_trees(c, small_front, c->peeled_count, latest_child, t);
    t->count = most_nodes - first;
    renumber(c, -first, t->nodes + first, t->nodes, t->count, t->node_of);
    return RITZ_OK;
}
