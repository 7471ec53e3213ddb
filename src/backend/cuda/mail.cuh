/* Numbers sent between the blocks of a running kernel. Each half of a number travels in one word with a
 * stamp, so that it needs no flag and no fence, and arrives in one trip through L2. Boxes start as zeros, and
 * stamps from 1. */
#ifndef RITZ_BACKEND_CUDA_MAIL_CUH
#define RITZ_BACKEND_CUDA_MAIL_CUH

#include "backend/cuda/cuda.cuh"

struct alignas(16) letter {
    uint64_t low, high;
};

__device__ static inline void post(letter *box, double number, uint32_t stamp)
{
    const uint64_t bits = __double_as_longlong(number), stamped = (uint64_t)stamp << 32;
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(box), "l"(stamped | (uint32_t)bits),
                 "l"(stamped | bits >> 32)
                 : "memory");
}

__device__ static inline letter peek(const letter *box)
{
    letter l;
    asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(l.low), "=l"(l.high)
                 : "l"(box)
                 : "memory");
    return l;
}

/* Waits for several letters at once. A null box gives 0. */
template <int COUNT>
__device__ static inline void collect(const letter *const (&boxes)[COUNT], uint32_t stamp,
                                      double (&numbers)[COUNT])
{
    const uint64_t stamped = (uint64_t)stamp << 32;
    letter letters[COUNT];
    for (bool arrived = false; !arrived;) {
        arrived = true;
#pragma unroll
        for (int k = 0; k < COUNT; k++)
            letters[k] = boxes[k] ? peek(boxes[k]) : letter{stamped, stamped};
#pragma unroll
        for (int k = 0; k < COUNT; k++)
            arrived &= letters[k].low >> 32 == stamp && letters[k].high >> 32 == stamp;
    }
#pragma unroll
    for (int k = 0; k < COUNT; k++)
        numbers[k] = __longlong_as_double(letters[k].high << 32 | (uint32_t)letters[k].low);
}

__device__ static inline double collect(const letter *box, uint32_t stamp)
{
    double number[1];
    collect({box}, stamp, number);
    return number[0];
}

static inline ritz_status create_boxes(device *d, int64_t count, workspace *boxes)
{
    TRY(cuda_allocate(d, count * sizeof(letter), &boxes->memory));
    TRY(cudaMemsetAsync(boxes->memory, 0, count * sizeof(letter), d->stream));
    return RITZ_OK;
}

/* Blocks that wait for each other must all be resident, which a cooperative launch guarantees. */
template <typename task>
static ritz_status launch_together(device *d, void (*kernel)(task), int blocks, int threads,
                                   size_t shared_bytes, task t)
{
    void *arguments[] = {&t};
    TRY(cudaLaunchCooperativeKernel((const void *)kernel, blocks, threads, arguments, shared_bytes,
                                    d->stream));
    return RITZ_OK;
}

#endif
