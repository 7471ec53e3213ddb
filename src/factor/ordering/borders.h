/* The vertices of each front. A vertex goes by its step in the order of elimination. */
#ifndef RITZ_FACTOR_ORDERING_BORDERS_H
#define RITZ_FACTOR_ORDERING_BORDERS_H

#include "factor/ordering/tree.h"

typedef struct {
    int32_t count, *steps; /* ascending */
} step_list;

typedef struct {
    buckets own; /* of each node; its items are the vertices by step */
    buckets children;
    step_list *borders;
} front_vertices;

/* From the parents and the vertices' nodes. It sets the rest of the tree. */
ritz_status borders_find(scope *s, const row_graph *g, assembly_tree *t, front_vertices *v);

#endif
