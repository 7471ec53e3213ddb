/* backend/kernels/band.h says what each kernel does. */
#ifndef RITZ_BACKEND_CUDA_DENSE_BAND_CUH
#define RITZ_BACKEND_CUDA_DENSE_BAND_CUH

#include "backend/cuda/cuda.cuh"
#include "backend/kernels/band.h"

static_assert((int)BAND == WARP, "a lane stands for a row or a column of the band");

ritz_status cuda_reflect_panel(device *d, view panel, view r, view vt);
ritz_status cuda_chase_bulges(device *d, view band, view reflectors, scalar *diagonal, scalar *off_diagonal);
ritz_status cuda_undo_chase(device *d, view reflectors, view x);

#endif
