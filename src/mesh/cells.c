#include "mesh/cells.h"

#include <string.h>

#include "base/arithmetic.h"

/* A letter is a corner. The edges are listed in the order of their middle nodes. */
typedef struct {
    ritz_cell_type linear, quadratic;
    int dimensions, corners;
    const char *edges, *faces[7];
} family;

static const family families[] = {
    {RITZ_VERTEX, RITZ_VERTEX, 0, 1, "", {NULL}},
    {RITZ_LINE, RITZ_LINE3, 1, 2, "ab", {NULL}},
    {RITZ_TRIANGLE, RITZ_TRIANGLE6, 2, 3, "abbcca", {"abc"}},
    {RITZ_QUAD, RITZ_QUAD8, 2, 4, "abbccdda", {"abcd"}},
    {RITZ_TETRA, RITZ_TETRA10, 3, 4, "abbccaadbdcd", {"abc", "adb", "bdc", "cda"}},
    {RITZ_PYRAMID, RITZ_PYRAMID13, 3, 5, "abbccddaaebecede", {"abcd", "aeb", "bec", "ced", "dea"}},
    {RITZ_WEDGE, RITZ_WEDGE15, 3, 6, "abbccadeeffdadbecf", {"abc", "dfe", "adeb", "befc", "cfda"}},
    {RITZ_HEXAHEDRON,
     RITZ_HEXAHEDRON20,
     3,
     8,
     "abbccddaeffgghheaebfcgdh",
     {"abcd", "ehgf", "aefb", "bfgc", "cghd", "dhea"}},
};

static const family *family_of(ritz_cell_type type)
{
    for (const family *f = families; f < families + LENGTH(families); f++)
        if (f->linear == type || f->quadratic == type)
            return f;
    return NULL;
}

cell_shape cell_shape_of(ritz_cell_type type)
{
    const family *f = family_of(type);
    if (!f)
        return (cell_shape){0};
    cell_shape shape = {f->dimensions, f->corners, f->corners, 0};
    shape.nodes += type == f->linear ? 0 : (int)strlen(f->edges) / 2;
    while (f->faces[shape.faces])
        shape.faces++;
    return shape;
}

static int edge_between(const family *f, char a, char b)
{
    const char *edge = f->edges;
    while (!(edge[0] == a && edge[1] == b) && !(edge[0] == b && edge[1] == a))
        edge += 2;
    return (int)(edge - f->edges) / 2;
}

face cell_face(ritz_cell_type type, const int32_t *nodes, int index)
{
    const family *f = family_of(type);
    const char *letters = f->faces[index];
    const int corners = (int)strlen(letters);
    face made = {.corners = corners, .count = type == f->linear ? corners : 2 * corners};
    for (int i = 0; i < corners; i++) {
        made.nodes[i] = nodes[letters[i] - 'a'];
        if (type != f->linear)
            made.nodes[corners + i] =
                nodes[f->corners + edge_between(f, letters[i], letters[(i + 1) % corners])];
    }
    return made;
}

/* Each middle node takes half of its weight from either end of its edge. */
void face_weights(const face *f, double u, double v, double weights[MOST_FACE_NODES])
{
    const double s = 1 - u, t = 1 - v, w = 1 - u - v;
    const double of_triangle[MOST_FACE_NODES] = {w, u, v, 4 * w * u, 4 * u * v, 4 * v * w};
    const double of_quad[MOST_FACE_NODES] = {s * t,         u * t,         u * v,         s * v,
                                             4 * u * s * t, 4 * u * v * t, 4 * u * s * v, 4 * s * v * t};
    memcpy(weights, f->corners == 3 ? of_triangle : of_quad, sizeof of_quad);
    for (int i = 0; i < f->count - f->corners; i++) {
        weights[i] -= weights[f->corners + i] / 2;
        weights[(i + 1) % f->corners] -= weights[f->corners + i] / 2;
    }
}
