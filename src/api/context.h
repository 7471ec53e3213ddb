#ifndef RITZ_API_CONTEXT_H
#define RITZ_API_CONTEXT_H

#include "backend/backend.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"

typedef enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA } device_choice;

struct ritz_context {
    device_choice choice;
    int gpu_index, threads;
    profile profile;
    backend cpu;
    backend *gpu; /* once it has been opened */
    scope *gpu_memory;
    scope owned;
};

/* Applies the context's thread count to the end of the enclosing block. */
#define USE_THREADS(context) WITH_THREADS((context)->threads)

#define REQUIRE(argument)                                                                                    \
    do {                                                                                                     \
        if (!(argument))                                                                                     \
            return FAIL(RITZ_BAD_INPUT, "%s: `%s` is null", __func__, #argument);                            \
    } while (0)

/* Opens the GPU on first use, and makes it the calling thread's device. */
ritz_status context_gpu(ritz_context *context, backend **gpu);

#endif
