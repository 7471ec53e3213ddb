#include "backend/cpu/cpu.h"
#include "backend/kernels_krylov.h"

const struct krylov_kernels cpu_krylov_kernels = {0};
