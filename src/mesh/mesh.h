/* A mesh, with what its deck says of how the nodes can move.
 *
 * A node has six components: translations along its axes, and rotations about them. Those are the axes of the
 * export's unknowns, which are global unless the node has its own. */
#ifndef RITZ_MESH_MESH_H
#define RITZ_MESH_MESH_H

#include "base/scope.h"
#include "mesh/cells.h"
#include "mesh/space.h"

enum { COMPONENTS = 6, TRANSLATIONS = 7, ALL_COMPONENTS = 63, MOST_MESH_NOTES = 3 };

typedef struct {
    uint8_t held;     /* a bit for each component */
    bool is_used;     /* by a cell */
    bool is_expanded; /* CalculiX makes several nodes of it, for a shell, a beam or a plane element */
    bool is_kept;     /* and another element uses it as it is */
    bool is_rotation; /* its translations stand for the rotations of a rigid body */
    int32_t axes;     /* counted from 1; 0 for the global ones */
} node_facts;

typedef struct {
    int32_t node, component;
    double weight;
} term;

/* Its terms add up to zero. Together, an owner's constraints give the components of it that an export lacks.
 */
typedef struct {
    int32_t owner, count;
    int64_t first;
} constraint;

typedef struct ritz_mesh {
    ritz_mesh_arrays arrays;
    const char *name;
    /* Nodes that lead others and are not listed. They follow the listed ones in `facts`. CalculiX makes them
     * before any others of its own. */
    int64_t generated_count;
    node_facts *facts;
    const axes *local_axes;
    int64_t constraint_count;
    const constraint *constraints;
    const term *terms;
    bool is_whole_job;       /* so it has the supports and the rigid bodies, and not only the mesh */
    bool makes_nodes;        /* an export may have nodes past the last of the deck */
    const char *unread_card; /* the first that may remove unknowns in a way that is not followed */
    const char *unusable;    /* why its export does not give the program's own modes; mostly null */
    int note_count;
    const char *notes[MOST_MESH_NOTES];
    int32_t *slots; /* a hash table of the nodes */
    uint64_t slot_mask;
    scope owned;
} mesh;

static inline vector3 mesh_point(const mesh *m, int32_t node)
{
    if (node >= m->arrays.node_count)
        return (vector3){0};
    const double *at = m->arrays.coordinates + 3 * (int64_t)node;
    return (vector3){{at[0], at[1], at[2]}};
}

static inline axes mesh_axes(const mesh *m, int32_t node)
{
    return m->facts[node].axes ? m->local_axes[m->facts[node].axes - 1] : global_axes();
}

static inline const int32_t *mesh_cell(const mesh *m, int64_t cell)
{
    return m->arrays.nodes + m->arrays.offsets[cell];
}

/* Makes an empty table with room for so many nodes. */
ritz_status mesh_start_index(scope *s, int64_t count, mesh *m);
/* The position of the node with that number, which is −1 until it is set. */
int32_t *mesh_slot(const mesh *m, int64_t number);
/* Checks a user's arrays, and copies them. */
ritz_status mesh_from_arrays(scope *s, const ritz_mesh_arrays *given, mesh **m);

/* surface.c */
ritz_status mesh_surface(scope *s, const mesh *m, mesh **surface);

/* projection.c: for each of some nodes, the nearest point of some faces. One that is further from them than
 * a face is wide may get none. */
typedef struct {
    const face *on; /* or null */
    double weights[MOST_FACE_NODES];
} projection;
ritz_status mesh_project(const mesh *m, int32_t face_count, const face *faces, int64_t count,
                         const int32_t *nodes, projection *found);

#endif
