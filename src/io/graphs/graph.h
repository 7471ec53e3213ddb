/* What the readers of graphs share. */
#ifndef RITZ_IO_GRAPHS_GRAPH_H
#define RITZ_IO_GRAPHS_GRAPH_H

#include "io/numbering.h"
#include "io/tables/sheet.h"
#include "matrix/matrix.h"

/* Sets the ids and the names: to the nodes of the labels, or without those to 1, 2, 3 … */
ritz_status graph_number_vertices(scope *s, int64_t count, const ritz_label *labels, ritz_graph *graph);
ritz_status graph_from_matrix(scope *s, const matrix *a, ritz_graph *graph);

/* Names are compared byte for byte, so two that a person would take for one are pointed out. */
ritz_status graph_note_similar_names(const sheet *t, const numbering *names);

/* Whether a sheet is a square of numbers, too wide for an edge list, with or without names at its sides. */
bool graph_is_adjacency_table(const sheet *t);
ritz_status graph_read_adjacency_table(scope *s, source *in, ritz_graph *graph);

#endif
