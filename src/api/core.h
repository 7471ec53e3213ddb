/* What the public calls hand over to, once for real and once for complex numbers. */
#ifndef RITZ_API_CORE_H
#define RITZ_API_CORE_H

#include "backend/backend.h"
#include "linear/solver.h"

typedef struct {
    ritz_status (*check_eig)(const matrix *a, const matrix *mass, const ritz_eig_options *options);
    ritz_status (*eig)(backend *b, const matrix *a, const matrix *mass, const ritz_eig_options *options,
                       ritz_eig_result **result);
    ritz_status (*eig_by_slices)(backend *b, const matrix *a, const matrix *mass,
                                 const ritz_eig_options *options, bool is_forced, ritz_eig_result **result);
    ritz_status (*check_svd)(const matrix *a, const ritz_svd_options *options);
    ritz_status (*svd)(backend *b, const matrix *a, const ritz_svd_options *options,
                       ritz_svd_result **result);
    ritz_status (*solver_create)(scope *s, backend *b, const matrix *a, const ritz_solve_options *options,
                                 linear_solver **solver);
    ritz_status (*solver_update)(linear_solver *solver, const matrix *a);
    ritz_status (*solver_factorization)(const linear_solver *solver, ritz_factorization *about);
    ritz_status (*solver_solve)(linear_solver *solver, const linear_request *request,
                                ritz_solve_result **result);
    ritz_symmetry (*symmetry)(const matrix *a);
    int parts; /* of an entry */
} core_calls;

extern const core_calls core;
SCALAR_ENTRY extern const core_calls complex_core;

static inline const core_calls *core_for(bool is_complex)
{
    return is_complex ? &complex_core : &core;
}

#endif
