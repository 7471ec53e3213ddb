#include "io/tables/sheet.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "io/format.h"

enum { SAMPLED_RECORDS = 200, MOST_CELLS_PER_BYTE = 100 };

/* How well a separator fits the first records. */
typedef struct {
    int64_t records, width, at_width; /* the commonest number of cells, and how many records have it */
    int64_t numbers, others;          /* of the cells */
} fit;

int64_t sheet_count_cells(span text, char separator)
{
    int64_t count = 0;
    for (span ignored; cell_next(&text, separator, &ignored);)
        count++;
    return count;
}

int64_t sheet_count_filled(span text, char separator)
{
    int64_t count = 0;
    for (span c; cell_next(&text, separator, &c);)
        count += c.at < c.end;
    return count;
}

int64_t sheet_split(const sheet *t, span text, span *cells)
{
    int64_t count = 0, used = 0;
    for (span c; cell_next(&text, t->separator, &c); count++) {
        if (count < t->width)
            cells[count] = c;
        used = c.at < c.end ? count + 1 : used;
    }
    for (; count < t->width; count++)
        cells[count] = (span){text.end, text.end};
    return used;
}

/* The last record holds no titles. Without a sign, 1i and 2j may well be names. */
ritz_status sheet_check_real(const sheet *t, const char *use)
{
    span rest = t->records[t->count - 1].text;
    const size_t bytes = (size_t)(rest.end - rest.at);
    bool is_complex = memchr(rest.at, '+', bytes) || memchr(rest.at, '-', bytes);
    for (span c; is_complex && cell_next(&rest, t->separator, &c);)
        is_complex = cell_is_complex(c);
    return is_complex ? refuse_complex(use) : RITZ_OK;
}

ritz_status sheet_note(const sheet *t, const char *note)
{
    TRY(t->result->status);
    return list_append(t->notes, &note, 1);
}

static bool starts_like_comment(span text)
{
    span_skip_blanks(&text);
    return text.at < text.end && (*text.at == '#' || *text.at == '%');
}

static int compare_counts(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static fit try_separator(span text, char separator, char newline)
{
    int64_t counts[SAMPLED_RECORDS];
    fit f = {0};
    while (text.at < text.end && f.records < SAMPLED_RECORDS) {
        span next = cell_take_record(&text, separator, newline);
        if (span_is_blank(next) || starts_like_comment(next))
            continue;
        counts[f.records++] = sheet_count_cells(next, separator);
        /* The first of several records may hold titles. */
        for (span c; (f.records > 1 || span_is_blank(text)) && cell_next(&next, separator, &c);)
            *(cell_parse(c).kind == CELL_NUMBER ? &f.numbers : &f.others) += 1;
    }
    qsort(counts, (size_t)f.records, sizeof *counts, compare_counts);
    for (int64_t i = 0, run = 0; i < f.records; i++) {
        run = i > 0 && counts[i] == counts[i - 1] ? run + 1 : 1;
        if (run >= f.at_width && counts[i] > 1) {
            f.at_width = run;
            f.width = counts[i];
        }
    }
    return f;
}

/* NetworkX ends each edge with a dictionary, which may hold commas. */
static bool ends_with_dictionary(span text, char newline)
{
    const span line = span_trimmed(span_take_line(&text, newline));
    return memmem(line.at, (size_t)(line.end - line.at), " {", 2) && line.end[-1] == '}';
}

/* The one that splits the most records alike. Of equals, a comma comes late, since it may be a decimal mark.
 */
static char choose_separator(span text, char newline)
{
    char best = ' ';
    fit best_fit = {0};
    for (const char *candidate = "\t;,|"; *candidate; candidate++) {
        const fit f = try_separator(text, *candidate, newline);
        if (f.at_width > best_fit.at_width && 3 * f.at_width >= f.records) {
            best = *candidate;
            best_fit = f;
        }
    }
    const fit blanks = try_separator(text, ' ', newline);
    bool blanks_win = best == ',' && blanks.at_width == best_fit.at_width && blanks.others == 0;
    if (blanks.at_width > best_fit.at_width)
        blanks_win = blanks.others == 0 || 2 * best_fit.at_width < best_fit.records ||
                     (best == ',' && blanks.numbers > best_fit.numbers);
    return (char)(blanks_win || ends_with_dictionary(text, newline) ? ' ' : best);
}

/* A row of a table may start with # too, as in #N/A or a hashtag. */
static bool is_comment(const sheet *t, span text)
{
    if (!starts_like_comment(text))
        return false;
    span_skip_blanks(&text);
    if (t->separator == ' ' || text.end - text.at == 1 || text.at[1] == ' ' || text.at[1] == *text.at)
        return true;
    if (*text.at == '#' && text.at[1] >= '0' && text.at[1] <= '9' && t->separator == '\t')
        return true;
    return sheet_count_cells(text, t->separator) != t->usual_width;
}

static bool is_empty(const sheet *t, span text)
{
    if (text.at<text.end && * text.at> ' ' && *text.at != t->separator && *text.at != '"' && *text.at != '`')
        return false;
    const bool is_code_fence = text.end - text.at >= 3 && memcmp(text.at, "```", 3) == 0;
    return is_code_fence || sheet_count_filled(text, t->separator) == 0;
}

static ritz_status find_records(sheet *t, span text, char newline, int64_t line)
{
    list *records = NEW_LIST(t->memory, record);
    TRY(t->memory->status);
    while (text.at < text.end) {
        span first_line = text;
        const record next = {starts_like_comment(text) && is_comment(t, span_take_line(&first_line, newline))
                                 ? span_take_line(&text, newline)
                                 : cell_take_record(&text, t->separator, newline),
                             line++};
        for (const char *at = next.text.at; (at = memchr(at, newline, (size_t)(next.text.end - at))); at++)
            line++;
        if (is_comment(t, next.text))
            t->comment = records->count == 0 ? next.text : t->comment;
        else if (!is_empty(t, next.text))
            TRY(list_append(records, &next, 1));
    }
    t->records = records->items;
    t->count = records->count;
    return t->count > 0 ? RITZ_OK : FAIL(RITZ_BAD_INPUT, "the file holds no data");
}

ritz_status sheet_open(scope *result, source *in, sheet *t)
{
    *t = (sheet){.memory = in->memory, .result = result, .notes = NEW_LIST(result, const char *)};
    TRY(result->status);
    TRY(source_load(in));
    char newline = 0;
    span text = peek_text(in, &newline), rest = text;
    const span first = span_take_line(&rest, newline);
    const bool is_declared = first.end - first.at >= 5 && span_is((span){first.at, first.at + 4}, "sep=") &&
                             span_is_blank((span){first.at + 5, first.end});
    text = is_declared ? rest : text;
    t->separator = (char)(is_declared ? first.at[4] : choose_separator(text, newline));
    const fit f = try_separator(text, t->separator, newline);
    t->width = t->usual_width = 3 * f.at_width >= f.records ? most(f.width, 1) : 1;
    TRY(find_records(t, text, newline, 1 + is_declared));
    int64_t width = t->width;
#pragma omp parallel for reduction(max : width) if (t->count > 1 << 12)
    for (int64_t i = 0; i < t->count; i++)
        width = most(width, sheet_count_cells(t->records[i].text, t->separator));
    if ((double)width * (double)t->count > MOST_CELLS_PER_BYTE * (double)(text.end - text.at))
        return FAIL(RITZ_BAD_INPUT, "a row has %" PRId64 " cells, but most have %" PRId64, width,
                    t->usual_width);
    t->width = width;
    t->columns = NEW_ZEROS(t->memory, sheet_column, t->width);
    return t->memory->status;
}
