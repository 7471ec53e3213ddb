/* The symmetric eigensolver: validate → scale → plan → solve → verify. */
#ifndef RITZ_EIGEN_EIGEN_H
#define RITZ_EIGEN_EIGEN_H

#include "backend/backend.h"
#include "matrix/matrix.h"

/* Up to here a search that fails has the whole spectrum to fall back on. */
enum { LARGEST_DENSE_RESCUE = 4000 };

/* Sizes and options alone, so that it is quick. */
ritz_status eigen_check_request(const matrix *stiffness, const matrix *mass, const ritz_eig_options *options);

/* Whether a GPU repays its start-up, or its launches if it has already started. */
bool eigen_suits_gpu(const matrix *stiffness, const matrix *mass, const ritz_eig_options *options,
                     bool started);

/* Whether the method that the request leads to runs in one process only. */
bool eigen_needs_whole_matrix(const matrix *stiffness, const ritz_eig_options *options);

/* As ritz_eig, for a checked request. The backend must have a profile. */
ritz_status eigen_solve(backend *b, const matrix *stiffness, const matrix *mass,
                        const ritz_eig_options *options, ritz_eig_result **result);
void eigen_free_result(ritz_eig_result *result);

#endif
