/* A table of numbers, from a sheet. */
#include <omp.h>

#include "base/arithmetic.h"
#include "io/format.h"
#include "io/tables/selection.h"
#include "io/tables/sheet.h"

typedef struct {
    sheet sheet;
    int64_t width; /* past it, cells must be empty */
    bool is_table; /* otherwise a matrix, which cannot lose a column of numbers */
    const char **titles;
    list *chosen, *text_columns;
    int64_t first_text_column, last_text_column; /* -1 if there is none */
    matrix *values;
} table_reader;

/* pandas and R write their row names first, under no title. */
static bool is_row_names(const table_reader *r, int64_t j)
{
    const sheet_column *columns = r->sheet.columns;
    return j == 0 && r->sheet.title_count > 1 && span_is_blank(columns[0].title) &&
           !span_is_blank(columns[1].title);
}

/* A few words among numbers are mistakes, which are refused. More make it a column of codes. */
static bool holds_text(const sheet_column *column)
{
    return column->texts > 0 &&
           (column->texts > column->numbers || (column->texts > 2 && 6 * column->texts > column->numbers));
}

static ritz_status name_columns(table_reader *r)
{
    const sheet *t = &r->sheet;
    r->width = t->title_count > 0 ? t->title_count : t->usual_width;
    TRY(matrix_check_shape(t->count, t->width));
    r->titles = NEW(t->memory, const char *, r->width);
    TRY(t->memory->status);
    for (int64_t j = 0; j < r->width; j++)
        r->titles[j] = span_is_blank(t->columns[j].title) ? scope_format(t->result, "%" PRId64, j + 1)
                                                          : cell_copy(t->result, t->columns[j].title);
    return t->result->status;
}

static ritz_status take_column(table_reader *r, int32_t j)
{
    TRY(list_append(r->chosen, &j, 1));
    return sheet_note_dates(&r->sheet, j);
}

static ritz_status choose_columns(table_reader *r, const char *selection)
{
    const sheet *t = &r->sheet;
    for (int32_t j = 0; j < r->width; j++) {
        const sheet_column *column = &t->columns[j];
        const bool is_text = holds_text(column) || is_row_names(r, j);
        r->first_text_column = is_text && r->first_text_column < 0 ? j : r->first_text_column;
        r->last_text_column = is_text ? j : r->last_text_column;
        if (selection)
            continue;
        if (is_text)
            TRY(list_append(r->text_columns, &r->titles[j], 1));
        else if (sheet_holds_dates(column) && r->is_table)
            TRY(SHEET_NOTE(
                t,
                "The column %s was left out, since it holds a spreadsheet's dates; `columns` can choose it.",
                r->titles[j]));
        else if (column->numbers > 0)
            TRY(take_column(r, j));
        else if (!span_is_blank(column->title))
            TRY(SHEET_NOTE(t, "The column %s was left out, since it is empty.", r->titles[j]));
        if (holds_text(column) && column->numbers > 0)
            TRY(SHEET_NOTE(t, "The column %s holds numbers, but also text such as '%s' in line %" PRId64 ".",
                           r->titles[j], QUOTED(column->first_text.text), column->first_text.line));
    }
    if (selection)
        return selection_parse(selection, r->width, t->title_count > 0 ? r->titles : NULL, r->chosen);
    if (r->chosen->count == 0)
        return FAIL_AT(t->records[0].line, "no column holds numbers: this row starts '%s'",
                       QUOTED(t->records[0].text));
    return RITZ_OK;
}

/* Any thread may call it: the message of a failure is that thread's own. */
static ritz_status parse_row(const table_reader *r, int64_t i, span *cells)
{
    const sheet *t = &r->sheet;
    const record *row = &t->records[i];
    const int64_t used = sheet_split(t, row->text, cells);
    if (used > r->width || (used < t->usual_width && t->separator == ' '))
        return FAIL_AT(row->line, "the row has %" PRId64 " cells, but the %s %" PRId64 "%s", used,
                       t->title_count > 0 ? "titles are" : "others have", r->width,
                       t->separator == ',' ? "; a comma inside a cell needs quotes around the cell" : "");
    const bool is_complex = r->values->is_complex;
    const int parts = part_count(is_complex);
    double *value = r->values->values + i * r->chosen->count * parts;
    for (int64_t c = 0; c < r->chosen->count; c++, value += parts) {
        const int32_t j = ITEMS(r->chosen, int32_t)[c];
        if (is_complex && cell_parse_complex(cells[j], value))
            continue;
        if (is_complex)
            value[1] = 0;
        if (!sheet_number(&t->columns[j], cells[j], value))
            return sheet_refuse_cell(t, row->line, j, cells[j]);
    }
    return RITZ_OK;
}

static bool holds_complex(const table_reader *r, const span *cells)
{
    for (int64_t c = 0; c < r->chosen->count; c++)
        if (cell_is_complex(cells[ITEMS(r->chosen, int32_t)[c]]))
            return true;
    return false;
}

/* A matrix is read again as complex once a cell shows it, so that a real one pays nothing. */
static ritz_status parse_rows(table_reader *r, bool is_complex)
{
    const sheet *t = &r->sheet;
    const int threads = (int)least(omp_get_max_threads(), 1 + t->count * t->width / (1 << 14));
    const int64_t stride = round_up(t->width, 4); /* whole cache lines */
    span *cells = NEW(t->memory, span, threads * stride);
    TRY(t->memory->status);
    scope *attempt = scope_child(t->result);
    TRY(t->result->status);
    TRY(pairs_create_dense(attempt, t->count, r->chosen->count, is_complex, &r->values));
    int64_t failed = t->count;
#pragma omp parallel for reduction(min : failed) num_threads(threads)
    for (int64_t i = 0; i < t->count; i++)
        if (i < failed && parse_row(r, i, cells + omp_get_thread_num() * stride) != RITZ_OK)
            failed = i;
    const ritz_status status = failed < t->count ? parse_row(r, failed, cells) : RITZ_OK;
    if (status == RITZ_OK || is_complex || !t->takes_complex || !holds_complex(r, cells))
        return status;
    scope_close(attempt);
    return parse_rows(r, true);
}

/* One title right above pairs of whole numbers: `x`, then `1,5`. */
static ritz_status check_not_one_column(const sheet *t, const record *all_records)
{
    if (t->separator != ',' || t->width != 2 || t->title_count > 0 || t->records == all_records ||
        t->records[-1].line + 1 != t->records[0].line || sheet_count_cells(t->records[-1].text, ',') != 1 ||
        cell_parse(span_trimmed(t->records[0].text)).kind != CELL_NUMBER)
        return RITZ_OK;
    return FAIL_AT(t->records[0].line,
                   "'%s' under one title may be two numbers, or one with a decimal comma: give "
                   "each column a title, or write decimal points",
                   QUOTED(span_trimmed(t->records[0].text)));
}

static ritz_status read_values(scope *s, source *in, bool is_table, const char *selection, table_reader *r)
{
    *r = (table_reader){.is_table = is_table,
                        .chosen = NEW_LIST(in->memory, int32_t),
                        .text_columns = NEW_LIST(s, const char *),
                        .first_text_column = -1,
                        .last_text_column = -1};
    TRY(in->memory->status);
    int64_t titles = -1;
    TRY(sheet_open(s, in, &r->sheet));
    r->sheet.takes_complex = !is_table;
    if (is_table)
        TRY(sheet_check_real(&r->sheet, "a table"));
    const record *all_records = r->sheet.records;
    TRY(sheet_find_titles(&r->sheet, sheet_title_rule(in), &titles));
    TRY(sheet_settle(&r->sheet, sheet_title_rule(in), titles));
    TRY(check_not_one_column(&r->sheet, all_records));
    TRY(name_columns(r));
    TRY(choose_columns(r, selection));
    return parse_rows(r, false);
}

/* The position of the row's first gap, or -1. */
static int64_t find_gap(const matrix *a, int64_t i)
{
    for (int64_t j = 0; j < a->columns; j++)
        if (isnan(a->values[(i * a->columns + j) * part_count(a->is_complex)]))
            return j;
    return -1;
}

static ritz_status drop_gaps(scope *s, const table_reader *r, ritz_table *table)
{
    matrix *a = r->values;
    int64_t *numbers = NEW(s, int64_t, a->rows), kept = 0;
    list *gaps = NEW_LIST(s, int64_t);
    TRY(s->status);
    for (int64_t i = 0; i < a->rows; i++) {
        if (find_gap(a, i) >= 0) {
            TRY(list_append(gaps, &(int64_t){i + 1}, 1));
            continue;
        }
        memmove(a->values + kept * a->columns, a->values + i * a->columns,
                (size_t)a->columns * sizeof *a->values);
        numbers[kept++] = i + 1;
    }
    if (kept == 0)
        return FAIL_AT(r->sheet.records[0].line,
                       "every row has a gap, this one in the column %s; leave out the "
                       "columns with gaps",
                       r->titles[ITEMS(r->chosen, int32_t)[find_gap(a, 0)]]);
    a->rows = kept;
    table->row_numbers = numbers;
    table->gap_rows = gaps->items;
    table->gap_count = gaps->count;
    return RITZ_OK;
}

static ritz_status name_rows(scope *s, const table_reader *r, ritz_table *table)
{
    const sheet *t = &r->sheet;
    const char **names = NEW(s, const char *, r->values->rows);
    span *cells = NEW(t->memory, span, t->width);
    TRY(s->status);
    TRY(t->memory->status);
    for (int64_t i = 0; i < r->values->rows; i++) {
        sheet_split(t, t->records[table->row_numbers[i] - 1].text, cells);
        names[i] = cell_copy(s, cells[r->first_text_column]);
    }
    table->row_names = names;
    table->row_title =
        span_is_blank(t->columns[r->first_text_column].title) ? "name" : r->titles[r->first_text_column];
    return s->status;
}

ritz_status csv_read_table(scope *s, source *in, const char *columns, ritz_table *table)
{
    table_reader r;
    TRY(read_values(s, in, true, columns, &r));
    const char **names = NEW(s, const char *, r.chosen->count);
    TRY(s->status);
    for (int64_t c = 0; c < r.chosen->count; c++)
        names[c] = r.titles[ITEMS(r.chosen, int32_t)[c]];
    *table = (ritz_table){.matrix = r.values,
                          .column_names = names,
                          .text_column_count = r.text_columns->count,
                          .text_columns = r.text_columns->items,
                          .note_count = (int)r.sheet.notes->count,
                          .notes = r.sheet.notes->items};
    TRY(drop_gaps(s, &r, table));
    return r.first_text_column >= 0 ? name_rows(s, &r, table) : RITZ_OK;
}

/* A matrix cannot lose rows or columns, so only the names of its rows may be text. */
ritz_status csv_read(scope *s, source *in, matrix **a)
{
    table_reader r;
    TRY(read_values(s, in, false, NULL, &r));
    const int32_t *chosen = r.chosen->items;
    for (int64_t j = 0; j <= r.last_text_column; j++) {
        const sheet_column *column = &r.sheet.columns[j];
        if (holds_text(column) && !is_row_names(&r, j) && (j > chosen[0] || column->numbers > 0))
            return sheet_refuse_cell(&r.sheet, column->first_text.line, j, column->first_text.text);
    }
    for (int64_t i = 0; i < r.values->rows; i++)
        if (find_gap(r.values, i) >= 0)
            return FAIL_AT(r.sheet.records[i].line,
                           "column %d has no value, and a matrix needs one in every cell",
                           chosen[find_gap(r.values, i)] + 1);
    *a = r.values;
    return RITZ_OK;
}
