#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/arithmetic.h"
#include "io/list.h"

enum {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    BYTES_PER_THREAD = 1 << 8, /* so that short inputs cross the window's edge */
#else
    BYTES_PER_THREAD = 1 << 20, /* parsed while they are still in the cache */
#endif
    MOST_THREADS = 64,
    BEST_DEFLATE_RATIO = 1032
};

static void close_file(void *owner, void *file)
{
    (void)owner;
    gzclose(file);
}

static ritz_status fetch_from_file(void *file, char *bytes, int64_t wanted, int64_t *got)
{
    *got = (int64_t)gzfread(bytes, 1, (size_t)wanted, file);
    const int cause = errno;
    int error = Z_OK;
    gzerror(file, &error);
    errno = cause;
    if (error == Z_ERRNO)
        return FAIL(cause == EISDIR ? RITZ_BAD_INPUT : RITZ_IO_ERROR, "cannot read it: %m");
    if (error == Z_MEM_ERROR)
        return FAIL(RITZ_NO_MEMORY, "out of memory");
    if (error != Z_OK)
        return FAIL(RITZ_BAD_INPUT, "the gzip data is %s", error == Z_BUF_ERROR ? "truncated" : "corrupt");
    return RITZ_OK;
}

ritz_status source_start(scope *s, source_fetch fetch, void *stream, double bytes, source *in)
{
    *in = (source){.memory = s,
                   .fetch = fetch,
                   .stream = stream,
                   .capacity = BYTES_PER_THREAD * (1 + least(omp_get_max_threads(), MOST_THREADS)),
                   .most_bytes = bytes,
                   .path = "",
                   .format = ""};
    in->at = in->end = in->window = NEW(s, char, in->capacity + 1);
    TRY(s->status);
    return source_refill(in);
}

ritz_status source_open(scope *s, const char *path, source *in)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL(RITZ_BAD_INPUT, "cannot open it: %m");
    struct stat about;
    const bool is_regular = fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode);
    gzFile file = gzdopen(descriptor, "rb");
    if (!file) {
        close(descriptor);
        return FAIL(RITZ_NO_MEMORY, "out of memory");
    }
    TRY(scope_adopt(s, close_file, NULL, file));
    TRY(source_start(s, fetch_from_file, file, INFINITY, in));
    in->path = path;
    if (is_regular) {
        in->likely_bytes = about.st_size;
        in->plain_path = gzdirect(file) ? path : NULL;
        in->most_bytes = (double)about.st_size * (gzdirect(file) ? 1 : BEST_DEFLATE_RATIO);
    }
    return RITZ_OK;
}

ritz_status source_refill(source *in)
{
    if (in->finished)
        return RITZ_OK;
    const int64_t kept = in->end - in->at;
    int64_t got = 0;
    memmove(in->window, in->at, (size_t)kept);
    TRY(in->fetch(in->stream, in->window + kept, in->capacity - kept, &got));
    in->at = in->window;
    in->end = in->window + kept + got;
    in->window[kept + got] = '\0';
    in->finished = kept + got < in->capacity;
    return RITZ_OK;
}

ritz_status source_read(source *in, void *bytes, int64_t wanted, int64_t *got)
{
    const int64_t held = least(wanted, in->end - in->at);
    int64_t more = 0;
    memcpy(bytes, in->at, (size_t)held);
    in->at += held;
    if (held < wanted && !in->finished)
        TRY(in->fetch(in->stream, (char *)bytes + held, wanted - held, &more));
    *got = held + more;
    return source_refill(in);
}

ritz_status source_load(source *in)
{
    if (in->finished)
        return RITZ_OK;
    list *all = NEW_LIST(in->memory, char);
    TRY(in->memory->status);
    TRY(list_reserve(all, in->likely_bytes + in->capacity + 1));
    TRY(list_append(all, in->at, in->end - in->at));
    for (int64_t got = in->capacity; got == in->capacity; all->count += got) {
        TRY(list_reserve(all, in->capacity + 1));
        TRY(in->fetch(in->stream, ITEMS(all, char) + all->count, in->capacity, &got));
    }
    in->at = in->window = all->items;
    in->end = in->at + all->count;
    in->window[all->count] = '\0';
    in->finished = true;
    return RITZ_OK;
}

bool source_starts_with(const source *in, const char *text)
{
    return strncmp(in->at, text, strlen(text)) == 0;
}
