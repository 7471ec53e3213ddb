#include "backend/cuda/sparse/walk.cuh"
#include "backend/kernels/filter.h"

/* Complex numbers are never narrowed. */
using narrow_type = REAL_OR_COMPLEX(float, scalar);

__device__ static inline double scale_at(scales by, int64_t i, int64_t j)
{
    return (by.rows ? by.rows[i] : 1) * (by.columns ? by.columns[j] : 1);
}

template <typename element> __global__ static void narrow_entries(view x, scales by, element *y)
{
    FOR_EACH_ENTRY (w, x)
        y[w.i * x.columns + w.j] = (element)(scale_at(by, w.i, w.j) * at(x, w));
}

static ritz_status narrow(device *d, float_type type, view x, scales by, void *y)
{
    return type == FLOAT32 ? LAUNCH_OVER(x, narrow_entries, x, by, (narrow_type *)y)
                           : LAUNCH_OVER(x, narrow_entries, x, by, (scalar *)y);
}

template <typename element>
__global__ static void widen_entries(const element *x, scales by, double beta, view y)
{
    FOR_EACH_ENTRY (w, y)
        at(y, w) = scale_at(by, w.i, w.j) * x[w.i * y.columns + w.j] + (beta == 0 ? 0 : beta * at(y, w));
}

static ritz_status widen(device *d, float_type type, const void *x, scales by, double beta, view y)
{
    return type == FLOAT32 ? LAUNCH_OVER(y, widen_entries, (const narrow_type *)x, by, beta, y)
                           : LAUNCH_OVER(y, widen_entries, (const scalar *)x, by, beta, y);
}

enum { ROW_TEAM = 8 };

__global__ static void scale_rows(csr_view a, scales by, scalar *values)
{
    for (int64_t i = thread_index() / ROW_TEAM; i < a.rows; i += thread_count() / ROW_TEAM)
        for (int64_t p = a.offsets[i] + threadIdx.x % ROW_TEAM; p < a.offsets[i + 1]; p += ROW_TEAM)
            values[p] = scale_at(by, i, a.indices[p]) * a.values[p];
}

static ritz_status scale_entries(device *d, const csr_view *a, scales by, scalar *values)
{
    scale_rows<<<blocks_for(d, a->rows * ROW_TEAM), THREADS, 0, d->stream>>>(*a, by, values);
    return LAUNCHED();
}

static ritz_status multiply_dense(device *d, int64_t order, int width, const float *a, const float *x,
                                  float *y)
{
    const float one = 1, zero = 0;
    const int n = (int)order;
    TRY(cublasGemmEx(d->blas, CUBLAS_OP_N, CUBLAS_OP_N, width, n, n, &one, x, CUDA_R_32F, width, a,
                     CUDA_R_32F, n, &zero, y, CUDA_R_32F, width, CUBLAS_COMPUTE_32F_FAST_TF32,
                     CUBLAS_GEMM_DEFAULT));
    return RITZ_OK;
}

template <typename element>
__global__ static void recur_entries(view shape, recurrence r, const element *product)
{
    const element *x = (const element *)r.x, *forcing = (const element *)r.forcing,
                  *weights = (const element *)r.weights;
    element *y = (element *)r.y;
    FOR_EACH_ENTRY (w, shape) {
        const int64_t p = w.i * r.width + w.j;
        const element kept = r.beta == 0 ? 0 : (element)r.beta * y[p],
                      forced = forcing ? weights[w.j] * forcing[p] : 0;
        y[p] = (element)r.alpha * (product[p] - (element)r.shift * x[p]) + kept + forced;
    }
}

static ritz_status recur(device *d, int64_t rows, const recurrence *r, const void *product)
{
    const view shape = {nullptr, rows, r->width, r->width};
    return r->type == FLOAT32 ? LAUNCH_OVER(shape, recur_entries, shape, *r, (const narrow_type *)product)
                              : LAUNCH_OVER(shape, recur_entries, shape, *r, (const scalar *)product);
}

const struct filter_kernels cuda_filter_kernels = {narrow, widen, scale_entries, multiply_dense, recur};
