/* Where a sheet's titles and data are, and what its columns hold. */
#include <ctype.h>

#include "base/arithmetic.h"
#include "io/tables/sheet.h"

enum { TOP_RECORDS = 100, SURVEYED_RECORDS = 1000, FIRST_YEAR = 1800, LAST_YEAR = 2200 };

/* What a record has in the columns that mostly hold numbers. */
typedef struct {
    int64_t columns, numbers, texts;
    int64_t filled;  /* in any column */
    int64_t beside;  /* filled, in the other columns */
    bool has_digits; /* in those texts, other than the power of a unit such as m2 */
} tally;

title_rule sheet_title_rule(const source *in)
{
    return strcmp(in->format, "csv-header") == 0      ? TITLES_FIRST
           : strcmp(in->format, "csv-no-header") == 0 ? TITLES_NONE
                                                      : TITLES_FOUND_OUT;
}

static bool is_complex(const sheet *t, cell_kind kind, span text)
{
    return kind == CELL_TEXT && t->takes_complex && cell_is_complex(text);
}

static void survey(const sheet *t, int64_t first, int64_t end, int64_t step)
{
    for (int64_t j = 0; j < t->width; j++)
        t->columns[j] = (sheet_column){.title = t->columns[j].title};
    for (int64_t i = first; i < end; i += step) {
        span rest = t->records[i].text, text;
        for (sheet_column *column = t->columns; cell_next(&rest, t->separator, &text); column++) {
            const cell c = cell_parse(text);
            column->numbers += c.kind >= CELL_SPOILED;
            column->fractions += c.kind == CELL_NUMBER && c.value != rint(c.value);
            column->serials += c.kind == CELL_NUMBER && c.value >= 20090 && c.value < 79990;
            column->recent += c.kind == CELL_NUMBER && c.value >= 36526 && c.value < 51136;
            if (is_complex(t, c.kind, text))
                column->complexes++;
            else if (c.kind == CELL_TEXT && column->texts++ == 0)
                column->first_text = (record){text, t->records[i].line};
            if (c.mark)
                column->mark = (char)(column->mark && column->mark != c.mark ? '?' : c.mark);
        }
    }
    /* Among 1g and 1h, 1i is a name. */
    for (sheet_column *column = t->columns; column < t->columns + t->width; column++)
        *(column->texts > column->complexes ? &column->texts : &column->numbers) += column->complexes;
}

static bool is_numeric(const sheet_column *column)
{
    return column->numbers > 0 && column->numbers >= column->texts;
}

static tally count_cells(const sheet *t, int64_t i)
{
    tally sum = {0};
    span rest = t->records[i].text, text;
    /* R leaves out the title of its column of row names. */
    const bool is_shifted =
        i == 0 && t->separator != ',' && sheet_count_cells(rest, t->separator) == t->usual_width - 1;
    for (const sheet_column *column = t->columns; column < t->columns + t->width; column++) {
        sum.columns += is_numeric(column);
        if ((is_shifted && column == t->columns && !is_numeric(column)) ||
            !cell_next(&rest, t->separator, &text))
            continue;
        cell_kind kind = is_numeric(column) ? cell_parse(text).kind : CELL_GAP;
        kind = is_complex(t, kind, text) ? CELL_NUMBER : kind;
        sum.filled += text.at < text.end;
        sum.beside += text.at < text.end && !is_numeric(column);
        sum.numbers += kind >= CELL_SPOILED;
        sum.texts += kind == CELL_TEXT;
        for (const char *at = text.at; kind == CELL_TEXT && at < text.end; at++)
            sum.has_digits |= *at >= '0' && *at <= '9' && (at == text.at || (at[-1] < 'A' && at[-1] != '-'));
    }
    return sum;
}

/* A record's numbers, which may be years, wavelengths or pandas's 0, 1, 2 … */
typedef struct {
    int64_t count, fractions;
    double first;
    bool steps_evenly, are_years, starts_empty, has_text;
} progression;

static progression examine(const sheet *t, int64_t i)
{
    progression p = {.steps_evenly = true, .are_years = true};
    double previous = 0, step = 0;
    span rest = t->records[i].text, text;
    for (int64_t j = 0; cell_next(&rest, t->separator, &text); j++) {
        const cell c = cell_parse(text);
        p.starts_empty |= j == 0 && text.at == text.end;
        p.has_text |= c.kind == CELL_TEXT && !is_complex(t, c.kind, text);
        if (c.kind != CELL_NUMBER)
            continue;
        p.first = p.count == 0 ? c.value : p.first;
        step = p.count == 1 ? c.value - previous : step;
        p.steps_evenly &= p.count == 0 || fabs(c.value - previous - step) < 1e-6 * fabs(step);
        p.are_years &=
            c.value > previous && c.value >= FIRST_YEAR && c.value <= LAST_YEAR && c.value == rint(c.value);
        p.fractions += c.mark || c.doubtful;
        p.count++;
        previous = c.value;
    }
    return p;
}

static bool are_numbers_titles(const sheet *t, int64_t i)
{
    if (i + 1 >= t->count)
        return false;
    const progression p = examine(t, i), next = examine(t, i + 1);
    if (p.count >= 2 && p.are_years && !next.are_years)
        return true;
    const bool counts_columns =
        p.first == 0 && p.fractions == 0 && p.count == t->usual_width - p.starts_empty;
    return p.count >= 2 && p.steps_evenly &&
           ((p.starts_empty && !next.starts_empty) || (p.has_text && p.count >= 5 && !next.steps_evenly) ||
            (counts_columns && p.count >= 3 && next.fractions == p.count));
}

static bool could_be_titles(const sheet *t, int64_t i, tally sum)
{
    const int64_t cells = sheet_count_cells(t->records[i].text, t->separator);
    if (sum.texts == 0 || (t->is_edge_list ? sum.texts < sum.columns : 2 * sum.texts < sum.columns))
        return false;
    if (t->separator == ' ')
        return cells == t->usual_width || (i == 0 && cells == t->usual_width - 1 && cells > 1);
    return sum.filled > 1 || cells == t->usual_width;
}

ritz_status sheet_find_titles(sheet *t, title_rule rule, int64_t *titles)
{
    const int64_t top = least(t->count, TOP_RECORDS);
    *titles = rule == TITLES_FIRST ? 0 : -1;
    survey(t, top / 2, top, 1);
    if (rule != TITLES_FOUND_OUT)
        return RITZ_OK;
    for (int64_t i = 0, most_filled = 0; i < top; i++) {
        const tally sum = count_cells(t, i);
        if (2 * sum.numbers > sum.columns) {
            if (t->is_edge_list || (*titles >= 0 && most_filled >= t->usual_width - 1) ||
                !are_numbers_titles(t, i))
                break;
            *titles = i;
            return SHEET_NOTE(t,
                              "The numbers in line %" PRId64 " were taken as titles; if they are data, use "
                              "`format` csv-no-header.",
                              t->records[i].line);
        }
        if (sum.filled > most_filled && (*titles < 0 || sum.numbers == 0) && could_be_titles(t, i, sum)) {
            *titles = i;
            most_filled = sum.filled;
        }
    }
    if (*titles < 0 || count_cells(t, *titles).numbers == 0)
        return RITZ_OK;
    return SHEET_NOTE(t, "Line %" PRId64 " was taken as titles, though it holds numbers too.",
                      t->records[*titles].line);
}

static void name_columns(sheet *t, span text, int64_t first)
{
    t->title_count = first;
    for (span title; t->title_count < t->width && cell_next(&text, t->separator, &title);)
        t->columns[t->title_count++].title = title;
}

static void take_titles(sheet *t, int64_t titles)
{
    if (titles >= 0) {
        const span text = t->records[titles].text;
        const bool is_shifted =
            t->separator != ',' && titles + 1 < t->count &&
            sheet_count_cells(text, t->separator) == t->usual_width - 1 &&
            sheet_count_filled(t->records[titles + 1].text, t->separator) == t->usual_width;
        name_columns(t, text, is_shifted);
        return;
    }
    span text = t->comment; /* where NumPy and SNAP put the titles */
    while (text.at < text.end && (*text.at == '#' || *text.at == ' '))
        text.at++;
    if (text.at < text.end && t->separator != ' ' && t->usual_width > 1 && t->usual_width == t->width &&
        sheet_count_filled(text, t->separator) == t->usual_width)
        name_columns(t, text, 0);
}

/* A title, details of the export, or a row of units under the columns' titles. */
static bool is_heading(const sheet *t, int64_t i, bool is_under_titles)
{
    const tally sum = count_cells(t, i);
    if (is_under_titles && t->is_edge_list && sum.filled >= t->usual_width)
        return false;
    if (is_under_titles)
        return sum.numbers == 0 && !sum.has_digits &&
               (sum.beside == 0 ? sum.texts > 0 || sum.filled < t->usual_width : sum.texts > 1);
    const bool is_lone =
        sum.filled == 1 && sheet_count_cells(t->records[i].text, t->separator) < t->usual_width;
    return is_lone || (sum.numbers == 0 && (sum.texts > 0 || (sum.filled == 1 && t->usual_width > 1)));
}

/* Totals, or a remark of one cell. */
static bool is_footer(const sheet *t, int64_t i)
{
    span rest = t->records[i].text, text = {0};
    while (cell_next(&rest, t->separator, &text) && text.at == text.end)
        continue;
    const tally sum = count_cells(t, i);
    if (t->is_edge_list && sum.filled >= t->usual_width)
        return false;
    if (sum.filled == 1 && t->usual_width > 2 && sum.numbers == 0 && sum.columns > 1)
        return sheet_count_cells(t->records[i].text, t->separator) == 1 ||
               memchr(text.at, ' ', (size_t)(text.end - text.at));
    text.end -= text.at < text.end && text.end[-1] == ':';
    return sum.numbers > 0 && span_is_any(text, "total|totals|grand total|sum|mean|average|summe|gesamt");
}

static ritz_status note_left_out(const sheet *t, int64_t first, int64_t end)
{
    if (first >= end)
        return RITZ_OK;
    const record *r = t->records;
    if (end - first == 1)
        return SHEET_NOTE(t, "Line %" PRId64 " was left out as no data: %s", r[first].line,
                          QUOTED(span_trimmed(r[first].text)));
    return SHEET_NOTE(t, "Lines %" PRId64 " to %" PRId64 " were left out as no data: %s ...", r[first].line,
                      r[end - 1].line, QUOTED(span_trimmed(r[first].text)));
}

/* A column's own numbers settle its decimal mark; if they do not, those of the other columns do. */
static ritz_status settle_marks(const sheet *t)
{
    bool has_points = false, has_commas = false;
    for (int64_t j = 0; j < t->width; j++) {
        has_points |= is_numeric(&t->columns[j]) && t->columns[j].mark == '.';
        has_commas |= is_numeric(&t->columns[j]) && t->columns[j].mark == ',';
    }
    const int usual = has_points && has_commas ? '?'
                      : has_points             ? '.'
                      : has_commas             ? ','
                      : t->separator == ';'    ? ';'
                                               : 0;
    for (int64_t j = 0; j < t->width; j++)
        t->columns[j].mark = (char)(t->columns[j].mark ? t->columns[j].mark : usual);
    return has_commas ? SHEET_NOTE(t, "Commas in numbers were read as decimal marks.") : RITZ_OK;
}

ritz_status sheet_settle(sheet *t, title_rule rule, int64_t titles)
{
    take_titles(t, titles);
    int64_t first = titles + 1, end = t->count;
    while (rule == TITLES_FOUND_OUT && first < least(end, TOP_RECORDS) && is_heading(t, first, titles >= 0))
        first++;
    while (rule == TITLES_FOUND_OUT && end > most(first + 1, t->count - TOP_RECORDS) && is_footer(t, end - 1))
        end--;
    if (first == end)
        return FAIL(RITZ_BAD_INPUT, "the file holds titles, but no rows of data");
    TRY(note_left_out(t, 0, titles));
    TRY(note_left_out(t, titles + 1, first));
    TRY(note_left_out(t, end, t->count));
    t->records += first;
    t->count = end - first;
    const int64_t step = (1 + t->count / SURVEYED_RECORDS) | 1;
    survey(t, 0, t->count, step);
    bool is_clear = true;
    for (const sheet_column *column = t->columns; column < t->columns + t->width; column++)
        is_clear &= (column->numbers > 0) != (column->texts > 0);
    if (!is_clear && step > 1)
        survey(t, 0, t->count, 1);
    return settle_marks(t);
}

/* The words of order_date and of StartDate too. */
static bool names_a_date(span title)
{
    for (span word = {title.at, title.at}; word.end < title.end; word.at = word.end) {
        const bool is_word = isalpha((unsigned char)*word.end++);
        while (is_word && word.end < title.end && isalpha((unsigned char)*word.end) &&
               !(islower((unsigned char)word.end[-1]) && isupper((unsigned char)*word.end)))
            word.end++;
        if (span_is_any(word,
                        "date|dates|datum|fecha|day|month|week|datetime|timestamp|created|updated|when|dob"))
            return true;
    }
    return false;
}

bool sheet_holds_dates(const sheet_column *column)
{
    return column->numbers > 0 && column->serials == column->numbers && names_a_date(column->title);
}

ritz_status sheet_note_dates(const sheet *t, int64_t column)
{
    if (t->columns[column].recent < most(3, t->columns[column].numbers))
        return RITZ_OK;
    return SHEET_NOTE(
        t, "Column %" PRId64 " was used as numbers, though they could be a spreadsheet's dates.", column + 1);
}

/* With no other evidence, 1.234 is a fraction, and so is 1,234 between semicolons. */
bool sheet_number(const sheet_column *column, span text, double *value)
{
    const cell c = cell_parse(text);
    *value = c.kind == CELL_GAP ? NAN : c.value;
    if (!c.doubtful)
        return c.kind == CELL_GAP || c.kind == CELL_NUMBER;
    if (column->mark == '.' || column->mark == ',')
        *value = column->mark == c.doubtful ? c.value : rint(1000 * c.value);
    return column->mark != '?' && (column->mark || c.doubtful == '.');
}

ritz_status sheet_refuse_cell(const sheet *t, int64_t line, int64_t column, span text)
{
    const span title = t->columns[column].title;
    const cell c = cell_parse(text);
    const bool is_signed = c.kind == CELL_SPOILED && (*text.at == '(' || text.end[-1] == '-');
    const char *cause = c.doubtful
                            ? "may have a decimal mark or a mark between thousands; save the numbers with a "
                              "decimal point and no other mark"
                        : is_signed ? "is not a plain number; write a negative one with a minus sign in front"
                        : c.kind == CELL_SPOILED ? "is not finite"
                        : line == t->records[0].line && t->title_count == 0
                            ? "is not a number; if the line holds titles, use `format` csv-header"
                            : "is not a number";
    const bool is_titled = title.at < title.end;
    return FAIL_AT(line, "'%s' in column %" PRId64 "%s%s%s %s", QUOTED(text), column + 1,
                   is_titled ? " (" : "", QUOTED(title), is_titled ? ")" : "", cause);
}
