/* Until the end, a vertex goes by its step in the order of elimination. */
#include "factor/ordering/tree.h"

#include "base/arithmetic.h"

enum { NONE = -1, LARGE_CHILD = 128 };

typedef struct {
    const row_graph *graph;
    int32_t count;
    int32_t *vertex, *step; /* each other's inverse */
    int32_t *parent, *first_child, *sibling, *ancestor, *previous;
    int32_t *pivots, *border;
    double *zeros;
} analysis;

/* Liu's algorithm, with paths compressed through `ancestor`. */
static void find_parents(const analysis *a)
{
    const row_graph *g = a->graph;
    for (int32_t j = 0; j < a->count; j++) {
        a->parent[j] = a->ancestor[j] = NONE;
        for (int32_t p = g->offsets[a->vertex[j]]; p < g->offsets[a->vertex[j] + 1]; p++) {
            for (int32_t i = a->step[g->neighbours[p]], next = 0; i != NONE && i < j; i = next) {
                next = a->ancestor[i];
                a->ancestor[i] = j;
                if (next == NONE)
                    a->parent[i] = j;
            }
        }
    }
}

/* Renumbers the steps so that every subtree is one stretch of them. The fill stays the same. */
static void put_in_postorder(analysis *a)
{
    int32_t *size = a->ancestor, *renamed = a->previous, *unused_end = a->sibling, *parent = a->first_child;
    for (int32_t j = 0; j < a->count; j++)
        size[j] = 1;
    for (int32_t j = 0; j < a->count; j++)
        if (a->parent[j] != NONE)
            size[a->parent[j]] += size[j];
    for (int32_t j = a->count - 1, roots_end = a->count; j >= 0; j--) {
        int32_t *end = a->parent[j] == NONE ? &roots_end : &unused_end[a->parent[j]];
        unused_end[j] = renamed[j] = *end - 1;
        *end -= size[j];
        parent[renamed[j]] = a->parent[j] == NONE ? NONE : renamed[a->parent[j]];
    }
    for (int32_t v = 0; v < a->count; v++) {
        a->step[v] = renamed[a->step[v]];
        a->vertex[a->step[v]] = v;
    }
    a->first_child = a->parent;
    a->parent = parent;
}

static int32_t find_root(int32_t *ancestor, int32_t i)
{
    while (ancestor[i] != i)
        i = ancestor[i] = ancestor[ancestor[i]];
    return i;
}

/* Gilbert, Ng and Peyton: a row fills the paths from its entries up to itself. So its weight is put on each
 * entry, taken off where two paths meet and where they end, and summed up the tree. */
static void count_borders(const analysis *a)
{
    const row_graph *g = a->graph;
    for (int32_t j = 0; j < a->count; j++) {
        a->ancestor[j] = j;
        a->previous[j] = NONE;
        a->border[j] = 0;
    }
    for (int32_t j = 0; j < a->count; j++) {
        for (int32_t p = g->offsets[a->vertex[j]]; p < g->offsets[a->vertex[j] + 1]; p++) {
            const int32_t i = a->step[g->neighbours[p]], weight = graph_weight(g, g->neighbours[p]);
            if (i < j)
                continue;
            a->border[j] += weight;
            a->border[a->previous[i] == NONE ? i : find_root(a->ancestor, a->previous[i])] -= weight;
            a->previous[i] = j;
        }
        if (a->parent[j] != NONE) {
            a->ancestor[j] = a->parent[j];
            a->border[a->parent[j]] += a->border[j];
        }
    }
}

static bool merge(const analysis *a, int32_t child, int32_t j, bool has_siblings, int small_front)
{
    const double pivots = a->pivots[child] + a->pivots[j],
                 entries = pivots * ((pivots + 1) / 2 + a->border[j]);
    const double zeros = a->zeros[child] + a->zeros[j] +
                         (double)a->pivots[child] * (a->pivots[j] + a->border[j] - a->border[child]);
    const double share = small_front == NO_MERGING              ? 0
                         : pivots + a->border[j] <= small_front ? 1
                         : pivots <= small_front                ? 0.6
                         : pivots <= 2 * small_front            ? 0.25
                                                                : 0.06;
    /* Large siblings are better off side by side in one wave. */
    if (zeros > share * entries || (has_siblings && a->pivots[child] > most(LARGE_CHILD, small_front)))
        return false;
    a->pivots[j] += a->pivots[child];
    a->zeros[j] = zeros;
    a->pivots[child] = 0;
    return true;
}

/* Leaves no pivots with a vertex that has joined its parent. Returns the number of fronts. */
static int32_t amalgamate(const analysis *a, int small_front)
{
    int32_t fronts = a->count;
    for (int32_t j = 0; j < a->count; j++)
        a->first_child[j] = NONE;
    for (int32_t j = 0; j < a->count; j++) {
        a->pivots[j] = graph_weight(a->graph, a->vertex[j]);
        a->zeros[j] = 0;
        for (int32_t child = a->first_child[j]; child != NONE; child = a->sibling[child]) {
            const int32_t other = child == a->first_child[j] ? a->sibling[child] : a->first_child[j];
            fronts -= merge(a, child, j, other != NONE && a->pivots[other] > small_front, small_front);
        }
        if (a->parent[j] != NONE) {
            a->sibling[j] = a->first_child[a->parent[j]];
            a->first_child[a->parent[j]] = j;
        }
    }
    return fronts;
}

static void collect(const analysis *a, assembly_tree *t)
{
    for (int32_t j = a->count - 1, node = t->count; j >= 0; j--) {
        const int32_t above = a->parent[j] == NONE ? NONE : t->node_of[a->vertex[a->parent[j]]];
        t->node_of[a->vertex[j]] = a->pivots[j] == 0 ? above : --node;
        if (a->pivots[j] > 0)
            t->nodes[node] = (tree_node){above, a->pivots[j], a->border[j]};
    }
}

void tree_count_costs(assembly_tree *t)
{
    t->entries = t->flops = 0;
    for (const tree_node *node = t->nodes; node < t->nodes + t->count; node++) {
        const double p = node->pivots, m = node->border;
        t->entries += p * (p + m);
        t->flops += p * (p * p / 3 + p * m + m * m);
    }
}

ritz_status tree_build(scope *s, const row_graph *g, const int32_t *order, int small_front, assembly_tree *t)
{
    LOCAL_SCOPE(temporary);
    analysis a = {.graph = g, .count = g->vertices, .zeros = NEW(&temporary, double, g->vertices)};
    int32_t **const arrays[] = {&a.vertex,   &a.step,     &a.parent, &a.first_child, &a.sibling,
                                &a.ancestor, &a.previous, &a.pivots, &a.border};
    for (int i = 0; i < LENGTH(arrays); i++)
        *arrays[i] = NEW(&temporary, int32_t, a.count);
    TRY(temporary.status);
    for (int32_t j = 0; j < a.count; j++) {
        a.vertex[j] = order[j];
        a.step[order[j]] = j;
    }
    find_parents(&a);
    put_in_postorder(&a);
    count_borders(&a);
    *t = (assembly_tree){.count = amalgamate(&a, small_front), .node_of = NEW(s, int32_t, a.count)};
    t->nodes = NEW(s, tree_node, t->count);
    TRY(s->status);
    collect(&a, t);
    tree_count_costs(t);
    return RITZ_OK;
}

ritz_status tree_levels(scope *s, const assembly_tree *t, buckets *levels)
{
    int32_t *depths = NEW(s, int32_t, t->count), deepest = -1;
    TRY(s->status);
    for (int32_t i = t->count - 1; i >= 0; i--) {
        depths[i] = t->nodes[i].parent == NONE ? 0 : depths[t->nodes[i].parent] + 1;
        deepest = (int32_t)most(deepest, depths[i]);
    }
    return sort_into_buckets(s, t->count, depths, deepest + 1, levels);
}

ritz_status tree_children(scope *s, const assembly_tree *t, buckets *children)
{
    int32_t *parents = NEW(s, int32_t, t->count);
    TRY(s->status);
    for (int32_t i = 0; i < t->count; i++)
        parents[i] = t->nodes[i].parent;
    return sort_into_buckets(s, t->count, parents, t->count, children);
}
