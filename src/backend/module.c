/* Opens the CUDA module, and gives each calling thread its current GPU back. */
#include "base/system/module.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "backend/backend.h"

static const kernel_table *_Atomic loaded;
static _Thread_local gpu_guard *innermost;

bool backend_has_driver(void)
{
    return RITZ_WITH_CUDA && dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) != NULL;
}

static void save_current_gpu(void)
{
    for (gpu_guard *g = innermost; g && !g->kernels && loaded; g = g->outer) {
        g->kernels = loaded;
        g->current = g->kernels->current_gpu();
    }
}

void gpu_guard_enter(gpu_guard *guard)
{
    *guard = (gpu_guard){.outer = innermost};
    innermost = guard;
    save_current_gpu();
}

void gpu_guard_leave(const gpu_guard *guard)
{
    innermost = guard->outer;
    if (guard->kernels)
        guard->kernels->restore_gpu(guard->current);
}

ritz_status backend_cuda_kernels(const kernel_table **kernels)
{
    if (!RITZ_WITH_CUDA)
        return FAIL(RITZ_DEVICE_ERROR,
                    "no usable GPU: this build is CPU-only, as nvcc was not found or not wanted");
    const kernels_entry entry = (kernels_entry)module_function("libritz_cuda.so", 0, KERNELS_ENTRY);
    if (!entry)
        return FAIL(
            RITZ_DEVICE_ERROR,
            "no usable GPU: the CUDA module does not load: %s. It needs the libraries of the CUDA toolkit, "
            "which a wheel's extra ritz[cuda] brings",
            dlerror());
    *kernels = entry(status_set_message);
    if ((*kernels)->version != KERNELS_VERSION)
        return FAIL(RITZ_DEVICE_ERROR,
                    "no usable GPU: libritz_cuda.so has interface version %d, and this library needs %d",
                    (*kernels)->version, KERNELS_VERSION);
    loaded = *kernels;
    save_current_gpu();
    return RITZ_OK;
}
