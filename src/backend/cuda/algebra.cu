#include "backend/cuda/algebra.cuh"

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

const struct algebra_kernels cuda_algebra_kernels = {LIST_ALGEBRA_KERNELS(cuda_), ALGEBRA_STEPS(LIST_STEP)};
