/* A file or a pipe, plain or gzipped, read through a window. */
#ifndef RITZ_IO_SOURCE_H
#define RITZ_IO_SOURCE_H

#include "base/scope.h"

typedef struct {
    struct gzFile_s *file;
    char *window;
    int64_t capacity;
    const char *at, *end; /* what is read and not yet used; a zero byte follows it */
    bool finished;        /* nothing follows the window */
    double most_bytes;    /* that the file can hold; infinite for a pipe */
} source;

/* Fills the window for the first time. */
ritz_status source_open(scope *s, const char *path, source *in);
/* Keeps what is not yet used, and reads on. */
ritz_status source_refill(source *in);

bool source_starts_with(const source *in, const char *text);

#endif
