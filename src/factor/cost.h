/* What a factorization takes, and how long that is on a device. No clock is read, so a choice repeats itself.
 */
#ifndef RITZ_FACTOR_COST_H
#define RITZ_FACTOR_COST_H

#include "backend/tuning.h"

typedef struct {
    double host_bytes, backend_bytes; /* the second with any room that is left for a solver */
    double flops, entries;
    bool runs_on_host; /* if not, any bytes there are parts of the factor that wait for the backend */
} factor_cost;

/* With the rest of the symbolic work, for a mesh. */
double factor_ordering_seconds(machine m, double order, double entries);
double factor_seconds(machine m, const factor_cost *cost);
/* For one block of that width. */
double factor_solve_seconds(machine m, const factor_cost *cost, int width);

#endif
