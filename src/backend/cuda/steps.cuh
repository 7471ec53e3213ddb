/* Runs the steps of steps/step.h. */
#ifndef RITZ_BACKEND_CUDA_STEPS_CUH
#define RITZ_BACKEND_CUDA_STEPS_CUH

#include "backend/cuda/cuda.cuh"

template <typename arguments, void (*step)(const arguments *, int64_t)>
__global__ static void each_item(int64_t items, const __grid_constant__ arguments own)
{
    if (thread_index() < items)
        step(&own, thread_index());
}

template <typename arguments, void (*step)(const arguments *, int64_t)>
static ritz_status run_step(device *d, int64_t items, const arguments *own)
{
    if (items > 0)
        each_item<arguments, step>
            <<<(unsigned)groups_of(items, THREADS), THREADS, 0, d->stream>>>(items, *own);
    return LAUNCHED();
}

#define LIST_STEP(name) .name = run_step<name##_arguments, name##_step>,

#endif
