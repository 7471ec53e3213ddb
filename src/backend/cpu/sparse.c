#include <omp.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/simd/simd.h"
#include "base/arithmetic.h"
#include "base/scope.h"

/* A product of this many terms takes about as long as waking the other threads. */
enum { PARALLEL_TERMS = 1 << 14, PARTS_A_THREAD = 8, LARGE_PART = 1 << 18 };

static ritz_status cpu_sparse_multiply(device *d, const csr_view *a, product_mode mode, view x, view y)
{
    const int parts = (a->entries + a->rows) * x.columns >= PARALLEL_WORK ? omp_get_max_threads() : 1;
#pragma omp parallel for if (parts > 1)
    for (int part = 0; part < parts; part++)
        simd_best()->csr_multiply(a, mode, part_start(a->offsets, a->rows, part, parts),
                                  part_start(a->offsets, a->rows, part + 1, parts), x, y);
    return RITZ_OK;
}

static ritz_status cpu_sparse_add_to_dense(device *d, scalar alpha, const csr_view *a, view y)
{
#pragma omp parallel for if (a->entries >= PARALLEL_WORK)
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
            y.data[i * y.stride + a->indices[p]] += alpha * a->values[p];
    return RITZ_OK;
}

static void pack_hot_rows(const hot_columns *hot, const char *x, size_t row_bytes, char *packed)
{
#pragma omp parallel for
    for (int64_t k = 0; k < hot->count; k++) {
        if (row_bytes == sizeof(double)) /* a constant size needs no call */
            memcpy(packed + k * sizeof(double), x + hot->columns[k] * sizeof(double), sizeof(double));
        else
            memcpy(packed + k * row_bytes, x + hot->columns[k] * row_bytes, row_bytes);
    }
}

/* One thread sums a whole row, so the parts do not affect the result, and can go to whoever is free. */
static ritz_status cpu_sparse_recur(device *d, const sparse_layout *a, const recurrence *r)
{
    LOCAL_SCOPE(temporary);
    const void *source = r->x;
    if (a->hot.count > 0) {
        const size_t row_bytes = (size_t)r->width * (r->type == FLOAT32 ? sizeof(float) : sizeof(double));
        char *packed = scope_allocate(&temporary, a->hot.count, row_bytes);
        TRY(temporary.status);
        pack_hot_rows(&a->hot, r->x, row_bytes, packed);
        source = packed;
    }
    const product_kernel kernel = simd_best()->products[precision_of(a, r)];
    const int64_t terms = (a->csr.entries + a->csr.rows) * r->width;
    const int threads = (int)least(omp_get_max_threads(), 1 + terms / PARALLEL_TERMS);
    if (threads == 1) {
        kernel(a, r, source, 0, 1);
        return RITZ_OK;
    }
    const int all = omp_get_max_threads();
    /* A part of these reads more than its own share. */
    const int each = a->by == BY_COLUMNS || a->by == BY_DIAGONALS
                         ? 1
                         : (int)least(PARTS_A_THREAD, 1 + terms / all / LARGE_PART);
    if (each == 1) {
#pragma omp parallel for schedule(static, 1)
        for (int part = 0; part < threads; part++)
            kernel(a, r, source, part, threads);
        return RITZ_OK;
    }
#pragma omp parallel for schedule(dynamic)
    for (int part = 0; part < each * all; part++)
        kernel(a, r, source, part, each * all);
    return RITZ_OK;
}

const struct sparse_kernels cpu_sparse_kernels = {
    .multiply = cpu_sparse_multiply,
    .add_to_dense = cpu_sparse_add_to_dense,
    .recur = cpu_sparse_recur,

#ifndef SCALAR_IS_COMPLEX
    .convert = cpu_sparse_convert,
    .triad = cpu_sparse_triad,
#endif
};
