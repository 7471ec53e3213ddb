#include "io/graph.h"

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
        "The table is square, so it was read as a matrix; for an edge list use --input-format edges."};
    ritz_table table;
    TRY(csv_read_table(s, in, NULL, &table));
    if (table.gap_count > 0)
        return FAIL(RITZ_BAD_INPUT, "row %" PRId64 " of the matrix has a gap; write 0 where there is no edge",
                    table.gap_rows[0]);
    if (table.matrix->rows != table.matrix->columns)
        return FAIL(RITZ_BAD_INPUT,
                    "the table has %" PRId64 " rows of %" PRId64 " numbers, so it is no graph's matrix; "
                    "for an edge list use --input-format edges",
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
