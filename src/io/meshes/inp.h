/* A deck of Abaqus or CalculiX. Nodes, elements and sets are read as they come. Other cards may name what
 * comes after them, so they are kept and read at the end. */
#ifndef RITZ_IO_MESHES_INP_H
#define RITZ_IO_MESHES_INP_H

#include "io/meshes/keywords.h"
#include "io/numbering.h"

typedef struct {
    ritz_cell_type type;        /* 0 if it is unknown */
    int listed;                 /* nodes on its lines, which may be more than the cell has */
    bool is_expanded, is_plane; /* by CalculiX; the second leaves no unknowns along z */
    bool makes_nodes;           /* in CalculiX, for its incompatible modes */
} element_kind;

element_kind inp_element_kind(span name);

/* ---- sets.c ---- */

typedef struct {
    int64_t first, last, step;
} number_range;

typedef struct {
    scope *memory;
    numbering names;
    list *members; /* a list of ranges for each name */
    int64_t range_count;
} named_sets;

ritz_status sets_create(scope *s, named_sets *sets);
/* Finds a set, or makes it. A part has its own names, apart from those of the assembly. */
ritz_status sets_open(named_sets *sets, span name, bool is_in_part, list **set);
/* Gives null if there is none. The name may start with that of an instance. */
ritz_status sets_find(named_sets *sets, span name, bool is_in_part, list **set);
ritz_status sets_add(named_sets *sets, list *set, number_range range);
/* Adds a number, or all of another set. */
ritz_status sets_add_field(named_sets *sets, list *set, span field, bool is_in_part);
ritz_status sets_add_line(named_sets *sets, list *set, span line, bool is_in_part);
/* The positions that an index gives for a set's numbers, each once. Numbers that it lacks are left out. */
ritz_status sets_resolve(const list *set, const mesh *index, bool *seen, list *positions);

/* ---- inp.c, and the cards that it keeps ---- */

typedef struct {
    origin where;
    int64_t start, end; /* in the kept text */
} kept_line;

typedef struct {
    keyword keyword;
    origin where;
    bool is_in_part;
    int64_t step, first_line, line_count;
} kept_card;

typedef struct {
    draft draft;
    named_sets node_sets, element_sets, surfaces;
    list *element_numbers; /* of each cell */
    list *cards, *lines, *text;
    bool has_unsorted_sets;
    bool is_abaqus; /* or else CalculiX's */
} inp_deck;

static inline span inp_line(const inp_deck *deck, int64_t index)
{
    const kept_line line = ITEMS(deck->lines, kept_line)[index];
    return (span){ITEMS(deck->text, char) + line.start, ITEMS(deck->text, char) + line.end};
}

/* Whether the sets that a card names are those of the part. */
static inline bool names_of_part(const keyword *k, bool is_in_part)
{
    return is_in_part || keyword_value(k, "INSTANCE").at;
}

/* inp_cards.c: local axes, supports, equations, rigid bodies, couplings and ties. */
ritz_status inp_read_cards(inp_deck *deck);

#endif
