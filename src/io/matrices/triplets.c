/* One entry a line, and no header: `row column value` as CalculiX, Abaqus and many scripts write it, and
 * Abaqus's `node, direction, node, direction, value`. */
#include "base/arithmetic.h"
#include "io/format.h"
#include "io/numbering.h"

enum { PLAIN = 2, LABELLED = 4, SAMPLED_LINES = 100 };

typedef struct {
    int64_t indices[LABELLED];
    double value;
} entry;

/* Abaqus starts keywords and comments with a star. */
static bool is_comment(span line)
{
    span_skip_blanks(&line);
    return line.at == line.end || *line.at == '%' || *line.at == '#' || *line.at == '*';
}

static span take_field(span *line, bool by_commas)
{
    return by_commas ? span_trimmed(span_take_line(line, ',')) : span_take_word(line);
}

/* `culprit` is the field where it fails. Commas separate either all fields or none. */
static bool parse_entry(span line, int indices, entry *e, span *culprit)
{
    span rest = line;
    const span first = span_take_word(&rest), second = span_take_word(&rest);
    const bool by_commas = memchr(first.at, ',', (size_t)(first.end - first.at)) ||
                           (second.at < second.end && *second.at == ',');
    for (int i = 0; i <= indices; i++) {
        span field = *culprit = take_field(&line, by_commas);
        const bool parsed = i < indices ? span_take_integer(&field, &e->indices[i])
                                        : span_take_real(&field, &e->value) && isfinite(e->value);
        if (!parsed || !span_is_blank(field))
            return false;
    }
    *culprit = span_trimmed(line);
    return span_is_blank(line);
}

static bool is_number(span text)
{
    double number = 0;
    return span_take_real(&text, &number) && isfinite(number);
}

static bool looks_like(const source *in, int indices)
{
    char newline = 0;
    int count = 0;
    for (span text = peek_text(in, &newline), culprit; text.at < text.end && count < SAMPLED_LINES;) {
        const span line = span_take_line(&text, newline);
        entry e;
        if (is_comment(line))
            continue;
        if (!parse_entry(line, indices, &e, &culprit))
            return count > 3 &&
                   !is_number(culprit); /* the reader will name a fault; a fraction makes it a table */
        if (indices == PLAIN
                ? e.indices[0] < 0 || e.indices[1] < 0
                : e.indices[1] < 1 || e.indices[3] < 1 || !memchr(line.at, ',', (size_t)(line.end - line.at)))
            return false;
        count++;
    }
    return count > 0;
}

bool abaqus_recognizes(const source *in)
{
    return looks_like(in, LABELLED);
}

bool triplets_recognizes(const source *in)
{
    return looks_like(in, PLAIN);
}

/* A first line without a number is taken for the columns' titles. */
static bool is_titles(span line)
{
    span first = take_field(&line, true);
    span_skip_blanks(&first);
    return first.at < first.end && !(*first.at >= '0' && *first.at <= '9') && !is_number(first);
}

static ritz_status next_entry(text_reader *text, int indices, entry *e, bool *found)
{
    span line, culprit;
    do
        TRY(text_next_line(text, &line));
    while (line.at && (is_comment(line) || (text->line == 1 && is_titles(line))));
    *found = line.at != NULL;
    if (!*found || parse_entry(line, indices, e, &culprit))
        return RITZ_OK;
    const char *form = indices == PLAIN ? "a row, a column and a finite value"
                                        : "node, direction, node, direction and a finite value";
    if (culprit.at == culprit.end)
        return FAIL_AT(text->line, "the line is truncated: it must hold %s", form);
    return FAIL_AT(text->line, "'%s' does not belong here: a line must hold %s", QUOTED(culprit), form);
}

/* The order is the largest index. An index of 0 shows that they count from 0. */
static ritz_status read_plain(source *in, int64_t lowest_allowed, entry_list *e)
{
    text_reader text = text_start(in);
    int64_t lowest = 1, highest = -1;
    TRY(entries_create(in->memory, INT32_MAX, INT32_MAX, e));
    for (;;) {
        entry next;
        bool found = false;
        TRY(next_entry(&text, PLAIN, &next, &found));
        if (!found)
            break;
        lowest = least(lowest, least(next.indices[0], next.indices[1]));
        highest = most(highest, most(next.indices[0], next.indices[1]));
        if (lowest < lowest_allowed || highest >= INT32_MAX)
            return FAIL_AT(text.line, "the index %" PRId64 " is out of range",
                           lowest < lowest_allowed ? lowest : highest);
        TRY(entries_add(e, next.indices[0], next.indices[1], next.value));
    }
    const triplets t = entries_view(e);
    for (int64_t p = 0; lowest == 1 && p < t.count; p++) {
        t.row[p]--;
        t.column[p]--;
    }
    e->rows = e->columns = highest + 1 - lowest;
    return t.count > 0 ? RITZ_OK : FAIL(RITZ_BAD_INPUT, "the file holds no entries");
}

static ritz_status check_unambiguous(const triplets *t)
{
    bool starts_with_sizes = t->value[0] == (double)(t->count - 1) && t->count > 1;
    for (int64_t p = 1; starts_with_sizes && p < t->count; p++)
        starts_with_sizes = t->row[p] <= t->row[0] && t->column[p] <= t->column[0];
    if (starts_with_sizes)
        return FAIL(
            RITZ_BAD_INPUT,
            "the first line looks like the size line of a Matrix Market file that has lost its banner: add "
            "'%%%%MatrixMarket matrix coordinate real general' (or symmetric), or use `format` "
            "triplets if it is an entry");
    return RITZ_OK;
}

ritz_status triplets_read(scope *s, source *in, matrix **a)
{
    entry_list e;
    TRY(read_plain(in, 0, &e));
    const triplets t = entries_view(&e);
    if (strcmp(in->format, "triplets") != 0)
        TRY(check_unambiguous(&t));
    if (!*in->format && t.count == 3)
        return FAIL(RITZ_BAD_INPUT,
                    "three lines of three numbers may be three entries or a whole matrix: choose "
                    "with `format` triplets or `format` csv");
    TRY(assemble(s, &t, MIRROR_NONE, a));
    (*a)->is_open_ended = true;
    return RITZ_OK;
}

ritz_status calculix_read(scope *s, source *in, matrix **a)
{
    entry_list e;
    TRY(read_plain(in, 1, &e));
    return entries_assemble(s, &e, MIRROR_SYMMETRIC, a);
}

static ritz_status read_labelled(source *in, numbering *unknowns, entry_list *e)
{
    text_reader text = text_start(in);
    for (;;) {
        entry next;
        bool found = false;
        int32_t row = 0, column = 0;
        TRY(next_entry(&text, LABELLED, &next, &found));
        if (!found)
            return e->value->count > 0 ? RITZ_OK : FAIL(RITZ_BAD_INPUT, "the file holds no entries");
        TRY(numbering_find_label(unknowns, (ritz_label){next.indices[0], next.indices[1]}, &row));
        TRY(numbering_find_label(unknowns, (ritz_label){next.indices[2], next.indices[3]}, &column));
        TRY(entries_add(e, row, column, next.value));
    }
}

ritz_status abaqus_read(scope *s, source *in, matrix **a)
{
    if (triplets_recognizes(in))
        return triplets_read(s, in, a);
    numbering unknowns;
    entry_list e;
    ritz_label *labels = NULL;
    TRY(numbering_create(in->memory, &unknowns));
    TRY(entries_create(in->memory, INT32_MAX, INT32_MAX, &e));
    TRY(read_labelled(in, &unknowns, &e));
    TRY(numbering_sort_labels(s, &unknowns, e.row, e.column, &labels));
    e.rows = e.columns = numbering_count(&unknowns);
    const triplets t = entries_view(&e);
    int64_t pair = -1; /* Abaqus writes both triangles only of a matrix that is not symmetric */
    TRY(entries_find_pair(&t, &pair));
    TRY(assemble(s, &t, pair < 0 ? MIRROR_SYMMETRIC : MIRROR_NONE, a));
    (*a)->labels = labels;
    return RITZ_OK;
}
