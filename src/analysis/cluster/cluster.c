#include "analysis/cluster/cluster.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/cluster/assign.h"
#include "analysis/cluster/graph.h"
#include "base/arithmetic.h"
#include "base/sort.h"
#include "eigen/eigen.h"
#include "sparse/csr.h"

typedef struct {
    ritz_cluster_result visible;
    const char *notes[1];
    scope owned;
} cluster_result;

/* A component that is clustered. */
typedef struct {
    const component *component;
    ritz_eig_result *pairs; /* null if only its zero is needed; the vectors are on the backend */
    int groups, first_group;
} piece;

typedef struct {
    scope *memory;
    backend *backend;
    const ritz_cluster_options *options;
    ritz_memory given_memory; /* where the graph lies */
    graph graph;
    piece *pieces;
    int piece_count;
    int *owners; /* for each eigenvector, ascending: its piece */
    int *ranks;  /* and its rank in that piece */
    ritz_status stop;
    const char *cause;
    cluster_result *result;
} clustering;

ritz_status cluster_check_request(const matrix *a, const ritz_cluster_options *options)
{
    if (!matrix_has_entries(a))
        return FAIL(RITZ_BAD_INPUT, "clustering needs the edges of the graph, not a callback");
    if (a->rows != a->columns)
        return FAIL(RITZ_BAD_INPUT, "the matrix is %" PRId64 " x %" PRId64 ", and that of a graph is square",
                    a->rows, a->columns);
    if (options->count < 1 || options->count > a->rows)
        return FAIL(RITZ_BAD_INPUT, "k is %" PRId64 ", and must lie between 1 and the %" PRId64 " vertices",
                    options->count, a->rows);
    return RITZ_OK;
}

static ritz_status choose_pieces(clustering *c)
{
    const graph *g = &c->graph;
    const bool too_many = g->component_count > c->options->count;
    c->piece_count = too_many ? 1 : g->component_count;
    for (int i = 0; i < c->piece_count; i++)
        c->pieces[i] = (piece){.component = &g->components[i]};
    if (!too_many)
        return RITZ_OK;
    for (int32_t i = 0; i < g->component_count; i++)
        if (g->components[i].size > c->pieces[0].component->size)
            c->pieces[0].component = &g->components[i];
    const int32_t size = c->pieces[0].component->size;
    if (size < c->options->count)
        return FAIL(
            RITZ_BAD_INPUT,
            "the graph has %d components, which is more than k, and the largest has only %d vertices to "
            "split into %" PRId64 " groups; k = %d would give the components",
            g->component_count, size, c->options->count, g->component_count);
    cluster_result *r = c->result;
    r->notes[r->visible.note_count++] =
        scope_format(&r->owned,
                     "The graph has %d components, which is more than k. The largest, of %d vertices, was "
                     "clustered, and the other %" PRId64 " vertices are labelled -1.",
                     g->component_count, size, g->weights.rows - size);
    return r->owned.status;
}

static void release_pairs(void *owner, void *pairs)
{
    (void)owner;
    eigen_free_result(pairs);
}

static ritz_status solve_piece(clustering *c, piece *p, int64_t count)
{
    LOCAL_SCOPE(temporary);
    const ritz_cluster_options *o = c->options;
    const matrix *laplacian = NULL;
    profile_enter(c->backend->profile, "graph");
    TRY(graph_laplacian(&temporary, &c->graph, p->component, &laplacian));
    const ritz_eig_options request = {.count = count,
                                      .which = RITZ_SMALLEST,
                                      .tolerance = o->tolerance,
                                      .max_iterations = o->max_iterations,
                                      .seed = o->seed,
                                      .format = o->format,
                                      .vectors_memory = backend_memory(c->backend),
                                      .progress = o->progress,
                                      .progress_user = o->progress_user};
    const ritz_status status = eigen_solve(c->backend, laplacian, NULL, &request, &p->pairs);
    if (!p->pairs)
        return status;
    c->stop = status;
    c->cause = scope_format(c->memory, "%s", status_message());
    return scope_adopt(c->memory, release_pairs, NULL, p->pairs);
}

/* Every piece has one zero. The other eigenvectors go to the pieces with the lowest values. */
static void share_groups(clustering *c)
{
    int count = 0;
    for (; count < c->piece_count; count++) {
        c->owners[count] = count;
        c->ranks[count] = c->pieces[count].groups++;
    }
    for (; count < c->options->count; count++) {
        piece *best = NULL;
        for (piece *p = c->pieces; p < c->pieces + c->piece_count; p++)
            if (p->pairs && p->groups < p->pairs->count &&
                (!best || p->pairs->values[p->groups] < best->pairs->values[best->groups]))
                best = p;
        if (!best)
            break;
        c->owners[count] = (int)(best - c->pieces);
        c->ranks[count] = best->groups++;
    }
    for (int i = 1; i < c->piece_count; i++)
        c->pieces[i].first_group = c->pieces[i - 1].first_group + c->pieces[i - 1].groups;
    c->result->visible.count = count;
}

static view vectors_of(const piece *p)
{
    return (view){(double *)p->pairs->vectors, p->component->size, p->groups, p->pairs->count};
}

/* The zero of a component is exact, and its vector is the root of the degrees. */
static ritz_status embed_piece(const clustering *c, const piece *p, view embedding)
{
    LOCAL_SCOPE(temporary);
    backend *b = c->backend;
    const int32_t size = p->component->size, *rows = c->graph.on_backend.members + p->component->first;
    const double *degrees = c->graph.degrees + p->component->first;
    double *null_vector = NEW(&temporary, double, size), volume = 0;
    int32_t *columns = NEW(&temporary, int32_t, p->groups);
    TRY(temporary.status);
    for (int32_t i = 0; i < size; i++)
        volume += degrees[i];
    for (int32_t i = 0; i < size; i++)
        null_vector[i] = volume > 0 ? sqrt(degrees[i] / volume) : 1;
    for (int32_t j = 0; j < embedding.columns; j++)
        if (c->pieces + c->owners[j] == p)
            columns[c->ranks[j]] = j;
    const double *exact = backend_borrow(b, &temporary, null_vector, size, sizeof *exact);
    const int32_t *sent = backend_borrow(b, &temporary, columns, p->groups, sizeof *sent);
    TRY(temporary.status);
    if (p->groups > 1)
        TRY(RUN_SUBGROUPS(b, algebra, scatter_rows, size, vectors_of(p), rows, sent, embedding));
    return RUN_SUBGROUPS(b, algebra, scatter_rows, size, view_packed(exact, size, 1), rows, sent, embedding);
}

static ritz_status report_embedding(clustering *c)
{
    LOCAL_SCOPE(temporary);
    backend *b = c->backend;
    ritz_cluster_result *r = &c->result->visible;
    double *given = c->options->embedding_out;
    double *array = given ? given : NEW(&c->result->owned, double, r->vertices * r->count);
    const bool stays = !backend_needs_copy(b, given ? c->given_memory : RITZ_HOST_MEMORY);
    const view embedding =
        stays ? view_packed(array, r->vertices, r->count) : view_create(b, &temporary, r->vertices, r->count);
    TRY(c->result->owned.status);
    TRY(temporary.status);
    r->embedding = array;
    TRY(KERNEL(b, fill, 0, 0, embedding));
    for (int i = 0; i < c->piece_count; i++)
        TRY(embed_piece(c, &c->pieces[i], embedding));
    return stays
               ? backend_synchronize(b)
               : backend_download(b, embedding.data, array, (size_t)(r->vertices * r->count) * sizeof *array);
}

static ritz_status report_spectrum(clustering *c)
{
    ritz_cluster_result *r = &c->result->visible;
    scope *owned = &c->result->owned;
    double *values = NEW_ZEROS(owned, double, r->count);
    double *residuals = NEW_ZEROS(owned, double, r->count);
    TRY(owned->status);
    for (int j = c->piece_count; j < r->count; j++) {
        const piece *p = &c->pieces[c->owners[j]];
        values[j] = larger(p->pairs->values[c->ranks[j]], 0);
        residuals[j] = p->pairs->residuals[c->ranks[j]];
    }
    r->eigenvalues = values;
    r->residuals = residuals;
    return report_embedding(c);
}

static ritz_status label_piece(const clustering *c, const piece *p, int32_t *labels)
{
    LOCAL_SCOPE(temporary);
    const component *part = p->component;
    int32_t *own = NEW_ZEROS(&temporary, int32_t, part->size);
    TRY(temporary.status);
    if (p->groups > 1)
        TRY(cluster_assign(c->backend, vectors_of(p), c->graph.degrees + part->first, own));
    for (int32_t i = 0; i < part->size; i++)
        labels[c->graph.members[part->first + i]] = p->first_group + own[i];
    return RITZ_OK;
}

/* By falling size, and then by first vertex. */
static ritz_status renumber(int64_t vertices, int groups, int32_t *labels, int64_t *sizes)
{
    LOCAL_SCOPE(temporary);
    double *keys = NEW_ZEROS(&temporary, double, groups);
    int32_t *order = NEW(&temporary, int32_t, groups), *numbers = NEW_ZEROS(&temporary, int32_t, groups);
    TRY(temporary.status);
    int32_t seen = 0;
    for (int64_t i = 0; i < vertices; i++) {
        if (labels[i] < 0)
            continue;
        if (numbers[labels[i]] == 0)
            numbers[labels[i]] = ++seen;
        labels[i] = numbers[labels[i]] - 1;
        keys[labels[i]]--;
    }
    sort_positions(groups, keys, order);
    for (int32_t rank = 0; rank < groups; rank++) {
        numbers[order[rank]] = rank;
        sizes[rank] = (int64_t)-keys[order[rank]];
    }
    for (int64_t i = 0; i < vertices; i++)
        labels[i] = labels[i] < 0 ? -1 : numbers[labels[i]];
    return RITZ_OK;
}

static ritz_status report_groups(clustering *c)
{
    ritz_cluster_result *r = &c->result->visible;
    scope *owned = &c->result->owned;
    const piece *largest = c->pieces;
    for (const piece *p = c->pieces; p < c->pieces + c->piece_count; p++)
        largest = p->component->size > largest->component->size ? p : largest;
    int32_t *labels = NEW(owned, int32_t, r->vertices);
    int64_t *sizes = NEW(owned, int64_t, r->count);
    double *conductances = NEW(owned, double, r->count);
    r->method = scope_format(owned, "%s", largest->pairs ? largest->pairs->method : "components");
    r->device = scope_format(owned, "%s", c->backend->name);
    TRY(owned->status);
    memset(labels, -1, (size_t)r->vertices * sizeof *labels);
    for (int i = 0; i < c->piece_count; i++)
        TRY(label_piece(c, &c->pieces[i], labels));
    TRY(renumber(r->vertices, (int)r->count, labels, sizes));
    r->labels = labels;
    r->sizes = sizes;
    r->conductances = conductances;
    return graph_conductances(&c->graph, labels, (int)r->count, conductances);
}

static ritz_status run(clustering *c, const matrix *a)
{
    ritz_cluster_result *r = &c->result->visible;
    const int64_t k = c->options->count;
    TRY(backend_require(c->backend, 3.0 * sizeof(double) * (double)a->rows * (double)k, "this many groups"));
    c->pieces = NEW(c->memory, piece, k);
    c->owners = NEW(c->memory, int, k);
    c->ranks = NEW(c->memory, int, k);
    TRY(c->memory->status);
    profile_enter(c->backend->profile, "graph");
    TRY(graph_create(c->memory, c->backend, a, &c->graph));
    r->vertices = a->rows;
    r->edges = c->graph.weights.entries / 2;
    r->components = c->graph.component_count;
    TRY(choose_pieces(c));
    for (int i = 0; i < c->piece_count && c->stop == RITZ_OK; i++) {
        const int64_t count = least(c->pieces[i].component->size, k - c->piece_count + 1);
        if (count > 1)
            TRY(solve_piece(c, &c->pieces[i], count));
    }
    TRY(c->memory->status);
    profile_enter(c->backend->profile, "assign");
    share_groups(c);
    TRY(report_spectrum(c));
    TRY(report_groups(c));
    r->converged = c->stop == RITZ_OK;
    return r->converged
               ? RITZ_OK
               : FAIL(c->stop, "%s; they give %" PRId64 " of the %" PRId64 " groups", c->cause, r->count, k);
}

ritz_status cluster_solve(backend *b, const matrix *a, const ritz_cluster_options *options,
                          ritz_cluster_result **result)
{
    LOCAL_SCOPE(memory);
    LOCAL_SCOPE(first);
    cluster_result *r = NEW_ZEROS(&first, cluster_result, 1);
    TRY(first.status);
    r->visible.notes = r->notes;
    r->owned = scope_move(&first);
    clustering c = {
        .memory = &memory, .backend = b, .options = options, .given_memory = a->callback_memory, .result = r};
    const ritz_status status = run(&c, a);
    profile_enter(b->profile, NULL);
    if (status_has_result(status))
        *result = &r->visible;
    else
        cluster_free_result(&r->visible);
    return status;
}

void cluster_free_result(ritz_cluster_result *result)
{
    scope_close(&((cluster_result *)result)->owned);
}
