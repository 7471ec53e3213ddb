/* The cards of Nastran bulk data that describe a mesh, as lists of fields. */
#ifndef RITZ_IO_MESHES_BULK_H
#define RITZ_IO_MESHES_BULK_H

#include "io/meshes/draft.h"

typedef enum { FIELD_BLANK, FIELD_INTEGER, FIELD_REAL, FIELD_THRU, FIELD_WORD } field_kind;

enum { CARD_NAME_BYTES = 12 };

typedef struct {
    char name[CARD_NAME_BYTES];
    int32_t count;
    int64_t first;
    origin where;
} bulk_card;

typedef struct {
    list *cards, *values, *kinds; /* the last two have an item for each field */
    bool has_control;             /* so it is a whole job */
} bulk_deck;

/* Keeps the cards whose names pass the test. */
ritz_status bulk_read_cards(source *in, bool (*is_wanted)(span name), bulk_deck *deck);

/* Fields count from 0 after the card's name, and are blank past its end. */
static inline field_kind bulk_kind(const bulk_deck *deck, const bulk_card *c, int field)
{
    return field < c->count ? (field_kind)ITEMS(deck->kinds, uint8_t)[c->first + field] : FIELD_BLANK;
}

/* A blank field leaves the value as it is. */
ritz_status bulk_integer(const bulk_deck *deck, const bulk_card *c, int field, int64_t *value);
ritz_status bulk_real(const bulk_deck *deck, const bulk_card *c, int field, double *value);

static inline bool bulk_is(const bulk_card *c, const char *names)
{
    return span_is_any((span){c->name, strchr(c->name, '\0')}, names);
}

/* bulk_constraints.c: supports, rigid elements and equations. */
bool bulk_is_constraint(span name);
ritz_status bulk_add_constraint(const bulk_deck *deck, const bulk_card *c, draft *d);
/* Holds the components that the digits of a number name. */
ritz_status bulk_hold(draft *d, int32_t node, int64_t digits);

#endif
