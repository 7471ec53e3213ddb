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
    char draft[PATH_MAX]; /* empty while it has no name */
    bool replaces;        /* a pipe or a device cannot be replaced, and is written directly */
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
    if (*out->draft)
        unlink(out->draft);
}

static int folder_length(const sink *out)
{
    const char *slash = strrchr(out->target, '/');
    return slash ? (int)(slash + 1 - out->target) : 0;
}

static bool link_draft(const sink *out, const char *name)
{
    char own[32];
    snprintf(own, sizeof own, "/proc/self/fd/%d", out->descriptor);
    return linkat(AT_FDCWD, own, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool create_draft(sink *out, const char *name)
{
    out->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return out->descriptor >= 0;
}

static ritz_status name_draft(sink *out)
{
    char name[PATH_MAX];
    for (int attempt = 0; attempt < MOST_DRAFT_NAMES; attempt++) {
        snprintf(name, sizeof name, "%.*s.ritz-%d-%d.part", folder_length(out), out->target, (int)getpid(),
                 attempt);
        if (out->descriptor >= 0 ? link_draft(out, name) : create_draft(out, name)) {
            memcpy(out->draft, name, sizeof name);
            return RITZ_OK;
        }
        if (errno != EEXIST)
            break;
    }
    return cannot_write();
}

/* A file without a name vanishes however the process ends. Some file systems, such as NFS, have none. */
static ritz_status open_draft(sink *out)
{
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(out), out->target);
    out->replaces = true;
    out->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    return out->descriptor >= 0 ? RITZ_OK : name_draft(out);
}

/* A link cannot replace a file, so the draft then has a name of its own for a moment. */
static ritz_status publish(sink *out)
{
    if (fsync(out->descriptor) != 0)
        return cannot_write();
    if (!*out->draft && link_draft(out, out->target))
        return RITZ_OK;
    if (!*out->draft)
        TRY(name_draft(out));
    if (rename(out->draft, out->target) != 0)
        return cannot_write();
    *out->draft = '\0';
    return RITZ_OK;
}

static bool is_stream(const struct stat *about)
{
    return !S_ISREG(about->st_mode) && !S_ISDIR(about->st_mode);
}

ritz_status sink_open(scope *s, const char *path, bool compressed, sink **result)
{
    sink *out = *result = NEW_ZEROS(s, sink, 1);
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
        TRY(open_draft(out));
    if (out->descriptor < 0)
        return cannot_write();
    if (exists && out->replaces)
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
    if (closed != Z_OK)
        return cannot_write();
    return out->replaces ? publish(out) : RITZ_OK;
}

ritz_status sink_check(const char *path)
{
    LOCAL_SCOPE(temporary);
    sink *out = NULL;
    struct stat about;
    /* Opening a pipe and closing it again would end its reader. */
    return stat(path, &about) == 0 && is_stream(&about) ? RITZ_OK : sink_open(&temporary, path, false, &out);
}
