/* Chooses the format of an input: by its header, else by its ending, else by its first lines and its use. */
#include "io/io.h"

#include <stdio.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "io/format.h"
#include "io/graphs/graph.h"
#include "io/matrices/deck.h"
#include "io/meshes/meshes.h"
#include "io/tables/selection.h"

typedef struct {
    const char *names, *endings; /* separated by bars */
    bool (*has_header)(const source *in);
    ritz_status (*read)(scope *s, source *in, matrix **a);
    bool has_members;
} input_format;

enum { ABAQUS, TRIPLETS, EDGES, CSV, DMIG };

static const input_format formats[] = {
    [ABAQUS] = {"abaqus", "", NULL, abaqus_read, false},
    [TRIPLETS] = {"triplets", "", NULL, triplets_read, false},
    [EDGES] = {"edges", "edges|edgelist|el", NULL, edges_read, false},
    [CSV] = {"csv|tsv|csv-header|csv-no-header", "csv|tsv|tab", NULL, csv_read, false},
    [DMIG] = {"dmig", "pch|dmig|bdf|nas", NULL, dmig_read, true},
    {"calculix", "sti|mas", NULL, calculix_read, false},
    {"metis", "graph|metis", NULL, metis_read, false},
    {"mtx", "", matrix_market_recognizes, matrix_market_read, false},
    {"npy", "npy", npy_recognizes, npy_read, false},
    {"npz", "npz", npz_recognizes, npz_read, true},
    {"mat", "", matlab_recognizes, matlab_read, true},
    {"petsc", "petsc", petsc_recognizes, petsc_read, true},
    {"hb|rb", "hb|rb|rsa|rua|rra|psa|pua", harwell_boeing_recognizes, harwell_boeing_read, false},
    {"op4", "op4", op4_recognizes, op4_read, true},
};

typedef enum { FOR_MATRIX, FOR_TABLE, FOR_GRAPH } purpose;

file_name name_split(const char *path)
{
    file_name name = {.stem = {path, strchr(path, '\0')}};
    for (;;) {
        const char *point = memrchr(path, '.', (size_t)(name.stem.end - path));
        name.ending = (span){name.stem.end, name.stem.end};
        if (!point || memchr(point, '/', (size_t)(name.stem.end - point)))
            return name;
        name.ending.at = point + 1;
        name.stem.end = point;
        if (name.is_compressed || !span_is(name.ending, "gz"))
            return name;
        name.is_compressed = true;
    }
}

static ritz_status choose_by_name(const char *name, const input_format **format)
{
    char all[256] = "";
    for (*format = formats; *format < formats + LENGTH(formats); ++*format) {
        if (span_is_any((span){name, strchr(name, '\0')}, (*format)->names))
            return RITZ_OK;
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s%s", *all ? "|" : "", (*format)->names);
    }
    return FAIL(RITZ_BAD_INPUT, "there is no input format '%s'; there are %s", name, all);
}

static bool is_binary(const source *in)
{
    int controls = 0;
    for (const char *at = in->at; at < in->at + least(in->end - in->at, 256); at++)
        controls += (unsigned char)*at < '\t';
    return controls > 2;
}

static const input_format *choose_by_first_lines(source *in, span ending, purpose use)
{
    const bool is_matrix = span_is_any(ending, "mtx|mm|coo|ijv");
    if (dmig_recognizes(in))
        return &formats[DMIG];
    if (use != FOR_MATRIX && !is_matrix)
        return &formats[use == FOR_TABLE ? CSV : EDGES];
    if (is_matrix)
        in->format = "mtx";
    if (abaqus_recognizes(in))
        return &formats[ABAQUS];
    if (triplets_recognizes(in))
        return &formats[TRIPLETS];
    return is_matrix ? NULL : &formats[edges_recognizes(in) ? EDGES : CSV];
}

static ritz_status choose(source *in, span ending, purpose use, const input_format **format)
{
    for (*format = formats; *format < formats + LENGTH(formats); ++*format)
        if ((*format)->has_header && (*format)->has_header(in))
            return RITZ_OK;
    for (*format = formats; *format < formats + LENGTH(formats); ++*format) {
        if (span_is_any(ending, (*format)->endings)) {
            in->format = *format == &formats[EDGES] ? "edges" : "";
            return RITZ_OK;
        }
    }
    if (is_binary(in) && span_is(ending, "mat")) /* version 4 has no header */
        return choose_by_name("mat", format);
    if (is_binary(in))
        return FAIL(RITZ_BAD_INPUT,
                    "the format is unknown: the file is not text, and has no header that Ritz knows");
    *format = choose_by_first_lines(in, ending, use);
    return *format ? RITZ_OK
                   : FAIL(RITZ_BAD_INPUT, "line 1: the format is unknown: there is no %%%%MatrixMarket "
                                          "banner, and the lines are not entries as Abaqus writes them");
}

static ritz_status open_text(scope *s, const char *path, source *in)
{
    TRY(source_open(s, path, in));
    TRY(text_decode(in));
    return in->at < in->end ? RITZ_OK : FAIL(RITZ_BAD_INPUT, "the file is empty");
}

/* An existing path wins over splitting at the last colon. */
static ritz_status open_input(scope *s, const char *argument, const char *format_name, purpose use,
                              source *in, const input_format **format)
{
    const char *colon = access(argument, F_OK) == 0 ? NULL : strrchr(argument, ':');
    const char *path = colon ? scope_format(s, "%.*s", (int)(colon - argument), argument) : argument;
    TRY(s->status);
    TRY(open_text(s, path, in));
    in->member = colon ? colon + 1 : NULL;
    in->format = format_name ? format_name : "";
    TRY(format_name ? choose_by_name(format_name, format) : choose(in, name_split(path).ending, use, format));
    if (in->member && !(*format)->has_members)
        return FAIL(RITZ_BAD_INPUT,
                    "a file of this format holds one matrix, which has no name; leave out ':%s'", in->member);
    return RITZ_OK;
}

static ritz_status check_and_name(scope *s, const char *path, const matrix *a)
{
    TRY(pairs_check_finite(a));
    ((matrix *)a)->name = scope_format(s, "%s", path);
    return s->status;
}

static ritz_status read_matrix(scope *s, const char *path, const char *format_name, matrix **a)
{
    LOCAL_SCOPE(temporary);
    source in;
    const input_format *format = NULL;
    TRY(open_input(&temporary, path, format_name, FOR_MATRIX, &in, &format));
    const int digits = text_printed_digits(&in);
    TRY(format->read(s, &in, a));
    pairs_settle(*a);
    (*a)->printed_digits = digits;
    return check_and_name(s, path, *a);
}

ritz_status io_read(scope *s, const char *path, const char *format, matrix **a)
{
    return name_file(path, read_matrix(s, path, format, a));
}

static ritz_status read_real(scope *s, source *in, const input_format *format, const char *use, matrix **a)
{
    TRY(format->read(s, in, a));
    pairs_settle(*a);
    return (*a)->is_complex ? refuse_complex(use) : RITZ_OK;
}

static ritz_status choose_columns(scope *s, const matrix *whole, const char *columns, ritz_table *table)
{
    LOCAL_SCOPE(temporary);
    list *chosen = NEW_LIST(&temporary, int32_t);
    int32_t *places = NEW(&temporary, int32_t, whole->columns);
    TRY(temporary.status);
    TRY(selection_parse(columns, whole->columns, NULL, chosen));
    ritz_label *numbers = NEW(&temporary, ritz_label, chosen->count);
    TRY(temporary.status);
    memset(places, -1, (size_t)whole->columns * sizeof *places);
    for (int32_t c = 0; c < chosen->count; c++) {
        places[ITEMS(chosen, int32_t)[c]] = c;
        numbers[c].node = ITEMS(chosen, int32_t)[c] + 1;
    }
    matrix *a = NULL;
    ritz_graph numbered = {0};
    TRY(matrix_renumber(s, whole, whole->rows, NULL, chosen->count, places, &a));
    TRY(graph_number_vertices(s, chosen->count, numbers, &numbered));
    *table = (ritz_table){.matrix = a, .column_names = numbered.names};
    return RITZ_OK;
}

static ritz_status table_from_matrix(scope *s, const matrix *whole, const char *columns, ritz_table *table)
{
    if (columns) {
        TRY(choose_columns(s, whole, columns, table));
    } else {
        ritz_graph numbered = {0};
        TRY(graph_number_vertices(s, whole->columns, NULL, &numbered));
        *table = (ritz_table){.matrix = whole, .column_names = numbered.names};
    }
    int64_t *numbers = NEW(s, int64_t, whole->rows);
    for (int64_t i = 0; numbers && i < whole->rows; i++)
        numbers[i] = i + 1;
    table->row_numbers = numbers;
    return s->status;
}

static ritz_status read_table(scope *s, const char *path, const char *format_name, const char *columns,
                              ritz_table *table)
{
    LOCAL_SCOPE(temporary);
    source in;
    const input_format *format = NULL;
    matrix *whole = NULL;
    TRY(open_input(&temporary, path, format_name, FOR_TABLE, &in, &format));
    if (format == &formats[CSV]) {
        TRY(csv_read_table(s, &in, columns, table));
    } else {
        TRY(read_real(columns ? &temporary : s, &in, format, "a table", &whole));
        TRY(table_from_matrix(s, whole, columns, table));
    }
    return check_and_name(s, path, table->matrix);
}

ritz_status io_read_table(scope *s, const char *path, const char *format, const char *columns,
                          ritz_table *table)
{
    return name_file(path, read_table(s, path, format, columns, table));
}

static ritz_status read_graph(scope *s, const char *path, const char *format_name, ritz_graph *graph)
{
    LOCAL_SCOPE(temporary);
    source in;
    const input_format *format = NULL;
    matrix *a = NULL;
    TRY(open_input(&temporary, path, format_name, FOR_GRAPH, &in, &format));
    if (format == &formats[CSV] || format == &formats[EDGES]) {
        TRY(edges_read_graph(s, &in, graph));
    } else {
        TRY(read_real(s, &in, format, "a graph", &a));
        TRY(graph_from_matrix(s, a, graph));
    }
    return check_and_name(s, path, graph->matrix);
}

ritz_status io_read_graph(scope *s, const char *path, const char *format, ritz_graph *graph)
{
    return name_file(path, read_graph(s, path, format, graph));
}

static ritz_status find_beside(scope *s, span stem, const char *const *endings, int count, const char **path)
{
    for (int i = 0; i < count; i++) {
        *path = scope_format(s, "%.*s.%s", (int)(stem.end - stem.at), stem.at, endings[i]);
        if (!*path || access(*path, F_OK) == 0)
            return s->status;
    }
    *path = NULL;
    return RITZ_OK;
}

ritz_status io_find_labels(scope *s, const char *matrix_path, const char **path)
{
    static const char *const endings[] = {"dof", "dof.gz", "mapping", "mapping.gz", "DOF", "MAPPING"};
    return find_beside(s, name_split(matrix_path).stem, endings, LENGTH(endings), path);
}

ritz_status io_find_deck(scope *s, const char *matrix_path, const char **path)
{
    static const char *const endings[] = {"inp", "inp.gz", "INP"};
    span ending = name_split(matrix_path).ending;
    for (const char *c = ending.at; c < ending.end; c++) /* before any :NAME */
        ending.end = *c == ':' ? c : ending.end;
    if (span_is_any(ending, "pch|bdf|dat|nas|op4")) /* Nastran's */
        return RITZ_OK;
    return find_beside(s, name_split(matrix_path).stem, endings, LENGTH(endings), path);
}

/* Nastran's lines start with a star only where they go on with a card. */
static bool has_keywords(const source *in)
{
    char newline = 0;
    for (span text = peek_text(in, &newline); text.at < text.end;) {
        const span line = span_trimmed(span_take_line(&text, newline));
        if (line.at < line.end && strchr("*$", *line.at))
            return *line.at == '*';
        if (deck_recognizes(line) || span_is_any(span_field(line, 0, 4), "GRID|CEND"))
            return false;
    }
    return false;
}

ritz_status io_read_mesh(scope *s, const char *path, mesh **m)
{
    LOCAL_SCOPE(temporary);
    source in;
    TRY(name_file(path, open_text(&temporary, path, &in)));
    return name_file(path, (has_keywords(&in) ? inp_read : bulk_read)(s, &in, m));
}

ritz_status io_read_labels(const char *path, int64_t order, ritz_label *labels)
{
    LOCAL_SCOPE(temporary);
    source in;
    TRY(name_file(path, open_text(&temporary, path, &in)));
    return name_file(path, labels_read(&in, order, labels));
}

ritz_status io_read_held(const char *path, int64_t order, const ritz_label *labels, bool *held)
{
    LOCAL_SCOPE(temporary);
    source in;
    TRY(name_file(path, open_text(&temporary, path, &in)));
    return name_file(path, held_read(&in, order, labels, held));
}
