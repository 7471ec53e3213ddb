/* An undirected graph without self-loops, and its connected components. */
#ifndef RITZ_ANALYSIS_CLUSTER_GRAPH_H
#define RITZ_ANALYSIS_CLUSTER_GRAPH_H

#include "matrix/matrix.h"

typedef struct {
    int32_t size;
    int32_t widest;   /* level of a breadth-first search, each of which separates the component */
    int32_t *members; /* ascending */
} component;

typedef struct {
    matrix *weights; /* symmetric and sparse; positive, and below 2 */
    double *degrees;
    int32_t component_count;
    component *components; /* by their first vertex */
    int32_t *places;       /* of each vertex among the members of its component */
} graph;

ritz_status graph_create(scope *s, const matrix *a, graph *g);

/* I − D^-½ A D^-½, for a component of two vertices or more. */
ritz_status graph_laplacian(scope *s, const graph *g, const component *c, matrix **laplacian);

/* Vertices with a negative label do not count, and must have no edge to the others. */
ritz_status graph_conductances(const graph *g, const int32_t *labels, int groups, double *conductances);

#endif
