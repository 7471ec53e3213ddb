/* Solves with a multifrontal factor. They need no room for updates, so they take each level of the tree at
 * once. */
#ifndef RITZ_FACTOR_MULTIFRONTAL_SOLVE_H
#define RITZ_FACTOR_MULTIFRONTAL_SOLVE_H

#include "factor/multifrontal/panels.h"
#include "vectors/block.h"

/* Tiles on the backend, stage by stage. */
typedef struct {
    const front_tile *tiles;
    int32_t *starts;
} tile_list;

typedef struct {
    const panel_store *panels;
    int32_t stages; /* first the waves that wait on the host, and then levels */
    tile_list of_pivots, of_rows;
    scope *
        memory; /* of the vectors; kept between solves where mapping it again would take a good part of one */
    front_vectors vectors;
} front_solver;

ritz_status solver_create(scope *s, const panel_store *panels, front_solver *solver);
/* Until the next solve. */
void solver_release_vectors(front_solver *solver);
ritz_status solver_apply(front_solver *solver, front_plan plan, block x, block y);

#endif
