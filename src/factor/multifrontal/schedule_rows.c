#include <string.h>

#include "base/arithmetic.h"
#include "factor/multifrontal/schedule.h"

typedef struct {
    const row_graph *graph;
    const schedule *plan;
    int32_t *front_at, *vertex_at; /* of each vertex; and the vertex that starts at each pivot */
    int32_t *filled, *seen, *path; /* for each front */
    int32_t *position, *original, *row_front, *row_pivot, *parent_slot;
    int32_t *child_starts, *copy_starts, *copies;
} listing;

static void number_pivots(const listing *l, const assembly_tree *t)
{
    for (int32_t v = 0; v < l->graph->vertices; v++) {
        const int32_t index = l->front_at[v] = l->plan->front_of[t->node_of[v]];
        const front *f = &l->plan->fronts[index];
        l->vertex_at[f->first_pivot + l->filled[index]] = v;
        for (int32_t i = l->graph->first_row[v]; i < l->graph->first_row[v + 1]; i++) {
            const int32_t slot = l->filled[index]++, pivot = f->first_pivot + slot;
            l->position[i] = l->row_pivot[f->first_row + slot] = pivot;
            l->original[pivot] = i;
            l->row_front[f->first_row + slot] = index;
            l->parent_slot[f->first_row + slot] = -1;
        }
    }
}

/* A vertex borders every front on the paths from its earlier neighbours up to its own. Taking the vertices
 * in order leaves each border sorted. */
static void add_to_borders(const listing *l, int32_t pivot)
{
    const row_graph *g = l->graph;
    const int32_t v = l->vertex_at[pivot], own = l->front_at[v], weight = graph_weight(g, v);
    int32_t count = 0;
    for (int32_t p = g->offsets[v]; p < g->offsets[v + 1]; p++) {
        for (int32_t i = l->front_at[g->neighbours[p]]; i < own && l->seen[i] != v + 1;
             i = l->plan->parent[i]) {
            l->seen[i] = v + 1;
            l->path[count++] = i;
        }
    }
    for (int32_t r = 0; r < weight; r++)
        l->copy_starts[pivot + r + 1] = l->copy_starts[pivot + r] + count;
    for (int32_t k = 0; k < count; k++) {
        const int32_t i = l->path[k], parent = l->plan->parent[i],
                      row = l->plan->fronts[i].first_row + l->filled[i];
        const int32_t slot = parent == own ? pivot - l->plan->fronts[own].first_pivot : l->filled[parent];
        for (int32_t r = 0; r < weight; r++) {
            l->row_front[row + r] = i;
            l->row_pivot[row + r] = pivot + r;
            l->parent_slot[row + r] = slot + r;
            l->child_starts[l->plan->fronts[parent].first_row + slot + r + 2]++;
            l->copies[l->copy_starts[pivot + r] + k] = row + r;
        }
    }
    for (int32_t k = 0; k < count; k++)
        l->filled[l->path[k]] += weight;
}

/* A counting sort of the border rows by the rows that they add to, which `add_to_borders` has counted. */
static void group_children(const listing *l, int32_t *rows)
{
    int32_t *starts = l->child_starts;
    for (int64_t key = 1; key <= l->plan->rows; key++)
        starts[key + 1] += starts[key];
    for (int32_t i = 0; i < l->plan->front_count; i++) {
        const front *f = &l->plan->fronts[i];
        for (int32_t row = f->first_row + f->pivots; row < f->first_row + f->size; row++)
            rows[starts[l->plan->fronts[l->plan->parent[i]].first_row + l->parent_slot[row] + 1]++] = row;
    }
}

ritz_status schedule_list_rows(scope *s, const row_graph *g, const assembly_tree *t, const schedule *plan,
                               front_plan *lists)
{
    LOCAL_SCOPE(temporary);
    if (plan->rows > INT32_MAX - 2)
        return FAIL(RITZ_NO_MEMORY, "the fronts have %.3g rows in all, past the limit of %d",
                    (double)plan->rows, INT32_MAX - 2);
    listing l = {.graph = g, .plan = plan};
    l.front_at = NEW(&temporary, int32_t, g->vertices);
    l.vertex_at = NEW(&temporary, int32_t, plan->order);
    l.filled = NEW_ZEROS(&temporary, int32_t, plan->front_count);
    l.seen = NEW_ZEROS(&temporary, int32_t, plan->front_count);
    l.path = NEW(&temporary, int32_t, plan->front_count);
    lists->position = l.position = NEW(s, int32_t, plan->order);
    lists->original = l.original = NEW(s, int32_t, plan->order);
    lists->row_front = l.row_front = NEW(s, int32_t, plan->rows);
    lists->row_pivot = l.row_pivot = NEW(s, int32_t, plan->rows);
    lists->parent_slot = l.parent_slot = NEW(s, int32_t, plan->rows);
    lists->children.starts = l.child_starts = NEW_ZEROS(s, int32_t, plan->rows + 2);
    lists->copies.starts = l.copy_starts = NEW_ZEROS(s, int32_t, plan->order + 1);
    lists->copies.rows = l.copies = NEW(s, int32_t, plan->rows - plan->order);
    int32_t *children = NEW(s, int32_t, plan->rows - plan->order);
    lists->children.rows = children;
    lists->fronts = plan->fronts;
    TRY(temporary.status);
    TRY(s->status);
    number_pivots(&l, t);
    for (int32_t pivot = 0; pivot < plan->order; pivot += graph_weight(g, l.vertex_at[pivot]))
        add_to_borders(&l, pivot);
    group_children(&l, children);
    return RITZ_OK;
}
