/* Where the unknowns of an export lie on a mesh, and how the other components follow from them. */
#ifndef RITZ_MESH_PLACEMENT_H
#define RITZ_MESH_PLACEMENT_H

#include "base/sort.h"
#include "mesh/mesh.h"

#define MESH_MISMATCH "%s does not match the matrices: "

typedef struct {
    const mesh *mesh;
    int64_t order;
    const ritz_label *labels;
    int32_t *nodes;    /* of each row; −1 if it is internal to an element, or no motion at all */
    double *shares;    /* of each row in its component, which several rows may have */
    uint8_t *given;    /* for each node, a bit for each component that rows give or supports hold */
    uint8_t *gaps;     /* likewise, of the translations that nothing explains */
    int64_t gap_count; /* of the nodes that have some */
    int32_t first_gap;
    int64_t absent_count; /* of the nodes that are taken as held, where the deck is only a mesh */
    buckets owned;        /* the constraints of each node */
    int32_t *owners;      /* each after those that it depends on */
    int32_t owner_count;
    bool has_cycle;
} placement;

/* Fails with the first node at fault if the labels are not those of this mesh. */
ritz_status placement_create(scope *s, const mesh *m, int64_t order, const ritz_label *labels, placement *p);
/* The value of a row in unit translations along x, y and z, and in unit rotations about them. */
void placement_rigid_motions(const placement *p, int64_t row, double motions[COMPONENTS]);
/* motion.c: the global translations of the nodes in one vector. Each array has its own stride. */
ritz_status placement_move(const placement *p, const double *vector, int64_t stride, double *motions,
                           int64_t motion_stride);

#endif
