#include "base/scope.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Stands in the 64 bytes before the memory that it describes. */
typedef struct scope_entry {
    struct scope_entry *older;
    scope_release release;
    void *owner, *resource;
} scope_entry;

static ritz_status add_entry(scope *s, int64_t count, size_t size)
{
    void *memory = NULL;
    TRY(memory_allocate(MEMORY_ALIGNMENT + (double)count * (double)size, &memory));
    scope_entry *entry = memory;
    *entry = (scope_entry){.older = s->newest};
    s->newest = entry;
    return RITZ_OK;
}

void *scope_allocate(scope *s, int64_t count, size_t size)
{
    if (s->status == RITZ_OK)
        s->status = add_entry(s, count, size);
    return s->status == RITZ_OK ? (char *)s->newest + MEMORY_ALIGNMENT : NULL;
}

void *scope_allocate_zeros(scope *s, int64_t count, size_t size)
{
    void *memory = scope_allocate(s, count, size);
    return memory ? memset(memory, 0, (size_t)count * size) : NULL;
}

char *scope_format(scope *s, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int bytes = vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = NEW(s, char, bytes);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, (size_t)bytes, format, arguments);
        va_end(arguments);
    }
    return text;
}

ritz_status scope_adopt(scope *s, scope_release release, void *owner, void *resource)
{
    if (!scope_allocate(s, 0, 1)) {
        release(owner, resource);
        return s->status;
    }
    *s->newest = (scope_entry){s->newest->older, release, owner, resource};
    return RITZ_OK;
}

static void close_child(void *owner, void *child)
{
    (void)owner;
    scope_close(child);
}

scope *scope_child(scope *parent)
{
    scope *child = NEW_ZEROS(parent, scope, 1);
    return child && scope_adopt(parent, close_child, NULL, child) == RITZ_OK ? child : NULL;
}

void scope_close(scope *s)
{
    /* The scope itself may lie in memory that it owns. */
    scope_entry *entry = scope_move(s).newest;
    while (entry) {
        scope_entry *older = entry->older;
        if (entry->release)
            entry->release(entry->owner, entry->resource);
        free(entry);
        entry = older;
    }
}

scope scope_move(scope *s)
{
    const scope moved = *s;
    *s = (scope){0};
    return moved;
}
