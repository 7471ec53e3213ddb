#include "backend/cuda/cuda.cuh"
#include "backend/kernels_algebra.h"

const struct algebra_kernels cuda_algebra_kernels = {};
