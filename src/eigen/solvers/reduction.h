/* The whole spectrum of A x = θ B x, for dense symmetric matrices on a backend. */
#ifndef RITZ_EIGEN_SOLVERS_REDUCTION_H
#define RITZ_EIGEN_SOLVERS_REDUCTION_H

#include "backend/cpu/dense/one_stage.h"
#include "dense/jacobi.h"
#include "dense/two_stage.h"
#include "matrix/share.h"

typedef struct {
    monitor *monitor;
    backend *backend;
    ritz_method method; /* RITZ_METHOD_DENSE is a reduction in one stage */
    bool double_only;
    jacobi_record *record;
} dense_solver;

typedef struct {
    dense_solver solver;
    view a, u;      /* the caller puts A in `a`, and any B in `u`, which becomes U of B = UᵀU */
    double *values; /* ascending, on the host */
    /* These two find vectors on demand, where the other methods leave all in the rows of `a`. */
    two_stage stages;
    one_stage on_host;
    view shared; /* across processes: the first vectors, on the host */
    scope *matrix_memory, *stage_memory;
} reduction;

ritz_status reduction_create(scope *s, dense_solver solver, int64_t order, bool has_b, reduction *r);

/* Sets `definite` to whether B is, and finds nothing if it is not. */
ritz_status reduction_solve(reduction *r, bool with_vectors, bool *definite);

/* In place of those two, for matrices whose rows are shared. It finds the first `count` vectors. */
ritz_status reduction_solve_shared(scope *s, dense_solver solver, const matrix *a, const matrix *b,
                                   int64_t count, reduction *r, bool *definite);
/* Column j of x gets the vector of value picks[j]. The picks lie on the host. */
ritz_status reduction_vectors(const reduction *r, const int32_t *picks, view x);

/* Frees all but the values. */
void reduction_release(reduction *r);
/* What it may leave of a residual, in units of ‖A‖. */
double reduction_error(ritz_method method, int64_t order);

#endif
