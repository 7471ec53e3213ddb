/* Orderings that keep a factor sparse. `order` lists the vertices as they are eliminated. */
#ifndef RITZ_FACTOR_ORDERING_ORDERING_H
#define RITZ_FACTOR_ORDERING_ORDERING_H

#include "factor/ordering/graph.h"

/* The latest ordering by METIS. If two graphs ever shared a fingerprint, it would be slow for one, not wrong.
 */
struct ritz_ordering {
    uint64_t fingerprint;
    int32_t vertices;
    int32_t *order;
    scope memory, owned;
};

/* Takes it from `kept`, if that is of the same graph, and otherwise leaves it there. That may be null. */
ritz_status ordering_metis(const row_graph *g, ritz_ordering *kept, int32_t *order);

/* Nested dissection along the levels of breadth-first searches: some thirty times quicker than METIS, for a
 * factor that costs a few times as much. */
ritz_status ordering_by_levels(const row_graph *g, int32_t *order);

/* METIS for the rows of a matrix: row i is eliminated at step positions[i]. */
ritz_status ordering_nested_dissection(const combination *pattern, int32_t *positions);

#endif
