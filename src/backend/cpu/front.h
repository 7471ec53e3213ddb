#ifndef RITZ_BACKEND_CPU_FRONT_H
#define RITZ_BACKEND_CPU_FRONT_H

#include "backend/kernels/front.h"

enum { CPU_FRONT_BLOCK = 48 };

ritz_status cpu_front_solve(device *d, const front_plan *p, front_pass pass, const front_tile *tiles,
                            int count, front_vectors v);

#endif
