/* METIS graphs: `vertices edges [format [constraints]]`, then each vertex's neighbours on a line of its own.
 * The format's three digits say whether vertices have sizes, vertices have weights, and edges have weights.
 */
#include "base/arithmetic.h"
#include "io/entries.h"
#include "io/format.h"

typedef struct {
    int64_t vertices, edges, skipped; /* the sizes and weights that start each line */
    bool has_weights;
} metis_header;

/* An empty line is a vertex without neighbours. */
static ritz_status next_line(text_reader *text, span *line)
{
    do {
        TRY(text_next_line(text, line));
        span_skip_blanks(line);
    } while (line->at != line->end && *line->at == '%');
    return RITZ_OK;
}

static ritz_status read_header(text_reader *text, metis_header *h)
{
    span line;
    do
        TRY(next_line(text, &line));
    while (line.at && line.at == line.end);
    int64_t format = 0, constraints = 1;
    const bool has_sizes =
        line.at && span_take_integer(&line, &h->vertices) && span_take_integer(&line, &h->edges);
    if (has_sizes && span_take_integer(&line, &format))
        span_take_integer(&line, &constraints);
    if (!has_sizes || !span_is_blank(line) || h->edges < 0 || format < 0 || format > 111 || format % 10 > 1 ||
        format / 10 % 10 > 1 || constraints < 0)
        return FAIL_AT(text->line,
                       "a METIS graph starts with its numbers of vertices and edges, and perhaps a "
                       "format such as 011");
    h->has_weights = format % 10;
    h->skipped = format / 100 + format / 10 % 10 * most(constraints, 1);
    return RITZ_OK;
}

static ritz_status parse_vertex(const metis_header *h, span line, int64_t vertex, entry_list *e)
{
    double weight = 1;
    for (int64_t i = 0; i < h->skipped; i++)
        if (!span_take_real(&line, &(double){0}))
            return FAIL(RITZ_BAD_INPUT, "the vertex's size or weight is missing");
    for (int64_t neighbour = 0; !span_is_blank(line);) {
        if (!span_take_integer(&line, &neighbour))
            return FAIL(RITZ_BAD_INPUT, "'%s' is not the number of a vertex", QUOTED(span_take_word(&line)));
        if (neighbour < 1 || neighbour > h->vertices)
            return FAIL(RITZ_BAD_INPUT, "the vertex %" PRId64 " is out of range: they run from 1 to %" PRId64,
                        neighbour, h->vertices);
        if (h->has_weights && !span_take_real(&line, &weight))
            return FAIL(RITZ_BAD_INPUT, "the edge to %" PRId64 " has no weight", neighbour);
        TRY(entries_add(e, vertex, neighbour - 1, weight));
    }
    return RITZ_OK;
}

ritz_status metis_read(scope *s, source *in, matrix **a)
{
    TRY(source_load(in)); /* the line of a hub can be wider than the window */
    text_reader text = text_start(in);
    metis_header h = {0};
    entry_list e;
    TRY(read_header(&text, &h));
    TRY(entries_create(in->memory, h.vertices, h.vertices, &e));
    for (int64_t vertex = 0;; vertex++) {
        span line;
        TRY(next_line(&text, &line));
        if (!line.at)
            break;
        if (vertex < h.vertices)
            TRY(at_line(text.line, parse_vertex(&h, line, vertex, &e)));
        else if (line.at != line.end)
            return FAIL_AT(text.line,
                           "there are more lines than the %" PRId64 " vertices in the header; for an "
                           "edge list use `format` edges",
                           h.vertices);
    }
    if (e.value->count % 2 != 0 || e.value->count / 2 != h.edges)
        return FAIL(RITZ_BAD_INPUT,
                    "the header promises %" PRId64 " edges, each listed from both ends, but there "
                    "are %" PRId64 " neighbours: the file is truncated, or no METIS graph",
                    h.edges, e.value->count);
    return entries_assemble(s, &e, MIRROR_NONE, a);
}
