#include <cblas.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"
#include "backend/kernels/filter.h"

static inline scalar get(float_type type, const void *x, int64_t p)
{
    return type == FLOAT32 ? ((const float *)x)[p] : ((const scalar *)x)[p];
}

static inline void put(float_type type, void *x, int64_t p, scalar value)
{
    if (type == FLOAT32)
        ((float *)x)[p] = (float)scalar_real(value);
    else
        ((scalar *)x)[p] = value;
}

static inline double scale_at(scales by, int64_t i, int64_t j)
{
    return (by.rows ? by.rows[i] : 1) * (by.columns ? by.columns[j] : 1);
}

static ritz_status narrow(device *d, float_type type, view x, scales by, void *y)
{
#pragma omp parallel for if (x.rows * x.columns >= PARALLEL_WORK)
    for (int64_t i = 0; i < x.rows; i++)
        for (int64_t j = 0; j < x.columns; j++)
            put(type, y, i * x.columns + j, scale_at(by, i, j) * x.data[i * x.stride + j]);
    return RITZ_OK;
}

static ritz_status widen(device *d, float_type type, const void *x, scales by, double beta, view y)
{
#pragma omp parallel for if (y.rows * y.columns >= PARALLEL_WORK)
    for (int64_t i = 0; i < y.rows; i++) {
        scalar *to = y.data + i * y.stride;
        for (int64_t j = 0; j < y.columns; j++)
            to[j] = scale_at(by, i, j) * get(type, x, i * y.columns + j) + (beta == 0 ? 0 : beta * to[j]);
    }
    return RITZ_OK;
}

static ritz_status scale_entries(device *d, const csr_view *a, scales by, scalar *values)
{
#pragma omp parallel for if (a->entries >= PARALLEL_WORK)
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
            values[p] = scale_at(by, i, a->indices[p]) * a->values[p];
    return RITZ_OK;
}

static ritz_status multiply_dense(device *d, int64_t order, int width, const float *a, const float *x,
                                  float *y)
{
    const int n = (int)order;
    WITH_BLAS_THREADS(2.0 * n * n * width);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, width, n, 1, a, n, x, width, 0, y, width);
    return RITZ_OK;
}

static ritz_status recur(device *d, int64_t rows, const recurrence *r, const void *product)
{
#pragma omp parallel for if (rows * r->width >= PARALLEL_WORK)
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = 0, p = i * r->width; j < r->width; j++, p++) {
            const scalar kept = r->beta == 0 ? 0 : r->beta * get(r->type, r->y, p);
            const scalar forced = r->forcing ? get(r->type, r->weights, j) * get(r->type, r->forcing, p) : 0;
            put(r->type, r->y, p,
                r->alpha * (get(r->type, product, p) - r->shift * get(r->type, r->x, p)) + kept + forced);
        }
    }
    return RITZ_OK;
}

const struct filter_kernels cpu_filter_kernels = {narrow, widen, scale_entries, multiply_dense, recur};
