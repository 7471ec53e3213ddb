#include "backend/cuda/sparse/algebra.cuh"
#include "backend/cuda/steps.cuh"

const struct algebra_kernels cuda_algebra_kernels = {LIST_ALGEBRA_KERNELS(cuda_), ALGEBRA_STEPS(LIST_STEP)};
