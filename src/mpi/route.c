#include <string.h>

#include "mpi/spread.h"

typedef struct {
    ranks *ranks;
    const int64_t *starts;
    const triplets *source;
    mirror_rule mirror;
    const int32_t *keys;
    routes ways;
    int64_t *next; /* for each rank, where its next item goes */
} routing;

static bool has_image(const routing *g, int64_t p)
{
    return g->mirror && g->source->row[p] != g->source->column[p];
}

static ritz_status plan(scope *s, routing *g, int64_t count)
{
    TRY(routes_create(s, g->ranks, &g->ways));
    g->next = NEW(s, int64_t, g->ranks->team.size);
    TRY(s->status);
    for (int64_t p = 0; p < count; p++) {
        g->ways.outgoing[1 + partition_owner(g->ranks, g->starts, g->keys ? g->keys[p] : p)]++;
        if (has_image(g, p))
            g->ways.outgoing[1 + partition_owner(g->ranks, g->starts, g->source->column[p])]++;
    }
    return routes_announce(g->ranks, &g->ways);
}

static void start_packing(const routing *g)
{
    memcpy(g->next, g->ways.outgoing, (size_t)g->ranks->team.size * sizeof *g->next);
}

static int64_t take_place(const routing *g, int64_t key)
{
    return g->next[partition_owner(g->ranks, g->starts, key)]++;
}

static ritz_status send_indices(const routing *g, const int32_t *indices, const int32_t *of_images,
                                int32_t *packed, int32_t *received)
{
    start_packing(g);
    for (int64_t p = 0; p < g->source->count; p++) {
        packed[take_place(g, g->keys[p])] = indices[p];
        if (has_image(g, p))
            packed[take_place(g, g->source->column[p])] = of_images[p];
    }
    return ranks_deliver(g->ranks, &g->ways, sizeof *packed, packed, received);
}

static ritz_status send_values(const routing *g, scalar *packed, scalar *received)
{
    start_packing(g);
    for (int64_t p = 0; p < g->source->count; p++) {
        packed[take_place(g, g->keys[p])] = g->source->value[p];
        if (has_image(g, p))
            packed[take_place(g, g->source->column[p])] = g->mirror * scalar_conj(g->source->value[p]);
    }
    return ranks_deliver(g->ranks, &g->ways, sizeof *packed, packed, received);
}

/* One array at a time, in half the memory. */
ritz_status route_entries(scope *s, ranks *r, const int64_t *starts, const triplets *t, mirror_rule mirror,
                          const int32_t *keys, triplets *own)
{
    LOCAL_SCOPE(temporary);
    routing g = {.ranks = r, .starts = starts, .source = t, .mirror = mirror, .keys = keys ? keys : t->row};
    TRY(plan(&temporary, &g, t->count));
    TRY(triplets_create(s, 0, 0, g.ways.incoming[r->team.size], own));
    void *packed = NEW(&temporary, scalar, g.ways.outgoing[r->team.size]);
    TRY(temporary.status);
    own->rows = own->columns = starts[r->team.size];
    own->count = g.ways.incoming[r->team.size];
    TRY(send_indices(&g, t->row, t->column, packed, own->row));
    TRY(send_indices(&g, t->column, t->row, packed, own->column));
    return send_values(&g, packed, own->value);
}

ritz_status route_assemble(scope *s, ranks *r, const int64_t *starts, const triplets *t, mirror_rule mirror,
                           matrix_kind kind, matrix **rows)
{
    LOCAL_SCOPE(temporary);
    const row_range range = own_rows(r, starts);
    triplets own;
    TRY(route_entries(&temporary, r, starts, t, mirror, NULL, &own));
    own.rows = range.end - range.first;
    for (int64_t p = 0; p < own.count; p++)
        own.row[p] -= (int32_t)range.first;
    if (kind == MATRIX_SPARSE)
        return assemble(s, &own, MIRROR_NONE, rows);
    TRY(matrix_create_dense(s, own.rows, own.columns, rows));
    scalar *values = memset((*rows)->values, 0, (size_t)(own.rows * own.columns) * sizeof *values);
    for (int64_t p = 0; p < own.count; p++)
        values[own.row[p] * own.columns + own.column[p]] += own.value[p];
    return RITZ_OK;
}

/* Each row travels with its number in front. */
ritz_status route_vectors(ranks *r, const int64_t *starts, int64_t count, const int32_t *rows, int64_t width,
                          strided from, strided to)
{
    LOCAL_SCOPE(temporary);
    routing g = {.ranks = r, .starts = starts, .keys = rows};
    TRY(plan(&temporary, &g, count));
    const int64_t length = 1 + width, arriving = g.ways.incoming[r->team.size];
    double *packed = NEW(&temporary, double, count * length),
                         *received = NEW(&temporary, double, arriving * length);
    TRY(temporary.status);
    start_packing(&g);
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = rows ? rows[i] : i;
        double *record = packed + take_place(&g, row) * length;
        record[0] = (double)row;
        for (int64_t c = 0; c < width; c++)
            record[1 + c] = from.data[i * from.row_step + c * from.column_step];
    }
    TRY(ranks_deliver(r, &g.ways, (size_t)length * sizeof *packed, packed, received));
    for (const double *record = received; record < received + arriving * length; record += length) {
        const int64_t i = (int64_t)record[0] - starts[r->team.rank];
        for (int64_t c = 0; c < width; c++)
            to.data[i * to.row_step + c * to.column_step] = record[1 + c];
    }
    return RITZ_OK;
}
