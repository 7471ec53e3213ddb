#include "mpi/halo.h"

#include <limits.h>

#include "base/arithmetic.h"

ritz_status halo_create(scope *s, ranks *r, const int64_t *starts, int64_t count, const int32_t *ghosts,
                        const halo **made)
{
    const row_range range = own_rows(r, starts);
    routes requests;
    TRY(routes_create(s, r, &requests));
    for (int64_t g = 0; g < count; g++)
        requests.outgoing[1 + partition_owner(r, starts, ghosts[g])]++;
    TRY(routes_announce(r, &requests));
    matrix *pick = NULL;
    TRY(matrix_create_diagonal(s, requests.incoming[r->team.size], NULL, &pick));
    TRY(ranks_deliver(r, &requests, sizeof *ghosts, ghosts, pick->indices));
    for (int64_t k = 0; k < pick->rows; k++)
        pick->indices[k] -= (int32_t)range.first;
    pick->columns = range.end - range.first;
    pick->symmetric = false;
    halo *h = NEW(s, halo, 1);
    TRY(s->status);
    *h = (halo){{.outgoing = requests.incoming, .incoming = requests.outgoing}, pick};
    *made = h;
    return RITZ_OK;
}

ritz_status halo_post(ranks *r, const halo *h, int64_t row_bytes, const void *outgoing, void *incoming)
{
    const int64_t *out = h->ways.outgoing, *in = h->ways.incoming;
    for (int k = 0; k < r->team.size; k++)
        if (most(out[k + 1] - out[k], in[k + 1] - in[k]) * row_bytes > INT_MAX)
            return FAIL(RITZ_NO_MEMORY,
                        "a product needs over 2 GB from one rank; use more ranks, or a METIS partition");
    for (int k = 0; k < r->team.size; k++)
        if (in[k + 1] > in[k])
            ranks_receive(r, k, (char *)incoming + in[k] * row_bytes, (in[k + 1] - in[k]) * row_bytes);
    for (int k = 0; k < r->team.size; k++) {
        if (out[k + 1] > out[k]) {
            ranks_send(r, k, (const char *)outgoing + out[k] * row_bytes, (out[k + 1] - out[k]) * row_bytes);
            r->traffic.messages++;
        }
    }
    r->traffic.products += out[r->team.size] + in[r->team.size] > 0;
    r->traffic.message_bytes += out[r->team.size] * row_bytes;
    return RITZ_OK;
}

ritz_status halo_fetch(const matrix *a, const double *own, double *ghosts)
{
    LOCAL_SCOPE(temporary);
    const halo *h = a->share->halo;
    double *outgoing = NEW(&temporary, double, h->pick->rows);
    TRY(temporary.status);
    for (int64_t k = 0; k < h->pick->rows; k++)
        outgoing[k] = own[h->pick->indices[k]];
    return ranks_deliver(matrix_ranks(a), &h->ways, sizeof *own, outgoing, ghosts);
}
