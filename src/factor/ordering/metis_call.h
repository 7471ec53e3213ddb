/* Every call of METIS goes through here, which keeps it from touching the rest of the process. */
#ifndef RITZ_FACTOR_ORDERING_METIS_CALL_H
#define RITZ_FACTOR_ORDERING_METIS_CALL_H

#include "factor/ordering/graph.h"

/* All can be interrupted, and several threads may call them at once. */

/* Lists the vertices as they are eliminated. */
ritz_status metis_dissect(const row_graph *g, int32_t *sequence);
/* Each vertex gets 0 or 1 for its side, or 2 if it lies in the separator. */
ritz_status metis_separate(const row_graph *g, int32_t *sides);
/* Into parts of equal weight. */
ritz_status metis_partition(const row_graph *g, int parts, int32_t *owners);

#endif
