/* Stands in for base/memory.c: a header that asks for gigabytes is refused, as on a small machine. */
#include <stdlib.h>

#include "base/memory.h"

/* The allocation that counts this down to 0 fails. */
int allocations_left;

double memory_available(void)
{
    return 4e6;
}

ritz_status memory_require(double bytes, const char *purpose)
{
    return bytes > memory_available() ? FAIL(RITZ_NO_MEMORY, "%s needs too much memory", purpose) : RITZ_OK;
}

ritz_status memory_allocate(double bytes, void **memory)
{
    TRY(memory_require(bytes, "an array"));
    return --allocations_left != 0 && posix_memalign(memory, MEMORY_ALIGNMENT, (size_t)bytes) == 0
               ? RITZ_OK
               : FAIL(RITZ_NO_MEMORY, "out of memory");
}
