/* The eigenproblem of a real tridiagonal matrix: by bisection, and by divide and conquer. */
#ifndef RITZ_BACKEND_KERNELS_TRIDIAGONAL_H
#define RITZ_BACKEND_KERNELS_TRIDIAGONAL_H

#include "backend/steps/bisect.h"
#include "backend/steps/merge.h"
#include "backend/steps/secular.h"

// clang-format off
#define TRIDIAGONAL_STEPS(X) \
    X(count_below) X(narrow_brackets) \
    X(order_poles) X(deflate) X(solve_secular) X(recompute_weights) X(place_values) \
    X(fill_mixing) X(undo_deflation) X(mix_small_nodes)
// clang-format on

struct tridiagonal_kernels {
    int subgroup; /* the SUBGROUP of this backend's steps */
    TRIDIAGONAL_STEPS(DECLARE_STEP)
};

#endif
