#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "io/entries.h"
#include "io/format.h"
#include "io/matrices/matrix_market.h"

static const char banner[] = "MatrixMarket";

bool matrix_market_recognizes(const source *in)
{
    const char *at = in->at + strspn(in->at, "\xef\xbb\xbf \t\r\n");
    return *at == '%' && strncasecmp(at + strspn(at, "% "), banner, strlen(banner)) == 0;
}

static ritz_status refuse_word(const text_reader *text, span word, const char *expected)
{
    char quoted[QUOTE_BYTES];
    return FAIL(RITZ_BAD_INPUT, "line %" PRId64 ": the banner has '%s' where it needs %s", text->line,
                span_quote(word, quoted), expected);
}

static ritz_status parse_banner(const text_reader *text, span line, market_header *h)
{
    while (line.at < line.end && (*line.at == '%' || is_blank(*line.at)))
        line.at++;
    const span name = span_take_word(&line), object = span_take_word(&line), layout = span_take_word(&line);
    const span field = span_take_word(&line), symmetry = span_take_word(&line);
    if (!span_is(name, banner))
        return refuse_word(text, name, "%%MatrixMarket");
    if (!span_is(object, "matrix"))
        return refuse_word(text, object, "matrix");
    h->has_indices = span_is(layout, "coordinate");
    if (!h->has_indices && !span_is(layout, "array"))
        return refuse_word(text, layout, "coordinate or array");
    h->is_complex = span_is(field, "complex");
    h->has_values = h->is_complex || span_is(field, "real") || span_is(field, "double") ||
                    span_is(field, "integer") || span_is(field, "unsigned-integer");
    if (!h->has_values && !(h->has_indices && span_is(field, "pattern")))
        return refuse_word(text, field,
                           h->has_indices ? "real, complex, integer or pattern" : "real, complex or integer");
    h->conjugates = span_is(symmetry, "hermitian");
    if (span_is(symmetry, "symmetric") || h->conjugates)
        h->mirror = MIRROR_SYMMETRIC;
    else if (span_is(symmetry, "skew-symmetric"))
        h->mirror = MIRROR_SKEW;
    else if (!span_is(symmetry, "general"))
        return refuse_word(text, symmetry, "general, symmetric, skew-symmetric or hermitian");
    return RITZ_OK;
}

static ritz_status parse_sizes(const source *in, span line, market_header *h)
{
    const bool parsed = span_take_integer(&line, &h->rows) && span_take_integer(&line, &h->columns) &&
                        (!h->has_indices || span_take_integer(&line, &h->entries));
    if (!parsed || !market_is_comment(&line) || h->entries < 0)
        return FAIL(RITZ_BAD_INPUT, "the size line must hold the numbers of rows%s, separated by blanks",
                    h->has_indices ? ", columns and entries" : " and columns");
    TRY(matrix_check_shape(h->rows, h->columns));
    if (h->mirror && h->rows != h->columns)
        return FAIL(RITZ_BAD_INPUT,
                    "a matrix with symmetry must be square, and this is %" PRId64 " x %" PRId64, h->rows,
                    h->columns);
    if (!h->has_indices)
        h->entries = h->mirror ? h->rows * (h->rows + h->mirror) / 2 : h->rows * h->columns;
    const double shortest_line = 4 * h->has_indices + 2 * h->has_values;
    if ((double)h->entries * shortest_line > in->most_bytes)
        return FAIL(RITZ_BAD_INPUT,
                    "the header promises %" PRId64 " entries, more than the file can hold: it is truncated, "
                    "or the header is wrong",
                    h->entries);
    return RITZ_OK;
}

ritz_status market_read_header(text_reader *text, market_header *h)
{
    span line;
    do {
        TRY(text_next_line(text, &line));
        span_skip_blanks(&line);
    } while (line.at && line.at == line.end);
    if (!line.at)
        return FAIL(RITZ_BAD_INPUT, "the file is blank");
    TRY(parse_banner(text, line, h));
    do {
        TRY(text_next_line(text, &line));
        if (!line.at)
            return FAIL(RITZ_BAD_INPUT, "line %" PRId64 ": the file is truncated before its size line",
                        text->line);
    } while (market_is_comment(&line));
    const ritz_status status = parse_sizes(text->in, line, h);
    return status == RITZ_OK ? RITZ_OK : FAIL(status, "line %" PRId64 ": %s", text->line, status_message());
}

ritz_status market_check_one_triangle(const triplets *t, bool is_complex)
{
    return entries_check_one_triangle(t, is_complex,
                                      "; make it 'general' if the file holds the whole matrix");
}

static ritz_status read_coordinates(scope *s, text_reader *text, const market_header *h, matrix **a)
{
    LOCAL_SCOPE(temporary);
    triplets t;
    TRY(triplets_create(&temporary, h->rows, h->columns, h->entries, &t));
    if (h->is_complex) {
        TRY(memory_require(60.0 * (double)h->entries, "assembling the matrix"));
        t.value = NEW(&temporary, double, 2 * h->entries);
        TRY(temporary.status);
    }
    TRY(market_read_entries(text, h, &t));
    if (h->mirror)
        TRY(market_check_one_triangle(&t, h->is_complex));
    return h->is_complex ? pairs_assemble(s, &t, h->mirror, h->conjugates, a) : assemble(s, &t, h->mirror, a);
}

/* Arrays are listed by columns; with symmetry, from the diagonal or from just below it. */
static double array_entry(const market_header *h, const double *listed, int64_t i, int64_t j, int part)
{
    const int parts = part_count(h->is_complex);
    if (!h->mirror)
        return listed[(j * h->rows + i) * parts + part];
    const int64_t row = most(i, j), column = least(i, j), skipped = h->mirror == MIRROR_SKEW;
    if (skipped && i == j)
        return 0;
    const int64_t start = column * (h->rows - skipped) - column * (column - 1) / 2;
    const int mirror = part == 1 && h->conjugates ? -h->mirror : h->mirror;
    return (i < j ? mirror : 1) * listed[(start + row - column - skipped) * parts + part];
}

static ritz_status read_array(scope *s, text_reader *text, const market_header *h, matrix **a)
{
    LOCAL_SCOPE(temporary);
    const int parts = part_count(h->is_complex);
    TRY(memory_require(8 * parts * ((double)h->entries + (double)h->rows * (double)h->columns),
                       "reading the dense matrix"));
    triplets t = {.value = NEW(&temporary, double, parts * h->entries)};
    TRY(temporary.status);
    TRY(market_read_entries(text, h, &t));
    TRY(pairs_create_dense(s, h->rows, h->columns, h->is_complex, a));
    double *values = (*a)->values;
#pragma omp parallel for
    for (int64_t i = 0; i < h->rows; i++)
        for (int part = 0; part < parts; part++)
            for (int64_t j = 0; j < h->columns; j++)
                values[(i * h->columns + j) * parts + part] = array_entry(h, t.value, i, j, part);
    (*a)->symmetric = h->mirror == MIRROR_SYMMETRIC;
    return RITZ_OK;
}

ritz_status matrix_market_read(scope *s, source *in, matrix **a)
{
    text_reader text = text_start(in);
    market_header h = {0};
    TRY(market_read_header(&text, &h));
    return h.has_indices ? read_coordinates(s, &text, &h, a) : read_array(s, &text, &h, a);
}
