/* A file or a pipe, plain or gzipped, read through a window. */
#ifndef RITZ_IO_SOURCE_H
#define RITZ_IO_SOURCE_H

#include "base/scope.h"

/* Gets fewer bytes than are wanted only at the end. */
typedef ritz_status (*source_fetch)(void *stream, char *bytes, int64_t wanted, int64_t *got);

typedef struct {
    scope *memory; /* lasts while the file is read */
    source_fetch fetch;
    void *stream;
    char *window;
    int64_t capacity;
    const char *at, *end; /* what is read and not yet used; a zero byte follows it */
    bool finished;        /* nothing follows the window */
    double most_bytes;    /* that the file can hold; infinite for a pipe */
    int64_t likely_bytes;
    const char *path;       /* empty for a stream */
    const char *plain_path; /* null if the bytes come from gzip or a pipe */
    const char *member;     /* the NAME of FILE:NAME, or null */
    const char *format;     /* as the user or the ending names it; empty if it was found out */
} source;

/* Fills the window for the first time. */
ritz_status source_open(scope *s, const char *path, source *in);
/* Likewise, for a stream that claims to hold this many bytes. */
ritz_status source_start(scope *s, source_fetch fetch, void *stream, double bytes, source *in);
/* Widens the window to the end of the file. */
ritz_status source_load(source *in);
/* The next bytes, past the window. `got` is less than is wanted only at the end. */
ritz_status source_read(source *in, void *bytes, int64_t wanted, int64_t *got);
/* Keeps what is not yet used, and reads on. */
ritz_status source_refill(source *in);

bool source_starts_with(const source *in, const char *text);

#endif
