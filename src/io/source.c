#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/arithmetic.h"

enum {
    BYTES_PER_THREAD = 1 << 20, /* parsed while they are still in the cache */
    MOST_THREADS = 64,
    BEST_DEFLATE_RATIO = 1032
};

static void close_file(void *owner, void *file)
{
    (void)owner;
    gzclose(file);
}

ritz_status source_open(scope *s, const char *path, source *in)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(RITZ_BAD_INPUT, "cannot open it: %m");
    struct stat about;
    const bool is_regular = fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode);
    *in = (source){.file = gzdopen(descriptor, "rb"),
                   .capacity = BYTES_PER_THREAD * (1 + least(omp_get_max_threads(), MOST_THREADS))};
    if (!in->file) {
        close(descriptor);
        return FAIL(RITZ_NO_MEMORY, "out of memory");
    }
    TRY(scope_adopt(s, close_file, NULL, in->file));
    in->at = in->end = in->window = NEW(s, char, in->capacity + 1);
    TRY(s->status);
    TRY(source_refill(in));
    in->most_bytes =
        is_regular ? (double)about.st_size * (gzdirect(in->file) ? 1 : BEST_DEFLATE_RATIO) : INFINITY;
    return RITZ_OK;
}

ritz_status source_refill(source *in)
{
    const int64_t kept = in->end - in->at;
    memmove(in->window, in->at, (size_t)kept);
    const int got = gzread(in->file, in->window + kept, (unsigned)(in->capacity - kept));
    const int cause = errno;
    int error = Z_OK;
    gzerror(in->file, &error);
    errno = cause;
    if (error == Z_ERRNO)
        return FAIL(cause == EISDIR ? RITZ_BAD_INPUT : RITZ_IO_ERROR, "cannot read it: %m");
    if (error == Z_MEM_ERROR)
        return FAIL(RITZ_NO_MEMORY, "out of memory");
    if (error != Z_OK)
        return FAIL(RITZ_BAD_INPUT, "the gzip data is %s", error == Z_BUF_ERROR ? "truncated" : "corrupt");
    in->at = in->window;
    in->end = in->window + kept + got;
    in->window[kept + got] = '\0';
    in->finished = kept + got < in->capacity;
    return RITZ_OK;
}

bool source_starts_with(const source *in, const char *text)
{
    return strncmp(in->at, text, strlen(text)) == 0;
}
