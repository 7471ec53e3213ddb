#include "factor/ordering/ordering.h"

#include <string.h>

#include "base/random.h"

enum { WORTH_A_TEAM = 4096 };

/* Of the entries. A mesh of quadratic elements wastes less. */
static const double most_waste = 0.35;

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
        kept->fingerprint = fingerprint;
        kept->vertices = g->vertices;
        kept->order = found;
        kept->memory = scope_move(&memory);
    }
    memcpy(order, kept->order, (size_t)g->vertices * sizeof *order);
    return RITZ_OK;
}

ritz_status ordering_find(scope *s, const graph_core *core, ordering_kind kind, ritz_ordering *kept,
                          int small_front, assembly_tree *t)
{
    LOCAL_SCOPE(temporary);
    int32_t *order = NEW(&temporary, int32_t, core->graph.vertices);
    TRY(temporary.status);
    TRY(kind == BY_LEVELS ? ordering_by_levels(&core->graph, order)
                          : dissect_or_recall(&core->graph, kept, order));
    return tree_build(s, &core->graph, order, small_front, t);
}

/* Node by node, with the core's vertices last in each. */
static ritz_status list_in_order(scope *s, const graph_core *core, const assembly_tree *t, buckets *order)
{
    int32_t *keys = NEW(s, int32_t, core->whole->vertices);
    TRY(s->status);
    if (t->count > INT32_MAX / 2)
        return FAIL(RITZ_NO_MEMORY, "a sparse factorization takes up to %d fronts", INT32_MAX / 2);
    for (int32_t v = 0; v < core->whole->vertices; v++)
        keys[v] = 2 * t->node_of[v];
    for (int32_t i = 0; i < core->graph.vertices; i++)
        keys[core->members[i]]++;
    return sort_into_buckets(s, core->whole->vertices, keys, 2 * t->count, order);
}

/* About the zeros in the rows of a vertex that nothing below its front fills in. */
static int64_t waste_of(const row_graph *g, const assembly_tree *t, int32_t v)
{
    const tree_node *node = &t->nodes[t->node_of[v]];
    int64_t zeros = node->pivots + node->border - graph_weight(g, v);
    for (int32_t e = g->offsets[v]; e < g->offsets[v + 1]; e++) {
        if (t->node_of[g->neighbours[e]] < t->node_of[v])
            return 0;
        zeros -= graph_weight(g, g->neighbours[e]);
    }
    return zeros * graph_weight(g, v);
}

static bool is_wasteful(const graph_core *core, const assembly_tree *t)
{
    const row_graph *g = core->whole;
    int64_t waste = 0;
    if (core->graph.vertices + core->peeled_count == g->vertices)
        return false;
#pragma omp parallel for reduction(+ : waste) if (g->vertices > WORTH_A_TEAM)
    for (int32_t v = 0; v < g->vertices; v++)
        waste += waste_of(g, t, v);
    return (double)waste > most_waste * t->entries;
}

/* Covered vertices that are private to a separator's, as internal variables are, need fronts of their own.
 * The tree of the whole graph gives them those, but on one thread. */
ritz_status ordering_find_fronts(scope *s, const graph_core *core, const assembly_tree *of_core,
                                 int small_front, assembly_tree *t, front_vertices *v)
{
    LOCAL_SCOPE(temporary);
    scope *quick = scope_child(s);
    buckets order;
    TRY(s->status);
    TRY(core_expand(quick, core, of_core, small_front, t));
    TRY(borders_find(quick, core->whole, t, v));
    if (!is_wasteful(core, t))
        return RITZ_OK;
    TRY(list_in_order(&temporary, core, t, &order));
    scope_close(quick);
    TRY(tree_build(s, core->whole, order.items, small_front, t));
    return borders_find(s, core->whole, t, v);
}

static ritz_status order_rows(const combination *pattern, ordering_kind kind, int32_t *positions,
                              assembly_tree *costs)
{
    LOCAL_SCOPE(temporary);
    row_graph g;
    graph_core core;
    assembly_tree of_core, tree;
    buckets own;
    TRY(graph_build(&temporary, pattern, &g));
    TRY(core_find(&temporary, &g, &core));
    TRY(ordering_find(&temporary, &core, kind, pattern->kept, NO_MERGING, &of_core));
    *costs = (assembly_tree){.entries = of_core.entries, .flops = of_core.flops};
    TRY(core_expand(&temporary, &core, &of_core, NO_MERGING, &tree));
    TRY(list_in_order(&temporary, &core, &tree, &own));
    for (int32_t step = 0, position = 0; step < g.vertices; step++)
        for (int32_t i = g.first_row[own.items[step]]; i < g.first_row[own.items[step] + 1]; i++)
            positions[i] = position++;
    return RITZ_OK;
}

ritz_status ordering_nested_dissection(const combination *pattern, int32_t *positions)
{
    assembly_tree costs;
    return order_rows(pattern, BY_METIS, positions, &costs);
}

ritz_status ordering_quick(const combination *pattern, int32_t *positions, assembly_tree *costs)
{
    return order_rows(pattern, BY_LEVELS, positions, costs);
}
