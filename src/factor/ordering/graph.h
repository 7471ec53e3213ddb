/* The graph of αA + βB, in which consecutive rows with the same pattern in A are one vertex. */
#ifndef RITZ_FACTOR_ORDERING_GRAPH_H
#define RITZ_FACTOR_ORDERING_GRAPH_H

#include "factor/combination.h"

typedef struct {
    int32_t vertices;
    int32_t *first_row; /* one more than there are vertices */
    int32_t *offsets, *neighbours;
} row_graph;

ritz_status graph_build(scope *s, const combination *pattern, row_graph *g);

/* The graph among the vertices whose `position` lies in a stretch. `listed` has them in the order of that. */
ritz_status graph_induce(scope *s, const row_graph *g, const int32_t *listed, const int32_t *position,
                         int32_t first, int32_t count, row_graph *part);

static inline int32_t graph_edges(const row_graph *g)
{
    return g->offsets[g->vertices];
}

static inline int32_t graph_weight(const row_graph *g, int32_t vertex)
{
    return g->first_row[vertex + 1] - g->first_row[vertex];
}

#endif
