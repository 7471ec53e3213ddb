#include "io/graphs/graph.h"

#include <math.h>

#include "base/number.h"
#include "io/format.h"

enum { ID_BYTES = 21, SMALLEST_TABLE = 4 };

ritz_status graph_number_vertices(scope *s, int64_t count, const ritz_label *labels, ritz_graph *graph)
{
    int64_t *ids = NEW(s, int64_t, count);
    const char **names = NEW(s, const char *, count);
    char *text = NEW(s, char, ID_BYTES *count + NUMBER_BYTES);
    TRY(s->status);
    for (int64_t i = 0; i < count; i++) {
        ids[i] = labels ? labels[i].node : i + 1;
        names[i] = text;
        text = number_print_integer(text, ids[i]);
        *text++ = '\0';
    }
    graph->ids = ids;
    graph->names = names;
    return RITZ_OK;
}

ritz_status graph_from_matrix(scope *s, const matrix *a, ritz_graph *graph)
{
    if (a->rows != a->columns)
        return FAIL(RITZ_BAD_INPUT, "the matrix is %" PRId64 " x %" PRId64 ", and that of a graph is square",
                    a->rows, a->columns);
    graph->matrix = a;
    return graph_number_vertices(s, a->rows, NULL, graph);
}

/* Without case, a final point, control characters, full-width forms, and accented letters, whether the accent
 * stands apart or not. A number comes to its value, so that 1,001 meets 1001. */
static ritz_status fold(span name, list *folded)
{
    const cell c = cell_parse(name);
    folded->count = 0;
    if (c.kind == CELL_NUMBER && fabs(c.value) < 0x1p53) {
        char digits[NUMBER_BYTES];
        const double value = c.doubtful ? rint(1000 * c.value) : c.value;
        if (value == rint(value))
            return list_append(folded, digits, number_print_integer(digits, (int64_t)value) - digits);
    }
    name.end -= name.at < name.end && name.end[-1] == '.';
    for (const unsigned char *b = (const unsigned char *)name.at, *end = (const unsigned char *)name.end;
         b < end; b++) {
        unsigned char letter = *b;
        if (letter < ' ')
            continue;
        if (*b == 0xef && end - b > 2 && (b[1] == 0xbc || b[1] == 0xbd)) {
            letter = (unsigned char)(' ' + 64 * (b[1] - 0xbc) + (b[2] & 0x3f));
            b += 2;
        } else if (((*b >= 0xc3 && *b <= 0xc5) || *b == 0xcc) && end - b > 1) {
            folded->count -= *b++ == 0xcc && folded->count > 0;
            letter = '?';
        }
        TRY(list_append(folded,
                        &(unsigned char){letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter}, 1));
    }
    return RITZ_OK;
}

ritz_status graph_note_similar_names(const sheet *t, const numbering *names)
{
    LOCAL_SCOPE(temporary);
    numbering seen;
    list *folded = NEW_LIST(&temporary, char);
    TRY(numbering_create(&temporary, &seen));
    for (int32_t i = 0, first = 0; i < numbering_count(names); i++) {
        TRY(fold(numbering_key(names, i), folded));
        TRY(numbering_find(&seen, (span){folded->items, ITEMS(folded, char) + folded->count}, &first));
        if (first < i)
            return SHEET_NOTE(
                t, "Names that are spelled almost alike, such as '%s' and '%s', are different vertices.",
                QUOTED(numbering_key(names, first)), QUOTED(numbering_key(names, i)));
    }
    return RITZ_OK;
}

bool graph_is_adjacency_table(const sheet *t)
{
    if (t->usual_width < SMALLEST_TABLE || t->count < t->usual_width - 1 || t->count > t->usual_width + 1)
        return false;
    span rest = t->records[t->count - 1].text, text;
    int64_t numbers = 0;
    for (int64_t j = 0; cell_next(&rest, t->separator, &text); j++)
        numbers += j > 0 && cell_parse(text).kind == CELL_NUMBER;
    return numbers == t->usual_width - 1;
}

ritz_status graph_read_adjacency_table(scope *s, source *in, ritz_graph *graph)
{
    static const char *const notes[] = {
        "The table is square, so it was read as a matrix; for an edge list use `format` edges."};
    ritz_table table;
    TRY(csv_read_table(s, in, NULL, &table));
    if (table.gap_count > 0)
        return FAIL(RITZ_BAD_INPUT, "row %" PRId64 " of the matrix has a gap; write 0 where there is no edge",
                    table.gap_rows[0]);
    if (table.matrix->rows != table.matrix->columns)
        return FAIL(RITZ_BAD_INPUT,
                    "the table has %" PRId64 " rows of %" PRId64 " numbers, so it is no graph's matrix; "
                    "for an edge list use `format` edges",
                    table.matrix->rows, table.matrix->columns);
    TRY(graph_from_matrix(s, table.matrix, graph));
    if (table.row_names || strcmp(table.column_names[0], "1") != 0) {
        graph->names = table.row_names ? table.row_names : table.column_names;
        graph->ids = NULL;
    }
    graph->note_count = 1;
    graph->notes = notes;
    return RITZ_OK;
}
