/* What can be seen of a mesh: the faces that no two solids share, and all cells that are not solid. */
#include <stdlib.h>

#include "base/random.h"
#include "mesh/mesh.h"

enum { MOST_FACES = 6 };

typedef struct {
    uint64_t key;  /* of its corners, in any order */
    int64_t place; /* MOST_FACES · cell + face */
} keyed_face;

/* With null arrays it only counts. */
typedef struct {
    int64_t cells, entries;
    ritz_cell_type *types;
    int64_t *offsets;
    int32_t *nodes;
} pieces;

static int compare_keys(const void *left, const void *right)
{
    const keyed_face *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

/* Sets a bit for each face of a cell that another cell has too. */
static ritz_status mark_shared(const mesh *m, uint8_t *shared)
{
    LOCAL_SCOPE(temporary);
    keyed_face *faces = NEW(&temporary, keyed_face, MOST_FACES * m->arrays.cell_count);
    int64_t count = 0;
    TRY(temporary.status);
    for (int64_t cell = 0; cell < m->arrays.cell_count; cell++) {
        const cell_shape shape = cell_shape_of(m->arrays.types[cell]);
        for (int i = 0; shape.dimensions == 3 && i < shape.faces; i++, count++) {
            const face f = cell_face(m->arrays.types[cell], mesh_cell(m, cell), i);
            faces[count] = (keyed_face){0, MOST_FACES * cell + i};
            for (int corner = 0; corner < f.corners; corner++)
                faces[count].key += random_mix((uint64_t)f.nodes[corner] + 1);
        }
    }
    qsort(faces, (size_t)count, sizeof *faces, compare_keys);
    for (int64_t i = 1; i < count; i++)
        for (int64_t k = i - 1; k <= i && faces[i].key == faces[i - 1].key; k++)
            shared[faces[k].place / MOST_FACES] |= (uint8_t)(1 << faces[k].place % MOST_FACES);
    return RITZ_OK;
}

/* The letters pick the nodes of pieces with so many each. */
static void add_pieces(pieces *p, const int32_t *nodes, int each, const char *letters)
{
    for (; *letters; letters += each, p->cells++, p->entries += each) {
        if (!p->types)
            continue;
        p->types[p->cells] = each == 3 ? RITZ_TRIANGLE : each == 2 ? RITZ_LINE : RITZ_VERTEX;
        p->offsets[p->cells + 1] = p->entries + each;
        for (int i = 0; i < each; i++)
            p->nodes[p->entries + i] = nodes[letters[i] - 'a'];
    }
}

static void cut_up(const mesh *m, const uint8_t *shared, pieces *p)
{
    static const char *const triangles[] = {
        [3] = "abc", [4] = "abcacd", [6] = "adfdbeecfdef", [8] = "aehebffcggdhefgegh"};
    for (int64_t cell = 0; cell < m->arrays.cell_count; cell++) {
        const cell_shape shape = cell_shape_of(m->arrays.types[cell]);
        if (shape.dimensions < 2)
            add_pieces(p, mesh_cell(m, cell), shape.corners,
                       (const char *[]){"a", "ab", "accb"}[shape.nodes - 1]);
        for (int i = 0; i < shape.faces; i++) {
            if (shared[cell] >> i & 1)
                continue;
            const face f = cell_face(m->arrays.types[cell], mesh_cell(m, cell), i);
            add_pieces(p, f.nodes, 3, triangles[f.count]);
        }
    }
    for (int32_t node = 0; m->arrays.cell_count == 0 && node < m->arrays.node_count; node++)
        add_pieces(p, &node, 1, "a");
}

ritz_status mesh_surface(scope *s, const mesh *m, mesh **surface)
{
    LOCAL_SCOPE(temporary);
    uint8_t *shared = NEW_ZEROS(&temporary, uint8_t, m->arrays.cell_count);
    pieces counted = {0};
    TRY(temporary.status);
    TRY(mark_shared(m, shared));
    cut_up(m, shared, &counted);
    pieces p = {.types = NEW(&temporary, ritz_cell_type, counted.cells),
                             .offsets = NEW_ZEROS(&temporary, int64_t, counted.cells + 1),
                                                  .nodes = NEW(&temporary, int32_t, counted.entries)};
    TRY(temporary.status);
    cut_up(m, shared, &p);
    const ritz_mesh_arrays arrays = {
        m->arrays.node_count, p.cells, m->arrays.numbers, m->arrays.coordinates, p.types, p.offsets, p.nodes};
    return mesh_from_arrays(s, &arrays, surface);
}
