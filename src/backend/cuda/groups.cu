#include "backend/cuda/cuda.cuh"

static const struct block_kernels block_kernels = {
    .fill = cuda_fill,
    .random = cuda_random,
    .add = cuda_add,
    .add_scaled_columns = cuda_add_scaled_columns,
    .entrywise = cuda_entrywise,
    .gather = cuda_gather,
    .column_dots = cuda_column_dots,
    .gemm = cuda_gemm,
    .symmetric_product = cuda_symmetric_product,
    .syrk = cuda_syrk,
    .trsm = cuda_trsm,
    .cholesky = cuda_cholesky,
    .lu = cuda_lu,
    .lu_solve = cuda_lu_solve,
    .symmetric_eigen = cuda_symmetric_eigen,
    .symmetric_eigen_batch = cuda_symmetric_eigen_batch,
};

const kernel_groups SCALAR_NAME(cuda_groups) = {
    .block = &block_kernels,
    .sparse = &cuda_sparse_kernels,
    .algebra = &cuda_algebra_kernels,
    .krylov = &cuda_krylov_kernels,
    .front = &cuda_front_kernels,
    .filter = &cuda_filter_kernels,
    .summary = &cuda_summary_kernels,
    .band = &cuda_band_kernels,
#ifndef SCALAR_IS_COMPLEX
    .jacobi = &cuda_jacobi_kernels,
    .tridiagonal = &cuda_tridiagonal_kernels,
    .precond = &cuda_precond_kernels,
    .analysis = &cuda_analysis_kernels,
#endif
};
