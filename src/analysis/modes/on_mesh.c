/* A structure's unknowns on its mesh. */
#include <inttypes.h>

#include "analysis/modes/modes.h"
#include "base/arithmetic.h"
#include "sparse/summary.h"

enum { SAMPLED_CELLS = 5000 };

/* A single unknown is taken for the deflection of a membrane. */
static ritz_status label_by_nodes(structure *t, const mesh *m)
{
    const int64_t each = t->order / m->arrays.node_count;
    if (each * m->arrays.node_count != t->order || (each > 3 && each != COMPONENTS))
        return FAIL(RITZ_BAD_INPUT,
                    "%s has %" PRId64 " nodes, and the %" PRId64
                    " unknowns are not 1, 2, 3 or 6 for each: give "
                    "a file of `labels`",
                    m->name, m->arrays.node_count, t->order);
    ritz_label *labels = NEW(t->memory, ritz_label, t->order);
    TRY(t->memory->status);
    for (int64_t i = 0; i < t->order; i++)
        labels[i] = (ritz_label){m->arrays.numbers[i / each], each == 1 ? 3 : 1 + i % each};
    t->labels = labels;
    return STRUCTURE_NOTE(t, "The unknowns have no labels, and are taken node by node, %" PRId64 " for each.",
                          each);
}

static bool joins(const matrix *a, int64_t row, const placement *p, int32_t node)
{
    for (int64_t q = a->offsets[row]; q < a->offsets[row + 1]; q++)
        if (p->nodes[a->indices[q]] == node)
            return true;
    return false;
}

static bool is_plain(const placement *p, int32_t node)
{
    return (p->given[node] & TRANSLATIONS) == TRANSLATIONS && !p->mesh->facts[node].held &&
           !p->mesh->facts[node].is_expanded && p->owned.starts[node] == p->owned.starts[node + 1];
}

/* Another mesh may have the same numbers. But in the right one, K joins the ends of each solid's edges. */
static ritz_status check_edges(const structure *t)
{
    LOCAL_SCOPE(temporary);
    const placement *p = &t->placement;
    const mesh *m = p->mesh;
    const matrix *k = t->stiffness;
    if (k->kind != MATRIX_SPARSE || k->share || m->unread_card)
        return RITZ_OK;
    buckets rows;
    TRY(summary_fetch_indices(k));
    TRY(sort_into_buckets(&temporary, (int32_t)t->order, p->nodes,
                          (int32_t)(m->arrays.node_count + m->generated_count), &rows));
    for (int64_t cell = 0; cell < m->arrays.cell_count; cell += 1 + m->arrays.cell_count / SAMPLED_CELLS) {
        const int32_t *ends = mesh_cell(m, cell);
        if (cell_shape_of(m->arrays.types[cell]).dimensions < 3 || !is_plain(p, ends[0]) ||
            !is_plain(p, ends[1]))
            continue;
        bool is_joined = false;
        for (int from = 0; from < 2; from++) /* K may be one triangle */
            for (int32_t i = rows.starts[ends[from]]; i < rows.starts[ends[from] + 1] && !is_joined; i++)
                is_joined = joins(k, rows.items[i], p, ends[!from]);
        if (!is_joined)
            return FAIL(RITZ_BAD_INPUT,
                        MESH_MISMATCH "node %" PRId64 " shares an element with node %" PRId64
                                      ", and K does not join them",
                        m->name, m->arrays.numbers[ends[0]], m->arrays.numbers[ends[1]]);
    }
    return RITZ_OK;
}

static ritz_status note_guesses(structure *t)
{
    const placement *p = &t->placement;
    if (p->gap_count > 0)
        TRY(STRUCTURE_NOTE(t,
                           "Ritz does not follow %s. So %" PRId64
                           " nodes that lack unknowns, from node %" PRId64
                           " on, are drawn with the mean motion of their neighbours.",
                           p->mesh->unread_card, p->gap_count, p->mesh->arrays.numbers[p->first_gap]));
    if (p->absent_count > 0)
        TRY(STRUCTURE_NOTE(t,
                           "%" PRId64
                           " nodes of the mesh have no unknowns, and are drawn at rest. If some are "
                           "tied and not held, give the whole deck.",
                           p->absent_count));
    return RITZ_OK;
}

ritz_status modes_place(structure *t, const mesh *m, bool gives_shapes)
{
    if (!t->labels)
        TRY(label_by_nodes(t, m));
    TRY(placement_create(t->memory, m, t->order, t->labels, &t->placement));
    TRY(check_edges(t));
    for (int i = 0; i < m->note_count; i++)
        TRY(STRUCTURE_NOTE(t, "%s", m->notes[i]));
    return gives_shapes ? note_guesses(t) : RITZ_OK;
}
