/* An edge list: two vertices a row, by any ids or names, and perhaps a weight. */
#include <stdlib.h>

#include "base/arithmetic.h"
#include "io/format.h"
#include "io/graphs/graph.h"
#include "io/numbering.h"
#include "io/tables/sheet.h"

enum { TITLE_RECORDS = 10, MOST_UNTITLED_COLUMNS = 4, SAMPLED_LINES = 100 };

static const char source_titles[] = "source|from|src|start|node1|node_1|node 1|id1|id_1|vertex1|fromnodeid|"
                                    "#fromnodeid|source_id|from_id|from_node|source_node|origin|sender";
static const char target_titles[] = "target|to|dst|dest|end|node2|node_2|node 2|id2|id_2|vertex2|tonodeid|"
                                    "target_id|to_id|to_node|target_node|destination|receiver";
static const char weight_titles[] = "weight|weights|w|value|strength|count|score|similarity";
static const char other_titles[] = "id|time|timestamp|date|year|type|label|key|class|category";

typedef struct {
    sheet sheet;
    int64_t ends[2], weight; /* columns; no weight is -1 */
    span *cells;
    bool by_numbers; /* so far every id is a whole number */
    numbering vertices;
    int32_t *small_ids; /* 1 + the number of each id under twice the rows, which spares most of the hashing */
    entry_list edges;
    int64_t unweighted;
} edge_reader;

bool edges_recognizes(const source *in)
{
    char newline = 0;
    int count = 0;
    for (span text = peek_text(in, &newline); text.at < text.end && count < SAMPLED_LINES;) {
        span line = span_trimmed(span_take_line(&text, newline));
        int64_t id = 0;
        if (line.at == line.end || *line.at == '#' || *line.at == '%')
            continue;
        for (int end = 0; end < 2; end++)
            if (!span_to_integer(span_take_word(&line), &id) || id < 0)
                return false;
        if (!span_is_blank(line))
            return false;
        count++;
    }
    return count > 2;
}

static int64_t find_cell(const span *cells, int64_t count, const char *titles)
{
    for (int64_t j = 0; j < count; j++)
        if (span_is_any(cells[j], titles))
            return j;
    return -1;
}

/* Names give no other sign of a row of titles. No row above it may look like an edge. */
static int64_t find_known_titles(const edge_reader *r)
{
    const sheet *t = &r->sheet;
    for (int64_t i = 0; i < least(t->count, TITLE_RECORDS); i++) {
        sheet_split(t, t->records[i].text, r->cells);
        if (find_cell(r->cells, t->width, source_titles) >= 0 &&
            find_cell(r->cells, t->width, target_titles) >= 0)
            return i;
        if (i > 0 && sheet_count_filled(t->records[i].text, t->separator) >= t->usual_width)
            break;
    }
    return -1;
}

static bool is_filled(const sheet *t, int64_t j)
{
    return t->columns[j].numbers + t->columns[j].texts > 0;
}

static ritz_status choose_ends(edge_reader *r)
{
    const sheet *t = &r->sheet;
    r->ends[0] = find_cell(r->cells, t->width, source_titles);
    r->ends[1] = find_cell(r->cells, t->width, target_titles);
    if (r->ends[0] >= 0 && r->ends[1] >= 0)
        return RITZ_OK;
    const sheet_column *columns = t->columns;
    if (r->weight < 0 && t->width == 3 && columns[0].fractions > 0 &&
        columns[1].fractions + columns[2].fractions == 0)
        r->weight = 0;
    int found = 0;
    const bool has_row_names = t->title_count > 2 && span_is_blank(r->cells[0]);
    for (int64_t j = has_row_names; j < t->width && found < 2; j++)
        if ((is_filled(t, j) || t->width == 2) && j != r->weight)
            r->ends[found++] = j;
    if (r->weight == 0 && t->title_count == 0)
        TRY(SHEET_NOTE(t, "The first column holds fractions, so it was taken as the weights."));
    if (found < 2)
        return FAIL_AT(t->records[0].line, "an edge needs two vertices, and this row has '%s'",
                       QUOTED(t->records[0].text));
    return t->title_count == 0 ? RITZ_OK
                               : SHEET_NOTE(t, "The vertices are those in the columns '%s' and '%s'.",
                                            QUOTED(r->cells[r->ends[0]]), QUOTED(r->cells[r->ends[1]]));
}

static ritz_status choose_columns(edge_reader *r)
{
    const sheet *t = &r->sheet;
    for (int64_t j = 0; j < t->width; j++)
        r->cells[j] = t->columns[j].title;
    r->weight = find_cell(r->cells, t->width, t->width > 2 ? weight_titles : "weight");
    TRY(choose_ends(r));
    const int64_t next = most(r->ends[0], r->ends[1]) + 1;
    if (next < t->width && t->columns[next].texts > 0 && *t->columns[next].first_text.text.at == '{')
        return RITZ_OK;
    if (r->weight < 0 && next < t->width && t->columns[next].numbers > t->columns[next].texts &&
        !span_is_any(r->cells[next], other_titles) && !sheet_holds_dates(&t->columns[next])) {
        r->weight = next;
        TRY(sheet_note_dates(t, next));
        if (t->title_count > 0)
            TRY(SHEET_NOTE(t, "The weights are those in the column '%s'.", QUOTED(r->cells[next])));
    }
    int64_t others = 0;
    for (int64_t j = 0; j < t->width; j++)
        others += is_filled(t, j) && j != r->ends[0] && j != r->ends[1] && j != r->weight;
    const bool is_ragged = t->width > 3 && t->width > t->usual_width;
    if (t->title_count == 0 && others > 0 && (t->width > MOST_UNTITLED_COLUMNS || is_ragged))
        return FAIL(RITZ_BAD_INPUT,
                    "a row has %" PRId64 " cells, but an edge has two vertices and perhaps a weight: "
                    "title the columns source, target and weight, or use `format` metis for lists of "
                    "neighbours",
                    t->width);
    return others == 0
               ? RITZ_OK
               : SHEET_NOTE(t, "Columns that hold neither vertices nor weights were left out: %" PRId64 ".",
                            others);
}

/* NumPy writes 7 as 7.0e+00, and a spreadsheet may as 7E+00. But 007 is a name, and so is 1.10 or 1e3. */
static bool parse_id(span text, int64_t *id)
{
    if (text.end - text.at > 1 && *text.at == '0' && !strchr(".eE", text.at[1]))
        return false;
    if (span_to_integer(text, id))
        return true;
    const size_t length = (size_t)(text.end - text.at);
    return (memchr(text.at, '.', length) || memchr(text.at, '+', length)) && span_take_integer(&text, id) &&
           text.at == text.end && llabs(*id) < INT64_C(1) << 53;
}

/* Also from NetworkX's {'weight': 2.5}. */
static ritz_status parse_weight(edge_reader *r, const record *row, double *weight)
{
    static const char key[] = "'weight':";
    const sheet *t = &r->sheet;
    const int64_t column = r->weight >= 0 ? r->weight : t->width - 1;
    span text = r->cells[column];
    *weight = 1;
    if (r->weight < 0) {
        const char *found = memmem(row->text.at, (size_t)(row->text.end - row->text.at), key, strlen(key));
        if (!found)
            return RITZ_OK;
        text = (span){found + strlen(key), row->text.end};
        text = span_take_line(&text, '}');
        text = span_trimmed(span_take_line(&text, ','));
    } else if (text.at == text.end && t->title_count == 0 &&
               sheet_count_cells(row->text, t->separator) <= column) {
        r->unweighted++;
        return RITZ_OK;
    }
    if (!sheet_number(r->weight >= 0 ? &t->columns[column] : &(sheet_column){.mark = '.'}, text, weight))
        return sheet_refuse_cell(t, row->line, column, text);
    if (isnan(*weight))
        return FAIL_AT(row->line, "the edge has no weight in column %" PRId64, column + 1);
    return *weight >= 0 ? RITZ_OK : FAIL_AT(row->line, "the weight %s is negative", QUOTED(text));
}

static ritz_status number_id(edge_reader *r, int64_t id, int32_t *number)
{
    int32_t unknown = 0, *known = id >= 0 && id < 2 * r->sheet.count ? &r->small_ids[id] : &unknown;
    *number = *known - 1;
    if (*known == 0)
        TRY(numbering_find_label(&r->vertices, (ritz_label){id, 0}, number));
    *known = *number + 1;
    return RITZ_OK;
}

/* It stops at the first name, if it took the ids for numbers. */
static ritz_status read_edges(edge_reader *r)
{
    const sheet *t = &r->sheet;
    r->unweighted = 0;
    TRY(numbering_create(t->memory, &r->vertices));
    TRY(entries_create(t->memory, INT32_MAX, INT32_MAX, &r->edges));
    for (const record *row = t->records; row < t->records + t->count; row++) {
        const int64_t used = sheet_split(t, row->text, r->cells);
        if (t->title_count > 0 && used > t->title_count)
            return FAIL_AT(row->line, "the row has %" PRId64 " cells, but the titles are %" PRId64, used,
                           t->title_count);
        int32_t ends[2];
        for (int end = 0; end < 2; end++) {
            const span name = r->cells[r->ends[end]];
            int64_t id = 0;
            if (name.at == name.end)
                return FAIL_AT(row->line, "an edge needs two vertices, and this row has '%s'",
                               QUOTED(span_trimmed(row->text)));
            if (r->by_numbers && !parse_id(name, &id)) {
                r->by_numbers = false;
                return RITZ_OK;
            }
            TRY(r->by_numbers ? number_id(r, id, &ends[end])
                              : numbering_find(&r->vertices, name, &ends[end]));
        }
        double weight = 1;
        TRY(parse_weight(r, row, &weight));
        if (ends[0] != ends[1] && weight > 0)
            TRY(entries_add(&r->edges, least(ends[0], ends[1]), most(ends[0], ends[1]), weight));
    }
    return RITZ_OK;
}

/* Assembly sums what is listed twice, so the largest weights are put in afterwards. */
static ritz_status join(scope *s, const entry_list *edges, matrix **result)
{
    const triplets t = entries_view(edges);
    TRY(assemble(s, &t, MIRROR_SYMMETRIC, result));
    matrix *a = *result;
    if (matrix_entries(a) == 2 * t.count)
        return RITZ_OK;
    double lightest = INFINITY;
    for (int64_t p = 0; p < t.count; p++)
        lightest = fmin(lightest, t.value[p]);
    for (int64_t p = 0; p < matrix_entries(a); p++)
        a->values[p] = lightest;
    for (int64_t p = 0; p < t.count; p++) {
        if (t.value[p] == lightest)
            continue;
        const int64_t upper = matrix_position(a, t.row[p], t.column[p]),
                      lower = matrix_position(a, t.column[p], t.row[p]);
        a->values[upper] = a->values[lower] = larger(a->values[upper], t.value[p]);
    }
    return RITZ_OK;
}

static ritz_status name_vertices(scope *s, edge_reader *r, ritz_graph *graph)
{
    const int64_t count = r->edges.rows = r->edges.columns = numbering_count(&r->vertices);
    if (r->by_numbers) {
        ritz_label *sorted = NULL;
        TRY(numbering_sort_labels(r->sheet.memory, &r->vertices, r->edges.row, r->edges.column, &sorted));
        return graph_number_vertices(s, count, sorted, graph);
    }
    const char **names = NEW(s, const char *, count);
    for (int64_t i = 0; names && i < count; i++)
        names[i] = cell_copy(s, numbering_key(&r->vertices, i));
    graph->names = names;
    return s->status;
}

/* One spoiled cell makes names of all the ids, and a vertex of itself. */
static ritz_status check_stray_names(const edge_reader *r)
{
    const sheet *t = &r->sheet;
    int64_t numbers = 0, id = 0;
    span stray = {0};
    for (int64_t i = 0; i < numbering_count(&r->vertices); i++)
        numbers += parse_id(numbering_key(&r->vertices, i), &id);
    if (5 * numbers < 4 * numbering_count(&r->vertices))
        return RITZ_OK;
    for (const record *row = t->records; row < t->records + t->count; row++) {
        sheet_split(t, row->text, r->cells);
        for (int end = 0; end < 2; end++) {
            const span name = r->cells[r->ends[end]];
            if (cell_parse(name).kind == CELL_GAP)
                return FAIL_AT(row->line, "an edge needs two vertices, and '%s' stands for a missing one",
                               QUOTED(name));
            stray = stray.at || parse_id(name, &id) ? stray : name;
        }
    }
    return SHEET_NOTE(t, "Most vertices are whole numbers, but '%s' is not, so all were taken as names.",
                      QUOTED(stray));
}

/* Titles that are not known look like an edge between two vertices that have no other. */
static ritz_status add_notes(const edge_reader *r, const matrix *a)
{
    const sheet *t = &r->sheet;
    if (!r->by_numbers && t->title_count == 0 && a->rows > 2 && a->offsets[1] == 1 && a->offsets[2] == 2 &&
        a->indices[0] == 1)
        TRY(SHEET_NOTE(t,
                       "Line %" PRId64 " was taken as an edge; if it holds titles, use `format` csv-header.",
                       t->records[0].line));
    TRY(r->by_numbers ? RITZ_OK : check_stray_names(r));
    TRY(r->by_numbers ? RITZ_OK : graph_note_similar_names(t, &r->vertices));
    return r->unweighted == 0
               ? RITZ_OK
               : SHEET_NOTE(t, "Edges that have no weight were given 1: %" PRId64 ".", r->unweighted);
}

ritz_status edges_read_graph(scope *s, source *in, ritz_graph *graph)
{
    edge_reader r = {.by_numbers = true};
    sheet *t = &r.sheet;
    TRY(sheet_open(s, in, t));
    if (strcmp(in->format, "edges") != 0 && graph_is_adjacency_table(t))
        return graph_read_adjacency_table(s, in, graph);
    r.cells = NEW(in->memory, span, t->width);
    r.small_ids = NEW_ZEROS(in->memory, int32_t, 2 * t->count);
    TRY(in->memory->status);
    t->is_edge_list = true;
    const title_rule rule = sheet_title_rule(in);
    int64_t titles = -1;
    const int64_t known = rule == TITLES_FOUND_OUT ? find_known_titles(&r) : -1;
    TRY(sheet_find_titles(t, rule, &titles));
    TRY(sheet_settle(t, rule, known >= 0 ? known : titles));
    TRY(choose_columns(&r));
    TRY(read_edges(&r));
    if (!r.by_numbers)
        TRY(read_edges(&r));
    matrix *a = NULL;
    TRY(name_vertices(s, &r, graph));
    TRY(join(s, &r.edges, &a));
    TRY(add_notes(&r, a));
    graph->matrix = a;
    graph->note_count = (int)t->notes->count;
    graph->notes = t->notes->items;
    return RITZ_OK;
}

ritz_status edges_read(scope *s, source *in, matrix **a)
{
    ritz_graph graph = {0};
    in->format = "edges";
    TRY(edges_read_graph(s, in, &graph));
    *a = (matrix *)graph.matrix;
    return RITZ_OK;
}
