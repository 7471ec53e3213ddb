/* One cell of a table, with its number as people and spreadsheets write them. */
#ifndef RITZ_IO_TABLES_CELL_H
#define RITZ_IO_TABLES_CELL_H

#include "io/text.h"

typedef enum {
    CELL_GAP, /* empty, NA and the like, or a spreadsheet's error */
    CELL_TEXT,
    CELL_SPOILED, /* meant as a number, but infinite, or with a sign that could mean something else */
    CELL_NUMBER
} cell_kind;

typedef struct {
    cell_kind kind;
    double value;
    char mark;     /* the decimal mark that it shows, or 0 */
    char doubtful; /* its only mark, if that could also set off thousands, as in 1,234; or 0 */
} cell;

cell cell_parse(span text);
/* For what that calls text: 1+2j, (1+2j), 1+2i or 2j, finite and with decimal points. */
bool cell_parse_complex(span text, double parts[2]);
bool cell_is_complex(span text);

/* Takes the next cell of a record, without its blanks and quotes. A blank as the separator stands for any
 * run of blanks. Returns false after the last cell. */
bool cell_next(span *record, char separator, span *text);

/* Takes the next record, which goes on past a line end that stands in quotes. */
span cell_take_record(span *text, char separator, char newline);

/* As span_copy, with each doubled quote made one. */
char *cell_copy(scope *s, span text);

#endif
