/* As it loads, OpenBLAS maps a buffer for each thread, and under `ulimit -v` it tries for ever. This runs
 * before any library does, and starts the command again with as many threads as fit. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli.h"

/* A thread takes two buffers and a stack, and half of the room is left to the job. */
static const size_t buffer_bytes = (size_t)140 << 20, thread_bytes = (size_t)700 << 20;
static const char setting[] = "OMP_NUM_THREADS=";

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static bool fits(size_t bytes)
{
    void *trial =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

static bool is_setting(const char *variable)
{
    return strncmp(variable, setting, strlen(setting)) == 0;
}

/* getenv does not work yet. */
static long threads_asked(char **environment)
{
    cpu_set_t cores;
    for (; *environment; environment++)
        if (is_setting(*environment) && strtol(*environment + strlen(setting), NULL, 10) > 0)
            return strtol(*environment + strlen(setting), NULL, 10);
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

static void restart(char **arguments, char **environment, long threads)
{
    size_t count = 0, kept = 0;
    while (environment[count])
        count++;
    char variable[64], **changed = calloc(count + 2, sizeof *changed);
    if (!changed)
        return;
    snprintf(variable, sizeof variable, "%s%ld", setting, threads);
    for (size_t i = 0; i < count; i++)
        if (!is_setting(environment[i]))
            changed[kept++] = environment[i];
    changed[kept] = variable;
    execve("/proc/self/exe", arguments, changed);
    free(changed);
}

static void fit_address_space(int count, char **arguments, char **environment)
{
    (void)count;
    if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA))
        return;
    if (!fits(buffer_bytes))
        _exit(complain(EXIT_MACHINE, "the limit on memory (ulimit -v or -d) leaves too little to load BLAS"));
    const long asked = threads_asked(environment);
    long threads = 1;
    while (threads < asked && fits((size_t)(threads + 1) * thread_bytes))
        threads++;
    if (threads < asked)
        restart(arguments, environment, threads);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const before_libraries)(int, char **, char **) = fit_address_space;
