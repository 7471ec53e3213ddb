
#include <omp.h>
#include <stdio.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/simd/simd.h"
#include "backend/cpu/threads.h"
#include "base/memory.h"

static ritz_status describe(int index, char *text, size_t size, int64_t *free_bytes)
{
    (void)index;
    char blas[128];
    threads_describe_blas(blas, sizeof blas);
    snprintf(text, size, "%d threads, %s kernels, %s", omp_get_max_threads(), simd_best()->name, blas);
    *free_bytes = (int64_t)memory_available();
    return RITZ_OK;
}

static ritz_status synchronize(device *d)
{
    (void)d;
    return RITZ_OK;
}

static const struct block_kernels block_kernels = {
    .fill = cpu_fill,
    .random = cpu_random,
    .add = cpu_add,
    .add_scaled_columns = cpu_add_scaled_columns,
    .entrywise = cpu_entrywise,
    .gather = cpu_gather,
    .column_dots = cpu_column_dots,
    .gemm = cpu_gemm,
    .syrk = cpu_syrk,
    .trsm = cpu_trsm,
    .cholesky = cpu_cholesky,
    .lu = cpu_lu,
    .lu_solve = cpu_lu_solve,
    .symmetric_eigen = cpu_symmetric_eigen,
};

const kernel_table cpu_kernels = {
    .version = KERNELS_VERSION,
    .is_host = true,
    .describe = describe,
    .open = cpu_open,
    .close = cpu_close,
    .synchronize = synchronize,
    .available = cpu_available,
    .peak = cpu_peak,
    .allocate = cpu_allocate,
    .release = cpu_release,
    .upload = cpu_copy,
    .download = cpu_copy,
    .block = &block_kernels,
    .sparse = &cpu_sparse_kernels,
    .algebra = &cpu_algebra_kernels,
    .krylov = &cpu_krylov_kernels,
    .front = &cpu_front_kernels,
    .filter = &cpu_filter_kernels,
    .jacobi = &cpu_jacobi_kernels,
    .band = &cpu_band_kernels,
    .summary = &cpu_summary_kernels,
    .precond = &cpu_precond_kernels,
    .analysis = &cpu_analysis_kernels,
};
