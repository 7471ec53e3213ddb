/* The shapes of cells, and of their faces. */
#ifndef RITZ_MESH_CELLS_H
#define RITZ_MESH_CELLS_H

#include "ritz.h"

enum { MOST_CELL_NODES = 20, MOST_FACE_NODES = 8 };

typedef struct {
    int dimensions, corners, nodes, faces; /* a cell of two dimensions is its own face */
} cell_shape;

/* All zeros for a number that is no type. */
cell_shape cell_shape_of(ritz_cell_type type);

/* Its corners in turn, and then the middles of its edges if it has any. */
typedef struct {
    int corners, count;
    int32_t nodes[MOST_FACE_NODES];
} face;

/* The faces of a solid are in the order of Abaqus's S1, S2 and so on. */
face cell_face(ritz_cell_type type, const int32_t *nodes, int index);
/* The weight of each node at a point of the unit triangle or the unit square. */
void face_weights(const face *f, double u, double v, double weights[MOST_FACE_NODES]);

#endif
