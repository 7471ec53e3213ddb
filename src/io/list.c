#include "io/list.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/memory.h"

enum { FIRST_CAPACITY = 64, CHECKED_BYTES = 32 << 20 };

static void release(void *owner, void *l)
{
    (void)owner;
    free(((list *)l)->items);
}

list *list_create(scope *s, size_t size)
{
    list *l = NEW_ZEROS(s, list, 1);
    if (!l || scope_adopt(s, release, NULL, l) != RITZ_OK)
        return NULL;
    l->size = size;
    s->status = list_reserve(l, FIRST_CAPACITY);
    return s->status == RITZ_OK ? l : NULL;
}

ritz_status list_reserve(list *l, int64_t more)
{
    if (l->count + more <= l->capacity)
        return RITZ_OK;
    const int64_t capacity = most(l->count + more, l->capacity + l->capacity / 2);
    const double added = (double)(capacity - l->count) * (double)l->size;
    if (added >= CHECKED_BYTES)
        TRY(memory_require(added, "reading on"));
    void *items = realloc(l->items, (size_t)capacity * l->size);
    if (!items)
        return FAIL(RITZ_NO_MEMORY, "out of memory for %.0f bytes", added);
    l->items = items;
    l->capacity = capacity;
    return RITZ_OK;
}
