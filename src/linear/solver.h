/* The linear solver behind the public calls: set-up that lasts, and solves with it. */
#ifndef RITZ_LINEAR_SOLVER_H
#define RITZ_LINEAR_SOLVER_H

#include "matrix/matrix.h"
#include "vectors/row_space.h"

typedef struct linear_solver linear_solver;

/* Sizes and options alone, so that it is quick. */
ritz_status linear_check_request(const matrix *a, const ritz_solve_options *options);

/* Whether a GPU repays its start-up, or its launches if it has already started. */
bool linear_suits_gpu(const matrix *a, const ritz_solve_options *options, bool started);

/* As their public namesakes, for a checked request. The backend must have a profile. */
ritz_status linear_solver_create(scope *s, backend *b, const matrix *a, const ritz_solve_options *options,
                                 linear_solver **solver);
ritz_status linear_solver_update(linear_solver *solver, const matrix *a);
ritz_status linear_solver_factorization(const linear_solver *solver, ritz_factorization *about);

typedef struct {
    int width;
    const void *b, *guess; /* of the solver's scalars */
    void *x;
    ritz_memory memory; /* that of the device only if the backend is one */
} linear_request;

ritz_status linear_solver_solve(linear_solver *solver, const linear_request *request,
                                ritz_solve_result **result);
void linear_free_result(ritz_solve_result *result);

#endif
