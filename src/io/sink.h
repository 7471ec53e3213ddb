/* An output that appears whole or not at all: it is written beside its place, and renamed at the end. */
#ifndef RITZ_IO_SINK_H
#define RITZ_IO_SINK_H

#include "base/scope.h"

typedef struct sink sink;

/* Unless it is committed, closing the scope leaves the path as it was. */
ritz_status sink_open(scope *s, const char *path, bool compressed, sink **out);
/* Hands its bytes to a function, in place of a file. It is never committed. */
typedef ritz_status (*sink_receiver)(void *user, const void *bytes, int64_t count);
ritz_status sink_divert(scope *s, sink_receiver receive, void *user, sink **out);

ritz_status sink_write(sink *out, const void *bytes, int64_t count);
ritz_status sink_commit(sink *out);

/* Fails where sink_open would. */
ritz_status sink_check(const char *path);

#endif
