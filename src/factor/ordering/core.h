/* The core of a graph: the only vertices whose order is worth a search.
 *
 * The trees that hang from it cause no fill. A vertex is covered by a neighbour that has all of its
 * neighbours, and then causes no fill of its own just before that one. So a midside node goes with the
 * earlier end of its edge, and the rows of one node go together wherever they lie. That leaves the corners of
 * a mesh. */
#ifndef RITZ_FACTOR_ORDERING_CORE_H
#define RITZ_FACTOR_ORDERING_CORE_H

#include "factor/ordering/tree.h"

typedef struct {
    const row_graph *whole;
    row_graph graph;  /* each vertex weighs its share of those that it covers, too */
    int32_t *members; /* its vertices in the whole */
    int32_t *peeled, peeled_count;
    bool *covers;     /* for each edge of the whole */
    bool *covers_any; /* for each vertex of the whole */
} graph_core;

ritz_status core_find(scope *s, const row_graph *g, graph_core *c);

/* As that of a mesh with midside nodes is. */
static inline bool core_is_small(const graph_core *c)
{
    return graph_edges(&c->graph) < graph_edges(c->whole) / 4;
}

/* The share of the rows that are the core's own. */
double core_share(const graph_core *c);

/* From a tree of the core to one of the whole, in which only the parents and the vertices' nodes are set. The
 * hanging trees get nodes of up to `small_front` pivots. */
ritz_status core_expand(scope *s, const graph_core *c, const assembly_tree *of_core, int small_front,
                        assembly_tree *t);

#endif
