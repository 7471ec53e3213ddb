#include "api/core.h"

#include "analysis/svd/svd.h"
#include "eigen/eigen.h"
#include "eigen/problem/request.h"
#include "matrix/statistics.h"
#include "sparse/summary.h"

/* A borrowed matrix gets its row summary where it is solved. */
static ritz_status summarize(scope *s, backend *b, const ritz_eig_options *o, const matrix **a)
{
    if (*a && (*a)->borrowed)
        TRY(summary_on(s, b, a));
    return request_is_general(o) ? RITZ_OK : summary_symmetric(s, a);
}

static ritz_status eig(backend *b, const matrix *a, const matrix *mass, const ritz_eig_options *options,
                       ritz_eig_result **result)
{
    LOCAL_SCOPE(summaries);
    ritz_eig_options o = *options;
    TRY(summarize(&summaries, b, &o, &a));
    if (mass)
        TRY(summary_drop_zeros(&summaries, &mass));
    TRY(summarize(&summaries, b, &o, &mass));
    TRY(summarize(&summaries, b, &o, &o.damping));
    return eigen_solve(b, a, mass, &o, result);
}

const core_calls SCALAR_NAME(core) = {
    .check_eig = request_check,
    .eig = eig,
    .eig_by_slices = eigen_solve_by_slices,
    .check_svd = svd_check_request,
    .svd = svd_solve,
    .solver_create = linear_solver_create,
    .solver_update = linear_solver_update,
    .solver_factorization = linear_solver_factorization,
    .solver_solve = linear_solver_solve,
    .symmetry = matrix_summarize_symmetry,
    .parts = SCALAR_PARTS,
};
