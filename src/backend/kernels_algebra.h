#ifndef RITZ_BACKEND_KERNELS_ALGEBRA_H
#define RITZ_BACKEND_KERNELS_ALGEBRA_H

#include "backend/kernels.h"

struct algebra_kernels {
    int unused;
};

#endif
