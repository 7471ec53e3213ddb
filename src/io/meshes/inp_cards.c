/* The cards that say how nodes can move. */
#include <stdlib.h>

#include "base/arithmetic.h"
#include "io/meshes/inp.h"

typedef struct {
    inp_deck *deck;
    draft *draft;
    const kept_card *card;
    origin where;  /* of the line in hand */
    mesh elements; /* only an index of their numbers */
    bool *seen;    /* for sets_resolve */
    list *ranges, *nodes, *cells, *faces;
} card_reader;

static span line_of(card_reader *r, const kept_card *card, int64_t index)
{
    r->where = ITEMS(r->deck->lines, kept_line)[card->first_line + index].where;
    return inp_line(r->deck, card->first_line + index);
}

/* From a number or the name of a set. */
static ritz_status resolve(card_reader *r, span field, bool are_nodes, list *positions)
{
    r->ranges->count = 0;
    TRY(sets_add_field(are_nodes ? &r->deck->node_sets : &r->deck->element_sets, r->ranges, field,
                       r->card->is_in_part));
    return sets_resolve(r->ranges, are_nodes ? r->draft->mesh : &r->elements, r->seen, positions);
}

static ritz_status required(const card_reader *r, const char *parameter, span *value)
{
    *value = keyword_value(&r->card->keyword, parameter);
    return value->at ? RITZ_OK : FAIL(RITZ_BAD_INPUT, "*%s has no %s", r->card->keyword.name, parameter);
}

static ritz_status one_node(card_reader *r, span field, int32_t *node)
{
    TRY(resolve(r, field, true, r->cells));
    if (r->cells->count != 1)
        return FAIL(RITZ_BAD_INPUT, "'%s' must name one node that is defined", QUOTED(field));
    *node = ITEMS(r->cells, int32_t)[0];
    return RITZ_OK;
}

static void drop_repeats(card_reader *r)
{
    int32_t *nodes = r->nodes->items;
    int64_t kept = 0;
    for (int64_t i = 0; i < r->nodes->count; i++) {
        nodes[kept] = nodes[i];
        kept += !r->seen[nodes[i]];
        r->seen[nodes[i]] = true;
    }
    r->nodes->count = kept;
    for (int64_t i = 0; i < kept; i++)
        r->seen[nodes[i]] = false;
}

static ritz_status add_nodes_of_elements(card_reader *r, span set)
{
    const mesh *m = r->draft->mesh;
    TRY(resolve(r, set, false, r->cells));
    for (int64_t i = 0; i < r->cells->count; i++) {
        const int32_t cell = ITEMS(r->cells, int32_t)[i];
        TRY(list_append(r->nodes, mesh_cell(m, cell), mesh_cell(m, cell + 1) - mesh_cell(m, cell)));
    }
    drop_repeats(r);
    return RITZ_OK;
}

static ritz_status read_node_set(card_reader *r)
{
    const keyword *k = &r->card->keyword;
    list *set = NULL;
    r->nodes->count = 0;
    TRY(sets_open(&r->deck->node_sets, keyword_value(k, "NSET"), r->card->is_in_part, &set));
    if (keyword_value(k, "ELSET").at)
        TRY(add_nodes_of_elements(r, keyword_value(k, "ELSET")));
    for (int64_t index = 0; index < r->card->line_count; index++)
        TRY(sets_add_line(&r->deck->node_sets, set, line_of(r, r->card, index),
                          names_of_part(k, r->card->is_in_part)));
    for (int64_t i = 0; i < r->nodes->count; i++) {
        const int64_t number = r->draft->mesh->arrays.numbers[ITEMS(r->nodes, int32_t)[i]];
        TRY(sets_add(&r->deck->node_sets, set, (number_range){number, number, 1}));
    }
    return RITZ_OK;
}

/* ---- Local axes and supports ---- */

/* A cylinder's axis runs from a to b. A node on it gets any radial direction. */
static bool transformed_axes(bool is_cylindrical, vector3 a, vector3 b, vector3 point, axes *own)
{
    if (!is_cylindrical)
        return axes_from(0, a, b, own);
    return axes_from(2, minus(b, a), minus(point, a), own) ||
           axes_from(2, minus(b, a), unit_vector(0), own) || axes_from(2, minus(b, a), unit_vector(1), own);
}

static ritz_status read_transform(card_reader *r)
{
    const span type = keyword_value(&r->card->keyword, "TYPE");
    span set, line = r->card->line_count > 0 ? line_of(r, r->card, 0) : (span){"", ""};
    vector3 points[2] = {0};
    if (type.at && !span_is_any(type, "R|C"))
        return FAIL(RITZ_BAD_INPUT, "*TRANSFORM, TYPE=%s is not supported", QUOTED(type));
    for (int i = 0; i < 6 && line.at < line.end; i++)
        TRY(take_real_field(&line, &points[i / 3].at[i % 3]));
    TRY(required(r, "NSET", &set));
    TRY(resolve(r, set, true, r->nodes));
    for (int64_t i = 0; i < r->nodes->count; i++) {
        const int32_t node = ITEMS(r->nodes, int32_t)[i];
        axes own;
        if (!transformed_axes(span_is(type, "C"), points[0], points[1], mesh_point(r->draft->mesh, node),
                              &own))
            return FAIL(RITZ_BAD_INPUT, "the two points of *TRANSFORM do not give axes");
        TRY(draft_set_axes(r->draft, node, own));
    }
    return RITZ_OK;
}

/* A first and a last direction, or a name for some. Other unknowns, such as a temperature, give no bit. */
static ritz_status take_components(span line, int *bits)
{
    static const struct {
        const char *name;
        int bits;
    } named[] = {{"ENCASTRE", 077}, {"PINNED", 007}, {"XSYMM", 061},  {"YSYMM", 052},
                 {"ZSYMM", 034},    {"XASYMM", 016}, {"YASYMM", 025}, {"ZASYMM", 043}};
    span rest = line;
    const span word = take_field(&rest);
    for (int i = 0; i < LENGTH(named); i++) {
        *bits = named[i].bits;
        if (span_is(word, named[i].name))
            return RITZ_OK;
    }
    int64_t first = 0, last = 0;
    TRY(take_integer_field(&line, &first));
    TRY(take_integer_field(&line, &last));
    *bits = 0;
    for (int direction = 1; direction <= COMPONENTS; direction++)
        *bits |= direction >= first && direction <= most(first, last) ? 1 << (direction - 1) : 0;
    return RITZ_OK;
}

static ritz_status read_supports(card_reader *r)
{
    for (int64_t index = 0; index < r->card->line_count; index++) {
        span line = line_of(r, r->card, index);
        int bits = 0;
        TRY(resolve(r, take_field(&line), true, r->nodes));
        TRY(take_components(line, &bits));
        for (int64_t i = 0; i < r->nodes->count; i++)
            for (int component = 0; component < COMPONENTS; component++)
                TRY(bits >> component & 1 ? draft_hold(r->draft, ITEMS(r->nodes, int32_t)[i], component)
                                          : RITZ_OK);
    }
    return RITZ_OK;
}

/* ---- Equations ---- */

typedef struct {
    list *nodes; /* one, or one for each of the equations that the card stands for */
    int64_t direction;
    double weight;
} listed_term;

/* Sets are paired in the order of their numbers. */
static int compare_numbers(const void *left, const void *right, void *m)
{
    const int64_t *numbers = ((const mesh *)m)->arrays.numbers;
    const int64_t a = numbers[*(const int32_t *)left], b = numbers[*(const int32_t *)right];
    return (a > b) - (a < b);
}

static ritz_status take_terms(card_reader *r, scope *s, int64_t *index, list *terms)
{
    span line = line_of(r, r->card, (*index)++);
    int64_t count = 0;
    TRY(take_integer_field(&line, &count));
    for (line.at = line.end; terms->count < count;) {
        if (span_is_blank(line) && *index == r->card->line_count)
            return FAIL(RITZ_BAD_INPUT, "the equation has only %" PRId64 " of its %" PRId64 " terms",
                        terms->count, count);
        line = span_is_blank(line) ? line_of(r, r->card, (*index)++) : line;
        listed_term t = {.nodes = NEW_LIST(s, int32_t)};
        const span name = take_field(&line);
        TRY(s->status);
        TRY(resolve(r, name, true, t.nodes));
        if (!r->deck->has_unsorted_sets)
            qsort_r(t.nodes->items, (size_t)t.nodes->count, sizeof(int32_t), compare_numbers, r->draft->mesh);
        TRY(take_integer_field(&line, &t.direction));
        TRY(take_real_field(&line, &t.weight));
        if (t.nodes->count == 0 || (terms->count > 0 && t.nodes->count > 1 &&
                                    t.nodes->count != ITEMS(terms, listed_term)->nodes->count))
            return FAIL(RITZ_BAD_INPUT, "'%s' must name one node, or as many as the first term does",
                        QUOTED(name));
        TRY(list_append(terms, &t, 1));
    }
    return RITZ_OK;
}

static ritz_status read_equation(card_reader *r, int64_t *index)
{
    LOCAL_SCOPE(temporary);
    list *terms = NEW_LIST(&temporary, listed_term);
    TRY(temporary.status);
    TRY(take_terms(r, &temporary, index, terms));
    const listed_term *first = terms->items;
    for (int64_t i = 0; terms->count > 0 && i < first->nodes->count; i++) {
        TRY(draft_start_constraint(r->draft, ITEMS(first->nodes, int32_t)[i]));
        for (const listed_term *t = first; t < first + terms->count; t++)
            if (t->direction >= 1 && t->direction <= COMPONENTS)
                TRY(draft_add_term(r->draft, ITEMS(t->nodes, int32_t)[t->nodes->count > 1 ? i : 0],
                                   (int)t->direction - 1, t->weight));
    }
    return RITZ_OK;
}

static ritz_status read_equations(card_reader *r)
{
    for (int64_t index = 0; index < r->card->line_count && !keyword_value(&r->card->keyword, "REMOVE").at;)
        TRY(read_equation(r, &index));
    return RITZ_OK;
}

/* ---- Rigid bodies, couplings and ties ---- */

/* Abaqus gives the reference node rotations, and CalculiX takes a second node for them. */
static ritz_status find_leader(card_reader *r, span reference, span rotation, leader *l)
{
    *l = leader_alone(reference.at ? 0 : draft_generate_node(r->draft));
    if (reference.at)
        TRY(one_node(r, reference, &l->node));
    if (rotation.at)
        TRY(one_node(r, rotation, &l->rotation_node));
    else if (!r->deck->is_abaqus)
        l->rotation_node = draft_generate_node(r->draft);
    if (l->rotation_node >= 0)
        r->draft->mesh->facts[l->rotation_node].is_rotation = true;
    return RITZ_OK;
}

static ritz_status lead_nodes(card_reader *r, leader l, int bits)
{
    for (int64_t i = 0; i < r->nodes->count; i++) {
        const int32_t node = ITEMS(r->nodes, int32_t)[i];
        if (node != l.node && node != l.rotation_node)
            TRY(draft_link(r->draft, node, 1, node, bits, l));
    }
    return RITZ_OK;
}

static ritz_status read_rigid_body(card_reader *r)
{
    static const char *const node_sets[] = {"NSET", "PINNSET", "TIENSET"};
    const keyword *k = &r->card->keyword;
    leader l;
    TRY(find_leader(r, keyword_value(k, "REFNODE"), keyword_value(k, "ROTNODE"), &l));
    r->nodes->count = 0;
    for (int i = 0; i < LENGTH(node_sets); i++) {
        if (!keyword_value(k, node_sets[i]).at)
            continue;
        TRY(resolve(r, keyword_value(k, node_sets[i]), true, r->cells));
        TRY(list_append(r->nodes, r->cells->items, r->cells->count));
    }
    if (keyword_value(k, "ELSET").at)
        TRY(add_nodes_of_elements(r, keyword_value(k, "ELSET")));
    return lead_nodes(r, l, TRANSLATIONS);
}

/* A sheet is its own face, whichever side or edge is named. */
static ritz_status add_faces(card_reader *r, span line)
{
    const mesh *m = r->draft->mesh;
    TRY(resolve(r, take_field(&line), false, r->cells));
    const span side = take_field(&line);
    const int named = side.end - side.at == 2 ? side.at[1] - '1' : -1;
    for (int64_t i = 0; i < r->cells->count; i++) {
        const int32_t cell = ITEMS(r->cells, int32_t)[i];
        const cell_shape shape = cell_shape_of(m->arrays.types[cell]);
        for (int index = 0; index < shape.faces; index++) {
            if (shape.dimensions == 3 && index != named && side.at < side.end)
                continue;
            const face f = cell_face(m->arrays.types[cell], mesh_cell(m, cell), index);
            TRY(list_append(r->faces, &f, 1));
            TRY(list_append(r->nodes, f.nodes, f.count));
        }
    }
    return RITZ_OK;
}

static ritz_status add_surface(card_reader *r, const kept_card *surface)
{
    const bool lists_nodes = span_is(keyword_value(&surface->keyword, "TYPE"), "NODE");
    for (int64_t index = 0; index < surface->line_count; index++) {
        span line = line_of(r, surface, index);
        TRY(lists_nodes ? resolve(r, take_field(&line), true, r->cells) : add_faces(r, line));
        if (lists_nodes)
            TRY(list_append(r->nodes, r->cells->items, r->cells->count));
    }
    return RITZ_OK;
}

/* Sets the nodes and the faces. The ranges of a surface are the positions of its cards. */
static ritz_status find_surface(card_reader *r, span name)
{
    list *cards = NULL;
    r->nodes->count = r->faces->count = 0;
    TRY(sets_find(&r->deck->surfaces, name, r->card->is_in_part, &cards));
    if (!cards)
        return FAIL(RITZ_BAD_INPUT, "there is no surface '%s'", QUOTED(name));
    for (const number_range *range = cards->items; range < ITEMS(cards, number_range) + cards->count; range++)
        for (int64_t i = range->first; i <= range->last; i++)
            TRY(add_surface(r, ITEMS(r->deck->cards, kept_card) + i));
    drop_repeats(r);
    return RITZ_OK;
}

static ritz_status name_surface(card_reader *r)
{
    const int64_t position = r->card - ITEMS(r->deck->cards, kept_card);
    span name;
    list *cards = NULL;
    TRY(required(r, "NAME", &name));
    TRY(sets_open(&r->deck->surfaces, name, r->card->is_in_part, &cards));
    return sets_add(&r->deck->surfaces, cards, (number_range){position, position, 1});
}

static void leave_unread(const card_reader *r)
{
    mesh *m = r->draft->mesh;
    m->unread_card =
        m->unread_card ? m->unread_card : scope_format(r->draft->kept, "*%s", r->card->keyword.name);
}

static ritz_status tie_surfaces(card_reader *r, span line)
{
    LOCAL_SCOPE(temporary);
    TRY(find_surface(r, take_field(&line)));
    const int64_t count = r->nodes->count;
    int32_t *tied = NEW(&temporary, int32_t, count);
    projection *found = NEW(&temporary, projection, count);
    TRY(temporary.status);
    memcpy(tied, r->nodes->items, (size_t)count * sizeof *tied);
    TRY(find_surface(r, take_field(&line)));
    TRY(mesh_project(r->draft->mesh, (int32_t)r->faces->count, r->faces->items, count, tied, found));
    for (int64_t i = 0; i < count; i++) {
        TRY(draft_attach(r->draft, tied[i], &found[i]));
        if (!found[i].on)
            leave_unread(r);
    }
    return RITZ_OK;
}

static ritz_status read_tie(card_reader *r)
{
    const keyword *k = &r->card->keyword;
    if (keyword_value(k, "CYCLICSYMMETRY").at || keyword_value(k, "MULTISTAGE").at) {
        leave_unread(r);
        return RITZ_OK;
    }
    for (int64_t index = 0; index < r->card->line_count; index++)
        TRY(tie_surfaces(r, line_of(r, r->card, index)));
    return RITZ_OK;
}

/* The card after it says of which kind it is. A distributing one leaves the surface its unknowns. */
static ritz_status read_coupling(card_reader *r)
{
    const kept_card *kind = r->card + 1;
    span reference, surface;
    leader l;
    if (kind == ITEMS(r->deck->cards, kept_card) + r->deck->cards->count ||
        !keyword_is(&kind->keyword, "KINEMATIC|DISTRIBUTING"))
        return FAIL(RITZ_BAD_INPUT, "*KINEMATIC or *DISTRIBUTING must follow *COUPLING");
    const bool is_rigid = keyword_is(&kind->keyword, "KINEMATIC");
    if (!is_rigid || keyword_value(&r->card->keyword, "ORIENTATION").at)
        leave_unread(r);
    TRY(required(r, "REFNODE", &reference));
    TRY(required(r, "SURFACE", &surface));
    if (!is_rigid)
        return RITZ_OK;
    TRY(find_leader(r, reference, (span){0}, &l));
    TRY(find_surface(r, surface));
    int all_bits = kind->line_count > 0 ? 0 : TRANSLATIONS;
    for (int64_t index = 0; index < kind->line_count; index++) {
        int bits = 0;
        TRY(take_components(line_of(r, kind, index), &bits));
        all_bits |= bits;
    }
    return lead_nodes(r, l, all_bits & TRANSLATIONS);
}

/* In the order of the deck, which is that of the nodes that CalculiX makes for them. */
static ritz_status read_leader(card_reader *r)
{
    return keyword_is(&r->card->keyword, "COUPLING") ? read_coupling(r) : read_rigid_body(r);
}

/* ---- All of them ---- */

static ritz_status index_elements(card_reader *r)
{
    const list *numbers = r->deck->element_numbers;
    r->elements.arrays = (ritz_mesh_arrays){.node_count = numbers->count, .numbers = numbers->items};
    TRY(mesh_start_index(r->draft->memory, most(numbers->count, 1), &r->elements));
    for (int32_t cell = 0; cell < numbers->count; cell++)
        *mesh_slot(&r->elements, ITEMS(numbers, int64_t)[cell]) = cell;
    return RITZ_OK;
}

/* OP=NEW lifts the supports of the steps before. */
static int64_t first_support(const inp_deck *deck)
{
    const kept_card *cards = deck->cards->items;
    int64_t first = 0;
    for (int64_t i = 0; i < deck->cards->count; i++)
        if (keyword_is(&cards[i].keyword, "BOUNDARY") &&
            span_is(keyword_value(&cards[i].keyword, "OP"), "NEW") && cards[i].step > cards[first].step)
            first = i;
    return first;
}

ritz_status inp_read_cards(inp_deck *deck)
{
    /* Each kind may name those before it. */
    static const struct {
        const char *names;
        ritz_status (*read)(card_reader *);
    } readers[] = {{"NSET", read_node_set},
                   {"SURFACE", name_surface},
                   {"TRANSFORM", read_transform},
                   {"BOUNDARY", read_supports},
                   {"EQUATION", read_equations},
                   {"RIGIDBODY|COUPLING", read_leader},
                   {"TIE", read_tie}};
    scope *memory = deck->draft.memory;
    const mesh *m = deck->draft.mesh;
    card_reader r = {.deck = deck,
                     .draft = &deck->draft,
                     .seen = NEW_ZEROS(memory, bool, most(m->arrays.node_count, m->arrays.cell_count)),
                                       .ranges = NEW_LIST(memory, number_range),
                                       .nodes = NEW_LIST(memory, int32_t), .cells = NEW_LIST(memory, int32_t),
                                       .faces = NEW_LIST(memory, face)};
    TRY(memory->status);
    TRY(index_elements(&r));
    for (int kind = 0; kind < LENGTH(readers); kind++) {
        for (int64_t i = readers[kind].read == read_supports ? first_support(deck) : 0;
             i < deck->cards->count; i++) {
            r.card = ITEMS(deck->cards, kept_card) + i;
            r.where = r.card->where;
            const ritz_status status =
                keyword_is(&r.card->keyword, readers[kind].names) ? readers[kind].read(&r) : RITZ_OK;
            TRY(at_origin(r.where, status));
        }
    }
    return RITZ_OK;
}
