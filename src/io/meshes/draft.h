/* A mesh while its deck is read: first nodes and cells in any order, and then how the nodes can move. */
#ifndef RITZ_IO_MESHES_DRAFT_H
#define RITZ_IO_MESHES_DRAFT_H

#include "io/list.h"
#include "io/text.h"
#include "mesh/mesh.h"

typedef struct {
    const char *path; /* null for the main file */
    int64_t line;
} origin;

/* Puts the place before the message of a failure. */
ritz_status at_origin(origin where, ritz_status status);

typedef struct {
    scope *memory, *kept; /* while it is read, and as long as the mesh */
    mesh *mesh;
    list *numbers, *coordinates;
    list *types, *offsets, *nodes; /* the last holds numbers, until the nodes are closed */
    list *cell_origins;
    int64_t structural_cells; /* any after these are only drawn */
    list *local_axes, *constraints, *terms;
    bool has_global_unknowns; /* even at a node with its own axes, which only its cards then use */
    int32_t *card_axes;       /* like those of the node's facts */
} draft;

ritz_status draft_create(scope *kept, scope *memory, const char *name, draft *d);
/* Of two nodes with one number, the later counts. */
ritz_status draft_add_node(draft *d, int64_t number, vector3 point);
ritz_status draft_add_cell(draft *d, origin where, ritz_cell_type type, const int64_t *numbers);
/* With room for so many generated nodes. The calls below need it. */
ritz_status draft_close_nodes(draft *d, int64_t most_generated);

/* It lies at the origin. */
static inline int32_t draft_generate_node(draft *d)
{
    return (int32_t)(d->mesh->arrays.node_count + d->mesh->generated_count++);
}

ritz_status draft_find(const draft *d, int64_t number, int32_t *node);
ritz_status draft_set_axes(draft *d, int32_t node, axes own);

/* Here a component is along the axes that the node's cards use. */
ritz_status draft_hold(draft *d, int32_t node, int component);
ritz_status draft_start_constraint(draft *d, int32_t owner);
ritz_status draft_add_term(draft *d, int32_t node, int component, double weight);

/* A node and its rotation, which is either its own or the translation of another node. */
typedef struct {
    int32_t node, rotation_node;
} leader;
static inline leader leader_alone(int32_t node)
{
    return (leader){node, -1};
}
/* Some components of a follower, a bit for each, move as if it were rigidly joined to the leader. */
ritz_status draft_link(draft *d, int32_t owner, double weight, int32_t follower, int bits, leader l);
/* A node moves with a point of a face. */
ritz_status draft_attach(draft *d, int32_t node, const projection *to);

ritz_status draft_note(draft *d, const char *text);
mesh *draft_finish(draft *d);

#endif
