#include "vectors/operator.h"

#include "base/arithmetic.h"

ritz_status operator_create(scope *s, operator_function apply, void *state, const linear_operator **op)
{
    linear_operator *created = NEW(s, linear_operator, 1);
    TRY(s->status);
    *created = (linear_operator){apply, state};
    *op = created;
    return RITZ_OK;
}

static ritz_status apply_resident(void *a, product_mode mode, block x, block y)
{
    return resident_multiply(a, mode, block_view(x), block_view(y));
}

ritz_status operator_from_resident(scope *s, const resident_matrix *a, const linear_operator **op)
{
    return operator_create(s, apply_resident, (void *)a, op);
}

ritz_status operator_apply(const linear_operator *op, block x, block y)
{
    return operator_apply_as(op, PRODUCT_PLAIN, x, y);
}

ritz_status operator_apply_as(const linear_operator *op, product_mode mode, block x, block y)
{
    if (x.width == 0)
        return RITZ_OK;
    return op ? op->apply(op->state, mode, x, y) : block_copy(x, y);
}

ritz_status operator_apply_wide(const linear_operator *op, block x, block y)
{
    LOCAL_SCOPE(temporary);
    const int chunk = (int)least(x.width, block_chunk_width(x.space));
    const block in = block_create(&temporary, x.space, chunk), out = block_create(&temporary, x.space, chunk);
    TRY(temporary.status);
    for (int first = 0; first < x.width; first += chunk) {
        const int width = (int)least(chunk, x.width - first);
        TRY(block_copy(block_columns(x, first, width), block_reshape(in, width)));
        TRY(operator_apply(op, block_reshape(in, width), block_reshape(out, width)));
        TRY(block_copy(block_reshape(out, width), block_columns(y, first, width)));
    }
    return RITZ_OK;
}
