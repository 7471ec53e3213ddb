/* The assembly tree: which vertices are eliminated together, and how large each front is. */
#ifndef RITZ_FACTOR_ORDERING_TREE_H
#define RITZ_FACTOR_ORDERING_TREE_H

#include "base/sort.h"
#include "factor/ordering/graph.h"

typedef struct {
    int32_t parent; /* or −1 */
    int32_t pivots, border;
} tree_node;

typedef struct {
    int32_t count;
    tree_node *nodes; /* each after its children */
    int32_t *node_of; /* for each vertex */
    double entries, flops;
} assembly_tree;

enum { NO_MERGING = 0 };

/* Small fronts are merged, at the price of stored zeros, until they have about `small_front` pivots. Each
 * subtree is one stretch of the nodes. */
ritz_status tree_build(scope *s, const row_graph *g, const int32_t *order, int small_front, assembly_tree *t);

/* Sets the entries and the flops from the nodes. */
void tree_count_costs(assembly_tree *t);

/* The nodes by their distance from a root. No two of one level have adjacent vertices. */
ritz_status tree_levels(scope *s, const assembly_tree *t, buckets *levels);
ritz_status tree_children(scope *s, const assembly_tree *t, buckets *children);

#endif
