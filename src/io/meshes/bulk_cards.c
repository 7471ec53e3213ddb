/* Cards with small, large or free fields, and their continuations. */
#include "base/arithmetic.h"
#include "io/matrices/deck.h"
#include "io/meshes/bulk.h"

enum { NAME_WIDTH = 8, DATA_WIDTH = 64, LINE_WIDTH = 80, MOST_FIELDS = 1 << 26 };

typedef struct {
    bulk_deck *deck;
    const source *main;
    bool (*is_wanted)(span name);
    bool is_in_card;
    int64_t blanks;   /* fields that are kept only if another follows */
    const char *path; /* of the latest included file */
} card_walk;

static ritz_status add_field(card_walk *w, span text)
{
    bulk_card *card = ITEMS(w->deck->cards, bulk_card) + w->deck->cards->count - 1;
    int64_t whole = 0;
    double value = 0;
    if (text.at == text.end) {
        w->blanks++;
        return RITZ_OK;
    }
    const uint8_t kind = span_to_integer(text, &whole)                           ? FIELD_INTEGER
                         : span_to_fortran_real(text, &value) && isfinite(value) ? FIELD_REAL
                         : span_is(text, "THRU")                                 ? FIELD_THRU
                                                                                 : FIELD_WORD;
    if (card->count + w->blanks >= MOST_FIELDS)
        return FAIL(RITZ_BAD_INPUT, "a card can have up to %d fields", MOST_FIELDS);
    for (; w->blanks >= 0; w->blanks--, card->count++) {
        TRY(list_append(w->deck->kinds, &(uint8_t){w->blanks > 0 ? FIELD_BLANK : kind}, 1));
        TRY(list_append(w->deck->values, &(double){kind == FIELD_INTEGER ? (double)whole : value}, 1));
    }
    w->blanks = 0;
    return RITZ_OK;
}

/* A line may run on past the usual count. Just one field more is the mark of a continuation. */
static ritz_status add_free_fields(card_walk *w, span line, int usual)
{
    for (int i = 0; line.at < line.end || i % usual != 0 || i == 0; i++) {
        const span field = span_trimmed(span_take_line(&line, ','));
        const bool is_mark =
            field.at == field.end || *field.at == '+' || *field.at == '*' || *field.at >= 'A';
        if (i == usual && span_is_blank(line) && is_mark)
            break;
        TRY(add_field(w, field));
    }
    return RITZ_OK;
}

/* A tab leads to the next small field. */
static span without_tabs(span line, char expanded[LINE_WIDTH])
{
    int length = 0;
    memset(expanded, ' ', LINE_WIDTH);
    for (; line.at < line.end && length < LINE_WIDTH; line.at++) {
        if (*line.at == '\t')
            length = (int)round_up(length + 1, NAME_WIDTH);
        else
            expanded[length++] = *line.at;
    }
    return (span){expanded, expanded + length};
}

static ritz_status start_card(card_walk *w, const text_reader *file, span name)
{
    const bool is_included = file->in->path != w->main->path;
    w->deck->has_control |= span_is(name, "CEND");
    w->is_in_card = name.end - name.at < CARD_NAME_BYTES && w->is_wanted(name);
    w->blanks = 0;
    if (!w->is_in_card)
        return RITZ_OK;
    if (is_included && (!w->path || strcmp(w->path, file->in->path) != 0))
        w->path = scope_format(w->main->memory, "%s", file->in->path);
    TRY(w->main->memory->status);
    bulk_card card = {.first = w->deck->values->count, .where = {is_included ? w->path : NULL, file->line}};
    for (int i = 0; i < name.end - name.at; i++)
        card.name[i] = (char)(name.at[i] >= 'a' ? name.at[i] - 'a' + 'A' : name.at[i]);
    return list_append(w->deck->cards, &card, 1);
}

static ritz_status take_line(void *user, const text_reader *file, span line)
{
    card_walk *w = user;
    char expanded[LINE_WIDTH];
    const size_t length = (size_t)(line.end - line.at);
    const bool is_free = memchr(line.at, ',', (size_t)least((int64_t)length, 2 * (int64_t)NAME_WIDTH));
    const bool has_equals = memchr(line.at, '=', length);
    if (!is_free && memchr(line.at, '\t', length))
        line = without_tabs(line, expanded);
    span head = is_free ? span_trimmed(span_take_line(&line, ',')) : span_field(line, 0, NAME_WIDTH);
    const bool is_large = head.at < head.end && (*head.at == '*' || head.end[-1] == '*');
    span words = line;
    if (span_is(span_take_word(&words), "BEGIN") && span_is(span_field(span_trimmed(words), 0, 5), "SUPER"))
        return FAIL(RITZ_BAD_INPUT, "part superelements, which have their own numbers, are not supported");
    if (has_equals && head.at < head.end &&
        (*head.at == '=' ? w->is_in_card : w->is_wanted(head) && !span_is_any(head, "SPC|MPC")))
        return FAIL(RITZ_BAD_INPUT, "cards that repeat the one before with '=' are not supported");
    if (head.at < head.end && *head.at != '*' && *head.at != '+') {
        head.end = has_equals ? head.at : head.end - is_large; /* a command, such as SPC = 1, is no card */
        TRY(start_card(w, file, span_trimmed(head)));
    }
    const int count = is_large ? 4 : 8, width = DATA_WIDTH / count;
    if (w->is_in_card && is_free)
        return add_free_fields(w, line, count);
    for (int i = 0; w->is_in_card && i < count; i++)
        TRY(add_field(w, span_field(line, NAME_WIDTH + i * width, width)));
    return RITZ_OK;
}

ritz_status bulk_read_cards(source *in, bool (*is_wanted)(span name), bulk_deck *deck)
{
    *deck = (bulk_deck){NEW_LIST(in->memory, bulk_card), NEW_LIST(in->memory, double),
                        NEW_LIST(in->memory, uint8_t), false};
    TRY(in->memory->status);
    return deck_walk(*in, take_line, &(card_walk){.deck = deck, .main = in, .is_wanted = is_wanted});
}

ritz_status bulk_real(const bulk_deck *deck, const bulk_card *c, int field, double *value)
{
    const field_kind kind = bulk_kind(deck, c, field);
    if (kind > FIELD_REAL)
        return FAIL(RITZ_BAD_INPUT, "field %d after the name of %s is not a number", field + 1, c->name);
    *value = kind == FIELD_BLANK ? *value : ITEMS(deck->values, double)[c->first + field];
    return RITZ_OK;
}

ritz_status bulk_integer(const bulk_deck *deck, const bulk_card *c, int field, int64_t *value)
{
    double real = (double)*value;
    if (bulk_real(deck, c, field, &real) != RITZ_OK || real != rint(real) || fabs(real) > 0x1p53)
        return FAIL(RITZ_BAD_INPUT, "field %d after the name of %s is not a whole number", field + 1,
                    c->name);
    *value = (int64_t)real;
    return RITZ_OK;
}
