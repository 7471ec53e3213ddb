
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
    .groups = {&cpu_groups, &complex_cpu_groups},
};
