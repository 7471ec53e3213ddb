#include <cblas.h>
#include <omp.h>
#include <stdio.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/simd/simd.h"
#include "base/memory.h"

#if RITZ_WITH_OPENBLAS
/* Only the pthread build has a count of its own: the OpenMP build follows the caller's. */
static int exchange_blas_threads(int threads)
{
    if (threads == 0 || openblas_get_parallel() != OPENBLAS_THREAD)
        return 0;
    const int before = openblas_get_num_threads();
    openblas_set_num_threads(threads);
    return before;
}

static void describe_blas(char *text, size_t size)
{
    static const char *const threading[] = {"no threads", "pthreads: its OpenMP build is faster here",
                                            "OpenMP"};
    snprintf(text, size, "OpenBLAS with %s kernels (%s)", openblas_get_corename(),
             threading[openblas_get_parallel()]);
}
#else
static int exchange_blas_threads(int threads)
{
    (void)threads;
    return 0;
}

static void describe_blas(char *text, size_t size)
{
    snprintf(text, size, "the system's BLAS");
}
#endif

thread_counts cpu_set_threads(int threads)
{
    const thread_counts before = {omp_get_max_threads(), exchange_blas_threads(threads)};
    if (threads > 0)
        omp_set_num_threads(threads);
    return before;
}

void cpu_restore_threads(const thread_counts *before)
{
    exchange_blas_threads(before->blas);
    omp_set_num_threads(before->openmp);
}

static ritz_status describe(int index, char *text, size_t size, int64_t *free_bytes)
{
    (void)index;
    char blas[128];
    describe_blas(blas, sizeof blas);
    snprintf(text, size, "%d threads, %s kernels, %s", omp_get_max_threads(), simd_best()->name, blas);
    *free_bytes = (int64_t)memory_available();
    return RITZ_OK;
}

static ritz_status synchronize(device *d)
{
    (void)d;
    return RITZ_OK;
}

const kernel_table cpu_kernels = {
    .version = KERNELS_VERSION,
    .is_host = true,
    .describe = describe,
    .synchronize = synchronize,
    .available = cpu_available,
    .allocate = cpu_allocate,
    .release = cpu_release,
    .upload = cpu_copy,
    .download = cpu_copy,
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
    .symmetric_eigen = cpu_symmetric_eigen,
    .sparse_multiply = cpu_sparse_multiply,
    .sparse_add_to_dense = cpu_sparse_add_to_dense,
};
