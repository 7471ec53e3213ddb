#include "factor/ordering/graph.h"

#include <omp.h>
#include <string.h>

#include "base/arithmetic.h"

enum { VERTICES_PER_THREAD = 512 };

static bool continues_vertex(const matrix *a, int64_t i)
{
    const matrix_row before = matrix_row_at(a, i - 1), row = matrix_row_at(a, i);
    if (row.count != before.count || !row.indices)
        return !row.indices;
    return matrix_entry(a, i, i) != 0 &&
           memcmp(row.indices, before.indices, (size_t)row.count * sizeof *row.indices) == 0;
}

static void group_rows(const matrix *a, int32_t *vertex_of, row_graph *g)
{
#pragma omp parallel for if (a->rows > VERTICES_PER_THREAD)
    for (int64_t i = 0; i < a->rows; i++)
        vertex_of[i] = i == 0 || !continues_vertex(a, i);
    for (int32_t i = 0; i < a->rows; i++) {
        if (vertex_of[i])
            g->first_row[g->vertices++] = i;
        vertex_of[i] = g->vertices - 1;
    }
    g->first_row[g->vertices] = (int32_t)a->rows;
}

/* Counts the neighbours of a vertex, and lists them if there is a list. `stamp` is new to `seen`. */
static int32_t visit(const combination *c, const row_graph *g, const int32_t *vertex_of, int32_t v,
                     int32_t stamp, int32_t *seen, int32_t *list)
{
    int32_t count = 0;
    seen[v] = stamp;
    for (int32_t i = g->first_row[v] - 1; i < g->first_row[v + 1]; i++) {
        const matrix_row row = i < g->first_row[v] ? matrix_row_at(c->a, i + 1) : matrix_row_at(c->b, i);
        for (int64_t p = 0; p < row.count; p++) {
            const int32_t other = vertex_of[row_column(row, p)];
            if (seen[other] == stamp)
                continue;
            seen[other] = stamp;
            if (list)
                list[count] = other;
            count++;
        }
    }
    return count;
}

ritz_status graph_build(scope *s, const combination *pattern, row_graph *g)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = pattern->a->rows;
    int32_t *vertex_of = NEW(&temporary, int32_t, n);
    *g = (row_graph){.first_row = NEW(s, int32_t, n + 1), .offsets = NEW(s, int32_t, n + 1)};
    TRY(temporary.status);
    TRY(s->status);
    group_rows(pattern->a, vertex_of, g);
    const int threads = (int)least(least(omp_get_max_threads(), 16), 1 + g->vertices / VERTICES_PER_THREAD);
    int32_t *seen = NEW_ZEROS(&temporary, int32_t, (int64_t)threads * g->vertices);
    TRY(temporary.status);
#pragma omp parallel for num_threads(threads)
    for (int32_t v = 0; v < g->vertices; v++)
        g->offsets[v + 1] =
            visit(pattern, g, vertex_of, v, v + 1, seen + (int64_t)omp_get_thread_num() * g->vertices, NULL);
    int64_t edges = g->offsets[0] = 0;
    for (int32_t v = 0; v < g->vertices; v++) {
        edges += g->offsets[v + 1];
        if (edges > INT32_MAX)
            return FAIL(RITZ_NO_MEMORY, "a sparse factorization takes graphs of up to %d edges", INT32_MAX);
        g->offsets[v + 1] = (int32_t)edges;
    }
    g->neighbours = NEW(s, int32_t, edges);
    TRY(s->status);
#pragma omp parallel for num_threads(threads)
    for (int32_t v = 0; v < g->vertices; v++)
        visit(pattern, g, vertex_of, v, -v - 1, seen + (int64_t)omp_get_thread_num() * g->vertices,
              g->neighbours + g->offsets[v]);
    return RITZ_OK;
}

ritz_status graph_induce(scope *s, const row_graph *g, const int32_t *listed, const int32_t *position,
                         int32_t first, int32_t count, row_graph *part)
{
    int64_t room = 1;
    for (int32_t i = 0; i < count; i++)
        room += g->offsets[listed[i] + 1] - g->offsets[listed[i]];
    *part = (row_graph){.vertices = count, .neighbours = NEW(s, int32_t, room)};
    part->first_row = NEW(s, int32_t, count + 1);
    part->offsets = NEW(s, int32_t, count + 1);
    TRY(s->status);
    int32_t edges = part->offsets[0] = part->first_row[0] = 0;
    for (int32_t i = 0; i < count; i++) {
        for (int32_t p = g->offsets[listed[i]]; p < g->offsets[listed[i] + 1]; p++) {
            part->neighbours[edges] = position[g->neighbours[p]] - first;
            edges += (uint32_t)part->neighbours[edges] < (uint32_t)count;
        }
        part->offsets[i + 1] = edges;
        part->first_row[i + 1] = part->first_row[i] + graph_weight(g, listed[i]);
    }
    return RITZ_OK;
}
