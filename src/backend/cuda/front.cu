#include "backend/cuda/cuda.cuh"
#include "backend/kernels_front.h"

const struct front_kernels cuda_front_kernels = {};
