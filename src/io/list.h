/* An array that grows with what a file really holds, whatever its header promises. */
#ifndef RITZ_IO_LIST_H
#define RITZ_IO_LIST_H

#include <string.h>

#include "base/scope.h"

typedef struct {
    void *items;
    int64_t count, capacity;
    size_t size;
} list;

/* Null and a failed scope, as NEW. */
#define NEW_LIST(s, type) list_create((s), sizeof(type))
#define ITEMS(l, type) ((type *)(l)->items)

list *list_create(scope *s, size_t size);
/* Makes room for this many more items. */
ritz_status list_reserve(list *l, int64_t more);

static inline ritz_status list_append(list *l, const void *items, int64_t count)
{
    if (l->count + count > l->capacity)
        TRY(list_reserve(l, count));
    memcpy((char *)l->items + (size_t)l->count * l->size, items, (size_t)count * l->size);
    l->count += count;
    return RITZ_OK;
}

#endif
