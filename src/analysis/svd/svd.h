/* Singular values and vectors. */
#ifndef RITZ_ANALYSIS_SVD_SVD_H
#define RITZ_ANALYSIS_SVD_SVD_H

#include "backend/backend.h"
#include "matrix/matrix.h"

ritz_status svd_check_request(const matrix *a, const ritz_svd_options *options);
bool svd_suits_gpu(const matrix *a, const ritz_svd_options *options, bool started);

/* As ritz_svd, for a checked request on a chosen backend. */
ritz_status svd_solve(backend *b, const matrix *a, const ritz_svd_options *options, ritz_svd_result **result);
void svd_free_result(ritz_svd_result *result);

#endif
