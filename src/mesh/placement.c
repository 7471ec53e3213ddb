#include "mesh/placement.h"

#include <inttypes.h>

#include "base/arithmetic.h"

static int64_t all_nodes(const mesh *m)
{
    return m->arrays.node_count + m->generated_count;
}

static bool is_motion(ritz_label label)
{
    return label.direction >= 1 && label.direction <= COMPONENTS;
}

/* CalculiX lists the nodes that it has made in the order of their making. */
static ritz_status find_nodes(placement *p)
{
    const mesh *m = p->mesh;
    int64_t last = 0, generated = 0, latest = 0;
    for (int64_t i = 0; i < m->arrays.node_count; i++)
        last = most(last, m->arrays.numbers[i]);
    for (int64_t row = 0; row < p->order; row++) {
        const int64_t number = p->labels[row].node;
        p->nodes[row] = is_motion(p->labels[row]) ? *mesh_slot(m, number) : -1;
        if (p->nodes[row] >= 0 || !is_motion(p->labels[row]) || number < 0)
            continue;
        if (number <= last || !m->makes_nodes)
            return FAIL(RITZ_BAD_INPUT, MESH_MISMATCH "they have node %" PRId64 ", and it has not", m->name,
                        number);
        if (number > latest && generated < m->generated_count) {
            latest = number;
            generated++;
        }
        if (number == latest && generated > 0)
            p->nodes[row] = (int32_t)(m->arrays.node_count + generated - 1);
    }
    return RITZ_OK;
}

/* The nodes of an expanded section share a label, and their mean is the motion of its middle. A node that is
 * also kept has its own unknowns, which come first. */
static ritz_status share_rows(placement *p)
{
    LOCAL_SCOPE(temporary);
    int32_t *counts = NEW_ZEROS(&temporary, int32_t, COMPONENTS * all_nodes(p->mesh));
    TRY(temporary.status);
    for (int64_t row = 0; row < p->order; row++) {
        if (p->nodes[row] < 0)
            continue;
        const node_facts facts = p->mesh->facts[p->nodes[row]];
        const int component = (int)p->labels[row].direction - 1;
        int32_t *count = counts + COMPONENTS * (int64_t)p->nodes[row] + component;
        p->shares[row] =
            !facts.is_expanded || (!(facts.held >> component & 1) && !(facts.is_kept && *count > 0));
        *count += p->shares[row] > 0;
        p->given[p->nodes[row]] |= (uint8_t)(1 << component);
    }
    for (int64_t row = 0; row < p->order; row++)
        if (p->shares[row] > 0)
            p->shares[row] /= counts[COMPONENTS * (int64_t)p->nodes[row] + p->labels[row].direction - 1];
    return RITZ_OK;
}

static ritz_status group_constraints(scope *s, placement *p)
{
    LOCAL_SCOPE(temporary);
    const mesh *m = p->mesh;
    int32_t *keys = NEW(&temporary, int32_t, m->constraint_count);
    TRY(temporary.status);
    for (int64_t i = 0; i < m->constraint_count; i++)
        keys[i] = m->constraints[i].owner;
    return sort_into_buckets(s, (int32_t)m->constraint_count, keys, (int32_t)all_nodes(m), &p->owned);
}

static bool owns_any(const placement *p, int32_t node)
{
    return p->owned.starts[node + 1] > p->owned.starts[node];
}

/* The components of a node that its own constraints have a say in. */
static int constrained(const placement *p, int32_t node)
{
    int bits = 0;
    for (int32_t i = p->owned.starts[node]; i < p->owned.starts[node + 1]; i++) {
        const constraint c = p->mesh->constraints[p->owned.items[i]];
        for (const term *t = p->mesh->terms + c.first; t < p->mesh->terms + c.first + c.count; t++)
            bits |= t->node == node ? 1 << t->component : 0;
    }
    return bits;
}

static ritz_status find_gaps(placement *p)
{
    const mesh *m = p->mesh;
    for (int32_t node = 0; node < all_nodes(m); node++) {
        const int from_rows = p->given[node],
                  explained = from_rows | m->facts[node].held | constrained(p, node);
        p->given[node] |= m->facts[node].held;
        if (!m->facts[node].is_used)
            continue;
        p->absent_count += explained == 0 && !m->unread_card;
        if (p->absent_count > 0 && m->is_whole_job)
            return FAIL(RITZ_BAD_INPUT,
                        MESH_MISMATCH "they have no unknown of node %" PRId64
                                      ", which it neither holds nor ties",
                        m->name, m->arrays.numbers[node]);
        p->gaps[node] = m->unread_card ? (uint8_t)(TRANSLATIONS & ~explained) : 0;
        if (p->gaps[node] && p->gap_count++ == 0)
            p->first_gap = node;
    }
    return RITZ_OK;
}

typedef struct {
    int32_t node, next_constraint, next_term;
} visit;

/* The next node that the owner depends on, or −1. */
static int32_t next_dependency(const placement *p, visit *v)
{
    for (; v->next_constraint < p->owned.starts[v->node + 1]; v->next_constraint++, v->next_term = 0) {
        const constraint c = p->mesh->constraints[p->owned.items[v->next_constraint]];
        while (v->next_term < c.count) {
            const term t = p->mesh->terms[c.first + v->next_term++];
            if (t.node != v->node && owns_any(p, t.node) && !(p->given[t.node] >> t.component & 1))
                return t.node;
        }
    }
    return -1;
}

static ritz_status order_owners(placement *p)
{
    enum { UNSEEN, OPEN, DONE };
    LOCAL_SCOPE(temporary);
    uint8_t *states = NEW_ZEROS(&temporary, uint8_t, all_nodes(p->mesh));
    visit *path = NEW(&temporary, visit, p->mesh->constraint_count);
    TRY(temporary.status);
    for (int32_t root = 0; root < all_nodes(p->mesh); root++) {
        for (int32_t depth = 0, next = owns_any(p, root) ? root : -1; next >= 0 || depth > 0;) {
            if (next < 0) {
                p->owners[p->owner_count++] = path[--depth].node;
                states[path[depth].node] = DONE;
            } else if (states[next] == UNSEEN) {
                states[next] = OPEN;
                path[depth++] = (visit){next, p->owned.starts[next], 0};
            } else {
                p->has_cycle |= states[next] == OPEN;
            }
            next = depth > 0 ? next_dependency(p, &path[depth - 1]) : -1;
        }
    }
    return RITZ_OK;
}

ritz_status placement_create(scope *s, const mesh *m, int64_t order, const ritz_label *labels, placement *p)
{
    *p = (placement){
        .mesh = m,
        .order = order,
        .labels = labels,
        .nodes = NEW(s, int32_t, order),
                     .shares = NEW_ZEROS(s, double, order),
                         .given = NEW_ZEROS(s, uint8_t, all_nodes(m)),
                                            .gaps = NEW_ZEROS(s, uint8_t, all_nodes(m)),
                                                              .owners = NEW(s, int32_t, m->constraint_count)};
    TRY(s->status);
    TRY(find_nodes(p));
    TRY(share_rows(p));
    TRY(group_constraints(s, p));
    TRY(find_gaps(p));
    return order_owners(p);
}

void placement_rigid_motions(const placement *p, int64_t row, double motions[COMPONENTS])
{
    const int32_t node = p->nodes[row];
    vector3 shifts = {0}, turns = {0};
    if (node >= 0) {
        const int component = (int)p->labels[row].direction - 1;
        const vector3 along = mesh_axes(p->mesh, node).along[component % 3];
        const bool is_rotation = component >= 3 || p->mesh->facts[node].is_rotation;
        shifts = is_rotation ? shifts : along;
        turns = is_rotation ? along : cross(mesh_point(p->mesh, node), along);
    }
    for (int d = 0; d < 3; d++) {
        motions[d] = shifts.at[d];
        motions[3 + d] = turns.at[d];
    }
}
