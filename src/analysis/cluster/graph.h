/* An undirected graph without self-loops, and its connected components. The edges stay on the backend, and
 * the host has a few numbers for each vertex. */
#ifndef RITZ_ANALYSIS_CLUSTER_GRAPH_H
#define RITZ_ANALYSIS_CLUSTER_GRAPH_H

#include "sparse/resident.h"

typedef struct {
    int32_t first, size; /* of its run among the members */
} component;

typedef struct {
    backend *backend;
    csr_view weights; /* symmetric; positive, and below 2 */
    int32_t component_count;
    component *components; /* by their first vertex */
    int32_t *members;      /* of one component after the other, ascending in each */
    double *degrees;       /* of those members */
    struct {
        const int32_t *members;
        const int32_t *places; /* of each vertex among the members of its component */
    } on_backend;
} graph;

ritz_status graph_create(scope *s, backend *b, const matrix *a, graph *g);

/* I − D^-½ A D^-½, for a component of two vertices or more. It is a row summary. */
ritz_status graph_laplacian(scope *s, const graph *g, const component *c, const matrix **laplacian);

/* Vertices with a negative label do not count, and must have no edge to the others. */
ritz_status graph_conductances(const graph *g, const int32_t *labels, int groups, double *conductances);

#endif
