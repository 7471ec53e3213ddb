#include "base/prefault.h"

#include <pthread.h>
#include <stdatomic.h>

enum { PAGE_BYTES = 4096, WORTH_A_THREAD = 8 << 20 };

typedef struct {
    pthread_t thread;
    atomic_bool cancelled;
    volatile char *array;
    size_t bytes;
} task;

static void *touch(void *argument)
{
    task *t = argument;
    for (size_t at = 0; at < t->bytes && !t->cancelled; at += PAGE_BYTES)
        t->array[at] = 0;
    return NULL;
}

static void cancel(void *owner, void *argument)
{
    (void)owner;
    task *t = argument;
    t->cancelled = true;
    pthread_join(t->thread, NULL);
}

ritz_status prefault(scope *s, void *array, size_t bytes)
{
    task *t = NEW(s, task, 1);
    TRY(s->status);
    *t = (task){.array = array, .bytes = bytes};
    return bytes >= WORTH_A_THREAD && pthread_create(&t->thread, NULL, touch, t) == 0
               ? scope_adopt(s, cancel, NULL, t)
               : RITZ_OK;
}
