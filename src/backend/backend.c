#include "backend/backend.h"

#include <stdio.h>

#include "backend/cpu/cpu.h"

static bool is_timed(const backend *b)
{
    return b->profile && b->profile->times_kernels;
}

/* Asking what is free would be a good part of so small a job, and an allocation still fails cleanly. */
enum { UNCHECKED_BYTES = 16 << 20 };

void backend_start_kernel(backend *b)
{
    if (is_timed(b))
        b->kernel_start = clock_seconds();
}

ritz_status backend_end_kernel(backend *b, const char *name, ritz_status status)
{
    if (status != RITZ_OK || !is_timed(b))
        return status;
    TRY(backend_synchronize(b));
    profile_add(b->profile, name, true, clock_seconds() - b->kernel_start);
    return RITZ_OK;
}

backend backend_cpu(profile *p)
{
    return (backend){.kernels = &cpu_kernels, .tuning = &cpu_tuning, .name = "cpu", .profile = p};
}

static void close_device(void *kernels, void *d)
{
    ((const kernel_table *)kernels)->close(d);
}

static ritz_status open_device(scope *s, int index, double most_bytes, backend *b)
{
    TRY(b->kernels->open(index, most_bytes, &b->device));
    return scope_adopt(s, close_device, (void *)b->kernels, b->device);
}

ritz_status backend_open_cuda(scope *s, int index, double most_bytes, profile *p, backend **b)
{
    backend *opened = NEW(s, backend, 1);
    tuning *own = NEW(s, tuning, 1);
    peak_rates rates;
    TRY(s->status);
    *opened = (backend){.tuning = own, .profile = p};
    snprintf(opened->name, sizeof opened->name, "cuda:%d", index);
    TRY(backend_cuda_kernels(&opened->kernels));
    TRY(open_device(s, index, most_bytes, opened));
    TRY(opened->kernels->rates(opened->device, &rates));
    *own = tuning_of_gpu(rates.double_flops, rates.single_flops, rates.bytes);
    *b = opened;
    return RITZ_OK;
}

ritz_status backend_limit_cpu(scope *s, double most_bytes, backend *b)
{
    return open_device(s, 0, most_bytes, b);
}

static void release_memory(void *owner, void *memory)
{
    const backend *b = owner;
    b->kernels->release(b->device, memory);
}

void *backend_allocate(backend *b, scope *s, int64_t count, size_t size)
{
    if (backend_is_host(b) && b->device && s->status == RITZ_OK)
        s->status = backend_require(b, (double)count * (double)size, "an array");
    if (backend_is_host(b)) /* so it may outlive the backend */
        return scope_allocate(s, count, size);
    void *memory = NULL;
    if (s->status == RITZ_OK)
        s->status = b->kernels->allocate(b->device, (size_t)count * size, &memory);
    return s->status == RITZ_OK && scope_adopt(s, release_memory, b, memory) == RITZ_OK ? memory : NULL;
}

const void *backend_borrow(backend *b, scope *s, const void *host, int64_t count, size_t size)
{
    if (backend_is_host(b))
        return host;
    void *memory = backend_allocate(b, s, count, size);
    if (s->status == RITZ_OK)
        s->status = backend_upload(b, host, memory, (size_t)count * size);
    return s->status == RITZ_OK ? memory : NULL;
}

const void *backend_fetch(backend *b, scope *s, const void *memory, int64_t count, size_t size)
{
    if (backend_is_host(b))
        return memory;
    void *host = scope_allocate(s, count, size);
    if (s->status == RITZ_OK)
        s->status = backend_download(b, memory, host, (size_t)count * size);
    return s->status == RITZ_OK ? host : NULL;
}

scope *backend_source_scope(const backend *b, scope *lasting, scope *temporary)
{
    return backend_is_host(b) ? lasting : temporary;
}

ritz_status backend_available(const backend *b, double *bytes)
{
    return b->kernels->available(b->device, bytes);
}

ritz_status backend_require(backend *b, double bytes, const char *purpose)
{
    double available = 0;
    if (bytes < UNCHECKED_BYTES)
        return RITZ_OK;
    TRY(backend_available(b, &available));
    if (bytes > available)
        return FAIL(RITZ_NO_MEMORY, "%s needs %.3g GB of memory on %s, and %.3g GB are free", purpose,
                    bytes / 1e9, b->name, available / 1e9);
    return RITZ_OK;
}

ritz_status backend_require_on_host(backend *b, double bytes, const char *purpose)
{
    return backend_is_host(b) ? backend_require(b, bytes, purpose) : RITZ_OK;
}

ritz_status backend_upload(backend *b, const void *host, void *memory, size_t bytes)
{
    backend_start_kernel(b);
    return backend_end_kernel(b, "upload", b->kernels->upload(b->device, host, memory, bytes));
}

ritz_status backend_download(backend *b, const void *memory, void *host, size_t bytes)
{
    backend_start_kernel(b);
    return backend_end_kernel(b, "download", b->kernels->download(b->device, memory, host, bytes));
}

ritz_status backend_synchronize(const backend *b)
{
    return b->kernels->synchronize(b->device);
}
