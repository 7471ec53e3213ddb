#include "mpi/engines/cyclic.h"

#include <string.h>

#include "base/arithmetic.h"

enum { BLOCK = 32 };

/* How many of the indices below `end` go to one of so many owners. It is also the local index of `end`. */
static int64_t owned_below(const cyclic_layout *g, int64_t end, int owner, int owners)
{
    const int64_t cycle = (int64_t)g->block * owners;
    return end / cycle * g->block + least(most(end % cycle - (int64_t)owner * g->block, 0), g->block);
}

static int64_t owned_within(const cyclic_layout *g, const int64_t *edges, int owner, int owners)
{
    return owned_below(g, edges[1], owner, owners) - owned_below(g, edges[0], owner, owners);
}

static int owner_of(const cyclic_layout *g, int64_t index, int owners)
{
    return (int)(index / g->block % owners);
}

cyclic_layout cyclic_layout_of(const matrix *a)
{
    ranks *r = matrix_ranks(a);
    cyclic_layout g = {.ranks = r, .order = (int)a->share->order, .height = (int)sqrt(r->team.size)};
    while (r->team.size % g.height != 0)
        g.height--;
    g.width = r->team.size / g.height;
    g.row = r->team.rank / g.width;
    g.column = r->team.rank % g.width;
    for (g.block = BLOCK; g.block > 1 && 2 * g.block * g.width > g.order;) /* ELPA allows no empty rank */
        g.block /= 2;
    g.local_rows = (int)owned_below(&g, g.order, g.row, g.height);
    g.local_columns = (int)owned_below(&g, g.order, g.column, g.width);
    return g;
}

/* A row is sent as the column that it mirrors. The columns then arrive in their order, with no unpacking. */
ritz_status cyclic_deal(const cyclic_layout *g, const matrix *a, scalar *local)
{
    LOCAL_SCOPE(temporary);
    ranks *r = g->ranks;
    const int64_t *own = a->share->starts + r->team.rank;
    scalar *packed = NEW_ZEROS(&temporary, scalar, a->rows * g->order),
                               *values = NEW(&temporary, scalar, g->order);
    int32_t *indices = NEW(&temporary, int32_t, g->order);
    int64_t *places = NEW(&temporary, int64_t, g->order),
                          *lengths = NEW_ZEROS(&temporary, int64_t, g->height);
    routes ways;
    TRY(routes_create(&temporary, r, &ways));
    for (int64_t j = 0; j < g->order; j++)
        places[j] = lengths[owner_of(g, j, g->height)]++;
    for (int k = 0; k < r->team.size; k++) {
        ways.outgoing[k + 1] =
            ways.outgoing[k] + owned_within(g, own, k % g->width, g->width) * lengths[k / g->width];
        ways.incoming[k + 1] =
            ways.incoming[k] + owned_within(g, a->share->starts + k, g->column, g->width) * g->local_rows;
    }
    for (int64_t i = own[0]; i < own[1]; i++) {
        const int column = owner_of(g, i, g->width);
        const int64_t place = owned_within(g, (int64_t[]){own[0], i}, column, g->width);
        for (int64_t p = 0, count = spread_row(a, i - own[0], indices, values); p < count; p++) {
            const int row = owner_of(g, indices[p], g->height);
            packed[ways.outgoing[row * g->width + column] + place * lengths[row] + places[indices[p]]] =
                scalar_conj(values[p]);
        }
    }
    return ranks_deliver(r, &ways, sizeof *local, packed, local);
}

static void transpose(const cyclic_layout *g, int64_t columns, const scalar *from, scalar *to)
{
    for (int64_t first = 0; first < columns; first += BLOCK)
        for (int64_t i = 0; i < g->local_rows; i++)
            for (int64_t j = first; j < least(first + BLOCK, columns); j++)
                to[i * columns + j] = from[j * g->local_rows + i];
}

ritz_status cyclic_collect(const cyclic_layout *g, const matrix *model, int64_t count, const scalar *local,
                           scalar *spare, scalar *rows)
{
    LOCAL_SCOPE(temporary);
    ranks *r = g->ranks;
    const int64_t *starts = model->share->starts, *own = starts + r->team.rank;
    const int64_t columns = owned_below(g, count, g->column, g->width);
    scalar *incoming = NEW(&temporary, scalar, model->rows * count);
    routes ways;
    TRY(routes_create(&temporary, r, &ways));
    for (int k = 0; k < r->team.size; k++) {
        ways.outgoing[k + 1] = owned_below(g, starts[k + 1], g->row, g->height) * columns;
        ways.incoming[k + 1] = ways.incoming[k] + owned_within(g, own, k / g->width, g->height) *
                                                      owned_below(g, count, k % g->width, g->width);
    }
    transpose(g, columns, local, spare);
    TRY(ranks_deliver(r, &ways, sizeof *local, spare, incoming));
    for (int64_t i = own[0]; i < own[1]; i++) {
        for (int64_t j = 0; j < count; j += g->block) {
            int64_t *next = &ways.incoming[owner_of(g, i, g->height) * g->width + owner_of(g, j, g->width)];
            const int64_t length = least(g->block, count - j);
            memcpy(rows + (i - own[0]) * count + j, incoming + *next, (size_t)length * sizeof *rows);
            *next += length;
        }
    }
    return RITZ_OK;
}
