#include "base/memory.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum { HUGE_PAGE = 2 << 20, CHECKED_BYTES = 64 << 20 };

static const double no_limit = 0x1p62;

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

/* The names within one version of control groups. */
typedef struct {
    const char *mount, *limit, *usage_key;
} group_layout;

/* A batch system sets its limit on the job, some levels above the process's own group. */
static double left_on_path(const char *root, const group_layout *layout, char *group)
{
    double left = INFINITY;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        char path[2 * PATH_MAX];
        *end = '\0';
        snprintf(path, sizeof path, "%s%s%s/%s", root, layout->mount, group, layout->limit);
        const double limit = read_figure(path, "", INFINITY);
        snprintf(path, sizeof path, "%s%s%s/memory.stat", root, layout->mount, group);
        if (limit < no_limit)
            left = fmin(left, limit - read_figure(path, layout->usage_key, 0));
    }
    return left;
}

double memory_left_in_groups(const char *memberships, const char *root)
{
    static const group_layout version_1 = {"/memory", "memory.limit_in_bytes", "total_rss "},
                              version_2 = {"", "memory.max", "anon "};
    FILE *file = fopen(memberships, "re");
    double left = INFINITY;
    if (!file)
        return left;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) { /* number:controllers:group */
        char *group = line;
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (group && (!*controllers || strstr(controllers, "memory")))
            left =
                fmin(left, left_on_path(root, *controllers ? &version_1 : &version_2, strsep(&group, "\n")));
    }
    fclose(file);
    return left;
}

static double left_under(int resource, const char *usage_key)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur - 1024 * read_figure("/proc/self/status", usage_key, 0);
}

double memory_addresses_left(void)
{
    return fmin(left_under(RLIMIT_AS, "VmSize:"), left_under(RLIMIT_DATA, "VmData:"));
}

double memory_available(void)
{
    const double machine = 1024 * read_figure("/proc/meminfo", "MemAvailable:", INFINITY);
    const double group = memory_left_in_groups("/proc/self/cgroup", "/sys/fs/cgroup");
    return fmax(0, fmin(fmin(machine, group), fmin(memory_addresses_left(), no_limit)));
}

double memory_resident(void)
{
    return 1024 * read_figure("/proc/self/status", "RssAnon:", 0);
}

double memory_peak(void)
{
    return 1024 * read_figure("/proc/self/status", "VmHWM:", 0); /* getrusage would count a parent's peak */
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
