#ifndef RITZ_BACKEND_KERNELS_FRONT_H
#define RITZ_BACKEND_KERNELS_FRONT_H

#include "backend/kernels.h"

struct front_kernels {
    int unused;
};

#endif
