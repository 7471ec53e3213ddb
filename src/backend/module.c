/* Finds the CUDA module, which lies beside this library. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "backend/backend.h"

static const char module_name[] = "libritz_cuda.so";

bool backend_has_driver(void)
{
    return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) != NULL;
}

ritz_status backend_cuda_kernels(const kernel_table **kernels)
{
    if (!RITZ_WITH_CUDA)
        return FAIL(RITZ_DEVICE_ERROR,
                    "no usable GPU: this build is CPU-only, as nvcc was not found or not wanted");
    Dl_info self;
    const char *slash = dladdr(module_name, &self) ? strrchr(self.dli_fname, '/') : NULL;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - self.dli_fname) : 0,
             slash ? self.dli_fname : "", module_name);
    /* Never closed: the CUDA runtime does not survive being unloaded. */
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = module ? dlsym(module, KERNELS_ENTRY) : NULL;
    if (!symbol)
        return FAIL(RITZ_DEVICE_ERROR, "no usable GPU: the CUDA module does not load: %s", dlerror());
    kernels_entry entry = NULL;
    memcpy(&entry, &symbol, sizeof entry);
    *kernels = entry(status_set_message);
    if ((*kernels)->version != KERNELS_VERSION)
        return FAIL(RITZ_DEVICE_ERROR,
                    "no usable GPU: %s has interface version %d, and this library needs %d", path,
                    (*kernels)->version, KERNELS_VERSION);
    return RITZ_OK;
}
