/* From a spectral embedding to groups, with no random choice. */
#ifndef RITZ_ANALYSIS_CLUSTER_ASSIGN_H
#define RITZ_ANALYSIS_CLUSTER_ASSIGN_H

#include "backend/backend.h"

/* `embedding` is on the backend, with a row for each vertex and an orthonormal column for each group. The
 * other two are on the host. No group is left empty. */
ritz_status cluster_assign(backend *b, view embedding, const double *degrees, int32_t *labels);

#endif
