/* Spectral clustering: components → eigenvectors of each → groups within each. */
#ifndef RITZ_ANALYSIS_CLUSTER_CLUSTER_H
#define RITZ_ANALYSIS_CLUSTER_CLUSTER_H

#include "backend/backend.h"
#include "matrix/matrix.h"

ritz_status cluster_check_request(const matrix *a, const ritz_cluster_options *options);

/* As ritz_cluster, for a checked request. */
ritz_status cluster_solve(backend *b, const matrix *a, const ritz_cluster_options *options,
                          ritz_cluster_result **result);
void cluster_free_result(ritz_cluster_result *result);

#endif
