#include "io/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_DRAFT_NAMES = 1000 };

struct sink {
    gzFile file;
    int descriptor; /* kept apart from zlib's, to be synced after that is closed */
    char target[PATH_MAX];
    const char *draft; /* null for a pipe or a device, which cannot be replaced */
    sink_receiver receive;
    void *user;
};

static ritz_status cannot_write(void)
{
    const bool is_misnamed = errno == ENOENT || errno == ENOTDIR || errno == EISDIR || errno == ENAMETOOLONG;
    return FAIL(is_misnamed ? RITZ_BAD_INPUT : RITZ_IO_ERROR, "cannot write it: %m");
}

static void discard(void *owner, void *resource)
{
    (void)owner;
    sink *out = resource;
    if (out->file)
        gzclose(out->file);
    if (out->descriptor >= 0)
        close(out->descriptor);
    if (out->draft)
        unlink(out->draft);
}

static ritz_status open_draft(sink *out, char *draft)
{
    const char *slash = strrchr(out->target, '/');
    for (int attempt = 0; out->descriptor < 0; attempt++) {
        snprintf(draft, PATH_MAX, "%.*s.ritz-%d-%d.part", slash ? (int)(slash + 1 - out->target) : 0,
                 out->target, (int)getpid(), attempt);
        out->descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (out->descriptor < 0 && (errno != EEXIST || attempt == MOST_DRAFT_NAMES))
            return cannot_write();
    }
    out->draft = draft;
    return RITZ_OK;
}

static bool is_stream(const struct stat *about)
{
    return !S_ISREG(about->st_mode) && !S_ISDIR(about->st_mode);
}

ritz_status sink_open(scope *s, const char *path, bool compressed, sink **result)
{
    sink *out = *result = NEW_ZEROS(s, sink, 1);
    char *draft = NEW(s, char, PATH_MAX);
    TRY(s->status);
    out->descriptor = -1;
    TRY(scope_adopt(s, discard, NULL, out));
    if (!realpath(path, out->target)) /* a link stays, and what it points to is replaced */
        snprintf(out->target, sizeof out->target, "%s", path);
    struct stat about;
    const bool exists = stat(path, &about) == 0;
    if (!exists && errno != ENOENT)
        return cannot_write();
    if (exists && !S_ISREG(about.st_mode))
        out->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    else if (!exists || access(path, W_OK) == 0)
        TRY(open_draft(out, draft));
    if (out->descriptor < 0)
        return cannot_write();
    if (exists && out->draft)
        fchmod(out->descriptor, about.st_mode & 0777);
    const int copy = fcntl(out->descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return cannot_write();
    out->file = gzdopen(copy, compressed ? "wb1" : "wbT");
    if (!out->file)
        close(copy);
    return out->file ? RITZ_OK : FAIL(RITZ_NO_MEMORY, "out of memory");
}

ritz_status sink_divert(scope *s, sink_receiver receive, void *user, sink **out)
{
    *out = NEW(s, sink, 1);
    TRY(s->status);
    **out = (sink){.receive = receive, .user = user};
    return RITZ_OK;
}

ritz_status sink_write(sink *out, const void *bytes, int64_t count)
{
    if (out->receive)
        return out->receive(out->user, bytes, count);
    return count == 0 || gzfwrite(bytes, 1, (size_t)count, out->file) == (size_t)count ? RITZ_OK
                                                                                       : cannot_write();
}

ritz_status sink_commit(sink *out)
{
    const int closed = gzclose(out->file);
    out->file = NULL;
    if (closed != Z_OK ||
        (out->draft && (fsync(out->descriptor) != 0 || rename(out->draft, out->target) != 0)))
        return cannot_write();
    out->draft = NULL;
    return RITZ_OK;
}

ritz_status sink_check(const char *path)
{
    LOCAL_SCOPE(temporary);
    sink *out = NULL;
    struct stat about;
    /* Opening a pipe and closing it again would end its reader. */
    return stat(path, &about) == 0 && is_stream(&about) ? RITZ_OK : sink_open(&temporary, path, false, &out);
}
