#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { HUGE_PAGE = 2 << 20, CHECKED_BYTES = 64 << 20 };

/* The number after `key` at the start of a line, or `otherwise`. */
static double read_figure(const char *path, const char *key, double otherwise)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return otherwise;
    double figure = otherwise;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        char *end = NULL;
        const unsigned long long number = strtoull(line + strlen(key), &end, 10);
        if (end != line + strlen(key))
            figure = (double)number;
        break;
    }
    fclose(file);
    return figure;
}

double memory_available(void)
{
    const double machine = 1024 * read_figure("/proc/meminfo", "MemAvailable:", INFINITY);
    const double group = read_figure("/sys/fs/cgroup/memory.max", "", INFINITY) -
                         read_figure("/sys/fs/cgroup/memory.stat", "anon ", 0);
    double addresses = INFINITY;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        addresses = (double)limit.rlim_cur - 1024 * read_figure("/proc/self/status", "VmSize:", 0);
    return fmin(fmin(machine, group), fmin(addresses, 0x1p62));
}

ritz_status memory_require(double bytes, const char *purpose)
{
    const double available = memory_available();
    if (bytes > available)
        return FAIL(RITZ_NO_MEMORY, "%s needs %.3g GB of memory, and %.3g GB are free", purpose, bytes / 1e9,
                    available / 1e9);
    return RITZ_OK;
}

ritz_status memory_allocate(double bytes, void **memory)
{
    /* Linux grants more than it has, and kills the process that then uses it. */
    if (bytes >= CHECKED_BYTES)
        TRY(memory_require(bytes, "an array"));
    const bool large = bytes >= 2 * HUGE_PAGE;
    if (posix_memalign(memory, large ? HUGE_PAGE : MEMORY_ALIGNMENT, bytes > 0 ? (size_t)bytes : 1) != 0)
        return FAIL(RITZ_NO_MEMORY, "out of memory for %.0f bytes", bytes);
    if (large)
        madvise(*memory, (size_t)bytes, MADV_HUGEPAGE); /* page faults would cost more than the first pass */
    return RITZ_OK;
}
