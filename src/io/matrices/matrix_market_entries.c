/* Each window of the file is cut into pieces at line ends, and each thread parses one. */
#include <inttypes.h>
#include <omp.h>
#include <string.h>

#include "base/arithmetic.h"
#include "io/matrices/matrix_market.h"

typedef enum {
    NO_FAULT,
    BAD_INDEX,
    ROW_RANGE,
    COLUMN_RANGE,
    BAD_VALUE,
    BAD_IMAGINARY,
    NOT_FINITE,
    SKEW_DIAGONAL,
    EXTRA_TEXT,
    EXTRA_ENTRY
} fault;

typedef struct {
    span text;
    triplets parsed; /* its own stretch of the scratch arrays */
    int64_t room;    /* entries that the header leaves */
    int64_t lines;   /* finished before any fault */
    fault fault;
    span culprit; /* the line from the fault on */
    int64_t destination;
} piece;

static inline fault take_index(span *line, int64_t size, fault out_of_range, int32_t *index)
{
    span rest = *line;
    int64_t number = 0;
    if (!span_take_integer(&rest, &number))
        return BAD_INDEX;
    if (number < 1 || number > size)
        return out_of_range;
    *line = rest;
    *index = (int32_t)(number - 1);
    return NO_FAULT;
}

static fault take_imaginary(span *line, bool must_be_zero, double *value)
{
    span rest = *line;
    double imaginary = 0;
    if (!span_take_real(&rest, &imaginary))
        return BAD_IMAGINARY;
    if (!isfinite(imaginary))
        return NOT_FINITE;
    if (must_be_zero && imaginary != 0)
        return SKEW_DIAGONAL;
    *line = rest;
    *value = imaginary;
    return NO_FAULT;
}

static inline fault parse_entry(const market_header *h, span *line, int32_t *row, int32_t *column,
                                double *value)
{
    if (h->has_indices) {
        fault found = take_index(line, h->rows, ROW_RANGE, row);
        if (found || (found = take_index(line, h->columns, COLUMN_RANGE, column)))
            return found;
    }
    span rest = *line;
    *value = 1;
    if (h->has_values && !span_take_real(&rest, value))
        return BAD_VALUE;
    if (!isfinite(*value))
        return NOT_FINITE;
    const bool must_be_zero = h->mirror == MIRROR_SKEW && h->has_indices && *row == *column;
    if (must_be_zero && *value != 0)
        return SKEW_DIAGONAL;
    *line = rest;
    const fault found = h->is_complex ? take_imaginary(line, must_be_zero, value + 1) : NO_FAULT;
    if (found)
        return found;
    return market_is_comment(line) ? NO_FAULT : EXTRA_TEXT;
}

static void parse_piece(const market_header *h, char newline, piece *shared)
{
    piece p = *shared; /* neighbours share cache lines */
    triplets *t = &p.parsed;
    const int parts = part_count(h->is_complex);
    t->count = p.lines = 0;
    for (const char *at = p.text.at; at < p.text.end; p.lines++) {
        const char *end = memchr(at, newline, (size_t)(p.text.end - at));
        span line = {at, end ? end : p.text.end};
        at = line.end + 1;
        if (market_is_comment(&line))
            continue;
        p.fault = t->count == p.room ? EXTRA_ENTRY
                                     : parse_entry(h, &line, t->row + t->count, t->column + t->count,
                                                   t->value + parts * t->count);
        if (p.fault) {
            p.culprit = line;
            break;
        }
        t->count++;
    }
    *shared = p;
}

static ritz_status describe_fault(const market_header *h, piece *p, bool is_last_line)
{
    char word[QUOTE_BYTES];
    span_quote(span_take_word(&p->culprit), word);
    if ((p->fault == BAD_INDEX || p->fault == BAD_VALUE || p->fault == BAD_IMAGINARY) && !*word)
        return FAIL(RITZ_BAD_INPUT, "the line ends before its %s%s",
                    p->fault == BAD_INDEX   ? "column index"
                    : p->fault == BAD_VALUE ? "value"
                                            : "imaginary part",
                    is_last_line ? ": the file is truncated" : "");
    switch (p->fault) {
    case BAD_INDEX:
        return FAIL(RITZ_BAD_INPUT, "'%s' is not an index; fields are whole numbers separated by blanks",
                    word);
    case ROW_RANGE:
    case COLUMN_RANGE:
        return FAIL(RITZ_BAD_INPUT, "the %s index %s is out of range: indices run from 1 to %" PRId64,
                    p->fault == ROW_RANGE ? "row" : "column", word,
                    p->fault == ROW_RANGE ? h->rows : h->columns);
    case BAD_VALUE:
    case BAD_IMAGINARY:
        return FAIL(RITZ_BAD_INPUT, "'%s' is not a number%s", word,
                    strchr(word, ',') ? "; write a decimal point, and no commas"
                    : is_last_line    ? ": the file may be truncated"
                                      : "");
    case NOT_FINITE:
        return FAIL(RITZ_BAD_INPUT, "the value %s is not finite", word);
    case SKEW_DIAGONAL:
        return FAIL(RITZ_BAD_INPUT, "a skew-symmetric matrix has only zeros on its diagonal");
    case EXTRA_TEXT:
        return FAIL(RITZ_BAD_INPUT, "'%s' follows a complete entry; by the banner a line holds %s", word,
                    h->is_complex     ? (h->has_indices ? "two indices and two parts" : "two parts")
                    : !h->has_indices ? "one value"
                    : h->has_values   ? "two indices and a value"
                                      : "two indices");
    default:
        return FAIL(RITZ_BAD_INPUT, "there are more entries than the %" PRId64 " that the header promises",
                    h->entries);
    }
}

/* A number takes two bytes or more, so a piece can use the scratch arrays from half its offset on. */
static void cut(span lines, char newline, const triplets *scratch, int64_t room, int count, piece *pieces)
{
    const char *at = lines.at;
    for (int i = 0; i < count; i++) {
        const char *aim = lines.at + most((lines.end - lines.at) * (i + 1) / count, at - lines.at);
        const char *end = memchr(aim, newline, (size_t)(lines.end - aim));
        const int64_t first = (at - lines.at) / 2;
        pieces[i] = (piece){.text = {at, end ? end + 1 : lines.end},
                            .room = room,
                            .parsed = {.row = scratch->row + first,
                                       .column = scratch->column + first,
                                       .value = scratch->value + first}};
        at = pieces[i].text.end;
    }
}

static ritz_status place(text_reader *text, const market_header *h, int count, piece *pieces,
                         triplets *entries)
{
    for (piece *p = pieces; p < pieces + count; p++) {
        if (p->parsed.count > h->entries - entries->count) { /* again, to find the line */
            p->room = h->entries - entries->count;
            parse_piece(h, text->newline, p);
        }
        text->line += p->lines;
        if (p->fault) {
            const ritz_status status =
                describe_fault(h, p, text->in->finished && p->culprit.end == text->in->end);
            return FAIL(status, "line %" PRId64 ": %s", text->line + 1, status_message());
        }
        p->destination = entries->count;
        entries->count += p->parsed.count;
    }
    return RITZ_OK;
}

static void deliver(const market_header *h, const piece *p, triplets *entries)
{
    const size_t count = (size_t)p->parsed.count;
    const int parts = part_count(h->is_complex);
    memcpy(entries->value + parts * p->destination, p->parsed.value,
           (size_t)parts * count * sizeof *entries->value);
    if (h->has_indices) {
        memcpy(entries->row + p->destination, p->parsed.row, count * sizeof *entries->row);
        memcpy(entries->column + p->destination, p->parsed.column, count * sizeof *entries->column);
    }
}

/* Lets the lists take the entries that have just been counted. */
static ritz_status grow(const market_header *h, entry_list *lists, triplets *entries)
{
    list *const all[] = {lists->value, lists->row, lists->column};
    for (int i = 0; i < (h->has_indices ? LENGTH(all) : 1); i++) {
        TRY(list_reserve(all[i], entries->count - all[i]->count));
        all[i]->count = entries->count;
    }
    *entries = entries_view(lists);
    return RITZ_OK;
}

/* Entries without an array of values are only counted. */
static ritz_status read_lines(text_reader *text, const market_header *h, entry_list *lists, triplets *entries)
{
    LOCAL_SCOPE(temporary);
    const int64_t bytes = text->in->finished ? text->in->end - text->in->at : text->in->capacity;
    const int count = (int)least(omp_get_max_threads(), 1 + bytes / (1 << 16));
    piece *pieces = NEW(&temporary, piece, count);
    triplets scratch;
    TRY(triplets_create(&temporary, 0, 0, bytes / 2 + 2, &scratch));
    for (span lines;;) {
        TRY(text_next_lines(text, &lines));
        if (lines.at == lines.end)
            return RITZ_OK;
        cut(lines, text->newline, &scratch, h->entries - entries->count, count, pieces);
#pragma omp parallel for if (count > 1)
        for (int i = 0; i < count; i++)
            parse_piece(h, text->newline, &pieces[i]);
        TRY(place(text, h, count, pieces, entries));
        if (lists)
            TRY(grow(h, lists, entries));
        if (!entries->value)
            continue;
#pragma omp parallel for if (count > 1)
        for (int i = 0; i < count; i++)
            deliver(h, &pieces[i], entries);
    }
}

ritz_status market_read_entries(text_reader *text, const market_header *h, triplets *entries)
{
    TRY(read_lines(text, h, NULL, entries));
    if (entries->count < h->entries)
        return FAIL(RITZ_BAD_INPUT,
                    "line %" PRId64 ": the file is truncated: it ends after %" PRId64 " of the %" PRId64
                    " entries that the header promises",
                    text->line, entries->count, h->entries);
    return RITZ_OK;
}

ritz_status market_read_some(text_reader *text, const market_header *h, entry_list *entries)
{
    triplets read = {0};
    return entries ? read_lines(text, h, entries, &read) : market_read_entries(text, h, &read);
}
