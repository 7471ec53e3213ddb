/* Numbers sent between the blocks of a running kernel. Each half of a number travels in one word with a
 * stamp, so that it needs no flag and no fence, and arrives in one trip through L2. Slots start as zeros, and
 * stamps from 1. */
#ifndef RITZ_BACKEND_CUDA_DENSE_MESSAGES_CUH
#define RITZ_BACKEND_CUDA_DENSE_MESSAGES_CUH

#include "backend/cuda/cuda.cuh"

struct alignas(16) stamped_part {
    uint64_t low, high;
};

struct message {
    stamped_part parts[SCALAR_PARTS];
};

__device__ static inline void send_message(message *slot, scalar number, uint32_t stamp)
{
#pragma unroll
    for (int part = 0; part < SCALAR_PARTS; part++) {
        const uint64_t bits =
                           __double_as_longlong(part == 0 ? scalar_real(number) : scalar_imaginary(number)),
                       stamped = (uint64_t)stamp << 32;
        asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(slot->parts + part),
                     "l"(stamped | (uint32_t)bits), "l"(stamped | bits >> 32)
                     : "memory");
    }
}

__device__ static inline stamped_part load_part(const stamped_part *slot)
{
    stamped_part l;
    asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(l.low), "=l"(l.high)
                 : "l"(slot)
                 : "memory");
    return l;
}

__device__ static inline double number_in(stamped_part p)
{
    return __longlong_as_double(p.high << 32 | (uint32_t)p.low);
}

/* Waits for several messages at once. A null slot gives 0. */
template <int COUNT>
__device__ static inline void receive(const message *const (&slots)[COUNT], uint32_t stamp,
                                      scalar (&numbers)[COUNT])
{
    const uint64_t stamped = (uint64_t)stamp << 32;
    stamped_part parts[COUNT * SCALAR_PARTS];
    for (bool arrived = false; !arrived;) {
        arrived = true;
#pragma unroll
        for (int k = 0; k < COUNT * SCALAR_PARTS; k++)
            parts[k] = slots[k / SCALAR_PARTS] ? load_part(slots[k / SCALAR_PARTS]->parts + k % SCALAR_PARTS)
                                               : stamped_part{stamped, stamped};
#pragma unroll
        for (int k = 0; k < COUNT * SCALAR_PARTS; k++)
            arrived &= parts[k].low >> 32 == stamp && parts[k].high >> 32 == stamp;
    }
#pragma unroll
    for (int k = 0; k < COUNT; k++)
        numbers[k] = REAL_OR_COMPLEX(number_in(parts[k]),
                                     scalar_of(number_in(parts[2 * k]), number_in(parts[2 * k + 1])));
}

__device__ static inline scalar receive(const message *slot, uint32_t stamp)
{
    scalar number[1];
    receive({slot}, stamp, number);
    return number[0];
}

static inline ritz_status create_slots(device *d, int64_t count, workspace *slots)
{
    TRY(cuda_allocate(d, count * sizeof(message), &slots->memory));
    TRY(cudaMemsetAsync(slots->memory, 0, count * sizeof(message), d->stream));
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
