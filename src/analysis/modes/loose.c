/* What moves in the modes that strain nothing: a loose part, a mechanism, or the whole structure. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/modes/modes.h"
#include "base/arithmetic.h"
#include "sparse/summary.h"

enum { FREE_BODY_MODES = 6 };

/* Of the largest squared motion, and of one mode. */
static const double least_motion = 1e-6, least_share = 0.01;

static int64_t name_of(const structure *t, int64_t row)
{
    return t->labels ? t->labels[row].node : row + 1;
}

static bool is_hidden(const structure *t, int64_t row)
{
    const placement *p = &t->placement;
    return name_of(t, row) < 0 || (p->mesh && t->labels[row].direction > 0 &&
                                   (p->nodes[row] < 0 || p->nodes[row] >= p->mesh->arrays.node_count));
}

static void spell(const structure *t, node_list *nodes)
{
    const int64_t named = least(nodes->count, NAMED_NODES);
    char *end =
        nodes->text + sprintf(nodes->text, "%s%s", t->labels ? "node" : "row", nodes->count > 1 ? "s" : "");
    for (int64_t i = 0; i < named; i++)
        end += sprintf(end, "%s %" PRId64,
                       i == 0                  ? ""
                       : i + 1 == nodes->count ? " and"
                                               : ",",
                       nodes->named[i]);
    if (nodes->count > named)
        sprintf(end, " and %" PRId64 " more", nodes->count - named);
}

ritz_status modes_list_nodes(const structure *t, const double *weights, node_list *nodes)
{
    LOCAL_SCOPE(temporary);
    ritz_label *marked = NEW(&temporary, ritz_label, t->order); /* a name, and a row */
    int64_t count = 0;
    TRY(temporary.status);
    for (int64_t row = 0; row < t->order; row++)
        if (weights[row] > 0 && !is_hidden(t, row))
            marked[count++] = (ritz_label){name_of(t, row), row};
    qsort(marked, (size_t)count, sizeof *marked, label_compare);
    double *keys = NEW_ZEROS(&temporary, double, count);
    int32_t *order = NEW(&temporary, int32_t, count);
    TRY(temporary.status);
    nodes->count = 0;
    for (int64_t i = 0; i < count; i++) {
        nodes->count += i == 0 || marked[i].node != marked[nodes->count - 1].node;
        keys[nodes->count - 1] -= weights[marked[i].direction];
        marked[nodes->count - 1].node = marked[i].node;
    }
    sort_positions(nodes->count, keys, order);
    for (int64_t i = 0; i < least(nodes->count, NAMED_NODES); i++)
        nodes->named[i] = marked[order[i]].node;
    spell(t, nodes);
    return RITZ_OK;
}

/* For each free unknown, summed over the modes that strain nothing. */
typedef struct {
    int count, rigid_count;
    double *squares, *shares; /* xᵢ², and xᵢ (M x)ᵢ, which add up to the number of modes */
    int32_t *parts;           /* one row for all that K joins */
} free_motions;

static ritz_status measure(const structure *t, view shapes, const int32_t *picks, free_motions *f)
{
    LOCAL_SCOPE(temporary);
    const matrix *m = t->mass;
    const int64_t order = matrix_total_rows(m), first = matrix_first_row(m);
    double *x = NEW_ZEROS(&temporary, double, order * f->count),
                          *y = NEW(&temporary, double, m->rows * f->count);
    const int32_t *sent = backend_borrow(t->home, &temporary, picks, f->count, sizeof *picks);
    const view picked = view_create(t->home, &temporary, m->rows, f->count);
    TRY(temporary.status);
    TRY(KERNEL(t->home, gather, AS_IS, shapes, sent, picked));
    TRY(backend_download(t->home, picked.data, x + first * f->count,
                         (size_t)(m->rows * f->count) * sizeof *x));
    TRY(team_sum(matrix_team(m), x, order * f->count));
    TRY(modes_multiply(m, PRODUCT_PLAIN, f->count, x, y));
    for (int64_t p = 0; p < order * f->count; p++)
        f->squares[p / f->count] += x[p] * x[p];
    for (int64_t p = 0; p < m->rows * f->count; p++)
        f->shares[first + p / f->count] += x[first * f->count + p] * y[p];
    return team_sum(matrix_team(m), f->shares, order);
}

static int32_t part_of(int32_t *parts, int32_t row)
{
    for (; parts[row] != row; row = parts[row])
        parts[row] = parts[parts[row]];
    return row;
}

static void join(int32_t *parts, int32_t a, int32_t b)
{
    a = part_of(parts, a);
    b = part_of(parts, b);
    parts[most(a, b)] = (int32_t)least(a, b);
}

/* Across ranks all is taken as one part. The unknowns of a node belong together, whatever K says. */
static ritz_status find_parts(const structure *t, int32_t *parts)
{
    LOCAL_SCOPE(temporary);
    const matrix *k = t->stiffness;
    bool is_reduced = false; /* then M alone joins its modal unknowns to the rest */
    for (int64_t i = 0; t->labels && i < t->order; i++)
        is_reduced |= t->labels[i].direction == 0;
    if (k->share || is_reduced)
        return RITZ_OK;
    TRY(k->kind == MATRIX_SPARSE ? summary_fetch_indices(k) : summary_complete(&k));
    for (int32_t i = 0; i < k->rows; i++)
        parts[i] = i;
    for (int32_t i = 0; i < k->rows; i++) {
        const bool is_dense = k->kind == MATRIX_DENSE;
        for (int64_t p = is_dense ? 0 : k->offsets[i]; p < (is_dense ? i : k->offsets[i + 1]); p++)
            if (is_dense ? k->values[i * k->columns + p] != 0 : !k->values || k->values[p] != 0)
                join(parts, i, is_dense ? (int32_t)p : k->indices[p]);
    }
    const labelled_row *sorted = t->labels ? labels_sorted(&temporary, t->order, t->labels) : NULL;
    TRY(temporary.status);
    for (int64_t i = 0, latest = -1; sorted && i < t->order; i++) {
        if (t->places[sorted[i].row] < 0)
            continue;
        if (latest >= 0 && sorted[latest].label.node == sorted[i].label.node)
            join(parts, t->places[sorted[latest].row], t->places[sorted[i].row]);
        latest = i;
    }
    for (int32_t i = 0; i < k->rows; i++)
        parts[i] = part_of(parts, i);
    return RITZ_OK;
}

/* The nodes of a part whose squared motion is at least that. Without a limit they come by their numbers. */
static ritz_status list_part(const structure *t, const free_motions *f, int32_t part, double limit,
                             node_list *nodes)
{
    LOCAL_SCOPE(temporary);
    double *weights = NEW_ZEROS(&temporary, double, t->order);
    TRY(temporary.status);
    for (int64_t row = 0; row < t->order; row++) {
        const int32_t i = t->places[row];
        if (i >= 0 && f->parts[i] == part && f->squares[i] >= limit)
            weights[row] = limit > 0 ? f->squares[i] : 1;
    }
    return modes_list_nodes(t, weights, nodes);
}

static ritz_status note_mechanism(structure *t, const export_facts *facts, const free_motions *f,
                                  int32_t part, double modes)
{
    double largest = 0;
    node_list all, moving;
    for (int64_t i = 0; i < matrix_total_rows(t->mass); i++)
        largest = f->parts[i] == part ? larger(largest, f->squares[i]) : largest;
    TRY(list_part(t, f, part, 0, &all));
    TRY(list_part(t, f, part, least_motion * largest, &moving));
    const bool is_local =
        (double)moving.count < (f->rigid_count > 0 && t->labels ? 0.9 : 0.3) * (double)all.count;
    if (is_local && moving.count > 0 && !facts->floats)
        return STRUCTURE_NOTE(t, "A mechanism: %s can move without strain, while the rest stands still.",
                              moving.text);
    if (modes > FREE_BODY_MODES + 0.5 && f->rigid_count > FREE_BODY_MODES && moving.count > 0)
        return STRUCTURE_NOTE(
            t, "A mechanism: %.0f modes strain nothing, and a free body has 6. Most of the motion is at %s.",
            modes, moving.text);
    if (f->rigid_count > 0 && !facts->floats && modes_have_directions(t) && moving.count > 0)
        return STRUCTURE_NOTE(t, "The supports let the structure turn or slide. Most of the motion is at %s.",
                              moving.text);
    return RITZ_OK;
}

/* Without labels, K may part the directions of one free body. */
static ritz_status note_parts(structure *t, const export_facts *facts, const free_motions *f)
{
    LOCAL_SCOPE(temporary);
    const int64_t order = matrix_total_rows(t->mass);
    double *modes = NEW_ZEROS(&temporary, double, order);
    int32_t *sizes = NEW_ZEROS(&temporary, int32_t, order), bulk = 0, first_loose = -1, loose_count = 0;
    TRY(temporary.status);
    for (int64_t i = 0; i < order; i++) {
        modes[f->parts[i]] += f->shares[i];
        bulk = ++sizes[f->parts[i]] > sizes[bulk] ? f->parts[i] : bulk;
    }
    for (int32_t part = 0; part < order; part++)
        if (part != bulk && modes[part] > least_motion && loose_count++ == 0)
            first_loose = part;
    const bool bulk_moves = modes[bulk] > least_share;
    if (loose_count > 0 && (t->labels || !bulk_moves || f->count > FREE_BODY_MODES)) {
        node_list nodes;
        TRY(list_part(t, f, first_loose, 0, &nodes));
        TRY(loose_count == 1
                ? STRUCTURE_NOTE(t, "A loose part: nothing joins %s to the rest, or holds it.", nodes.text)
                : STRUCTURE_NOTE(t,
                                 "%d loose parts are neither joined to the rest nor held. The first has %s.",
                                 loose_count, nodes.text));
    }
    return bulk_moves ? note_mechanism(t, facts, f, bulk, modes[bulk]) : RITZ_OK;
}

ritz_status modes_note_loose(structure *t, const export_facts *facts, view shapes,
                             const ritz_mode_kind *kinds)
{
    LOCAL_SCOPE(temporary);
    int32_t *picks = NEW(&temporary, int32_t, shapes.columns);
    free_motions f = {0};
    TRY(temporary.status);
    for (int32_t c = 0; c < shapes.columns; c++) {
        picks[f.count] = c;
        f.count += kinds[c] != RITZ_MODE_ELASTIC;
        f.rigid_count += kinds[c] == RITZ_MODE_RIGID;
    }
    if (f.count == 0 || t->stiffness->kind == MATRIX_CALLBACK || t->mass->kind == MATRIX_CALLBACK)
        return RITZ_OK;
    f.squares = NEW_ZEROS(&temporary, double, matrix_total_rows(t->mass));
    f.shares = NEW_ZEROS(&temporary, double, matrix_total_rows(t->mass));
    f.parts = NEW_ZEROS(&temporary, int32_t, matrix_total_rows(t->mass));
    TRY(temporary.status);
    TRY(measure(t, shapes, picks, &f));
    TRY(find_parts(t, f.parts));
    return note_parts(t, facts, &f);
}
