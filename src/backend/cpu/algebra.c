#include "backend/cpu/cpu.h"
#include "backend/kernels_algebra.h"

const struct algebra_kernels cpu_algebra_kernels = {0};
