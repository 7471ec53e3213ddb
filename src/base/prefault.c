#include "base/prefault.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { PAGE_BYTES = 4096, WORTH_A_THREAD = 8 << 20 };

struct prefault {
    pthread_t thread;
    atomic_bool cancelled;
    volatile char *array;
    size_t bytes;
    bool is_running;
};

static void *touch(void *argument)
{
    prefault *t = argument;
    for (size_t at = 0; at < t->bytes && !t->cancelled; at += PAGE_BYTES)
        t->array[at] = 0;
    return NULL;
}

static void cancel(void *owner, void *argument)
{
    (void)owner;
    prefault *t = argument;
    t->cancelled = true;
    if (t->is_running)
        pthread_join(t->thread, NULL);
}

ritz_status prefault_create(scope *s, void *array, size_t bytes, prefault **task)
{
    *task = NEW(s, prefault, 1);
    TRY(s->status);
    **task = (prefault){.array = array, .bytes = bytes};
    return scope_adopt(s, cancel, NULL, *task);
}

void prefault_start(prefault *task)
{
    if (task && !task->is_running && task->bytes >= WORTH_A_THREAD)
        task->is_running = pthread_create(&task->thread, NULL, touch, task) == 0;
}
