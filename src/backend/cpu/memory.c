#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#include "backend/cpu/cpu.h"

struct device {
    double most_bytes; /* of the whole process */
};

ritz_status cpu_open(int index, double most_bytes, device **d)
{
    TRY(memory_allocate(sizeof **d, (void **)d));
    (*d)->most_bytes = most_bytes;
    return RITZ_OK;
}

void cpu_close(device *d)
{
    free(d);
}

ritz_status cpu_available(device *d, double *bytes)
{
    *bytes = fmin(memory_available(), d ? fmax(0, d->most_bytes - memory_resident()) : INFINITY);
    return RITZ_OK;
}

ritz_status cpu_peak(device *d, double *bytes)
{
    *bytes = memory_peak();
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
    const size_t piece = 1 << 19;
    PARALLEL_FOR_IF(
        bytes > 4 * piece, (size_t done = 0; done < bytes; done += piece),
        memcpy((char *)to + done, (const char *)from + done, bytes - done < piece ? bytes - done : piece));
    return RITZ_OK;
}
