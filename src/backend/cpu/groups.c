#include "backend/cpu/cpu.h"

static const struct block_kernels block_kernels = {
    .fill = cpu_fill,
    .random = cpu_random,
    .add = cpu_add,
    .add_scaled_columns = cpu_add_scaled_columns,
    .entrywise = cpu_entrywise,
    .gather = cpu_gather,
    .column_dots = cpu_column_dots,
    .gemm = cpu_gemm,
    .symmetric_product = cpu_symmetric_product,
    .syrk = cpu_syrk,
    .trsm = cpu_trsm,
    .cholesky = cpu_cholesky,
    .lu = cpu_lu,
    .lu_solve = cpu_lu_solve,
    .symmetric_eigen = cpu_symmetric_eigen,
};

const kernel_groups SCALAR_NAME(cpu_groups) = {
    .block = &block_kernels,
    .sparse = &cpu_sparse_kernels,
    .algebra = &cpu_algebra_kernels,
    .krylov = &cpu_krylov_kernels,
    .front = &cpu_front_kernels,
    .filter = &cpu_filter_kernels,
    .summary = &cpu_summary_kernels,
    .band = &cpu_band_kernels,
#ifndef SCALAR_IS_COMPLEX
    .jacobi = &cpu_jacobi_kernels,
    .tridiagonal = &cpu_tridiagonal_kernels,
    .precond = &cpu_precond_kernels,
    .analysis = &cpu_analysis_kernels,
#endif
};
