/* Files that name unknowns: CalculiX's .dof, ANSYS's .mapping, and lists of the unknowns to hold. */
#include "base/arithmetic.h"
#include "io/format.h"

enum { EVERY_DIRECTION = -1 };

typedef struct {
    int64_t order;
    const labelled_row *sorted; /* null without labels */
    bool *held;
} holder;

/* Blanks, commas and semicolons separate. */
static span take_word(span *line)
{
    while (line->at < line->end && (is_blank(*line->at) || *line->at == ',' || *line->at == ';'))
        line->at++;
    span word = {line->at, line->at};
    while (word.end < line->end && !is_blank(*word.end) && *word.end != ',' && *word.end != ';')
        word.end++;
    line->at = word.end;
    return word;
}

/* Skips comments, Abaqus's keywords, and a first line of titles. */
static ritz_status next_line(text_reader *text, bool is_first, span *line)
{
    for (;;) {
        TRY(text_next_line(text, line));
        if (!line->at)
            return RITZ_OK;
        *line = span_trimmed(span_take_line(line, '#'));
        if (line->at == line->end || *line->at == '%' || *line->at == '*')
            continue;
        if (!is_first || *line->at < 'A')
            return RITZ_OK;
        is_first = false;
    }
}

/* Any other name, such as TEMP, gives 0. */
static int64_t direction_of(span word)
{
    static const char *const names[] = {"UX|X|U1",     "UY|Y|U2",     "UZ|Z|U3",
                                        "ROTX|RX|UR1", "ROTY|RY|UR2", "ROTZ|RZ|UR3"};
    int64_t direction = 0;
    if (span_to_integer(word, &direction))
        return direction;
    for (int i = 0; i < LENGTH(names); i++)
        if (span_is_any(word, names[i]))
            return i + 1;
    return span_is_any(word, "all|*") ? EVERY_DIRECTION : 0;
}

/* Splits 15.3 in two. The second part is empty if there is no point. */
static span split_at_point(span *word)
{
    span direction = *word;
    *word = span_take_line(&direction, '.');
    return direction;
}

static ritz_status parse_label(span line, int64_t row, int64_t *equation, ritz_label *label)
{
    span words[4];
    const span whole = line;
    for (int i = 0; i < LENGTH(words); i++)
        words[i] = take_word(&line);
    const bool has_equation = !span_is_blank(words[2]);
    if (span_is_blank(words[1]))
        words[1] = split_at_point(&words[0]);
    *equation = row + 1;
    label->direction = direction_of(words[1 + has_equation]);
    if (span_is_blank(words[1]) || !span_is_blank(words[3]) ||
        !span_to_integer(words[has_equation], &label->node) ||
        (has_equation && !span_to_integer(words[0], equation)) || label->direction < 0)
        return FAIL(RITZ_BAD_INPUT,
                    "'%s' is not a label: write node.direction, or equation, node and direction",
                    QUOTED(whole));
    return RITZ_OK;
}

ritz_status labels_read(source *in, int64_t order, ritz_label *labels)
{
    text_reader text = text_start(in);
    bool *seen = NEW_ZEROS(in->memory, bool, order);
    TRY(in->memory->status);
    int64_t count = 0;
    for (span line;; count++) {
        int64_t equation = 0;
        ritz_label label;
        TRY(next_line(&text, count == 0, &line));
        if (!line.at)
            break;
        TRY(at_line(text.line, parse_label(line, count, &equation, &label)));
        if (count >= order)
            continue;
        if (equation < 1 || equation > order || seen[equation - 1])
            return FAIL_AT(text.line, "the equation %" PRId64 " comes twice, or is not one of 1 to %" PRId64,
                           equation, order);
        seen[equation - 1] = true;
        labels[equation - 1] = label;
    }
    if (count != order)
        return FAIL(RITZ_BAD_INPUT, "it labels %" PRId64 " unknowns, but the matrices have %" PRId64, count,
                    order);
    return RITZ_OK;
}

static ritz_status hold_directions(const holder *h, int64_t node, int64_t first, int64_t last)
{
    if (!h->sorted)
        return FAIL(
            RITZ_BAD_INPUT,
            "the unknowns have no labels: give a file of `labels`, or list their rows, counted from 1");
    const ritz_label start = {node, first};
    int64_t low = 0;
    for (int64_t high = h->order; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (label_compare(&h->sorted[middle], &start) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    int64_t p = low;
    for (; p < h->order && h->sorted[p].label.node == node && h->sorted[p].label.direction <= last; p++)
        h->held[h->sorted[p].row] = true;
    return p > low ? RITZ_OK
                   : FAIL(RITZ_BAD_INPUT, "node %" PRId64 " has no such unknown in the matrices", node);
}

/* `word` is a direction, and `last`, unless it is empty, ends a range of them. */
static ritz_status hold_node(const holder *h, int64_t node, span word, span last)
{
    const int64_t first = direction_of(word);
    if (first == EVERY_DIRECTION)
        return hold_directions(h, node, 0, INT64_MAX);
    if (first <= 0 && !span_is(word, "0"))
        return FAIL(RITZ_BAD_INPUT, "'%s' is not a direction: write 1 to 6, UX to ROTZ, or all",
                    QUOTED(word));
    return hold_directions(h, node, first, span_is_blank(last) ? first : direction_of(last));
}

static ritz_status hold_word(const holder *h, span word)
{
    span number = word;
    const span direction = split_at_point(&number);
    int64_t row = 0;
    if (!span_to_integer(number, &row))
        return FAIL(RITZ_BAD_INPUT, "'%s' is neither a row nor node.direction", QUOTED(word));
    if (!span_is_blank(direction))
        return hold_node(h, row, direction, (span){0});
    if (row < 1 || row > h->order)
        return FAIL(RITZ_BAD_INPUT, "the row %" PRId64 " is out of range: rows run from 1 to %" PRId64, row,
                    h->order);
    h->held[row - 1] = true;
    return RITZ_OK;
}

/* Without labels, several numbers on a line can only be rows. */
static ritz_status hold_line(const holder *h, span line)
{
    span rest = line;
    const span first = take_word(&rest), second = take_word(&rest), third = take_word(&rest);
    int64_t node = 0;
    if (span_to_integer(first, &node) && !span_is_blank(second) && (h->sorted || *second.at >= 'A')) {
        if (!span_is_blank(take_word(&rest)))
            return FAIL(RITZ_BAD_INPUT,
                        "write a node and a direction, or its first and last; or one row a line");
        return hold_node(h, node, second, third);
    }
    for (span word = take_word(&line); word.at < word.end; word = take_word(&line))
        TRY(hold_word(h, word));
    return RITZ_OK;
}

ritz_status held_read(source *in, int64_t order, const ritz_label *labels, bool *held)
{
    const holder h = {order, labels ? labels_sorted(in->memory, order, labels) : NULL, held};
    TRY(in->memory->status);
    text_reader text = text_start(in);
    for (bool is_first = true;; is_first = false) {
        span line;
        TRY(next_line(&text, is_first, &line));
        if (!line.at)
            return is_first ? FAIL(RITZ_BAD_INPUT, "it lists no unknowns") : RITZ_OK;
        TRY(at_line(text.line, hold_line(&h, line)));
    }
}
