#include "backend/cuda/cuda.cuh"
#include "backend/kernels_krylov.h"

const struct krylov_kernels cuda_krylov_kernels = {};
