#include "analysis/cluster/graph.h"

#include <inttypes.h>

#include "backend/kernels/analysis.h"
#include "sparse/csr.h"
#include "sparse/summary.h"

static ritz_status refuse_negative(backend *b, csr_view a, int64_t i)
{
    LOCAL_SCOPE(temporary);
    int64_t span[] = {i * a.columns, (i + 1) * a.columns}, p = 0;
    if (a.offsets)
        TRY(backend_download(b, a.offsets + i, span, sizeof span));
    matrix_row row = {.count = span[1] - span[0]};
    row.values = backend_fetch(b, &temporary, a.values + span[0], row.count, sizeof *row.values);
    if (a.offsets)
        row.indices = backend_fetch(b, &temporary, a.indices + span[0], row.count, sizeof *row.indices);
    TRY(temporary.status);
    while (row.values[p] >= 0 || row_column(row, p) == i)
        p++;
    return FAIL(RITZ_BAD_INPUT,
                "the edge at row %" PRId64 " and column %" PRId64 ", counted from 1, has the negative "
                "weight %g; clustering needs weights that grow with similarity, from 0",
                i + 1, row_column(row, p) + 1, row.values[p]);
}

/* A power of two that keeps every degree far from overflow. */
static ritz_status find_unit(backend *b, csr_view a, double *unit)
{
    LOCAL_SCOPE(temporary);
    int32_t *counters = counters_create(&temporary, b, 2), found[2];
    TRY(temporary.status);
    TRY(RUN_SUBGROUPS(b, analysis, weigh_edges, a.rows, a, counters, counters + 1));
    TRY(counters_read(b, counters, 2, found));
    *unit = ldexp(1, -(found[0] + LIGHTEST_EXPONENT));
    return found[1] > 0 ? refuse_negative(b, a, a.rows - found[1]) : RITZ_OK;
}

static ritz_status keep_edges(scope *s, backend *b, const matrix *given, csr_view *edges)
{
    LOCAL_SCOPE(temporary);
    resident_matrix *resident = NULL;
    double unit = 1;
    csr_draft draft;
    TRY(resident_create(&temporary, b, given, &resident));
    const csr_view a = resident_arrays(resident);
    TRY(find_unit(b, a, &unit));
    *edges = (csr_view){.rows = a.rows, .columns = a.rows};
    TRY(draft_lengths(s, b, edges, &draft));
    TRY(RUN_SUBGROUPS(b, analysis, keep_edges, a.rows, a, unit, draft));
    TRY(draft_entries(s, b, edges, &draft));
    return RUN_SUBGROUPS(b, analysis, keep_edges, a.rows, a, unit, draft);
}

/* Of the two directions of an edge, the heavier counts. */
static ritz_status find_weights(scope *s, const matrix *given, graph *g)
{
    backend *b = g->backend;
    scope *directed = scope_child(s);
    csr_view edges, reversed;
    csr_draft draft;
    bool is_undirected = false;
    TRY(s->status);
    TRY(keep_edges(directed, b, given, &edges));
    const resident_matrix resident = resident_of(b, edges, given->symmetric);
    TRY(summary_is_mirror_image(&resident, &is_undirected));
    g->weights = edges;
    if (is_undirected)
        return RITZ_OK;
    TRY(csr_transpose(directed, b, &edges, &reversed));
    TRY(draft_lengths(s, b, &g->weights, &draft));
    TRY(RUN_STEP(b, analysis, merge_edges, edges.rows, edges, reversed, draft));
    TRY(draft_entries(s, b, &g->weights, &draft));
    TRY(RUN_STEP(b, analysis, merge_edges, edges.rows, edges, reversed, draft));
    scope_close(directed);
    return RITZ_OK;
}

/* For each vertex, on the host. The labels may be null. Fails like NEW. */
static const double *sum_edges(scope *s, const graph *g, const int32_t *labels)
{
    backend *b = g->backend;
    const int64_t n = g->weights.rows;
    const int32_t *sent = labels ? backend_borrow(b, s, labels, n, sizeof *labels) : NULL;
    double *sums = NEW_ON(b, s, double, n);
    if (s->status == RITZ_OK)
        s->status = RUN_SUBGROUPS(b, analysis, sum_edges, n, g->weights, sent, sums);
    return backend_fetch(b, s, sums, n, sizeof *sums);
}

/* For each vertex, the first of its component, on the host. */
static ritz_status find_roots(scope *s, const graph *g, const int32_t **roots)
{
    backend *b = g->backend;
    const int64_t n = g->weights.rows;
    int32_t *parents = NEW_ON(b, s, int32_t, n), *found = NEW_ON(b, s, int32_t, n);
    TRY(s->status);
    TRY(RUN_STEP(b, analysis, plant_vertex, n, g->weights, parents));
    TRY(RUN_SUBGROUPS(b, analysis, join_vertices, n, g->weights, parents));
    TRY(RUN_STEP(b, analysis, find_root, n, parents, found));
    *roots = backend_fetch(b, s, found, n, sizeof *found);
    return s->status;
}

static ritz_status list_components(scope *s, const int32_t *roots, const double *degrees, graph *g)
{
    LOCAL_SCOPE(temporary);
    const int32_t n = (int32_t)g->weights.rows;
    int32_t *places = NEW(s, int32_t, n), *numbers = NEW(&temporary, int32_t, n);
    g->components = NEW_ZEROS(s, component, n);
    g->members = NEW(s, int32_t, n);
    g->degrees = NEW(s, double, n);
    TRY(s->status);
    TRY(temporary.status);
    for (int32_t i = 0; i < n; i++) {
        numbers[i] = roots[i] == i ? g->component_count++ : numbers[roots[i]];
        places[i] = g->components[numbers[i]].size++;
    }
    for (int32_t c = 1; c < g->component_count; c++)
        g->components[c].first = g->components[c - 1].first + g->components[c - 1].size;
    for (int32_t i = 0; i < n; i++) {
        const int32_t position = g->components[numbers[i]].first + places[i];
        g->members[position] = i;
        g->degrees[position] = degrees[i];
    }
    g->on_backend.members = backend_borrow(g->backend, s, g->members, n, sizeof *g->members);
    g->on_backend.places = backend_borrow(g->backend, s, places, n, sizeof *places);
    return s->status;
}

ritz_status graph_create(scope *s, backend *b, const matrix *a, graph *g)
{
    LOCAL_SCOPE(temporary);
    const int32_t *roots = NULL;
    *g = (graph){.backend = b};
    TRY(find_weights(s, a, g));
    const double *degrees = sum_edges(&temporary, g, NULL);
    TRY(find_roots(&temporary, g, &roots));
    return list_components(s, roots, degrees, g);
}

static component_view view_of(const graph *g, const component *c)
{
    return (component_view){g->weights, g->on_backend.members + c->first, g->on_backend.places};
}

/* It starts from the heaviest vertex, which lies on no thin tail. */
ritz_status graph_laplacian(scope *s, const graph *g, const component *c, const matrix **laplacian)
{
    LOCAL_SCOPE(temporary);
    backend *b = g->backend;
    double *roots = NEW(&temporary, double, c->size);
    TRY(temporary.status);
    for (int32_t i = 0; i < c->size; i++)
        roots[i] = sqrt(g->degrees[c->first + i]);
    const double *sent = backend_borrow(b, &temporary, roots, c->size, sizeof *roots);
    TRY(temporary.status);
    csr_view l = {.rows = c->size, .columns = c->size};
    csr_draft draft;
    TRY(draft_lengths(s, b, &l, &draft));
    TRY(RUN_SUBGROUPS(b, analysis, laplacian_row, l.rows, view_of(g, c), sent, draft));
    TRY(draft_entries(s, b, &l, &draft));
    TRY(RUN_SUBGROUPS(b, analysis, laplacian_row, l.rows, view_of(g, c), sent, draft));
    const resident_matrix resident = resident_of(b, l, true);
    return summary_of(s, &resident, laplacian);
}

ritz_status graph_conductances(const graph *g, const int32_t *labels, int groups, double *conductances)
{
    LOCAL_SCOPE(temporary);
    double *cuts = NEW_ZEROS(&temporary, double, groups), *volumes = NEW_ZEROS(&temporary, double, groups);
    const double *leaving = sum_edges(&temporary, g, labels);
    TRY(temporary.status);
    for (int64_t position = 0; position < g->weights.rows; position++) {
        const int32_t i = g->members[position];
        if (labels[i] < 0)
            continue;
        volumes[labels[i]] += g->degrees[position];
        cuts[labels[i]] += leaving[i];
    }
    for (int c = 0; c < groups; c++) {
        double rest = 0; /* summed afresh, since a difference from the total could cancel */
        for (int other = 0; other < groups; other++)
            rest += other != c ? volumes[other] : 0;
        conductances[c] = cuts[c] > 0 ? cuts[c] / fmin(volumes[c], rest) : 0;
    }
    return RITZ_OK;
}
