#ifndef RITZ_BENCH_SPMV_NAIVE_H
#define RITZ_BENCH_SPMV_NAIVE_H

#include "backend/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Queues y = A x on the default stream, and says whether the launch succeeded. */
bool spmv_naive(const csr_view *a, const double *x, double *y);

#ifdef __cplusplus
}
#endif

#endif
