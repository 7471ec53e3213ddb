/* Exchanges of any size and any type, for setting up. */
#include <string.h>

#include "base/arithmetic.h"
#include "mpi/ranks.h"

enum { MESSAGE_BYTES = 1 << 30 };

ritz_status ranks_line_up(scope *s, ranks *r, int64_t count, int64_t **starts)
{
    double *counts = NEW_ZEROS(s, double, r->team.size);
    *starts = NEW_ZEROS(s, int64_t, r->team.size + 1);
    TRY(s->status);
    counts[r->team.rank] = (double)count;
    TRY(team_sum(&r->team, counts, r->team.size));
    for (int k = 0; k < r->team.size; k++)
        (*starts)[k + 1] = (*starts)[k] + (int64_t)counts[k];
    return RITZ_OK;
}

ritz_status ranks_broadcast(ranks *r, void *bytes, int64_t count)
{
    for (int64_t done = 0; done < count; done += MESSAGE_BYTES) {
        const int64_t piece = least(MESSAGE_BYTES, count - done);
        for (int other = 1; ranks_is_root(r) && other < r->team.size; other++)
            ranks_send(r, other, (char *)bytes + done, piece);
        if (!ranks_is_root(r))
            ranks_receive(r, 0, (char *)bytes + done, piece);
        TRY(ranks_wait(r));
    }
    return RITZ_OK;
}

ritz_status ranks_share_array(scope *s, ranks *r, const void **array, int64_t bytes)
{
    int64_t size = ranks_is_root(r) && *array ? bytes : -1;
    TRY(ranks_broadcast(r, &size, sizeof size));
    if (!ranks_is_root(r))
        *array = size < 0 ? NULL : NEW(s, char, size);
    TRY(s->status);
    return ranks_broadcast(r, (void *)*array, size);
}

ritz_status ranks_share_text(scope *s, ranks *r, const char **text)
{
    const void *bytes = ranks_is_root(r) ? *text : NULL;
    TRY(ranks_share_array(s, r, &bytes, bytes ? (int64_t)strlen(bytes) + 1 : 0));
    *text = bytes;
    return RITZ_OK;
}

ritz_status routes_create(scope *s, const ranks *r, routes *ways)
{
    ways->outgoing = NEW_ZEROS(s, int64_t, r->team.size + 1);
    ways->incoming = NEW_ZEROS(s, int64_t, r->team.size + 1);
    return s->status;
}

ritz_status routes_announce(ranks *r, const routes *ways)
{
    for (int k = 0; k < r->team.size; k++) {
        ranks_receive(r, k, &ways->incoming[k + 1], sizeof *ways->incoming);
        ranks_send(r, k, &ways->outgoing[k + 1], sizeof *ways->outgoing);
    }
    TRY(ranks_wait(r));
    for (int k = 0; k < r->team.size; k++) {
        ways->outgoing[k + 1] += ways->outgoing[k];
        ways->incoming[k + 1] += ways->incoming[k];
    }
    return RITZ_OK;
}

ritz_status ranks_deliver(ranks *r, const routes *ways, size_t size, const void *outgoing, void *incoming)
{
    const int64_t unit = (int64_t)size;
    for (int64_t done = 0, longest = 1; done < longest; done += MESSAGE_BYTES) {
        for (int k = 0; k < r->team.size; k++) {
            const int64_t out = (ways->outgoing[k + 1] - ways->outgoing[k]) * unit,
                          in = (ways->incoming[k + 1] - ways->incoming[k]) * unit;
            if (in > done)
                ranks_receive(r, k, (char *)incoming + ways->incoming[k] * unit + done,
                              least(MESSAGE_BYTES, in - done));
            if (out > done)
                ranks_send(r, k, (const char *)outgoing + ways->outgoing[k] * unit + done,
                           least(MESSAGE_BYTES, out - done));
            longest = most(longest, most(in, out));
        }
        TRY(ranks_wait(r));
    }
    return RITZ_OK;
}

ritz_status ranks_fill_in(ranks *r, const int64_t *starts, size_t size, void *all)
{
    const int64_t unit = (int64_t)size, own = starts[r->team.rank] * unit,
                  end = starts[r->team.rank + 1] * unit;
    for (int64_t done = 0; done < starts[r->team.size] * unit; done += MESSAGE_BYTES) {
        for (int k = 0; k < r->team.size; k++) {
            const int64_t from = starts[k] * unit + done, left = starts[k + 1] * unit - from;
            if (k != r->team.rank && left > 0)
                ranks_receive(r, k, (char *)all + from, least(MESSAGE_BYTES, left));
            if (k != r->team.rank && own + done < end)
                ranks_send(r, k, (char *)all + own + done, least(MESSAGE_BYTES, end - own - done));
        }
        TRY(ranks_wait(r));
    }
    return RITZ_OK;
}
