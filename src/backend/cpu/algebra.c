#include "backend/cpu/algebra.h"

#include "backend/cpu/steps.h"

ALGEBRA_STEPS(DEFINE_STEP)

const struct algebra_kernels cpu_algebra_kernels = {LIST_ALGEBRA_KERNELS(cpu_), ALGEBRA_STEPS(LIST_STEP)};
