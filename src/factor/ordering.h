#ifndef RITZ_FACTOR_ORDERING_H
#define RITZ_FACTOR_ORDERING_H

#include "factor/combination.h"

/* Nested dissection by METIS: row i is eliminated at step positions[i]. */
ritz_status ordering_nested_dissection(const combination *pattern, int32_t *positions);

#endif
