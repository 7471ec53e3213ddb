#ifndef RITZ_BACKEND_KERNELS_KRYLOV_H
#define RITZ_BACKEND_KERNELS_KRYLOV_H

#include "backend/kernels.h"

struct krylov_kernels {
    int unused;
};

#endif
