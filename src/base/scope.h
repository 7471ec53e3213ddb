/* A scope owns memory and handles, and releases them together, newest first. */
#ifndef RITZ_BASE_SCOPE_H
#define RITZ_BASE_SCOPE_H

#include <stddef.h>

#include "base/status.h"

typedef struct {
    struct scope_entry *newest;
    ritz_status status; /* the first failed allocation, so that one check serves a run of them */
} scope;

typedef void (*scope_release)(void *owner, void *resource);

/* Declares a scope that closes on every way out of the enclosing block. */
#define LOCAL_SCOPE(name) scope name __attribute__((cleanup(scope_close))) = {0}

/* Both give memory aligned to 64 bytes, or null and a failed scope. */
#define NEW(s, type, count) ((type *)scope_allocate((s), (count), sizeof(type)))
#define NEW_ZEROS(s, type, count) ((type *)scope_allocate_zeros((s), (count), sizeof(type)))

void *scope_allocate(scope *s, int64_t count, size_t size);
void *scope_allocate_zeros(scope *s, int64_t count, size_t size);
char *scope_format(scope *s, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Hands the resource to the scope. If that fails, the resource is released at once. */
ritz_status scope_adopt(scope *s, scope_release release, void *owner, void *resource);

/* A scope that can be closed and filled again, and that closes at the latest with its parent. */
scope *scope_child(scope *parent);

/* Leaves the scope empty and ready for use. */
void scope_close(scope *s);

/* Empties `s` into the value returned, for an object that outlives the function that built it. */
scope scope_move(scope *s);

#endif
