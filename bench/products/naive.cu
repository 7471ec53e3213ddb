/* One thread for each row of CSR. This is the fixed baseline: never tune it. */
#include "peer.h"

__global__ static void multiply(csr_view a, const double *x, double *y)
{
    const int64_t row = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= a.rows)
        return;
    double sum = 0;
    for (int64_t p = a.offsets[row]; p < a.offsets[row + 1]; p++)
        sum += a.values[p] * x[a.indices[p]];
    y[row] = sum;
}

bool spmv_naive(const csr_view *a, const double *x, double *y)
{
    multiply<<<(unsigned)((a->rows + 255) / 256), 256>>>(*a, x, y);
    return cudaGetLastError() == cudaSuccess;
}
