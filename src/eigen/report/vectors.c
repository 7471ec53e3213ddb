/* Where the result's vectors go. */
#include "base/prefault.h"
#include "base/random.h"
#include "eigen/report/report.h"

enum { SIGN_SEED = 6 };

ritz_status report_sign_weights(block weights)
{
    LOCAL_SCOPE(temporary);
    const row_space *space = weights.space;
    if (!space->original)
        return block_random(SIGN_SEED, 0, 1, weights);
    double *drawn = NEW(&temporary, double, space->local);
    TRY(temporary.status);
    for (int64_t i = 0; i < space->local; i++)
        drawn[i] = random_uniform(SIGN_SEED, (uint64_t)space->original[i]);
    return block_upload(drawn, weights);
}

ritz_status report_prepare(const eigenproblem *p, report *r)
{
    const int64_t count = p->reported_space->local * p->goal.count;
    if (!backend_needs_copy(p->space->backend, p->options.vectors_memory) || p->options.values_only ||
        p->options.vectors_out || p->goal.which == RITZ_INTERVAL || p->structure == STRUCTURE_GENERAL)
        return RITZ_OK;
    r->host_vectors = NEW(&r->result->owned, double, count);
    TRY(r->result->owned.status);
    return prefault(r->mapping, r->host_vectors, (size_t)count * sizeof(double));
}

ritz_status report_open_vectors(scope *s, const eigenproblem *p, const report *r, int count,
                                vector_outlet *outlet)
{
    backend *b = p->space->backend;
    scope *owned = &r->result->owned;
    const bool stays = !backend_needs_copy(b, p->options.vectors_memory);
    scope_close(r->mapping);
    const row_space *space = p->reported_space;
    double *vectors = p->options.vectors_out ? p->options.vectors_out : r->host_vectors;
    if (!vectors)
        vectors =
            stays ? NEW_ON(b, owned, double, space->local * count) : NEW(owned, double, space->local * count);
    TRY(owned->status);
    r->result->visible.vectors = p->options.vectors_out ? NULL : vectors;
    *outlet = stays ? (vector_outlet){{space, vectors, count, count}, NULL}
                    : (vector_outlet){block_create(s, space, count), vectors};
    return s->status;
}

ritz_status report_close_vectors(const vector_outlet *outlet)
{
    backend *b = outlet->sorted.space->backend;
    return outlet->host ? block_download(outlet->sorted, outlet->host) : backend_synchronize(b);
}
