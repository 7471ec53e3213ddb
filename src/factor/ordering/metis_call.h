/* Every call of METIS goes through here, which keeps it from touching the rest of the process. */
#ifndef RITZ_FACTOR_ORDERING_METIS_CALL_H
#define RITZ_FACTOR_ORDERING_METIS_CALL_H

#include <metis.h>

#include "base/status.h"

typedef struct {
    idx_t vertices;
    idx_t *offsets, *neighbours, *weights;
} metis_graph;

/* Both can be interrupted, and several threads may call them at once. */
ritz_status metis_dissect(metis_graph g, idx_t *sequence, idx_t *steps);
ritz_status metis_partition(metis_graph g, idx_t parts, idx_t *owners);

#endif
