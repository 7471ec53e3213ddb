#include "base/system/process.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

static pthread_mutex_t locks[PROCESS_LOCKS];
static atomic_int running_calls;
static bool was_forked_in_call;

void process_count_calls(int change)
{
    running_calls += change;
}

bool process_was_forked_in_call(void)
{
    return was_forked_in_call;
}

process_lock process_take(process_lock lock)
{
    pthread_mutex_lock(&locks[lock]);
    return lock;
}

void process_unlock(const process_lock *lock)
{
    pthread_mutex_unlock(&locks[*lock]);
}

/* A child inherits OpenMP's record of its idle threads but not the threads, and would wait for them for ever.
 * So they are ended first, and each side starts new ones when it needs them. */
static void before_fork(void)
{
    for (int lock = 0; lock < PROCESS_LOCKS; lock++)
        pthread_mutex_lock(&locks[lock]);
    omp_pause_resource_all(omp_pause_soft);
}

static void after_fork(void)
{
    for (int lock = 0; lock < PROCESS_LOCKS; lock++)
        pthread_mutex_unlock(&locks[lock]);
}

static void in_child(void)
{
    was_forked_in_call |= running_calls > 0;
    after_fork();
}

__attribute__((constructor)) static void watch_forks(void)
{
    for (int lock = 0; lock < PROCESS_LOCKS; lock++)
        pthread_mutex_init(&locks[lock], NULL);
    pthread_atfork(before_fork, after_fork, in_child);
}
