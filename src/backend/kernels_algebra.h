/* Kernels that build sparse matrices from others, and solve with triangular ones. */
#ifndef RITZ_BACKEND_KERNELS_ALGEBRA_H
#define RITZ_BACKEND_KERNELS_ALGEBRA_H

#include "backend/steps/csr.h"
#include "backend/steps/jacobi.h"

#define ALGEBRA_STEPS(X) X(full_pattern) X(scale_rows) X(invert_diagonal)

#define DECLARE_STEP(name) ritz_status (*name)(device * d, int64_t items, const name##_arguments *arguments);

struct algebra_kernels {
    ALGEBRA_STEPS(DECLARE_STEP)
};

#endif
