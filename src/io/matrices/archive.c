#include "io/matrices/archive.h"

#include <omp.h>
#include <stdio.h>
#include <zlib.h>

#include "base/arithmetic.h"

enum { BEST_RATIO = 1 << 20, MOST_READERS = 16, BYTES_A_READER = 4 << 20, CACHED_BYTES = 256 << 10 };

typedef struct {
    const archive *archive;
    zip_file_t *file;
    zip_stat_t about;
    int64_t position;
    uLong sum; /* of the bytes so far, for a member that threads may share */
} member;

static ritz_status refuse_zip(zip_error_t *error)
{
    return FAIL(zip_error_code_zip(error) == ZIP_ER_MEMORY ? RITZ_NO_MEMORY : RITZ_BAD_INPUT,
                "the zip archive is truncated or corrupt: %s", zip_error_strerror(error));
}

static void close_archive(void *owner, void *zip)
{
    (void)owner;
    zip_discard(zip);
}

static void close_member(void *owner, void *file)
{
    (void)owner;
    zip_fclose(file);
}

ritz_status archive_open(source *in, archive *z)
{
    zip_error_t error;
    if (!in->plain_path)
        TRY(source_load(in));
    *z = (archive){.path = in->plain_path, .bytes = in->plain_path ? in->likely_bytes : in->end - in->at};
    zip_error_init(&error);
    zip_source_t *bytes = z->path ? zip_source_file_create(z->path, 0, -1, &error)
                                  : zip_source_buffer_create(in->at, (zip_uint64_t)z->bytes, 0, &error);
    z->zip = bytes ? zip_open_from_source(bytes, ZIP_RDONLY, &error) : NULL;
    const ritz_status status =
        z->zip ? scope_adopt(in->memory, close_archive, NULL, z->zip) : refuse_zip(&error);
    if (!z->zip)
        zip_source_free(bytes);
    zip_error_fini(&error);
    return status;
}

bool archive_has(const archive *z, const char *name)
{
    return zip_name_locate(z->zip, name, 0) >= 0;
}

/* It reads on to the very end, where libzip checks the sum. */
static ritz_status fetch_in_turn(void *stream, char *bytes, int64_t wanted, int64_t *got)
{
    zip_file_t *file = ((member *)stream)->file;
    *got = 0;
    for (zip_int64_t more = 1; more > 0 && *got < wanted; *got += more) {
        more = zip_fread(file, bytes + *got, (zip_uint64_t)(wanted - *got));
        if (more < 0)
            return refuse_zip(zip_file_get_error(file));
    }
    return RITZ_OK;
}

/* No handle of libzip serves two threads, so this takes its own. */
static bool read_stretch(const member *m, int64_t first, int64_t count, char *bytes, uLong *sum)
{
    zip_t *zip = zip_open(m->archive->path, ZIP_RDONLY, NULL);
    zip_file_t *file = zip ? zip_fopen_index(zip, m->about.index, 0) : NULL;
    bool is_whole = file && zip_fseek(file, first, SEEK_SET) == 0;
    for (int64_t done = 0; is_whole && done < count; done += CACHED_BYTES) {
        const int64_t piece = least(CACHED_BYTES, count - done);
        is_whole = zip_fread(file, bytes + done, (zip_uint64_t)piece) == piece;
        *sum = crc32_z(*sum, (const Bytef *)bytes + done, (size_t)piece);
    }
    if (file)
        zip_fclose(file);
    if (zip)
        zip_discard(zip);
    return is_whole;
}

/* For a member that is not compressed. One core would copy and sum it more slowly than a disk delivers it. */
static ritz_status fetch_side_by_side(void *stream, char *bytes, int64_t wanted, int64_t *got)
{
    member *m = stream;
    const int64_t count = *got = least(wanted, (int64_t)m->about.size - m->position);
    const int readers =
        (int)most(1, least(least(omp_get_max_threads(), MOST_READERS), count / BYTES_A_READER));
    uLong sums[MOST_READERS] = {0};
    bool is_whole = true;
#pragma omp parallel for reduction(&& : is_whole) if (readers > 1)
    for (int r = 0; r < readers; r++) {
        const int64_t first = count * r / readers;
        is_whole = read_stretch(m, m->position + first, count * (r + 1) / readers - first, bytes + first,
                                &sums[r]) &&
                   is_whole;
    }
    for (int r = 0; r < readers; r++)
        m->sum = crc32_combine(m->sum, sums[r], count * (r + 1) / readers - count * r / readers);
    m->position += count;
    if (!is_whole || (m->position == (int64_t)m->about.size && m->sum != m->about.crc))
        return FAIL(RITZ_BAD_INPUT, "the zip archive is truncated or corrupt, in %s", m->about.name);
    return RITZ_OK;
}

ritz_status archive_open_member(scope *s, const archive *z, const char *name, source *in)
{
    member *m = NEW(s, member, 1);
    TRY(s->status);
    *m = (member){.archive = z};
    if (zip_stat(z->zip, name, 0, &m->about) != 0)
        return FAIL(RITZ_BAD_INPUT, "the archive lacks %s", name);
    m->file = zip_fopen(z->zip, name, 0);
    if (!m->file)
        return refuse_zip(zip_get_error(z->zip));
    TRY(scope_adopt(s, close_member, NULL, m->file));
    const bool is_shared = z->path && m->about.comp_method == ZIP_CM_STORE &&
                           m->about.size > (zip_uint64_t)2 * BYTES_A_READER &&
                           m->about.size <= (zip_uint64_t)z->bytes;
    return source_start(s, is_shared ? fetch_side_by_side : fetch_in_turn, m,
                        fmin((double)m->about.size, (double)z->bytes * BEST_RATIO), in);
}
