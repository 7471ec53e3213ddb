/* The assembly tree: which vertices are eliminated together, and how large each front is. */
#ifndef RITZ_FACTOR_ORDERING_TREE_H
#define RITZ_FACTOR_ORDERING_TREE_H

#include "factor/ordering/graph.h"

typedef struct {
    int32_t parent; /* or −1 */
    int32_t pivots, border;
} tree_node;

typedef struct {
    int32_t count;
    tree_node *nodes; /* in postorder */
    int32_t *node_of; /* for each vertex */
    double entries, flops;
} assembly_tree;

enum { NO_MERGING = 0 };

/* Small fronts are merged, at the price of stored zeros, until they have about `small_front` pivots. */
ritz_status tree_build(scope *s, const row_graph *g, const int32_t *order, int small_front, assembly_tree *t);

#endif
