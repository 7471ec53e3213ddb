/* Nastran's DMIG cards, with small, large or free fields. Whatever the form, their fields come in fours:
 * a header is (name, 0, form, type) (-, polar, -, columns), and a column is (name, grid, component, -)
 * followed by (grid, component, value, imaginary part or phase) for each entry. The square matrices of a file
 * share one set of unknowns. */
#include "base/arithmetic.h"
#include "io/format.h"
#include "io/matrices/catalogue.h"
#include "io/matrices/deck.h"
#include "io/numbering.h"

enum { GROUP = 4, NAME_WIDTH = 8, DATA_WIDTH = 64 };
enum { SQUARE = 1, RECTANGULAR = 2, SYMMETRIC = 6, NUMBERED_COLUMNS = 9 };
enum { COMPLEX_SINGLE = 3, COMPLEX_DOUBLE = 4 };

typedef struct {
    int64_t form, type, polar, columns;
} dmig_header;

typedef struct dmig_reader {
    ritz_status (*take)(struct dmig_reader *r, const span *fields);
    int64_t groups;  /* so far in this card; -1 in a card of another kind */
    int32_t current; /* the matrix of this card; -1 if this pass skips the card */
    int32_t chosen, column;
    catalogue catalogue;
    numbering names, unknowns, columns; /* `columns` are those of a rectangular matrix */
    list *headers;
    entry_list entries;
} dmig_reader;

bool dmig_recognizes(const source *in)
{
    char newline = 0;
    for (span text = peek_text(in, &newline); text.at < text.end;) {
        const span line = span_take_line(&text, newline);
        if (line.end - line.at > NAME_WIDTH && span_is_any((span){line.at, line.at + 5}, "DMIG |DMIG*|DMIG,"))
            return true;
        if (deck_recognizes(line))
            return true;
    }
    return false;
}

static ritz_status parse_integer(span field, const char *role, int64_t *value)
{
    *value = 0;
    if (field.at == field.end || span_to_integer(field, value))
        return RITZ_OK;
    return FAIL(RITZ_BAD_INPUT, "'%s' is not a %s", QUOTED(field), role);
}

static ritz_status parse_label(const span *fields, ritz_label *label)
{
    if (fields[0].at == fields[0].end)
        return FAIL(RITZ_BAD_INPUT, "a grid's number is missing");
    TRY(parse_integer(fields[0], "grid's number", &label->node));
    return parse_integer(fields[1], "component", &label->direction);
}

static bool is_header(const span *fields)
{
    return span_is(fields[1], "0");
}

static bool is_square(const dmig_header *h)
{
    return h->form == SQUARE || h->form == SYMMETRIC;
}

static ritz_status take_header(dmig_reader *r, const span *fields)
{
    if (r->groups == 1 && r->current >= 0) {
        dmig_header *h = ITEMS(r->headers, dmig_header) + r->current;
        if (h->type >= COMPLEX_SINGLE)
            TRY(parse_integer(fields[1], "polar flag", &h->polar));
        return parse_integer(fields[3], "number of columns", &h->columns);
    }
    r->current = -1;
    if (r->groups > 0 || !is_header(fields))
        return RITZ_OK;
    dmig_header h = {0};
    TRY(parse_integer(fields[2], "form", &h.form));
    TRY(parse_integer(fields[3], "type", &h.type));
    TRY(numbering_find(&r->names, fields[0], &r->current));
    if (r->current < r->headers->count)
        return FAIL(RITZ_BAD_INPUT, "the matrix %s has a second header", QUOTED(fields[0]));
    if (catalogue_offer(&r->catalogue, fields[0]))
        r->chosen = r->current;
    return list_append(r->headers, &h, 1);
}

static ritz_status start_column(dmig_reader *r, const span *fields)
{
    r->current = -1;
    if (is_header(fields))
        return RITZ_OK;
    int32_t number = 0;
    ritz_label label;
    TRY(numbering_find(&r->names, fields[0], &number));
    if (number >= r->headers->count)
        return FAIL(RITZ_BAD_INPUT, "the matrix %s has no header card", QUOTED(fields[0]));
    const bool square = is_square(ITEMS(r->headers, dmig_header) + number);
    if (!square && number != r->chosen)
        return RITZ_OK;
    r->current = number;
    TRY(parse_label(fields + 1, &label));
    return numbering_find_label(square ? &r->unknowns : &r->columns, label, &r->column);
}

static ritz_status parse_real(span field, double *value)
{
    if (span_to_fortran_real(field, value) && isfinite(*value))
        return RITZ_OK;
    return FAIL(RITZ_BAD_INPUT, "'%s' is not a finite number", QUOTED(field));
}

/* From an amplitude and a phase in degrees. Quarter turns are exact, so that 180 gives a real number. */
static void convert_polar(double parts[2])
{
    int quarters = 0;
    const double angle = remquo(parts[1], 90, &quarters) * (M_PI / 180);
    const double x = parts[0] * cos(angle), y = parts[0] * sin(angle), turned[] = {x, -y, -x, y};
    parts[0] = turned[(unsigned)quarters % 4];
    parts[1] = turned[((unsigned)quarters + 3) % 4];
}

static ritz_status take_column(dmig_reader *r, const span *fields)
{
    if (r->groups == 0)
        return start_column(r, fields);
    if (r->current < 0 || (span_is_blank(fields[0]) && span_is_blank(fields[2])))
        return RITZ_OK;
    ritz_label label;
    int32_t row = 0;
    double parts[2] = {0};
    TRY(parse_label(fields, &label));
    TRY(numbering_find_label(&r->unknowns, label, &row));
    if (fields[2].at == fields[2].end)
        return FAIL(RITZ_BAD_INPUT, "an entry has no value: the line is truncated");
    TRY(parse_real(fields[2], &parts[0]));
    if (r->current != r->chosen)
        return RITZ_OK;
    if (r->entries.is_complex && !span_is_blank(fields[3]))
        TRY(parse_real(fields[3], &parts[1]));
    if (ITEMS(r->headers, dmig_header)[r->chosen].polar > 0)
        convert_polar(parts);
    return entries_add_parts(&r->entries, row, r->column, parts);
}

static ritz_status take_line(void *reader, const text_reader *file, span line)
{
    (void)file;
    dmig_reader *r = reader;
    const bool is_free = memchr(line.at, ',', (size_t)(line.end - line.at));
    const span head = is_free ? span_trimmed(span_take_line(&line, ',')) : span_field(line, 0, NAME_WIDTH);
    const bool is_large = head.at < head.end && (*head.at == '*' || head.end[-1] == '*');
    if (head.at < head.end && *head.at != '*' && *head.at != '+')
        r->groups = span_is_any(head, "DMIG|DMIG*") ? 0 : -1;
    if (!is_free && memchr(line.at, '\t', (size_t)(line.end - line.at)) &&
        (r->groups >= 0 || span_is_any(span_take_word(&(span){line.at, line.end}), "DMIG|DMIG*")))
        return FAIL(RITZ_BAD_INPUT, "a tab leaves the card's columns unclear; use blanks or commas");
    if (r->groups < 0)
        return RITZ_OK;
    span fields[2 * GROUP];
    const int count = is_large ? GROUP : 2 * GROUP, width = DATA_WIDTH / count;
    for (int i = 0; i < count; i++)
        fields[i] = is_free ? span_trimmed(span_take_line(&line, ','))
                            : span_field(line, NAME_WIDTH + i * width, width);
    if (is_free && memchr(line.at, ',', (size_t)(line.end - line.at)))
        return FAIL(RITZ_BAD_INPUT, "the line has more fields than a card can hold");
    for (int i = 0; i < count; i += GROUP, r->groups++)
        TRY(r->take(r, fields + i));
    return RITZ_OK;
}

static ritz_status pass(dmig_reader *r, const source *in)
{
    r->groups = r->current = -1;
    return deck_walk(*in, take_line, r);
}

/* In form 9 the grids of the columns are their numbers, as long as they fit the count in the header. */
static ritz_status number_columns(dmig_reader *r, const dmig_header *h, scope *temporary)
{
    const int64_t count = numbering_count(&r->columns);
    ritz_label *labels = NULL;
    TRY(matrix_check_shape(0, h->columns));
    TRY(numbering_sort_labels(temporary, &r->columns, r->entries.column, NULL, &labels));
    r->entries.columns = most(count, h->columns);
    bool are_numbers = h->form == NUMBERED_COLUMNS;
    for (int64_t j = 0; j < count; j++)
        are_numbers &= labels[j].node > (j > 0 ? labels[j - 1].node : 0) && labels[j].node <= h->columns;
    int32_t *columns = r->entries.column->items;
    for (int64_t p = 0; are_numbers && p < r->entries.column->count; p++)
        columns[p] = (int32_t)labels[columns[p]].node - 1;
    return RITZ_OK;
}

ritz_status dmig_read(scope *s, source *in, matrix **a)
{
    dmig_reader r = {.take = take_header,
                     .catalogue = {.wanted = in->member, .ignores_case = true},
                     .headers = NEW_LIST(in->memory, dmig_header)};
    TRY(numbering_create(in->memory, &r.names));
    TRY(numbering_create(in->memory, &r.unknowns));
    TRY(numbering_create(in->memory, &r.columns));
    TRY(source_load(in));
    TRY(pass(&r, in));
    TRY(catalogue_check(&r.catalogue));
    const dmig_header h = ITEMS(r.headers, dmig_header)[r.chosen];
    if (h.type > COMPLEX_DOUBLE)
        return FAIL(RITZ_BAD_INPUT, "the matrix has the type %" PRId64 ", and DMIG has only 1 to 4", h.type);
    if (!is_square(&h) && h.form != RECTANGULAR && h.form != NUMBERED_COLUMNS)
        return FAIL(RITZ_BAD_INPUT, "the matrix has the form %" PRId64 ", and DMIG has only 1, 2, 6 and 9",
                    h.form);
    TRY(entries_create_typed(in->memory, INT32_MAX, INT32_MAX, h.type >= COMPLEX_SINGLE, &r.entries));
    r.take = take_column;
    TRY(pass(&r, in));
    ritz_label *labels = NULL;
    TRY(numbering_sort_labels(s, &r.unknowns, r.entries.row, is_square(&h) ? r.entries.column : NULL,
                              &labels));
    r.entries.rows = r.entries.columns = numbering_count(&r.unknowns);
    if (!is_square(&h))
        TRY(number_columns(&r, &h, in->memory));
    TRY(entries_assemble(s, &r.entries, h.form == SYMMETRIC ? MIRROR_SYMMETRIC : MIRROR_NONE, a));
    (*a)->labels = labels;
    return RITZ_OK;
}
