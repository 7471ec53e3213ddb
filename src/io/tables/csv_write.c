/* CSV and TSV, as RFC 4180 quotes them. Numbers read back exactly. */
#include <string.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/number.h"
#include "io/format.h"

/* A spreadsheet would run it. An apostrophe in front keeps it text. */
static bool looks_like_formula(const char *text)
{
    const char *end = text + strlen(text);
    double value = 0;
    return *text && strchr("=+-@\t\r", *text) && (number_parse(text, end, &value) != end || !isfinite(value));
}

static ritz_status write_text(sink *out, const char *text, char terminator)
{
    const bool is_quoted = strpbrk(text, "\",;\t\r\n") || *text == ' ' || *text == '#';
    TRY(sink_write(out, "\"", is_quoted));
    TRY(sink_write(out, "'", looks_like_formula(text)));
    for (const char *quote = NULL; (quote = strchr(text, '"')); text = quote + 1) {
        TRY(sink_write(out, text, quote + 1 - text));
        TRY(sink_write(out, "\"", 1));
    }
    TRY(sink_write(out, text, (int64_t)strlen(text)));
    TRY(sink_write(out, "\"", is_quoted));
    return sink_write(out, &terminator, 1);
}

static ritz_status write_titles(sink *out, const ritz_headings *headings, int64_t columns, char separator)
{
    for (int64_t j = -headings->key_count; j < columns; j++)
        TRY(write_text(out, j < 0 ? headings->key_titles[headings->key_count + j] : headings->columns[j],
                       (char)(j + 1 < columns ? separator : '\n')));
    return RITZ_OK;
}

/* A count is never written as 1e+05. */
static char *print_number(char *text, double value)
{
    const bool is_whole = value != 0 && fabs(value) < 1e15 && value == rint(value);
    return is_whole ? number_print_integer(text, (int64_t)value) : number_print(text, value);
}

/* A complex one is 1.5-2j, as NumPy reads it. */
static char *print_cell(char *text, const double *parts, bool is_complex)
{
    text = print_number(text, parts[0]);
    if (!is_complex)
        return text;
    if (!signbit(parts[1]))
        *text++ = '+';
    text = print_number(text, parts[1]);
    *text++ = 'j';
    return text;
}

ritz_status csv_write(sink *out, const matrix *a, const ritz_headings *headings, char separator)
{
    LOCAL_SCOPE(temporary);
    const int parts = part_count(a->is_complex);
    if (a->kind == MATRIX_SPARSE)
        TRY(memory_require(8 * parts * (double)a->rows * (double)a->columns,
                           "reading this matrix back from a table"));
    double *row = NEW(&temporary, double, parts * a->columns);
    char *text = NEW(&temporary, char, parts * a->columns * (NUMBER_BYTES + 1));
    TRY(temporary.status);
    if (headings && headings->columns)
        TRY(write_titles(out, headings, a->columns, separator));
    const int keys = headings ? headings->key_count : 0;
    for (int64_t i = 0; i < a->rows; i++) {
        for (int key = 0; key < keys; key++)
            TRY(write_text(out, headings->keys[i * keys + key],
                           (char)(key + 1 < keys || a->columns > 0 ? separator : '\n')));
        pairs_expand_row(a, i, row);
        char *end = text;
        for (int64_t j = 0; j < a->columns; j++) {
            end = print_cell(end, row + parts * j, a->is_complex);
            *end++ = (char)(j + 1 < a->columns ? separator : '\n');
        }
        TRY(sink_write(out, text, end - text));
    }
    return RITZ_OK;
}
