/* Harwell-Boeing and Rutherford-Boeing: four or five header lines, then column pointers, row indices and
 * values, each in its own Fortran format. Right-hand sides, which follow, are not read. */
#include <strings.h>

#include "base/arithmetic.h"
#include "io/binary.h"
#include "io/entries.h"
#include "io/format.h"
#include "io/matrices/fortran.h"

enum { POINTERS, INDICES, VALUES };

typedef struct {
    int64_t rows, columns, entries;
    bool has_values, is_complex, conjugates;
    mirror_rule mirror;
    fortran_format formats[3];
} boeing_header;

/* One of the three runs of numbers. */
typedef struct {
    text_reader *text;
    fortran_format format;
    int64_t left;
    int next, count;
    double values[MOST_FORTRAN_FIELDS];
} section;

static bool is_type(span word)
{
    return word.end - word.at == 3 && span_is_any((span){word.at, word.at + 1}, "r|c|p|i|q") &&
           span_is_any((span){word.at + 1, word.at + 2}, "s|u|h|z|r") &&
           span_is_any((span){word.at + 2, word.end}, "a|e");
}

bool harwell_boeing_recognizes(const source *in)
{
    char newline = 0;
    span text = peek_text(in, &newline), lines[4];
    for (int i = 0; i < LENGTH(lines); i++)
        lines[i] = span_trimmed(span_take_line(&text, newline));
    return is_type(span_take_word(&lines[2])) && lines[3].at < lines[3].end && *lines[3].at == '(';
}

static ritz_status next_line(text_reader *text, span *line)
{
    TRY(text_next_line(text, line));
    return line->at ? RITZ_OK : FAIL_AT(text->line, "the file is truncated");
}

static ritz_status parse_type(span line, boeing_header *h)
{
    const span type = span_take_word(&line);
    if (!is_type(type) || !span_take_integer(&line, &h->rows) || !span_take_integer(&line, &h->columns) ||
        !span_take_integer(&line, &h->entries) || h->entries < 0)
        return FAIL(RITZ_BAD_INPUT, "this line must hold a type such as RSA, then rows, columns and entries");
    const span field = {type.at, type.at + 1}, symmetry = {type.at + 1, type.at + 2};
    if (span_is((span){type.at + 2, type.end}, "e"))
        return FAIL(RITZ_BAD_INPUT, "the file holds element matrices, and only assembled ones are supported");
    h->has_values = span_is_any(field, "r|i|c");
    h->is_complex = span_is(field, "c");
    h->conjugates = span_is(symmetry, "h");
    h->mirror = span_is_any(symmetry, "s|h") ? MIRROR_SYMMETRIC
                : span_is(symmetry, "z")     ? MIRROR_SKEW
                                             : MIRROR_NONE;
    return matrix_check_shape(h->rows, h->columns);
}

static ritz_status parse_formats(span line, boeing_header *h)
{
    for (int i = POINTERS; i < VALUES + h->has_values; i++) {
        span_skip_blanks(&line);
        span text = {line.at, line.at};
        for (int depth = 0; text.end < line.end && (depth > 0 || text.end == text.at); text.end++)
            depth += (*text.end == '(') - (*text.end == ')');
        if (!fortran_parse_format(text, &h->formats[i]))
            return FAIL(RITZ_BAD_INPUT, "'%s' is not a Fortran format such as (10I8) or (4E20.12)",
                        QUOTED(line));
        line.at = text.end;
    }
    return RITZ_OK;
}

static ritz_status read_header(text_reader *text, boeing_header *h)
{
    span line;
    TRY(next_line(text, &line));
    TRY(next_line(text, &line));
    int64_t line_counts[5] = {0};
    for (int i = 0; i < LENGTH(line_counts); i++)
        if (!span_take_integer(&line, &line_counts[i]) && i < 3)
            return FAIL_AT(text->line, "this line must hold the numbers of lines in each part of the file");
    TRY(next_line(text, &line));
    TRY(at_line(text->line, parse_type(line, h)));
    TRY(next_line(text, &line));
    TRY(at_line(text->line, parse_formats(line, h)));
    return line_counts[4] > 0 ? next_line(text, &line) : RITZ_OK;
}

static ritz_status take(section *s, double *value)
{
    if (s->next == s->count) {
        span line;
        TRY(next_line(s->text, &line));
        s->next = 0;
        s->count = (int)least(s->left, s->format.count);
        s->left -= s->count;
        TRY(at_line(s->text->line, fortran_parse_line(line, &s->format, s->count, s->values)));
        fortran_next_line(&s->format);
    }
    *value = s->values[s->next++];
    return RITZ_OK;
}

static ritz_status read_pointers(text_reader *text, const boeing_header *h, list *starts)
{
    section s = {.text = text, .format = h->formats[POINTERS], .left = h->columns + 1};
    for (int64_t j = 0, previous = 0; j <= h->columns; j++) {
        double pointer = 0;
        TRY(take(&s, &pointer));
        const int64_t start = binary_whole(pointer) - 1;
        if (pointer != rint(pointer) || start < previous || (j == 0 && start != 0) ||
            (j == h->columns && start != h->entries))
            return FAIL_AT(text->line,
                           "the column pointers must rise from 1 to %" PRId64 ", and one is %.15g",
                           h->entries + 1, pointer);
        previous = start;
        TRY(list_append(starts, &start, 1));
    }
    return RITZ_OK;
}

static ritz_status read_indices(text_reader *text, const boeing_header *h, const int64_t *starts,
                                entry_list *e)
{
    section s = {.text = text, .format = h->formats[INDICES], .left = h->entries};
    for (int64_t j = 0; j < h->columns; j++) {
        for (int64_t p = starts[j]; p < starts[j + 1]; p++) {
            double row = 0;
            TRY(take(&s, &row));
            if (row != rint(row))
                return FAIL_AT(text->line, "%g is not a row index", row);
            TRY(at_line(text->line, entries_add(e, binary_whole(row) - 1, j, 1)));
        }
    }
    return RITZ_OK;
}

ritz_status harwell_boeing_read(scope *s, source *in, matrix **a)
{
    text_reader text = text_start(in);
    boeing_header h = {0};
    entry_list e;
    TRY(read_header(&text, &h));
    list *starts = NEW_LIST(in->memory, int64_t);
    TRY(entries_create_typed(in->memory, h.rows, h.columns, h.is_complex, &e));
    e.conjugates = h.conjugates;
    TRY(read_pointers(&text, &h, starts));
    TRY(read_indices(&text, &h, starts->items, &e));
    const int64_t numbers = h.entries * part_count(h.is_complex);
    section values = {.text = &text, .format = h.formats[VALUES], .left = numbers};
    for (int64_t p = 0; h.has_values && p < numbers; p++)
        TRY(take(&values, ITEMS(e.value, double) + p));
    return entries_assemble(s, &e, h.mirror, a);
}
