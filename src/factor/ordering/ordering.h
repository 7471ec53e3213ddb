/* Orderings that keep a factor sparse. */
#ifndef RITZ_FACTOR_ORDERING_ORDERING_H
#define RITZ_FACTOR_ORDERING_ORDERING_H

#include "factor/ordering/borders.h"
#include "factor/ordering/core.h"

/* The latest ordering by METIS. If two graphs ever shared a fingerprint, it would be slow for one, not wrong.
 */
struct ritz_ordering {
    uint64_t fingerprint;
    int32_t vertices;
    int32_t *order;
    scope memory, owned;
    /* All of the latest symbolic analysis, which serves the very same pattern */
    uint64_t pattern_fingerprint;
    const struct symbolic_factor *symbolic;
    scope symbolic_memory;
};

/* Both are nested dissections. The second cuts along the levels of breadth-first searches, which is many
 * times quicker, for a factor that costs a few times as much. */
typedef enum { BY_METIS, BY_LEVELS } ordering_kind;

/* The tree of the core, as tree_build gives it. METIS's order is taken from `kept` if that is of the same
 * core, and otherwise left there. That may be null. */
ritz_status ordering_find(scope *s, const graph_core *core, ordering_kind kind, ritz_ordering *kept,
                          int small_front, assembly_tree *t);

/* From that to the fronts of the whole graph. */
ritz_status ordering_find_fronts(scope *s, const graph_core *core, const assembly_tree *of_core,
                                 int small_front, assembly_tree *t, front_vertices *v);

/* METIS for the rows of a matrix: row i is eliminated at step positions[i]. */
ritz_status ordering_nested_dissection(const combination *pattern, int32_t *positions);

/* The same along levels. `costs` gets the entries and the flops of a symmetric factor, and nothing else. */
ritz_status ordering_quick(const combination *pattern, int32_t *positions, assembly_tree *costs);

/* ---- For the files of this folder. `order` lists the vertices as they are eliminated. ---- */

ritz_status ordering_dissect(const row_graph *g, int32_t *order);
ritz_status ordering_by_levels(const row_graph *g, int32_t *order);

#endif
