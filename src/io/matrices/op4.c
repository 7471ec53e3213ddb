/* Nastran's OUTPUT4, as text or as Fortran records. Each matrix is a header and its non-empty columns. A
 * column is one dense run, or several strings that each say where they start. In a complex matrix each
 * real part is followed by its imaginary one. */
#include "base/arithmetic.h"
#include "io/binary.h"
#include "io/entries.h"
#include "io/format.h"
#include "io/matrices/catalogue.h"
#include "io/matrices/fortran.h"

enum { NAME_LETTERS = 8, HEADER_WORDS = 6, PACKED_ROWS = 65536 };

typedef struct {
    source *in;
    bool is_text;
    text_reader text;
    span line; /* the next one to use */
    fortran_format format, integer_format;
    binary_type word, marker; /* the marker gives a record's length, before and after it */
    int64_t record_bytes;
    int64_t columns, rows, type;
    bool has_long_strings; /* BIGMAT */
    char name[2 * NAME_LETTERS];
    int name_length;
    double parts[2];     /* of the entry that is being read */
    entry_list *entries; /* null while a matrix is skipped */
} op4_reader;

static bool sniff_binary(const source *in, op4_reader *r)
{
    for (const char *order = "<>"; *order && in->end - in->at >= 4; order++) {
        r->marker = (binary_type){*order, 'i', 4};
        const double bytes = binary_decode(r->marker, in->at);
        r->word = (binary_type){*order, 'i', bytes == 8 * HEADER_WORDS ? 8 : 4};
        if (bytes == r->word.size * HEADER_WORDS && in->end - in->at >= 8 + (int)bytes &&
            binary_decode(r->marker, in->at + 4 + (int)bytes) == bytes)
            return true;
    }
    return false;
}

static bool parse_text_header(span line, op4_reader *r, int64_t numbers[4])
{
    const char *bar = memchr(line.at, '|', (size_t)(line.end - line.at));
    const int integer_width = bar && span_is(span_trimmed((span){bar, line.end}), "|I16") ? 16 : 8;
    line.end = bar ? bar : line.end;
    int start = 0;
    for (int i = 0, width = 0; i < 4; i++, start += width) {
        width = i < 2 ? integer_width : 8;
        if (!span_to_integer(span_field(line, start, width), &numbers[i]))
            return false;
    }
    const span name = span_field(line, start, NAME_LETTERS),
               format = span_field(line, start + NAME_LETTERS, 80);
    r->name_length = (int)(name.end - name.at);
    memcpy(r->name, name.at, (size_t)r->name_length);
    fortran_even_format(4, integer_width, &r->integer_format);
    fortran_even_format(5, 16, &r->format);
    return format.at == format.end || fortran_parse_format(format, &r->format);
}

bool op4_recognizes(const source *in)
{
    op4_reader r = {0};
    int64_t numbers[4];
    char newline = 0;
    span text = peek_text(in, &newline);
    if (sniff_binary(in, &r))
        return true;
    const span header = span_take_line(&text, newline);
    /* Without a name, only the format tells it from a row of a table. */
    return parse_text_header(header, &r, numbers) && numbers[3] >= 1 && numbers[3] <= 4 &&
           (r.name_length > 0 ? *r.name >= 'A' : r.format.fields[0].decimals > 0);
}

static ritz_status advance(op4_reader *r)
{
    do
        TRY(text_next_line(&r->text, &r->line));
    while (r->line.at && span_is_blank(r->line));
    return RITZ_OK;
}

static ritz_status open_record(op4_reader *r)
{
    return r->is_text ? RITZ_OK : binary_take_integers(r->in, r->marker, 1, &r->record_bytes);
}

static ritz_status close_record(op4_reader *r)
{
    int64_t bytes = r->record_bytes;
    if (!r->is_text)
        TRY(binary_take_integers(r->in, r->marker, 1, &bytes));
    return bytes == r->record_bytes
               ? RITZ_OK
               : FAIL(RITZ_BAD_INPUT, "a record does not end where it says: the file is corrupt");
}

static ritz_status take_integers(op4_reader *r, int count, int64_t *values)
{
    if (!r->is_text)
        return binary_take_integers(r->in, r->word, count, values);
    if (!r->line.at)
        return FAIL(RITZ_BAD_INPUT, "the file is truncated");
    if (memchr(r->line.at, '.', (size_t)(r->line.end - r->line.at)))
        return FAIL(RITZ_BAD_INPUT, "a column holds more values than it promises");
    double parsed[4];
    TRY(fortran_parse_line(r->line, &r->integer_format, count, parsed));
    for (int i = 0; i < count; i++)
        values[i] = binary_whole(parsed[i]);
    return advance(r);
}

static int words_per_number(const op4_reader *r)
{
    return r->type % 2 == 0 && r->word.size == 4 ? 2 : 1;
}

static bool is_complex(const op4_reader *r)
{
    return r->type > 2;
}

/* Takes the number at this place of a run that starts in `row`. */
static inline ritz_status store(op4_reader *r, int64_t row, int64_t column, int64_t place, double value)
{
    const bool is_imaginary = is_complex(r) && place % 2 == 1;
    r->parts[is_imaginary] = value;
    if (!r->entries || is_imaginary != is_complex(r) || parts_are_zero(r->parts, is_imaginary))
        return RITZ_OK;
    return entries_add_parts(r->entries, row - 1 + (is_imaginary ? place / 2 : place), column - 1, r->parts);
}

static ritz_status check_pairs(const op4_reader *r, int64_t column, int64_t numbers)
{
    if (r->entries && is_complex(r) && numbers % 2 != 0)
        return FAIL(RITZ_BAD_INPUT, "a complex value in column %" PRId64 " has no imaginary part", column);
    return RITZ_OK;
}

/* Writers disagree on whether a dense run of text counts words or numbers, so the lines decide. */
static ritz_status read_text_run(op4_reader *r, int64_t row, int64_t column, int64_t words)
{
    int64_t done = 0;
    while (done < words && r->line.at && memchr(r->line.at, '.', (size_t)(r->line.end - r->line.at))) {
        const int64_t length = span_trimmed(r->line).end - r->line.at;
        int count = 0;
        while (count < r->format.count && r->format.fields[count].start < length)
            count++;
        double values[MOST_FORTRAN_FIELDS];
        TRY(fortran_parse_line(r->line, &r->format, count, values));
        for (int i = 0; i < count; i++)
            TRY(store(r, row, column, done++, values[i]));
        TRY(advance(r));
    }
    if (done != words && done * words_per_number(r) != words)
        return FAIL(RITZ_BAD_INPUT, "%s",
                    r->line.at ? "a column does not hold the values that it promises"
                               : "the file is truncated");
    return check_pairs(r, column, done);
}

static ritz_status read_run(op4_reader *r, int64_t row, int64_t column, int64_t words)
{
    if (r->is_text)
        return read_text_run(r, row, column, words);
    const binary_type real = {r->word.order, 'f', r->word.size * words_per_number(r)};
    const int64_t numbers = words / words_per_number(r);
    for (int64_t i = 0; i < numbers; i++) {
        double value = 0;
        TRY(binary_take(r->in, real, &value));
        TRY(store(r, row, column, i, value));
    }
    return check_pairs(r, column, numbers);
}

static ritz_status read_strings(op4_reader *r, int64_t column, int64_t words)
{
    while (words > 0) {
        int64_t head[2] = {0};
        TRY(take_integers(r, 1 + r->has_long_strings, head));
        const int64_t length = (r->has_long_strings ? head[0] : head[0] / PACKED_ROWS) - 1;
        words -= length + 1 + r->has_long_strings;
        if (length < 0 || words < 0)
            return FAIL(RITZ_BAD_INPUT, "a string does not fit into column %" PRId64, column);
        TRY(read_run(r, r->has_long_strings ? head[1] : head[0] % PACKED_ROWS, column, length));
    }
    return RITZ_OK;
}

/* After the last column comes a record with one dummy value. */
static ritz_status skip_trailer(op4_reader *r)
{
    if (r->is_text)
        return advance(r);
    for (int64_t i = 3 * r->word.size; i < r->record_bytes; i++, r->in->at++)
        TRY(binary_need(r->in, 1));
    return close_record(r);
}

static ritz_status read_columns(op4_reader *r)
{
    for (;;) {
        int64_t head[3]; /* column, first row, words */
        TRY(open_record(r));
        TRY(take_integers(r, 3, head));
        if (head[0] == r->columns + 1)
            return skip_trailer(r);
        const int64_t words = r->is_text ? head[2] : r->record_bytes / r->word.size - 3;
        TRY(head[1] == 0 ? read_strings(r, head[0], words) : read_run(r, head[1], head[0], words));
        TRY(close_record(r));
    }
}

static ritz_status read_binary_header(op4_reader *r, int64_t numbers[4])
{
    TRY(open_record(r));
    TRY(take_integers(r, 4, numbers));
    TRY(binary_need(r->in, 2 * r->word.size));
    r->name_length = 0;
    for (int i = 0; i < 2 * r->word.size; i++, r->in->at++)
        if (*r->in->at > ' ')
            r->name[r->name_length++] = *r->in->at;
    return close_record(r);
}

static ritz_status read_header(op4_reader *r)
{
    int64_t numbers[4]; /* columns, rows, form, type */
    if (r->is_text && !parse_text_header(r->line, r, numbers))
        return FAIL(RITZ_BAD_INPUT, "this is not the header of a matrix: columns, rows, form, type and name");
    TRY(r->is_text ? advance(r) : read_binary_header(r, numbers));
    r->columns = numbers[0];
    r->rows = most(numbers[1], -numbers[1]);
    r->type = numbers[3];
    r->has_long_strings = numbers[1] < 0 || r->rows >= PACKED_ROWS;
    if (r->type < 1 || r->type > 4)
        return FAIL(RITZ_BAD_INPUT, "a matrix has the type %" PRId64 ", and there are only 1 to 4", r->type);
    return matrix_check_shape(r->rows, r->columns);
}

static ritz_status read_matrices(op4_reader *r, catalogue *c, entry_list *chosen)
{
    if (r->is_text)
        TRY(advance(r));
    while (r->is_text ? r->line.at != NULL : r->in->at < r->in->end) {
        TRY(read_header(r));
        r->entries = NULL;
        if (catalogue_offer(c, (span){r->name, r->name + r->name_length})) {
            TRY(entries_create_typed(r->in->memory, r->rows, r->columns, is_complex(r), chosen));
            r->entries = chosen;
        }
        TRY(read_columns(r));
        if (!r->is_text && r->in->at == r->in->end)
            TRY(source_refill(r->in));
    }
    return RITZ_OK;
}

ritz_status op4_read(scope *s, source *in, matrix **a)
{
    op4_reader r = {.in = in};
    r.is_text = !sniff_binary(in, &r);
    if (r.is_text) {
        r.text = text_start(in);
        r.word.size = 4;
    }
    catalogue c = {.wanted = in->member, .ignores_case = true, .takes_places = true};
    entry_list e = {0};
    const ritz_status status = read_matrices(&r, &c, &e);
    TRY(r.is_text ? at_line(r.text.line, status) : status);
    TRY(catalogue_check(&c));
    return entries_assemble(s, &e, MIRROR_NONE, a);
}
