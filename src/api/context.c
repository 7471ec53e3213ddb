#include "api/context.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backend/kernels/transfer.h"
#include "base/arithmetic.h"
#include "matrix/embed.h"
#include "sparse/summary.h"

enum { MOST_THREADS = 1024, MOST_GPUS = 1024 };

const char *ritz_message(void)
{
    return status_message();
}

const char *ritz_version(void)
{
    return RITZ_VERSION;
}

ritz_context_options ritz_context_defaults(void)
{
    return (ritz_context_options){.device = "auto"};
}

static ritz_status parse_device(const char *name, ritz_context *context)
{
    static const char numbered[] = "cuda:";
    context->choice = !name || strcmp(name, "auto") == 0 ? DEVICE_AUTO
                      : strcmp(name, "cpu") == 0         ? DEVICE_CPU
                                                         : DEVICE_CUDA;
    if (context->choice != DEVICE_CUDA || strcmp(name, "cuda") == 0)
        return RITZ_OK;
    if (strncmp(name, numbered, strlen(numbered)) == 0 && isdigit((unsigned char)name[strlen(numbered)])) {
        char *end = NULL;
        const long index = strtol(name + strlen(numbered), &end, 10);
        context->gpu_index = (int)index;
        context->takes_turns = false;
        if (*end == '\0' && index < MOST_GPUS)
            return RITZ_OK;
    }
    return FAIL(RITZ_BAD_INPUT, "there is no device '%s'; write auto, cpu, cuda or cuda:N", name);
}

static ritz_status open_gpu(ritz_context *context, backend **gpu)
{
    const kernel_table *kernels = NULL;
    TRY(backend_cuda_kernels(&kernels));
    if (context->takes_turns)
        context->gpu_index %= (int)most(1, kernels->transfer->count_devices());
    scope_close(context->gpu_memory); /* of an attempt that failed */
    return backend_open_cuda(context->gpu_memory, context->gpu_index, context->most_bytes, &context->profile,
                             gpu);
}

/* After a failure the first use tries again, and so hears why. */
static void *start_gpu(void *argument)
{
    ritz_context *context = argument;
    open_gpu(context, &context->start.opened);
    return NULL;
}

static void finish_start(ritz_context *context)
{
    if (context->start.process != 0 && context->start.process == getpid()) {
        pthread_join(context->start.thread, NULL);
        context->gpu = context->start.opened;
    }
    context->start.process = 0;
}

ritz_status context_gpu(ritz_context *context, backend **gpu)
{
    if (context->choice == DEVICE_CPU)
        return FAIL(RITZ_BAD_INPUT, "device memory was given to a context that is held to the CPU");
    if (context->choice == DEVICE_AUTO && !context->gpu && !backend_has_driver())
        return FAIL(RITZ_DEVICE_ERROR, "no usable GPU: no NVIDIA driver is installed");
    const kernel_table *kernels = NULL;
    if (context->start.process != 0) /* which also notes this thread's current GPU */
        TRY(backend_cuda_kernels(&kernels));
    finish_start(context);
    if (!context->gpu)
        TRY(open_gpu(context, &context->gpu));
    if (context->team) /* ranks must plan alike, whatever their cards */
        context->gpu->tuning = &cuda_tuning;
    *gpu = context->gpu;
    return backend_synchronize(context->gpu);
}

ritz_status context_backend(ritz_context *context, ritz_memory memory, backend **b)
{
    *b = &context->cpu;
    return memory == RITZ_DEVICE_MEMORY ? context_gpu(context, b) : RITZ_OK;
}

bool context_needs_gpu(const matrix *a)
{
    if (a && a->summary)
        return !backend_is_host(a->summary->resident.backend);
    return a && a->kind == MATRIX_CALLBACK && a->callback_memory == RITZ_DEVICE_MEMORY;
}

ritz_status context_promote(scope *s, const matrix **a)
{
    if (!*a || (*a)->is_complex || !matrix_has_entries(*a))
        return RITZ_OK;
    const matrix *given = *a;
    TRY(summary_create(s, a));
    TRY(summary_complete(a));
    matrix *promoted = NULL;
    TRY(matrix_promote(s, *a, &promoted));
    promoted->name = given->name;
    if (given->share) {
        TRY(matrix_promote(s, given->coupling, (matrix **)&promoted->coupling));
        TRY(given->share->calls->promote(s, promoted, &promoted));
    }
    *a = promoted;
    return RITZ_OK;
}

ritz_status context_check_real(const matrix *a, const char *job)
{
    return a && a->is_complex ? FAIL(RITZ_BAD_INPUT, "%s is complex, and %s takes only real matrices",
                                     a->name ? a->name : "a matrix", job)
                              : RITZ_OK;
}

ritz_status context_check_reserved(const uint64_t *reserved, int count)
{
    for (int i = 0; i < count; i++)
        if (reserved[i] != 0)
            return FAIL(RITZ_BAD_INPUT,
                        "the options did not start from their defaults, or set one that Ritz " RITZ_VERSION
                        " does not have");
    return RITZ_OK;
}

ritz_status context_check_matrix(const ritz_context *context, const matrix *a)
{
    if (!a || matrix_team(a) == context->team)
        return RITZ_OK;
    return FAIL(RITZ_BAD_INPUT, "%s",
                a->share ? "a matrix that is spread over ranks serves only the context that made it"
                         : "a context that spans ranks takes only matrices from the calls of ritz_mpi.h");
}

static bool sees_gpu(void)
{
    const kernel_table *kernels = NULL;
    return backend_has_driver() && backend_cuda_kernels(&kernels) == RITZ_OK &&
           kernels->transfer->count_devices() > 0;
}

ritz_status ritz_context_create(const ritz_context_options *options, ritz_context **result)
{
    REQUIRE(result);
    return context_create(options, 0, result);
}

ritz_status context_create(const ritz_context_options *options, int turn, ritz_context **result)
{
    KEEP_CURRENT_GPU();
    LOCAL_SCOPE(memory);
    *result = NULL;
    const ritz_context_options o = options ? *options : ritz_context_defaults();
    TRY(CHECK_RESERVED(o));
    if (o.threads < 0 || o.threads > MOST_THREADS)
        return FAIL(RITZ_BAD_INPUT, "the number of threads must lie between 1 and %d, and it is %d",
                    MOST_THREADS, o.threads);
    if (o.memory_bytes < 0)
        return FAIL(RITZ_BAD_INPUT, "the limit on memory cannot be negative, and it is %" PRId64,
                    o.memory_bytes);
    TRY(threads_require_one());
    ritz_context *context = NEW_ZEROS(&memory, ritz_context, 1);
    scope *gpu_memory = scope_child(&memory);
    TRY(memory.status);
    context->gpu_memory = gpu_memory;
    context->threads = o.threads;
    context->gpu_index = turn;
    context->takes_turns = turn > 0;
    context->profile.times_kernels = o.profile;
    context->cpu = backend_cpu(&context->profile);
    TRY(parse_device(o.device, context));
    backend *gpu = NULL;
    const bool has_gpu = context->choice == DEVICE_CUDA ||
                         (context->choice == DEVICE_AUTO &&
                          (o.memory_bytes > 0 ? sees_gpu() : o.starts_in_background && backend_has_driver()));
    context->most_bytes = o.memory_bytes > 0 ? (double)o.memory_bytes : INFINITY;
    if (!has_gpu && o.memory_bytes > 0)
        TRY(backend_limit_cpu(&memory, context->most_bytes, &context->cpu));
    if (has_gpu && o.starts_in_background &&
        pthread_create(&context->start.thread, NULL, start_gpu, context) == 0)
        context->start.process = getpid();
    else if (context->choice == DEVICE_CUDA)
        TRY(context_gpu(context, &gpu));
    context->owned = scope_move(&memory);
    *result = context;
    return RITZ_OK;
}

void ritz_context_free(ritz_context *context)
{
    if (!context)
        return;
    finish_start(context);
    KEEP_CURRENT_GPU();
    scope_close(&context->team_memory);
    scope_close(&context->owned);
}

ritz_status ritz_device_describe(const ritz_context *context, int index, ritz_device *about)
{
    REQUIRE(context);
    REQUIRE(about);
    ENTER_LIBRARY(context);
    const kernel_table *kernels = &cpu_kernels;
    if (index < 0)
        return FAIL(RITZ_BAD_INPUT, "devices count from 0, and this is %d", index);
    if (index > 0)
        TRY(backend_cuda_kernels(&kernels));
    snprintf(about->name, sizeof about->name, index == 0 ? "cpu" : "cuda:%d", index - 1);
    return kernels->describe(index - 1, about->description, sizeof about->description, &about->free_bytes);
}

int ritz_context_timings(const ritz_context *context, const ritz_timing **timings)
{
    *timings = context->profile.rows;
    return context->profile.count;
}

int64_t ritz_context_peak_bytes(const ritz_context *context, ritz_memory memory)
{
    const backend *b = memory == RITZ_DEVICE_MEMORY ? context->gpu : &context->cpu;
    double bytes = 0;
    return b && b->kernels->peak(b->device, &bytes) == RITZ_OK ? (int64_t)bytes : 0;
}
