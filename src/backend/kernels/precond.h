/* Steps of the preconditioners. */
#ifndef RITZ_BACKEND_KERNELS_PRECOND_H
#define RITZ_BACKEND_KERNELS_PRECOND_H

#include "backend/steps/aggregate.h"
#include "backend/steps/ilu.h"
#include "backend/steps/jacobi.h"
#include "backend/steps/multigrid.h"

// clang-format off
#define PRECOND_STEPS(X) \
    X(count_strong) X(list_strong) X(spread_claims) X(settle_claims) X(mark_roots) X(join_root) \
    X(join_neighbours) X(eliminate_row) X(mirror_factor) X(invert_diagonal) X(invert_block) \
    X(survey_diagonal) X(find_scale) X(scale_matrix) X(bound_spectrum) X(square_entries) X(rigid_modes) \
    X(tentative_pattern) X(orthonormalize_aggregate) X(fill_smoother) X(find_magnitude) X(enter_cycle) \
    X(leave_cycle)
// clang-format on

struct precond_kernels {
    PRECOND_STEPS(DECLARE_STEP)
};

#endif
