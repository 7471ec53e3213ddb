#include "analysis/cluster_graph.h"

#include <inttypes.h>

#include "base/arithmetic.h"
#include "matrix/assemble.h"
#include "matrix/symmetry.h"

/* A power of two that keeps every degree far from overflow. */
static ritz_status find_unit(const matrix *a, double *unit)
{
    double heaviest = 0;
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        for (int64_t p = 0; p < row.count; p++) {
            if (row_column(row, p) == i)
                continue;
            if (row.values[p] < 0)
                return FAIL(RITZ_BAD_INPUT,
                            "the edge at row %" PRId64 " and column %" PRId64
                            ", counted from 1, has the negative "
                            "weight %g; clustering needs weights that grow with similarity, from 0",
                            i + 1, row_column(row, p) + 1, row.values[p]);
            heaviest = larger(heaviest, row.values[p]);
        }
    }
    *unit = heaviest > 0 ? ldexp(1, -(int)most(ilogb(heaviest), DBL_MIN_EXP)) : 1;
    return RITZ_OK;
}

static ritz_status keep_heavier_direction(scope *s, const matrix *a, matrix **undirected)
{
    LOCAL_SCOPE(temporary);
    triplets edges;
    TRY(triplets_create(&temporary, a->rows, a->rows, matrix_entries(a), &edges));
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        for (int64_t p = 0; p < row.count; p++) {
            const int64_t j = row_column(row, p);
            const double weight = row.values[p], mirror = matrix_entry(a, j, i);
            if (weight > mirror || (weight == mirror && weight > 0 && i < j))
                triplets_add(&edges, i, j, weight);
        }
    }
    return assemble(s, &edges, MIRROR_SYMMETRIC, undirected);
}

/* Counts the edges of row i, and copies them unless the arrays are null. */
static int64_t copy_edges(const matrix *a, int64_t i, double unit, int32_t *indices, double *weights)
{
    const matrix_row row = matrix_row_at(a, i);
    int64_t count = 0;
    for (int64_t p = 0; p < row.count; p++) {
        if (row_column(row, p) == i || !(row.values[p] * unit > 0))
            continue;
        if (indices) {
            indices[count] = (int32_t)row_column(row, p);
            weights[count] = row.values[p] * unit;
        }
        count++;
    }
    return count;
}

static ritz_status find_edges(scope *s, const matrix *a, graph *g)
{
    LOCAL_SCOPE(temporary);
    double unit = 1;
    TRY(find_unit(a, &unit));
    if (!a->symmetric && symmetry_examine(a).kind != SYMMETRY_EXACT) {
        matrix *undirected = NULL;
        TRY(keep_heavier_direction(&temporary, a, &undirected));
        a = undirected;
    }
    int64_t entries = 0;
    for (int64_t i = 0; i < a->rows; i++)
        entries += copy_edges(a, i, unit, NULL, NULL);
    TRY(matrix_create_sparse(s, a->rows, a->rows, entries, &g->weights));
    matrix *w = g->weights;
    w->offsets[0] = 0;
    for (int64_t i = 0; i < a->rows; i++) {
        const int64_t first = w->offsets[i];
        w->offsets[i + 1] = first + copy_edges(a, i, unit, w->indices + first, w->values + first);
        for (int64_t p = first; p < w->offsets[i + 1]; p++)
            g->degrees[i] += w->values[p];
    }
    return RITZ_OK;
}

/* Marks the component of `start` with `mark`. */
static component explore(const matrix *w, int32_t start, int32_t mark, int32_t *marks, int32_t *queue)
{
    component c = {.size = 1};
    queue[0] = start;
    marks[start] = mark;
    for (int32_t next = 0; next < c.size;) {
        const int32_t level_end = c.size;
        c.widest = (int32_t)most(c.widest, level_end - next);
        for (; next < level_end; next++)
            for (int64_t p = w->offsets[queue[next]]; p < w->offsets[queue[next] + 1]; p++)
                if (marks[w->indices[p]] == 0) {
                    marks[w->indices[p]] = mark;
                    queue[c.size++] = w->indices[p];
                }
    }
    return c;
}

ritz_status graph_create(scope *s, const matrix *a, graph *g)
{
    LOCAL_SCOPE(temporary);
    const int32_t n = (int32_t)a->rows;
    *g = (graph){.degrees = NEW_ZEROS(s, double, n),
                                      .components = NEW(s, component, n), .places = NEW(s, int32_t, n)};
    int32_t *members = NEW(s, int32_t, n),
                           *marks = NEW_ZEROS(&temporary, int32_t, n),
                                              *filled = NEW_ZEROS(&temporary, int32_t, n);
    TRY(s->status);
    TRY(temporary.status);
    TRY(find_edges(s, a, g));
    for (int32_t i = 0; i < n; i++) {
        if (marks[i] == 0) {
            component *c = &g->components[g->component_count++];
            *c = explore(g->weights, i, g->component_count, marks, members);
            c->members = members;
            members += c->size;
        }
        g->places[i] = filled[marks[i] - 1]++;
        g->components[marks[i] - 1].members[g->places[i]] = i;
    }
    return RITZ_OK;
}

ritz_status graph_laplacian(scope *s, const graph *g, const component *c, matrix **laplacian)
{
    LOCAL_SCOPE(temporary);
    const matrix *w = g->weights;
    double *roots = NEW(&temporary, double, c->size);
    TRY(temporary.status);
    int64_t entries = 0;
    for (int32_t i = 0; i < c->size; i++) {
        roots[i] = sqrt(g->degrees[c->members[i]]);
        entries += matrix_row_at(w, c->members[i]).count + 1;
    }
    TRY(matrix_create_sparse(s, c->size, c->size, entries, laplacian));
    matrix *l = *laplacian;
    l->symmetric = true;
    l->offsets[0] = 0;
    for (int32_t i = 0; i < c->size; i++)
        l->offsets[i + 1] = l->offsets[i] + matrix_row_at(w, c->members[i]).count + 1;
#pragma omp parallel for if (entries > 1 << 16)
    for (int32_t i = 0; i < c->size; i++) {
        const matrix_row row = matrix_row_at(w, c->members[i]);
        int64_t diagonal = l->offsets[i];
        for (int64_t p = 0; p < row.count; p++) {
            const int32_t j = g->places[row_column(row, p)];
            l->indices[l->offsets[i] + p + (j > i)] = j;
            l->values[l->offsets[i] + p + (j > i)] = -row.values[p] / (roots[i] * roots[j]);
            diagonal += j < i;
        }
        l->indices[diagonal] = i;
        l->values[diagonal] = 1;
    }
    return RITZ_OK;
}

ritz_status graph_conductances(const graph *g, const int32_t *labels, int groups, double *conductances)
{
    LOCAL_SCOPE(temporary);
    const matrix *w = g->weights;
    double *cuts = NEW_ZEROS(&temporary, double, groups), *volumes = NEW_ZEROS(&temporary, double, groups);
    TRY(temporary.status);
    for (int64_t i = 0; i < w->rows; i++) {
        if (labels[i] < 0)
            continue;
        volumes[labels[i]] += g->degrees[i];
        for (int64_t p = w->offsets[i]; p < w->offsets[i + 1]; p++)
            cuts[labels[i]] += labels[w->indices[p]] != labels[i] ? w->values[p] : 0;
    }
    for (int c = 0; c < groups; c++) {
        double rest = 0; /* summed afresh, since a difference from the total could cancel */
        for (int other = 0; other < groups; other++)
            rest += other != c ? volumes[other] : 0;
        conductances[c] = cuts[c] > 0 ? cuts[c] / fmin(volumes[c], rest) : 0;
    }
    return RITZ_OK;
}
