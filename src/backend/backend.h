/* An open backend: a table of kernels, and the device that they run on. */
#ifndef RITZ_BACKEND_BACKEND_H
#define RITZ_BACKEND_BACKEND_H

#include "backend/kernels/block.h"
#include "backend/tuning.h"
#include "base/profile.h"
#include "base/scope.h"

typedef struct {
    const kernel_table *kernels;
    const tuning *tuning;
    device *device;
    char name[16];
    profile *profile; /* may be null */
    double kernel_start;
} backend;

static inline const kernel_groups *backend_groups(const backend *b)
{
    return b->kernels->groups[SCALAR_PARTS - 1];
}

/* Calls a kernel of the block group, and times it if the profile asks for that. */
#define KERNEL(b, name, ...)                                                                                 \
    (backend_start_kernel(b),                                                                                \
     backend_end_kernel((b), #name, backend_groups(b)->block->name((b)->device, __VA_ARGS__)))

/* The same for a kernel of any of the table's groups. */
#define KERNEL_OF(b, group, name, ...)                                                                       \
    (backend_start_kernel(b),                                                                                \
     backend_end_kernel((b), #group "_" #name, backend_groups(b)->group->name((b)->device, __VA_ARGS__)))

void backend_start_kernel(backend *b);
ritz_status backend_end_kernel(backend *b, const char *name, ritz_status status);

/* The CPU has no state, so this needs no scope and cannot fail. */
backend backend_cpu(profile *p);
/* Cheap, where loading the module and its libraries takes 200 MB. */
bool backend_has_driver(void);
/* Loads the CUDA module, which then stays loaded. */
ritz_status backend_cuda_kernels(const kernel_table **kernels);
/* `most_bytes` limits its memory, and may be infinite. */
ritz_status backend_open_cuda(scope *s, int index, double most_bytes, profile *p, backend **b);
ritz_status backend_limit_cpu(scope *s, double most_bytes, backend *b);

typedef struct gpu_guard {
    struct gpu_guard *outer;
    const kernel_table *kernels; /* null until the module is loaded */
    void *current;
} gpu_guard;

/* At the end of the enclosing block, the calling thread's current GPU is again what it is here. */
#define KEEP_CURRENT_GPU()                                                                                   \
    gpu_guard callers_gpu __attribute__((cleanup(gpu_guard_leave)));                                         \
    gpu_guard_enter(&callers_gpu)

void gpu_guard_enter(gpu_guard *guard);
void gpu_guard_leave(const gpu_guard *guard);

/* For questions of where memory lies. A choice about speed asks the tuning table. */
static inline bool backend_is_host(const backend *b)
{
    return b->kernels->is_host;
}

static inline ritz_memory backend_memory(const backend *b)
{
    return backend_is_host(b) ? RITZ_HOST_MEMORY : RITZ_DEVICE_MEMORY;
}

/* Whether an array of the user's must cross the bus to reach the kernels. */
static inline bool backend_needs_copy(const backend *b, ritz_memory memory)
{
    return memory == RITZ_HOST_MEMORY && !backend_is_host(b);
}

ritz_status backend_upload(backend *b, const void *host, void *memory, size_t bytes);
ritz_status backend_download(backend *b, const void *memory, void *host, size_t bytes);
ritz_status backend_synchronize(const backend *b);

/* Like NEW, in the backend's memory. */
#define NEW_ON(b, s, type, count) ((type *)backend_allocate((b), (s), (count), sizeof(type)))
void *backend_allocate(backend *b, scope *s, int64_t count, size_t size);

/* A host array as the backend can read it: the array itself on the CPU, otherwise a copy. Fails like NEW. */
const void *backend_borrow(backend *b, scope *s, const void *host, int64_t count, size_t size);

/* The other way: an array of the backend as the host can read it. */
const void *backend_fetch(backend *b, scope *s, const void *memory, int64_t count, size_t size);

/* Where a kernel writes what `host` is to hold: that array itself on the CPU. Fails like NEW. */
static inline scalar *backend_staging(backend *b, scope *s, scalar *host, int64_t count)
{
    return backend_is_host(b) ? host : NEW_ON(b, s, scalar, count);
}
/* The scope for an array that is needed only until backend_borrow or backend_fetch has been given it. */
scope *backend_source_scope(const backend *b, scope *lasting, scope *temporary);

ritz_status backend_available(const backend *b, double *bytes);
/* Refuses with both figures. `purpose` is the subject of "needs". */
ritz_status backend_require(backend *b, double bytes, const char *purpose);
/* For work on the host, which counts against the limit of a CPU and not against that of a GPU. */
ritz_status backend_require_on_host(backend *b, double bytes, const char *purpose);

static inline view view_packed(const scalar *data, int64_t rows, int64_t columns)
{
    return (view){(scalar *)data, rows, columns, columns};
}

static inline view view_part(view v, int64_t first_row, int64_t rows, int64_t first_column, int64_t columns)
{
    return (view){view_at(v, first_row, first_column), rows, columns, v.stride};
}

static inline view view_rows(view v, int64_t first, int64_t count)
{
    return view_part(v, first, count, 0, v.columns);
}

/* Fails like NEW. */
static inline view view_create(backend *b, scope *s, int64_t rows, int64_t columns)
{
    return view_packed(NEW_ON(b, s, scalar, rows * columns), rows, columns);
}

#endif
