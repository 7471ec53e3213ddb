#include <omp.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/simd/simd.h"
#include "backend/kernels_sparse.h"

/* The first row of a part, where all parts have about as many entries plus rows. */
static int64_t part_start(const csr_view *a, int part, int parts)
{
    const int64_t goal = (a->entries + a->rows) * part / parts;
    int64_t low = 0, high = a->rows;
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (a->offsets[middle] + middle < goal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static ritz_status cpu_sparse_multiply(device *d, const csr_view *a, product_mode mode, view x, view y)
{
    const int parts = (a->entries + a->rows) * x.columns >= PARALLEL_WORK ? omp_get_max_threads() : 1;
#pragma omp parallel for if (parts > 1)
    for (int part = 0; part < parts; part++)
        simd_best()->csr_multiply(a, mode, part_start(a, part, parts), part_start(a, part + 1, parts), x, y);
    return RITZ_OK;
}

static ritz_status cpu_sparse_add_to_dense(device *d, double alpha, const csr_view *a, view y)
{
#pragma omp parallel for if (a->entries >= PARALLEL_WORK)
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
            y.data[i * y.stride + a->indices[p]] += alpha * a->values[p];
    return RITZ_OK;
}

static double number_at(scalar_type type, const void *array, int64_t p)
{
    return type == FLOAT32 ? ((const float *)array)[p] : ((const double *)array)[p];
}

static ritz_status cpu_sparse_recur(device *d, const csr_view *a, const recurrence *r)
{
#pragma omp parallel for if (a->entries * r->width >= PARALLEL_WORK)
    for (int64_t i = 0; i < a->rows; i++) {
        for (int64_t j = 0, at = i * r->width; j < r->width; j++, at++) {
            double sum = r->shift != 0 ? -r->shift * number_at(r->type, r->x, at) : 0;
            for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
                sum += a->values[p] * number_at(r->type, r->x, (int64_t)a->indices[p] * r->width + j);
            sum = r->alpha * sum + (r->beta != 0 ? r->beta * number_at(r->type, r->y, at) : 0);
            if (r->forcing)
                sum +=
                    number_at(r->type, r->forcing, at) * (r->weights ? number_at(r->type, r->weights, j) : 1);
            if (r->type == FLOAT32)
                ((float *)r->y)[at] = (float)sum;
            else
                ((double *)r->y)[at] = sum;
        }
    }
    return RITZ_OK;
}

const struct sparse_kernels cpu_sparse_kernels = {
    .recur = cpu_sparse_recur, .multiply = cpu_sparse_multiply, .add_to_dense = cpu_sparse_add_to_dense};
