/* What the layouts of a real matrix need beside their products. */
#include "backend/cpu/cpu.h"
#include "backend/kernels/layout_steps.h"

ritz_status cpu_sparse_convert(device *d, conversion_step step, const layout_conversion *c, int64_t count)
{
    const layout_conversion held = *c; /* a copy cannot alias what the steps write */
#pragma omp parallel for schedule(dynamic, 1 + count / 256)                                                  \
    firstprivate(held) if (c->to.csr.entries + count >= PARALLEL_WORK)
    for (int64_t i = 0; i < count; i++)
        take_step(step, &held, i);
    return RITZ_OK;
}

ritz_status cpu_sparse_triad(device *d, int64_t count, const double *x, double alpha, double *y)
{
#pragma omp parallel for simd
    for (int64_t i = 0; i < count; i++)
        y[i] = x[i] + alpha * y[i];
    return RITZ_OK;
}
