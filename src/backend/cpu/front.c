#include "backend/cpu/cpu.h"
#include "backend/kernels_front.h"

const struct front_kernels cpu_front_kernels = {0};
