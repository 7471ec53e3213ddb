#include "io/io.h"

#include <string.h>
#include <strings.h>

#include "base/arithmetic.h"
#include "io/format.h"

typedef struct {
    const char *name; /* also its ending */
    bool (*recognizes)(const source *in);
    ritz_status (*read)(scope *s, source *in, matrix **a);
    ritz_status (*write)(sink *out, const matrix *a);
} file_format;

static const file_format formats[] = {
    {"mtx", matrix_market_recognizes, matrix_market_read, matrix_market_write},
    {"npy", npy_recognizes, npy_read, npy_write},
};

static ritz_status name_file(const char *path, ritz_status status)
{
    return status == RITZ_OK ? RITZ_OK : FAIL(status, "%s: %s", path, status_message());
}

static ritz_status choose_for_input(const source *in, const char *name, const file_format **format)
{
    for (*format = formats; *format < formats + LENGTH(formats); ++*format)
        if (name ? strcmp(name, (*format)->name) == 0 : (*format)->recognizes(in))
            return RITZ_OK;
    if (name)
        return FAIL(RITZ_BAD_INPUT, "there is no input format '%s'; there are mtx and npy", name);
    if (source_starts_with(in, "\xff\xfe") || source_starts_with(in, "\xfe\xff"))
        return FAIL(RITZ_BAD_INPUT, "the text is encoded as UTF-16; save it as UTF-8 or ASCII");
    return FAIL(RITZ_BAD_INPUT,
                "line 1: the format is unknown: there is no %%%%MatrixMarket banner, and no .npy header");
}

static ritz_status read_file(scope *s, const char *path, const char *name, matrix **a)
{
    LOCAL_SCOPE(temporary);
    source in;
    const file_format *format = NULL;
    TRY(source_open(&temporary, path, &in));
    if (in.at == in.end)
        return FAIL(RITZ_BAD_INPUT, "the file is empty");
    TRY(choose_for_input(&in, name, &format));
    TRY(format->read(s, &in, a));
    TRY(matrix_check_finite(*a));
    (*a)->name = scope_format(s, "%s", path);
    return s->status;
}

ritz_status io_read(scope *s, const char *path, const char *format, matrix **a)
{
    return name_file(path, read_file(s, path, format, a));
}

/* Shortens `length` by the ending, if the path has it. */
static bool strip_ending(const char *path, size_t *length, const char *ending)
{
    const size_t size = strlen(ending);
    if (*length <= size || path[*length - size - 1] != '.' ||
        strncasecmp(path + *length - size, ending, size) != 0)
        return false;
    *length -= size + 1;
    return true;
}

static ritz_status choose_for_output(const char *path, const file_format **format, bool *compressed)
{
    size_t length = strlen(path);
    *compressed = strip_ending(path, &length, "gz");
    for (*format = formats; *format < formats + LENGTH(formats); ++*format)
        if (strip_ending(path, &length, (*format)->name))
            return RITZ_OK;
    return FAIL(RITZ_BAD_INPUT,
                "the ending names no format that can be written; use .mtx or .npy, and add .gz to compress");
}

/* With no matrix it stops short of writing. */
static ritz_status write_file(const matrix *a, const ritz_headings *headings, const char *path)
{
    LOCAL_SCOPE(temporary);
    const file_format *format = NULL;
    bool compressed = false;
    sink *out = NULL;
    size_t length = strlen(path);
    compressed = strip_ending(path, &length, "gz");
    const int separator = strip_ending(path, &length, "csv")   ? ','
                          : strip_ending(path, &length, "tsv") ? '\t'
                                                               : 0;
    if (!separator)
        TRY(choose_for_output(path, &format, &compressed));
    if (!a)
        return sink_check(path);
    if (a->kind == MATRIX_CALLBACK)
        return FAIL(RITZ_BAD_INPUT, "a callback has no entries to write");
    TRY(sink_open(&temporary, path, compressed, &out));
    TRY(format ? format->write(out, a) : csv_write(out, a, headings, (char)separator));
    return sink_commit(out);
}

ritz_status io_write(const matrix *a, const ritz_headings *headings, const char *path)
{
    return name_file(path, write_file(a, headings, path));
}

ritz_status io_check_output(const char *path)
{
    return name_file(path, write_file(NULL, NULL, path));
}

static ritz_status write_text(const char *text, int64_t bytes, const char *path)
{
    LOCAL_SCOPE(temporary);
    size_t length = strlen(path);
    sink *out = NULL;
    TRY(sink_open(&temporary, path, strip_ending(path, &length, "gz"), &out));
    TRY(sink_write(out, text, bytes));
    return sink_commit(out);
}

ritz_status io_write_text(const char *text, int64_t bytes, const char *path)
{
    return name_file(path, text ? write_text(text, bytes, path) : sink_check(path));
}
