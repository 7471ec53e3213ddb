/* Chooses the format of an output by its ending. */
#include <string.h>

#include "base/arithmetic.h"
#include "io/format.h"
#include "io/io.h"
#include "io/meshes/meshes.h"

typedef struct {
    const char *ending;
    ritz_status (*write)(sink *out, const matrix *a);
    char separator; /* of a table, which has no `write` */
} output_format;

static const output_format formats[] = {
    {"mtx", matrix_market_write, 0},
    {"npy", npy_write, 0},
    {"npz", npz_write, 0},
    {"csv", NULL, ','},
    {"tsv", NULL, '\t'},
};

/* With no matrix it stops short of writing. */
static ritz_status write_file(const matrix *a, const ritz_headings *headings, const char *path)
{
    LOCAL_SCOPE(temporary);
    const file_name name = name_split(path);
    const output_format *format = formats;
    while (format < formats + LENGTH(formats) && !span_is(name.ending, format->ending))
        format++;
    if (format == formats + LENGTH(formats))
        return FAIL(RITZ_BAD_INPUT,
                    "the ending names no format that can be written; use .mtx, .npy, .npz, .csv or "
                    ".tsv, and add .gz to compress");
    if (!a)
        return sink_check(path);
    if (a->kind == MATRIX_CALLBACK)
        return FAIL(RITZ_BAD_INPUT, "a callback has no entries to write");
    sink *out = NULL;
    TRY(sink_open(&temporary, path, name.is_compressed, &out));
    TRY(format->write ? format->write(out, a) : csv_write(out, a, headings, format->separator));
    return sink_commit(out);
}

ritz_status io_write(const matrix *a, const ritz_headings *headings, const char *path)
{
    return name_file(path, write_file(a, headings, path));
}

static ritz_status write_dmig(const named_matrices *given, const char *path)
{
    LOCAL_SCOPE(temporary);
    sink *out = NULL;
    TRY(sink_open(&temporary, path, name_split(path).is_compressed, &out));
    TRY(dmig_write(out, given));
    return sink_commit(out);
}

ritz_status io_write_dmig(const named_matrices *given, const char *path)
{
    return name_file(path, write_dmig(given, path));
}

ritz_status io_check_output(const char *path)
{
    return name_file(path, write_file(NULL, NULL, path));
}

static ritz_status write_mesh(const placement *p, const ritz_shapes *shapes, const char *path)
{
    LOCAL_SCOPE(temporary);
    const file_name name = name_split(path);
    sink *out = NULL;
    if (!span_is(name.ending, "vtu"))
        return FAIL(RITZ_BAD_INPUT, "a mesh is written as a .vtu file, so its name must end in that");
    TRY(sink_open(&temporary, path, name.is_compressed, &out));
    TRY(vtu_write(out, p, shapes));
    return sink_commit(out);
}

ritz_status io_write_mesh(const placement *p, const ritz_shapes *shapes, const char *path)
{
    return name_file(path, write_mesh(p, shapes, path));
}

static ritz_status write_text(const char *text, int64_t bytes, const char *path)
{
    LOCAL_SCOPE(temporary);
    sink *out = NULL;
    TRY(sink_open(&temporary, path, name_split(path).is_compressed, &out));
    TRY(sink_write(out, text, bytes));
    return sink_commit(out);
}

ritz_status io_write_text(const char *text, int64_t bytes, const char *path)
{
    return name_file(path, text ? write_text(text, bytes, path) : sink_check(path));
}
