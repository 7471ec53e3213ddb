/* The index lists of the fronts. */
#include <string.h>

#include "base/arithmetic.h"
#include "factor/multifrontal/schedule.h"

typedef struct {
    const row_graph *graph;
    const front_vertices *vertices;
    const schedule *plan;
    const front_plan *lists; /* to read those below */
    int32_t *first_pivot;    /* of each step */
    int32_t *first_child;    /* of each front: where its rows' children start */
    int32_t *position, *original, *row_front, *row_pivot, *parent_slot, *child_starts, *child_rows;
} listing;

static void number_pivots(const listing *l, int32_t node)
{
    const buckets *own = &l->vertices->own;
    int32_t pivot = l->plan->fronts[l->plan->front_of[node]].first_pivot;
    for (int32_t step = own->starts[node]; step < own->starts[node + 1]; step++) {
        const int32_t *rows = l->graph->first_row + own->items[step];
        l->first_pivot[step] = pivot;
        for (int32_t i = rows[0]; i < rows[1]; i++) {
            l->position[i] = pivot;
            l->original[pivot++] = i;
        }
    }
}

/* A border lies on one path to the root, so it stays sorted whatever the order of the fronts. */
static void list_rows(const listing *l, int32_t node)
{
    const int32_t index = l->plan->front_of[node];
    const front f = l->plan->fronts[index];
    const step_list b = l->vertices->borders[node];
    int32_t *pivots = l->row_pivot + f.first_row;
    for (int32_t slot = 0; slot < f.pivots; slot++)
        *pivots++ = f.first_pivot + slot;
    for (const int32_t *step = b.steps; step < b.steps + b.count; step++)
        for (int32_t r = 0; r < graph_weight(l->graph, l->vertices->own.items[*step]); r++)
            *pivots++ = l->first_pivot[*step] + r;
    for (int32_t row = f.first_row; row < f.first_row + f.size; row++) {
        l->row_front[row] = index;
        l->parent_slot[row] = -1;
    }
}

/* Finds the slots of a child's border, and counts them in `counts`. */
static void find_slots(const listing *l, front f, front child, int32_t *counts)
{
    for (int32_t row = child.first_row + child.pivots, slot = 0; row < child.first_row + child.size;
         row++, slot++) {
        if (l->row_pivot[f.first_row + slot] != l->row_pivot[row])
            slot = front_slot(l->lists, f, l->row_pivot[row]);
        l->parent_slot[row] = slot;
        counts[slot]++;
    }
}

/* A counting sort of the children's border rows by the rows that they add to. */
static void link_children(const listing *l, int32_t node)
{
    const buckets *children = &l->vertices->children;
    const front f = l->plan->fronts[l->plan->front_of[node]];
    int32_t *starts = memset(l->child_starts + f.first_row, 0, (size_t)f.size * sizeof *starts);
    for (int32_t k = children->starts[node]; k < children->starts[node + 1]; k++)
        find_slots(l, f, l->plan->fronts[l->plan->front_of[children->items[k]]], starts);
    for (int32_t slot = 0, end = l->first_child[l->plan->front_of[node]]; slot < f.size; slot++)
        starts[slot] = end += starts[slot];
    for (int32_t k = children->starts[node + 1] - 1; k >= children->starts[node]; k--) {
        const front child = l->plan->fronts[l->plan->front_of[children->items[k]]];
        for (int32_t row = child.first_row + child.pivots; row < child.first_row + child.size; row++)
            l->child_rows[--starts[l->parent_slot[row]]] = row;
    }
}

static void place_children(const listing *l)
{
    const schedule *plan = l->plan;
    for (int32_t i = 0; i < plan->front_count; i++)
        if (plan->parent[i] >= 0)
            l->first_child[plan->parent[i] + 1] += plan->fronts[i].size - plan->fronts[i].pivots;
    for (int32_t i = 0; i < plan->front_count; i++)
        l->first_child[i + 1] += l->first_child[i];
    l->child_starts[plan->rows] = l->first_child[plan->front_count];
}

ritz_status schedule_list_rows(scope *s, const row_graph *g, const front_vertices *v, const schedule *plan,
                               front_plan *lists)
{
    LOCAL_SCOPE(temporary);
    if (plan->rows > INT32_MAX - 2)
        return FAIL(RITZ_NO_MEMORY, "the fronts have %.3g rows in all, past the limit of %d",
                    (double)plan->rows, INT32_MAX - 2);
    listing l = {.graph = g, .vertices = v, .plan = plan, .lists = lists};
    l.first_pivot = NEW(&temporary, int32_t, g->vertices);
    l.first_child = NEW_ZEROS(&temporary, int32_t, plan->front_count + 1);
    lists->position = l.position = NEW(s, int32_t, plan->order);
    lists->original = l.original = NEW(s, int32_t, plan->order);
    lists->row_front = l.row_front = NEW(s, int32_t, plan->rows);
    lists->row_pivot = l.row_pivot = NEW(s, int32_t, plan->rows);
    lists->parent_slot = l.parent_slot = NEW(s, int32_t, plan->rows);
    lists->children.starts = l.child_starts = NEW(s, int32_t, plan->rows + 1);
    lists->children.rows = l.child_rows = NEW(s, int32_t, plan->rows - plan->order);
    lists->fronts = plan->fronts;
    TRY(temporary.status);
    TRY(s->status);
    place_children(&l);
    static void (*const passes[])(const listing *, int32_t) = {number_pivots, list_rows, link_children};
    for (int pass = 0; pass < LENGTH(passes); pass++) {
#pragma omp parallel for schedule(dynamic, 64) if (plan->rows > ROWS_FOR_A_TEAM)
        for (int32_t node = 0; node < plan->front_count; node++)
            passes[pass](&l, node);
    }
    return RITZ_OK;
}
