/* CSR as scipy.sparse.load_npz reads it. The archive is put together in memory. */
#include <stdio.h>
#include <zip.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "io/entries.h"
#include "io/format.h"
#include "io/matrices/npy.h"

enum { CHUNK_BYTES = 1 << 20, FIXED_DATE = 1000000000 };

typedef struct {
    const char *name, *type;
    const void *items;
    int64_t count, size; /* a count of -1 is a scalar */
    char header[NPY_HEADER_BYTES];
} member;

static ritz_status failed(zip_error_t *error)
{
    return FAIL(RITZ_NO_MEMORY, "cannot put the zip archive together: %s",
                error ? zip_error_strerror(error) : "out of memory");
}

static void free_buffer(void *owner, void *buffer)
{
    (void)owner;
    zip_source_free(buffer);
}

static bool add_member(zip_t *zip, member *m)
{
    char shape[32] = "";
    if (m->count >= 0)
        snprintf(shape, sizeof shape, "%" PRId64 ",", m->count);
    npy_print_header(m->header, m->type, shape);
    zip_buffer_fragment_t parts[] = {
        {(zip_uint8_t *)m->header, sizeof m->header},
        {(zip_uint8_t *)m->items, (zip_uint64_t)(m->size * (m->count < 0 ? 1 : m->count))}};
    zip_source_t *content = zip_source_buffer_fragment(zip, parts, m->count == 0 ? 1 : 2, 0);
    const zip_int64_t index = content ? zip_file_add(zip, m->name, content, 0) : -1;
    if (index < 0)
        zip_source_free(content);
    return index >= 0 && zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0 &&
           zip_file_set_mtime(zip, (zip_uint64_t)index, FIXED_DATE, 0) == 0;
}

static ritz_status pack(zip_source_t *buffer, const matrix *a)
{
    const int64_t shape[] = {a->rows, a->columns}, entries = matrix_entries(a);
    const int64_t value_bytes = a->is_complex ? 16 : 8;
    member members[] = {{"format.npy", "S3", "csr", -1, 3, ""},
                        {"shape.npy", "i8", shape, 2, 8, ""},
                        {"indptr.npy", "i8", a->offsets, a->rows + 1, 8, ""},
                        {"indices.npy", "i4", a->indices, entries, 4, ""},
                        {"data.npy", a->is_complex ? "c16" : "f8", a->values, entries, value_bytes, ""}};
    TRY(memory_require((double)(4 + value_bytes) * (double)entries + 8 * (double)a->rows,
                       "writing the archive"));
    zip_t *zip = zip_open_from_source(buffer, ZIP_TRUNCATE, NULL);
    if (!zip)
        return failed(NULL);
    zip_source_keep(buffer);
    bool packed = true;
    for (int i = 0; packed && i < LENGTH(members); i++)
        packed = add_member(zip, &members[i]);
    if (packed && zip_close(zip) == 0)
        return RITZ_OK;
    const ritz_status status = failed(zip_get_error(zip));
    zip_discard(zip);
    return status;
}

static ritz_status drop_zeros(scope *s, const matrix *a, matrix **sparse)
{
    LOCAL_SCOPE(temporary);
    entry_list e;
    TRY(entries_create_typed(&temporary, a->rows, a->columns, a->is_complex, &e));
    for (int64_t p = 0; p < matrix_entries(a); p++) {
        const double *parts = a->values + p * part_count(a->is_complex);
        if (!parts_are_zero(parts, a->is_complex))
            TRY(entries_add_parts(&e, p / a->columns, p % a->columns, parts));
    }
    return entries_assemble(s, &e, MIRROR_NONE, sparse);
}

ritz_status npz_write(sink *out, const matrix *a)
{
    LOCAL_SCOPE(temporary);
    matrix *sparse = NULL;
    if (a->kind == MATRIX_DENSE)
        TRY(drop_zeros(&temporary, a, &sparse));
    char *chunk = NEW(&temporary, char, CHUNK_BYTES);
    zip_source_t *buffer = zip_source_buffer_create(NULL, 0, 0, NULL);
    if (!buffer)
        return failed(NULL);
    TRY(scope_adopt(&temporary, free_buffer, NULL, buffer));
    TRY(pack(buffer, sparse ? sparse : a));
    if (zip_source_open(buffer) != 0)
        return failed(zip_source_error(buffer));
    for (zip_int64_t got = 1; got > 0;) {
        got = zip_source_read(buffer, chunk, CHUNK_BYTES);
        TRY(got < 0 ? failed(zip_source_error(buffer)) : sink_write(out, chunk, got));
    }
    return RITZ_OK;
}
