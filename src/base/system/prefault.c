#include "base/system/prefault.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { PAGE_BYTES = 4096, WORTH_A_THREAD = 8 << 20 };

struct prefault {
    pthread_t thread;
    atomic_bool pauses;
    volatile char *array;
    size_t bytes, done;
    bool is_running;
};

static void *touch(void *argument)
{
    prefault *t = argument;
    for (; t->done < t->bytes && !t->pauses; t->done += PAGE_BYTES)
        t->array[t->done] = 0;
    return NULL;
}

void prefault_pause(prefault *task)
{
    if (!task || !task->is_running)
        return;
    task->pauses = true;
    pthread_join(task->thread, NULL);
    task->pauses = task->is_running = false;
}

void prefault_end(prefault *task)
{
    prefault_pause(task);
    if (task)
        task->done = task->bytes;
}

static void release(void *owner, void *task)
{
    (void)owner;
    prefault_end(task);
}

ritz_status prefault_create(scope *s, void *array, size_t bytes, prefault **task)
{
    *task = NEW(s, prefault, 1);
    TRY(s->status);
    **task = (prefault){.array = array, .bytes = bytes};
    return scope_adopt(s, release, NULL, *task);
}

void prefault_resume(prefault *task)
{
    if (task && !task->is_running && task->done + WORTH_A_THREAD <= task->bytes)
        task->is_running = pthread_create(&task->thread, NULL, touch, task) == 0;
}
