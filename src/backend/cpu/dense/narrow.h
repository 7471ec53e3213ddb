/* Products of a dense real matrix with very few vectors. Complex ones go through the first as their parts. */
#ifndef RITZ_BACKEND_CPU_DENSE_NARROW_H
#define RITZ_BACKEND_CPU_DENSE_NARROW_H

#include "backend/kernels.h"

/* As the kernel `narrow_combine`, on all threads. */
void cpu_narrow_combine(real_view a, real_view b, double beta, real_view c);
ritz_status cpu_real_symmetric_product(real_view a, const double *x, double *y);

#endif
