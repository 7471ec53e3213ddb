/* Supports, rigid elements and equations. Which of their sets a job uses shows in the unknowns of its export.
 */
#include "io/meshes/bulk.h"

#define UNREAD_CARDS                                                                                         \
    "ASET|ASET1|OMIT|OMIT1|BSET|BSET1|CSET|CSET1|SESET|RBE1|RBAR1|RROD|RTRPLT|RSPLINE|RSSCON|RJOINT|"        \
    "BNDFIX|BNDFIX1|BNDFREE|BNDFRE1"

typedef struct {
    const bulk_deck *deck;
    const bulk_card *card;
    draft *draft;
} fields;

bool bulk_is_constraint(span name)
{
    return span_is_any(name, "SPC|SPC1|MPC|RBE2|RBE3|RBAR|" UNREAD_CARDS);
}

static int bits_of(int64_t digits)
{
    int bits = 0;
    for (; digits > 0; digits /= 10)
        bits |= (1 << digits % 10) >> 1;
    return bits & ALL_COMPONENTS;
}

ritz_status bulk_hold(draft *d, int32_t node, int64_t digits)
{
    for (int component = 0; component < COMPONENTS; component++)
        if (bits_of(digits) >> component & 1)
            TRY(draft_hold(d, node, component));
    return RITZ_OK;
}

static field_kind kind_at(fields f, int field)
{
    return bulk_kind(f.deck, f.card, field);
}

static ritz_status integer_at(fields f, int field, int64_t *value)
{
    *value = 0;
    return bulk_integer(f.deck, f.card, field, value);
}

static ritz_status node_at(fields f, int field, int32_t *node)
{
    int64_t number = 0;
    TRY(integer_at(f, field, &number));
    return draft_find(f.draft, number, node);
}

/* For each node from one field's number to another's: holds it, or with a leader links it to that. Scalar
 * points may be among them, and a range may have holes. */
static ritz_status bind_range(fields f, int first_field, int last_field, int digits_field, const leader *l)
{
    const ritz_mesh_arrays *a = &f.draft->mesh->arrays;
    int64_t first = 0, last = 0, digits = 0;
    TRY(integer_at(f, first_field, &first));
    TRY(integer_at(f, last_field, &last));
    TRY(integer_at(f, digits_field, &digits));
    const bool is_long = last - first >= a->node_count;
    for (int64_t i = 0; i < (is_long ? a->node_count : last - first + 1); i++) {
        const int64_t number = is_long ? a->numbers[i] : first + i;
        const int32_t node = *mesh_slot(f.draft->mesh, number);
        if (node >= 0 && number >= first && number <= last)
            TRY(l ? draft_link(f.draft, node, 1, node, bits_of(digits), *l)
                  : bulk_hold(f.draft, node, digits));
    }
    return RITZ_OK;
}

/* A real number ends the list. */
static ritz_status bind_list(fields f, int digits_field, const leader *l)
{
    for (int field = digits_field + 1; field < f.card->count && kind_at(f, field) != FIELD_REAL; field++) {
        const bool is_range = kind_at(f, field + 1) == FIELD_THRU;
        TRY(bind_range(f, field, field + 2 * is_range, digits_field, l));
        field += 2 * is_range;
    }
    return RITZ_OK;
}

/* Each line has two terms, from its second field on. Those of scalar points are left out. */
static ritz_status add_equation(fields f)
{
    for (int field = 1; field < f.card->count; field += field % 8 == 1 ? 3 : 5) {
        int64_t component = 0;
        int32_t node = 0;
        double weight = 0;
        TRY(integer_at(f, field + 1, &component));
        TRY(bulk_real(f.deck, f.card, field + 2, &weight));
        if ((component < 1 || component > COMPONENTS) && field == 1)
            return RITZ_OK;
        if (component < 1 || component > COMPONENTS)
            continue;
        TRY(node_at(f, field, &node));
        TRY(field == 1 ? draft_start_constraint(f.draft, node) : RITZ_OK);
        TRY(draft_add_term(f.draft, node, (int)component - 1, weight));
    }
    return RITZ_OK;
}

static ritz_status add_rigid_element(fields f)
{
    leader l = leader_alone(0);
    TRY(node_at(f, 1, &l.node));
    return bind_list(f, 2, &l);
}

static ritz_status leave_unread(fields f)
{
    mesh *m = f.draft->mesh;
    m->unread_card = m->unread_card ? m->unread_card : scope_format(f.draft->kept, "%s", f.card->name);
    return f.draft->kept->status;
}

/* Only where one end has all six independent components. */
static ritz_status add_bar(fields f)
{
    int64_t independent[2] = {0}, dependent = 0;
    int32_t ends[2] = {0};
    for (int i = 0; i < 2; i++) {
        TRY(node_at(f, 1 + i, &ends[i]));
        TRY(integer_at(f, 3 + i, &independent[i]));
    }
    if (independent[0] != 0 && independent[1] != 0)
        return leave_unread(f);
    const int follower = independent[1] == 0;
    TRY(integer_at(f, 5 + follower, &dependent));
    return draft_link(f.draft, ends[follower], 1, ends[follower],
                      dependent ? bits_of(dependent) : ALL_COMPONENTS, leader_alone(ends[!follower]));
}

/* The reference node follows the rigid motion that fits the others best. A real number starts each group. */
static ritz_status add_interpolation(fields f)
{
    int32_t reference = 0, node = 0;
    int64_t digits = 0;
    double weight = 1;
    const leader fit = leader_alone(draft_generate_node(f.draft));
    TRY(node_at(f, 2, &reference));
    TRY(integer_at(f, 3, &digits));
    TRY(draft_link(f.draft, reference, 1, reference, bits_of(digits), fit));
    for (int field = 4; field < f.card->count; field++) {
        if (kind_at(f, field) == FIELD_REAL) {
            TRY(bulk_real(f.deck, f.card, field, &weight));
            TRY(integer_at(f, ++field, &digits));
        } else if (kind_at(f, field) == FIELD_INTEGER) {
            TRY(node_at(f, field, &node));
            TRY(draft_link(f.draft, fit.node, sqrt(fabs(weight)), node, bits_of(digits), fit));
        } else if (kind_at(f, field) != FIELD_BLANK) { /* UM makes other components the dependent ones */
            return leave_unread(f);
        }
    }
    return RITZ_OK;
}

ritz_status bulk_add_constraint(const bulk_deck *deck, const bulk_card *c, draft *d)
{
    const fields f = {deck, c, d};
    if (bulk_is(c, "SPC")) {
        TRY(bind_range(f, 1, 1, 2, NULL));
        return bind_range(f, 4, 4, 5, NULL);
    }
    return bulk_is(c, "SPC1")   ? bind_list(f, 1, NULL)
           : bulk_is(c, "MPC")  ? add_equation(f)
           : bulk_is(c, "RBE2") ? add_rigid_element(f)
           : bulk_is(c, "RBAR") ? add_bar(f)
           : bulk_is(c, "RBE3") ? add_interpolation(f)
                                : leave_unread(f);
}
