#include "backend/cuda/dense/band.cuh"
#include "backend/cuda/steps.cuh"

const struct band_kernels cuda_band_kernels = {.reflect_panel = cuda_reflect_panel,
                                               .chase_bulges = cuda_chase_bulges,
                                               .undo_chase = cuda_undo_chase,
                                               BAND_STEPS(LIST_STEP)};
