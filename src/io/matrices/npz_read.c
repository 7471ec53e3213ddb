/* A zip of .npy arrays: either one sparse matrix as SciPy saves it, or NumPy's arrays under their names. */
#include <zip.h>

#include "base/arithmetic.h"
#include "io/entries.h"
#include "io/format.h"
#include "io/matrices/catalogue.h"
#include "io/matrices/npy.h"

enum { BEST_RATIO = 1 << 20 };

typedef struct {
    zip_t *zip;
    scope *memory;
    int64_t bytes;
    entry_list entries;
    const matrix *data;
    int64_t block_columns; /* of BSR; -1 otherwise */
} archive;

bool npz_recognizes(const source *in)
{
    return source_starts_with(in, "PK\3\4") || source_starts_with(in, "PK\5\6");
}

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

static ritz_status open_archive(source *in, archive *z)
{
    TRY(source_load(in));
    *z = (archive){.memory = in->memory, .bytes = in->end - in->at};
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *bytes = zip_source_buffer_create(in->at, (zip_uint64_t)z->bytes, 0, &error);
    z->zip = bytes ? zip_open_from_source(bytes, ZIP_RDONLY, &error) : NULL;
    const ritz_status status =
        z->zip ? scope_adopt(in->memory, close_archive, NULL, z->zip) : refuse_zip(&error);
    if (!z->zip)
        zip_source_free(bytes);
    zip_error_fini(&error);
    return status;
}

/* It reads on to the very end, where libzip checks the sum. */
static ritz_status fetch_member(void *file, char *bytes, int64_t wanted, int64_t *got)
{
    *got = 0;
    for (zip_int64_t more = 1; more > 0 && *got < wanted; *got += more) {
        more = zip_fread(file, bytes + *got, (zip_uint64_t)(wanted - *got));
        if (more < 0)
            return refuse_zip(zip_file_get_error(file));
    }
    return RITZ_OK;
}

static bool has(const archive *z, const char *member_name)
{
    return zip_name_locate(z->zip, member_name, 0) >= 0;
}

static ritz_status open_member(const archive *z, scope *s, const char *member_name, source *in)
{
    zip_stat_t about;
    if (zip_stat(z->zip, member_name, 0, &about) != 0)
        return FAIL(RITZ_BAD_INPUT, "the archive lacks %s", member_name);
    zip_file_t *file = zip_fopen(z->zip, member_name, 0);
    if (!file)
        return refuse_zip(zip_get_error(z->zip));
    TRY(scope_adopt(s, close_member, NULL, file));
    return source_start(s, fetch_member, file, fmin((double)about.size, (double)z->bytes * BEST_RATIO), in);
}

static ritz_status read_array(const archive *z, const char *member_name, int64_t *depth, const matrix **array)
{
    LOCAL_SCOPE(temporary);
    source in;
    npy_header h = {0};
    matrix *values = NULL;
    TRY(open_member(z, &temporary, member_name, &in));
    TRY(npy_read_header(&in, &h));
    TRY(npy_read_values(z->memory, &in, h, &values));
    *array = values;
    if (depth)
        *depth = h.depth;
    else if (h.type.kind == 'f' && matrix_entries(values) > 0)
        return FAIL(RITZ_BAD_INPUT, "%s does not hold integers", member_name);
    return RITZ_OK;
}

static ritz_status read_layout(const archive *z, char layout[4])
{
    LOCAL_SCOPE(temporary);
    source in;
    npy_header h = {0};
    TRY(open_member(z, &temporary, "format.npy", &in));
    TRY(npy_read_header(&in, &h));
    for (int length = 0; in.at < in.end && length < 3; in.at++)
        if (*in.at)
            layout[length++] = *in.at;
    return RITZ_OK;
}

static ritz_status mismatch(void)
{
    return FAIL(RITZ_BAD_INPUT, "the arrays of the sparse matrix do not fit each other");
}

static int64_t index_at(const matrix *array, int64_t p)
{
    return binary_whole(array->values[p]);
}

static ritz_status add_block(archive *z, int64_t i, int64_t j, int64_t p)
{
    const int64_t size = z->data->columns, width = most(z->block_columns, 1), height = size / width;
    if (j < 0 || j > INT32_MAX)
        return mismatch();
    for (int64_t q = 0; q < size; q++)
        TRY(entries_add(&z->entries, i * height + q / width, j * width + q % width,
                        z->data->values[p * size + q]));
    return RITZ_OK;
}

static ritz_status read_compressed(archive *z, bool by_columns)
{
    const matrix *starts = NULL, *indices = NULL;
    TRY(read_array(z, "indptr.npy", NULL, &starts));
    TRY(read_array(z, "indices.npy", NULL, &indices));
    const int64_t lines = matrix_entries(starts) - 1, count = least(matrix_entries(indices), z->data->rows);
    const int64_t height = z->block_columns > 0 ? z->data->columns / z->block_columns : 1;
    if (lines < 0 || lines > INT32_MAX ||
        lines * height != (by_columns ? z->entries.columns : z->entries.rows) || index_at(starts, 0) != 0 ||
        (z->block_columns <= 0 && z->data->columns != 1) || (by_columns && z->block_columns > 0))
        return mismatch();
    for (int64_t i = 0; i < lines; i++) {
        if (index_at(starts, i + 1) < index_at(starts, i) || index_at(starts, i + 1) > count)
            return mismatch();
        for (int64_t p = index_at(starts, i); p < index_at(starts, i + 1); p++)
            TRY(by_columns ? entries_add(&z->entries, index_at(indices, p), i, z->data->values[p])
                           : add_block(z, i, index_at(indices, p), p));
    }
    return RITZ_OK;
}

static ritz_status read_coordinates(archive *z)
{
    const bool is_joined = has(z, "coords.npy");
    const matrix *rows = NULL, *columns = NULL;
    TRY(read_array(z, is_joined ? "coords.npy" : "row.npy", NULL, &rows));
    columns = rows;
    if (!is_joined)
        TRY(read_array(z, "col.npy", NULL, &columns));
    const int64_t count = matrix_entries(z->data), skipped = is_joined ? count : 0;
    if (matrix_entries(rows) != skipped + count || matrix_entries(columns) != skipped + count)
        return mismatch();
    for (int64_t p = 0; p < count; p++)
        TRY(entries_add(&z->entries, index_at(rows, p), index_at(columns, skipped + p), z->data->values[p]));
    return RITZ_OK;
}

static ritz_status read_diagonals(archive *z)
{
    const matrix *offsets = NULL;
    TRY(read_array(z, "offsets.npy", NULL, &offsets));
    if (matrix_entries(offsets) != z->data->rows)
        return mismatch();
    for (int64_t d = 0; d < z->data->rows; d++) {
        for (int64_t j = 0; j < least(z->data->columns, z->entries.columns); j++) {
            const int64_t i = j - index_at(offsets, d);
            if (i >= 0 && i < z->entries.rows && matrix_entry(z->data, d, j) != 0)
                TRY(entries_add(&z->entries, i, j, matrix_entry(z->data, d, j)));
        }
    }
    return RITZ_OK;
}

static ritz_status read_sparse(scope *s, archive *z, matrix **a)
{
    char text[4] = {0};
    const matrix *shape = NULL;
    TRY(read_layout(z, text));
    TRY(read_array(z, "shape.npy", NULL, &shape));
    if (matrix_entries(shape) != 2)
        return FAIL(RITZ_BAD_INPUT, "the sparse array does not have two dimensions");
    TRY(entries_create(z->memory, index_at(shape, 0), index_at(shape, 1), &z->entries));
    TRY(read_array(z, "data.npy", &z->block_columns, &z->data));
    const span layout = {text, text + 3};
    if (!span_is_any(layout, "csr|csc|bsr|coo|dia"))
        return FAIL(RITZ_BAD_INPUT, "the sparse format '%s' is none of csr, csc, bsr, coo and dia",
                    QUOTED(layout));
    TRY(span_is(layout, "coo")   ? read_coordinates(z)
        : span_is(layout, "dia") ? read_diagonals(z)
                                 : read_compressed(z, span_is(layout, "csc")));
    return entries_assemble(s, &z->entries, MIRROR_NONE, a);
}

ritz_status npz_read(scope *s, source *in, matrix **a)
{
    archive z;
    TRY(open_archive(in, &z));
    if (has(&z, "xl/workbook.xml") || has(&z, "content.xml"))
        return FAIL(RITZ_BAD_INPUT, "this is a spreadsheet's own file; save the sheet as CSV");
    if (!in->member && has(&z, "format.npy") && has(&z, "shape.npy"))
        return read_sparse(s, &z, a);
    catalogue c = {.wanted = in->member};
    const char *chosen = NULL;
    for (zip_int64_t i = 0; i < zip_get_num_entries(z.zip, 0); i++) {
        const char *name = zip_get_name(z.zip, (zip_uint64_t)i, 0), *dot = name ? strrchr(name, '.') : NULL;
        if (dot && strcmp(dot, ".npy") == 0 && catalogue_offer(&c, (span){name, dot}))
            chosen = name;
    }
    if (c.count == 0)
        return FAIL(RITZ_BAD_INPUT, "the zip archive holds no .npy arrays; unpack it first");
    TRY(catalogue_check(&c));
    source member;
    TRY(open_member(&z, in->memory, chosen, &member));
    return npy_read(s, &member, a);
}
