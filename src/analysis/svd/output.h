/* Singular vectors on their way to the user. */
#ifndef RITZ_ANALYSIS_SVD_OUTPUT_H
#define RITZ_ANALYSIS_SVD_OUTPUT_H

#include "vectors/block.h"

/* With these, the first entry of each column that is as large as any, to well within rounding, becomes
 * real and positive. */
ritz_status singular_signs(block x, scalar *signs);

/* To the array that was `given` in that memory, or else to a new one on the host. */
ritz_status singular_deliver(block x, double *given, ritz_memory memory, scope *owned,
                             const double **visible);

#endif
