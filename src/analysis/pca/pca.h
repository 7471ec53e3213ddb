/* Principal components: centre → search → report. */
#ifndef RITZ_ANALYSIS_PCA_PCA_H
#define RITZ_ANALYSIS_PCA_PCA_H

#include "backend/backend.h"
#include "matrix/matrix.h"

ritz_status pca_check_request(const matrix *table, const ritz_pca_options *options);

/* Whether a GPU repays its start-up, or the upload if it has already started. */
bool pca_suits_gpu(const matrix *table, const ritz_pca_options *options, bool started);

/* As ritz_pca, for a checked request. `memory` is where the table and the options' arrays lie.
 */
ritz_status pca_solve(backend *b, const matrix *table, ritz_memory memory, const ritz_pca_options *options,
                      ritz_pca_result **result);
void pca_free_result(ritz_pca_result *result);

#endif
