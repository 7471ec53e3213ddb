/* A user's function as an operator, on whichever side of the bus it wants its vectors. */
#include "vectors/operator.h"

enum { WEIGHT_SEED = 5 };

static ritz_status call(const matrix *a, block shape, const scalar *x, scalar *y)
{
    /* It may wait for the other processes in a way that no failure of theirs would end. */
    TRY(team_agree(matrix_team(a), RITZ_OK));
    const int width =
        a->is_complex ? shape.width : SCALAR_PARTS * shape.width; /* a real one takes each part alone */
    const int code = a->apply(a->user, shape.space->local, width, (const double *)x, (double *)y);
    return code == 0 ? RITZ_OK : FAIL(RITZ_CALLBACK_FAILED, "an operator's callback returned %d", code);
}

static ritz_status call_through_host(const matrix *a, block x, block y)
{
    LOCAL_SCOPE(temporary);
    scalar *in = NEW(&temporary, scalar, x.space->local * x.width);
    scalar *out = NEW(&temporary, scalar, y.space->local * x.width);
    TRY(temporary.status);
    TRY(block_download(x, in));
    TRY(call(a, x, in, out));
    return block_upload(out, y);
}

static ritz_status apply_callback(void *state, product_mode mode, block x, block y)
{
    const matrix *a = state;
    backend *b = x.space->backend;
    (void)mode;
    if (backend_needs_copy(b, a->callback_memory))
        return call_through_host(a, x, y);
    if (a->callback_memory != backend_memory(b))
        return FAIL(RITZ_BAD_INPUT, "a callback wants device memory, and the solve runs on the CPU");
    TRY(backend_synchronize(b));
    TRY(call(a, x, x.data, y.data));
    return backend_synchronize(b);
}

typedef struct {
    const linear_operator *op;
    double scale;
} scaled;

static ritz_status multiply(const scaled *c, block x, block y)
{
    TRY(operator_apply(c->op, x, y));
    return c->scale == 1 ? RITZ_OK : block_add(c->scale, y, 0, y);
}

/* Random weights undo the cancellation within each row, so the product has the size of its terms. */
static ritz_status estimate_absolute(const scaled *c, block x, block y)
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

ritz_status operator_scaled(scope *s, const linear_operator *given, double scale, const linear_operator **op)
{
    scaled *c = NEW(s, scaled, 1);
    TRY(s->status);
    *c = (scaled){given, scale};
    return operator_create(s, apply, c, op);
}

ritz_status operator_from_callback(scope *s, const matrix *a, double scale, const linear_operator **op)
{
    TRY(operator_create(s, apply_callback, (void *)a, op));
    return operator_scaled(s, *op, scale, op);
}
