#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#include "backend/cpu/cpu.h"

ritz_status cpu_available(device *d, double *bytes)
{
    *bytes = memory_available();
    return RITZ_OK;
}

ritz_status cpu_allocate(device *d, size_t bytes, void **memory)
{
    return memory_allocate((double)bytes, memory);
}

void cpu_release(device *d, void *memory)
{
    free(memory);
}

ritz_status cpu_copy(device *d, const void *from, void *to, size_t bytes)
{
    if (bytes > 0)
        memcpy(to, from, bytes);
    return RITZ_OK;
}
