/* Steps on a graph, for spectral clustering. A subgroup takes a vertex, unless marked. */
#ifndef RITZ_BACKEND_STEPS_GRAPH_H
#define RITZ_BACKEND_STEPS_GRAPH_H

#include <float.h>

#include "backend/steps/step.h"

/* Raises `heaviest` to each weight's exponent less LIGHTEST_EXPONENT, and `negative` to the number of rows
 * from one with a negative weight to the end. */
enum { LIGHTEST_EXPONENT = DBL_MIN_EXP };

typedef struct {
    csr_view a;
    int32_t *heaviest, *negative;
} weigh_edges_arguments;

STEP void weigh_edges_step(const weigh_edges_arguments *s, int64_t item)
{
    const int64_t i = item / SUBGROUP;
    double top = 0;
    EACH_OWN_ENTRY (p, &s->a, i, item) {
        const double weight = column_at(&s->a, i, p) == i ? 0 : s->a.values[p];
        top = greater(top, weight);
        if (weight < 0)
            shared_raise(s->negative, (int32_t)(s->a.rows - i));
    }
    if (top > 0)
        shared_raise(s->heaviest, ilogb(top) - LIGHTEST_EXPONENT);
}

/* The positive entries off the diagonal of unit · A. */
typedef struct {
    csr_view a;
    double unit;
    csr_draft edges;
} keep_edges_arguments;

STEP void keep_edges_step(const keep_edges_arguments *s, int64_t item)
{
    const int64_t i = item / SUBGROUP;
    int64_t next = s->edges.values ? s->edges.offsets[i] : 0;
    EACH_TURN (p, &s->a, i, item) {
        const double weight = p < p_end && column_at(&s->a, i, p) != i ? s->a.values[p] * s->unit : 0;
        const int64_t place = subgroup_take_place(weight > 0, &next);
        if (weight > 0 && s->edges.values) {
            s->edges.indices[place] = (int32_t)column_at(&s->a, i, p);
            s->edges.values[place] = weight;
        }
    }
    if (!s->edges.values && item % SUBGROUP == 0)
        s->edges.offsets[i] = next;
}

/* The larger of A and B, entry by entry. An item is a vertex. */
typedef struct {
    csr_view a, b;
    csr_draft merged;
} merge_edges_arguments;

STEP void merge_edges_step(const merge_edges_arguments *s, int64_t i)
{
    int64_t p = s->a.offsets[i], q = s->b.offsets[i], next = s->merged.values ? s->merged.offsets[i] : 0;
    for (const int64_t p_end = s->a.offsets[i + 1], q_end = s->b.offsets[i + 1]; p < p_end || q < q_end;
         next++) {
        const int32_t in_a = p < p_end ? s->a.indices[p] : INT32_MAX,
                      in_b = q < q_end ? s->b.indices[q] : INT32_MAX;
        const double from_a = in_a <= in_b ? s->a.values[p++] : 0,
                     from_b = in_b <= in_a ? s->b.values[q++] : 0;
        if (s->merged.values) {
            s->merged.indices[next] = in_a < in_b ? in_a : in_b;
            s->merged.values[next] = greater(from_a, from_b);
        }
    }
    if (!s->merged.values)
        s->merged.offsets[i] = next;
}

/* The weight of each vertex's edges; with labels, of those that leave its group. */
typedef struct {
    csr_view w;
    const int32_t *labels;
    double *sums;
} sum_edges_arguments;

STEP void sum_edges_step(const sum_edges_arguments *s, int64_t item)
{
    const int64_t i = item / SUBGROUP;
    double sum = 0;
    EACH_OWN_ENTRY (p, &s->w, i, item)
        sum += !s->labels || s->labels[s->w.indices[p]] != s->labels[i] ? s->w.values[p] : 0;
    sum = subgroup_sum(sum);
    if (item % SUBGROUP == 0)
        s->sums[i] = sum;
}

/* Components are trees in which a parent is lower than its child, so each ends with its first vertex as the
 * root, in whatever order the edges are met. An item is a vertex, which starts under its lowest neighbour. */
typedef struct {
    csr_view w;
    int32_t *parents;
} plant_vertex_arguments;

STEP void plant_vertex_step(const plant_vertex_arguments *s, int64_t i)
{
    const int64_t p = s->w.offsets[i];
    s->parents[i] = p < s->w.offsets[i + 1] && s->w.indices[p] < i ? s->w.indices[p] : (int32_t)i;
}

/* Shortens the path on its way. */
STEP int32_t climb(int32_t *parents, int32_t vertex)
{
    for (int32_t parent = shared_read(parents + vertex); parent != vertex;) {
        const int32_t above = shared_read(parents + parent);
        if (above != parent)
            shared_write(parents + vertex, above);
        vertex = parent;
        parent = above;
    }
    return vertex;
}

typedef plant_vertex_arguments join_vertices_arguments;

STEP void join_vertices_step(const join_vertices_arguments *s, int64_t item)
{
    const int64_t i = item / SUBGROUP;
    EACH_OWN_ENTRY (p, &s->w, i, item) {
        for (int32_t one = (int32_t)i, other = s->w.indices[p]; s->w.indices[p] < i;) {
            one = climb(s->parents, one);
            other = climb(s->parents, other);
            const int32_t low = one < other ? one : other, high = one < other ? other : one;
            if (low == high || shared_replace(s->parents + high, high, low))
                break;
        }
    }
}

/* An item is a vertex. */
typedef struct {
    int32_t *parents, *roots;
} find_root_arguments;

STEP void find_root_step(const find_root_arguments *s, int64_t i)
{
    s->roots[i] = climb(s->parents, (int32_t)i);
}

/* What a step needs of one component. Its subgroups or items take the members. */
typedef struct {
    csr_view w;
    const int32_t *members, *places;
} component_view;

/* I − D^-½ W D^-½, from the roots of the members' degrees. */
typedef struct {
    component_view c;
    const double *roots;
    csr_draft l;
} laplacian_row_arguments;

STEP void laplacian_row_step(const laplacian_row_arguments *s, int64_t item)
{
    const csr_view *w = &s->c.w;
    const int64_t i = item / SUBGROUP, vertex = s->c.members[i], begin = w->offsets[vertex],
                  end = w->offsets[vertex + 1];
    if (!s->l.values) {
        if (item % SUBGROUP == 0)
            s->l.offsets[i] = end - begin + 1;
        return;
    }
    const int64_t shift = s->l.offsets[i] - begin;
    EACH_OWN_ENTRY (p, w, vertex, item) {
        const int32_t j = s->c.places[w->indices[p]];
        s->l.indices[shift + p + (j > i)] = j;
        s->l.values[shift + p + (j > i)] = -w->values[p] / (s->roots[i] * s->roots[j]);
    }
    if (item % SUBGROUP > 0)
        return;
    const int64_t diagonal = shift + index_search(w->indices, begin, end, vertex);
    s->l.indices[diagonal] = (int32_t)i;
    s->l.values[diagonal] = 1;
}

#endif
