/* From an assembly tree to waves of fronts, their places in memory, and their index lists. All on the host.
 */
#ifndef RITZ_FACTOR_MULTIFRONTAL_SCHEDULE_H
#define RITZ_FACTOR_MULTIFRONTAL_SCHEDULE_H

#include "backend/kernels/front.h"
#include "factor/ordering/borders.h"

typedef struct {
    int32_t front_count, wave_count;
    front *fronts; /* wave by wave */
    wave *waves;
    int32_t *parent;     /* of each front, or −1 */
    int32_t *front_of;   /* each node of the tree */
    int64_t order, rows; /* pivots, and rows of all fronts */
    int64_t panel_entries, workspace_entries;
} schedule;

/* Subtrees whose fronts together hold at most `batch_entries` go level by level, and one after another. */
ritz_status schedule_build(scope *s, const assembly_tree *t, double batch_entries, schedule *plan);

/* Sets the fronts and the index lists of `lists`, to arrays on the host. */
ritz_status schedule_list_rows(scope *s, const row_graph *g, const front_vertices *v, const schedule *plan,
                               front_plan *lists);

#endif
