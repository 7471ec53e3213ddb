/* A user's function as an operator, on whichever side of the bus it wants its vectors. */
#include "operator/operator.h"

enum { WEIGHT_SEED = 5 };

typedef struct {
    const matrix *source;
    double scale;
} callback;

static ritz_status call(const matrix *a, block shape, const double *x, double *y)
{
    /* It may wait for the other processes in a way that no failure of theirs would end. */
    TRY(team_agree(matrix_team(a), RITZ_OK));
    const int code = a->apply(a->user, shape.space->local, shape.width, x, y);
    return code == 0 ? RITZ_OK : FAIL(RITZ_CALLBACK_FAILED, "an operator's callback returned %d", code);
}

static ritz_status call_through_host(const matrix *a, block x, block y)
{
    LOCAL_SCOPE(temporary);
    double *in = NEW(&temporary, double, x.space->local * x.width),
                     *out = NEW(&temporary, double, x.space->local * x.width);
    TRY(temporary.status);
    TRY(block_download(x, in));
    TRY(call(a, x, in, out));
    return block_upload(out, y);
}

static ritz_status multiply(const callback *c, block x, block y)
{
    backend *b = x.space->backend;
    if (c->source->callback_memory == RITZ_DEVICE_MEMORY && backend_is_host(b))
        return FAIL(RITZ_BAD_INPUT, "a callback wants device memory, and the solve runs on the CPU");
    if (c->source->callback_memory == RITZ_HOST_MEMORY && !backend_is_host(b)) {
        TRY(call_through_host(c->source, x, y));
    } else {
        TRY(b->kernels->synchronize(b->device));
        TRY(call(c->source, x, x.data, y.data));
        TRY(b->kernels->synchronize(b->device));
    }
    return c->scale == 1 ? RITZ_OK : block_add(c->scale, y, 0, y);
}

/* Random weights undo the cancellation within each row, so the product has the size of its terms. */
static ritz_status estimate_absolute(const callback *c, block x, block y)
{
    LOCAL_SCOPE(temporary);
    const block weighted = block_create(&temporary, x.space, x.width);
    TRY(temporary.status);
    TRY(block_random(WEIGHT_SEED, -3, 3, weighted));
    TRY(block_entrywise(ENTRY_PRODUCT, x, weighted));
    TRY(multiply(c, weighted, y));
    return block_entrywise(ENTRY_ABSOLUTE, y, y);
}

static ritz_status apply(void *state, product_mode mode, block x, block y)
{
    return mode == PRODUCT_ABSOLUTE ? estimate_absolute(state, x, y) : multiply(state, x, y);
}

ritz_status operator_from_callback(scope *s, const matrix *a, double scale, const linear_operator **op)
{
    callback *c = NEW(s, callback, 1);
    TRY(s->status);
    *c = (callback){a, scale};
    return operator_create(s, apply, c, op);
}
