/* Text in rows and columns, as spreadsheets and scripts save it: what tables and edge lists share. */
#ifndef RITZ_IO_TABLES_SHEET_H
#define RITZ_IO_TABLES_SHEET_H

#include "io/list.h"
#include "io/tables/cell.h"

typedef struct {
    span text;
    int64_t line;
} record;

typedef struct {
    span title;      /* empty if it has none */
    int64_t numbers; /* in a sample of the rows; spoiled ones count */
    int64_t texts, fractions;
    int64_t complexes; /* which count as numbers too, or as texts where most are */
    int64_t serials,
        recent;        /* numbers that, as days in a spreadsheet, fall in 1955 to 2118, and in 2000 to 2039 */
    record first_text; /* that cell alone */
    char mark;         /* its decimal mark; '?' if it has both; with none, ';' if that separates, or 0 */
} sheet_column;

typedef struct {
    scope *memory, *result; /* the notes belong to the second */
    char separator;         /* a blank stands for any run of blanks */
    bool is_edge_list;      /* whose ids may be names in any row */
    bool takes_complex;     /* otherwise such cells are text */
    const record *records;  /* neither empty nor comments; in the end, the data alone */
    int64_t count;
    int64_t usual_width, width; /* the cells of most records, and the most cells of any */
    span comment;               /* the last one above the first record */
    int64_t title_count;        /* 0 without a row of titles */
    sheet_column *columns;
    list *notes;
} sheet;

typedef enum { TITLES_FOUND_OUT, TITLES_FIRST, TITLES_NONE } title_rule;

/* ---- sheet.c ---- */

/* Finds the separator and the records. */
ritz_status sheet_open(scope *result, source *in, sheet *t);
/* Fills `width` cells, and returns how many the record has up to its last that is not empty. */
int64_t sheet_split(const sheet *t, span text, span *cells);
int64_t sheet_count_cells(span text, char separator);
int64_t sheet_count_filled(span text, char separator);
/* Refuses a sheet of complex numbers, which would pass for names. */
ritz_status sheet_check_real(const sheet *t, const char *use);
/* Hands over a note that was made in the result's scope. */
ritz_status sheet_note(const sheet *t, const char *note);
#define SHEET_NOTE(t, ...) sheet_note((t), scope_format((t)->result, __VA_ARGS__))

/* ---- sheet_layout.c ---- */

title_rule sheet_title_rule(const source *in);
/* The record that holds the columns' titles, or -1. */
ritz_status sheet_find_titles(sheet *t, title_rule rule, int64_t *titles);
/* Takes the titles, drops what stands above and below the data, and surveys the columns. */
ritz_status sheet_settle(sheet *t, title_rule rule, int64_t titles);

/* A spreadsheet's dates lose their format now and then, and are saved as numbers of days. The first says that
 * both the title and the numbers point to that. The second adds a note if only the numbers do. */
bool sheet_holds_dates(const sheet_column *column);
ritz_status sheet_note_dates(const sheet *t, int64_t column);

/* NaN for a gap. Returns false for what is no number; sheet_refuse_cell then says why. */
bool sheet_number(const sheet_column *column, span text, double *value);
ritz_status sheet_refuse_cell(const sheet *t, int64_t line, int64_t column, span text);

#endif
