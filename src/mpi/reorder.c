/* Rank 0 partitions the graph of the matrix with METIS, and the rows move to the ranks that it names. */
#include "base/arithmetic.h"
#include "base/memory.h"
#include "factor/ordering/graph.h"
#include "factor/ordering/metis_call.h"
#include "mpi/spread.h"

enum { LEAST_VERTICES_A_RANK = 16, WEIGHT_LIMIT = 1 << 28 };

/* A vertex weighs as much as its entries. */
static ritz_status partition(const matrix *a, const row_graph *g, int parts, int32_t *owners)
{
    LOCAL_SCOPE(temporary);
    TRY(memory_require(40.0 * graph_edges(g) + 128.0 * g->vertices, "partitioning the matrix"));
    row_graph weighted = *g;
    weighted.first_row = NEW(&temporary, int32_t, g->vertices + 1);
    TRY(temporary.status);
    const int64_t unit = 1 + matrix_entries(a) / WEIGHT_LIMIT;
    for (int32_t v = 0; v <= g->vertices; v++)
        weighted.first_row[v] = v + (int32_t)(a->offsets[g->first_row[v]] / unit);
    return metis_partition(&weighted, parts, owners);
}

/* A rank's interior comes first, and then its boundary, which so lies in one stretch. */
static int64_t class_of(const row_graph *g, const int32_t *owners, int32_t v)
{
    bool is_boundary = false;
    for (int32_t p = g->offsets[v]; p < g->offsets[v + 1]; p++)
        is_boundary |= owners[g->neighbours[p]] != owners[v];
    return 2 * (int64_t)owners[v] + is_boundary;
}

/* Leaves both null for a graph that is too small or has no edges. */
static ritz_status find_places(scope *s, const matrix *a, int parts, int32_t **places, int64_t **starts)
{
    LOCAL_SCOPE(temporary);
    matrix *both = NULL, *identity = NULL;
    row_graph g;
    if (!a->symmetric)
        TRY(symmetry_restore(&temporary, a, 1, &both));
    TRY(matrix_create_diagonal(&temporary, a->rows, NULL, &identity));
    TRY(graph_build(&temporary, &(combination){.a = both ? both : a, .b = identity, .alpha = 1}, &g));
    if (g.vertices < LEAST_VERTICES_A_RANK * parts || g.offsets[g.vertices] == 0)
        return RITZ_OK;
    int32_t *owners = NEW(&temporary, int32_t, g.vertices);
    int64_t *next = NEW_ZEROS(&temporary, int64_t, 2 * parts + 1);
    *places = NEW(s, int32_t, a->rows);
    *starts = NEW(s, int64_t, parts + 1);
    TRY(temporary.status);
    TRY(s->status);
    TRY(partition(a, &g, parts, owners));
    for (int32_t v = 0; v < g.vertices; v++)
        next[1 + class_of(&g, owners, v)] += graph_weight(&g, v);
    for (int c = 0; c < 2 * parts; c++)
        next[c + 1] += next[c];
    for (int64_t k = 0; k <= parts; k++)
        (*starts)[k] = next[2 * k];
    for (int32_t v = 0; v < g.vertices; v++) {
        int64_t *place = &next[class_of(&g, owners, v)];
        for (int32_t i = g.first_row[v]; i < g.first_row[v + 1]; i++)
            (*places)[i] = (int32_t)(*place)++;
    }
    return RITZ_OK;
}

ritz_status reordering_find(scope *s, const matrix *a, reordering *o)
{
    LOCAL_SCOPE(temporary);
    ranks *r = matrix_ranks(a);
    const int64_t order = a->share->order;
    int32_t *places = NULL;
    int64_t *starts = NULL, *user_starts = NULL;
    matrix *whole = NULL;
    *o = (reordering){0};
    if (!r->reorders || r->team.size == 1 || a->kind != MATRIX_SPARSE)
        return RITZ_OK;
    TRY(spread_gather(&temporary, a, &whole));
    if (ranks_is_root(r))
        TRY(find_places(s, whole, r->team.size, &places, &starts));
    const void *found[] = {places, starts};
    TRY(ranks_share_array(s, r, &found[0], order * (int64_t)sizeof *places));
    TRY(ranks_share_array(s, r, &found[1], (r->team.size + 1) * (int64_t)sizeof *starts));
    if (!found[0])
        return RITZ_OK;
    TRY(ranks_line_up(s, r, a->rows, &user_starts));
    const row_range range = own_rows(r, found[1]);
    int32_t *original = NEW(s, int32_t, range.end - range.first);
    TRY(s->status);
    *o = (reordering){found[0], found[1], user_starts, original};
    for (int32_t i = 0; i < order; i++)
        if (o->places[i] >= range.first && o->places[i] < range.end)
            original[o->places[i] - range.first] = i;
    return RITZ_OK;
}

ritz_status reordering_apply(scope *s, const reordering *o, const matrix *model, const matrix **a)
{
    if (!*a || !o->places)
        return *a ? spread_align(s, model, a) : RITZ_OK;
    matrix *moved = NULL;
    TRY(spread_move(s, *a, o->places, o->starts, &(*a)->share->symmetry, &moved));
    ((matrix_share *)moved->share)->original = o->original;
    *a = moved;
    return RITZ_OK;
}

ritz_status reordering_enter(ranks *r, const reordering *o, int64_t width, const double *from, double *to)
{
    const row_range range = own_rows(r, o->user_starts);
    return route_vectors(r, o->starts, range.end - range.first, o->places + range.first, width,
                         (strided){(double *)from, width, 1}, (strided){to, width, 1});
}

ritz_status reordering_leave(ranks *r, const reordering *o, int64_t width, const double *from, double *to)
{
    const row_range range = own_rows(r, o->starts);
    return route_vectors(r, o->user_starts, range.end - range.first, o->original, width,
                         (strided){(double *)from, width, 1}, (strided){to, width, 1});
}
