/* Runs the steps of steps/step.h. */
#ifndef RITZ_BACKEND_CPU_STEPS_H
#define RITZ_BACKEND_CPU_STEPS_H

#include "backend/cpu/cpu.h"

/* An item is about a row's worth of work. */
enum { PARALLEL_ITEMS = PARALLEL_WORK / 16 };

/* Each thread's copy of the arguments can stay in registers. */
// clang-format off
#define DEFINE_STEP(name)                                                                                    \
    static ritz_status cpu_##name(device *d, int64_t items, const name##_arguments *arguments)               \
    {                                                                                                        \
        const name##_arguments own = *arguments;                                                             \
        _Pragma("omp parallel for firstprivate(own) if (items >= PARALLEL_ITEMS)")                           \
        for (int64_t i = 0; i < items; i++)                                                                  \
            name##_step(&own, i);                                                                            \
        return RITZ_OK;                                                                                      \
    }
// clang-format on
#define LIST_STEP(name) .name = cpu_##name,

#endif
