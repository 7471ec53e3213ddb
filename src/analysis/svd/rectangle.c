#include "analysis/svd/rectangle.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "sparse/csr.h"

enum { PROBE_WIDTH = 8, PROBE_SEED = 9, HARMLESS_EXPONENT = 100, LARGE_EXPONENT = 600 };

static ritz_status take_callbacks(scope *s, const matrix *a, rectangle *r)
{
    matrix *transposed = NEW(s, matrix, 1);
    TRY(s->status);
    *transposed = *a;
    transposed->apply = a->apply_transposed;
    TRY(operator_from_callback(s, a, 1, &r->callback));
    return operator_from_callback(s, transposed, 1, &r->transposed_callback);
}

static ritz_status take_entries(scope *s, const matrix *a, rectangle *r)
{
    backend *b = r->rows.backend;
    resident_matrix *given = NULL;
    csr_view by_columns;
    TRY(resident_create(s, b, a, &given));
    if (given->is_dense) {
        r->dense = given->dense;
        return RITZ_OK;
    }
    TRY(csr_transpose(s, b, &given->sparse, &by_columns));
    TRY(resident_wrap(s, b, &given->sparse, false, &r->sparse));
    return resident_wrap(s, b, &by_columns, false, &r->transposed);
}

/* Entries that are uniform in (−1, 1) have a mean square of a third. */
static ritz_status estimate_squares(rectangle *r, int exponent)
{
    LOCAL_SCOPE(temporary);
    const block x = block_create(&temporary, &r->columns, PROBE_WIDTH),
                y = block_create(&temporary, &r->rows, PROBE_WIDTH);
    double lengths[PROBE_WIDTH];
    TRY(temporary.status);
    r->exponent = exponent;
    r->is_scaled = exponent != 0;
    TRY(block_random(PROBE_SEED, -1, 1, x));
    TRY(rectangle_multiply(r, AS_IS, x, y));
    TRY(block_dots(y, y, lengths));
    r->squares = 0;
    for (int c = 0; c < PROBE_WIDTH; c++)
        r->squares += 3 * lengths[c] / PROBE_WIDTH / SCALAR_PARTS;
    return RITZ_OK;
}

ritz_status rectangle_fill(scope *s, const matrix *a, rectangle *r)
{
    TRY(matrix_has_entries(a) ? take_entries(s, a, r) : take_callbacks(s, a, r));
    TRY(estimate_squares(r, 0));
    if (!isnormal(r->squares))
        TRY(estimate_squares(r, r->squares < 1 ? -LARGE_EXPONENT : LARGE_EXPONENT));
    if (!isfinite(r->squares))
        return FAIL(RITZ_BAD_INPUT, "a product with the matrix is not finite");
    const int exponent = r->squares > 0 ? r->exponent + ilogb(r->squares) / 2 : 0;
    if (abs(exponent) <= HARMLESS_EXPONENT && r->exponent == 0)
        return RITZ_OK;
    return estimate_squares(r, (int)most(DBL_MIN_EXP, least(exponent, -DBL_MIN_EXP)));
}

ritz_status rectangle_tune(scope *s, const rectangle *r, ritz_format format)
{
    const product_use use = {.format = format, .width = 8, .products = 100};
    if (!r->sparse)
        return RITZ_OK;
    TRY(resident_tune(s, r->sparse, &use));
    return resident_tune(s, r->transposed, &use);
}

ritz_status rectangle_multiply(const rectangle *r, orientation op, block x, block y)
{
    LOCAL_SCOPE(temporary);
    if (r->callback)
        TRY(operator_apply(op == AS_IS ? r->callback : r->transposed_callback, x, y));
    else if (r->sparse)
        TRY(resident_multiply(op == AS_IS ? r->sparse : r->transposed, PRODUCT_PLAIN, block_view(x),
                              block_view(y)));
    else
        TRY(KERNEL(r->rows.backend, gemm, 1, op, r->dense, AS_IS, block_view(x), 0, block_view(y)));
    if (r->is_scaled)
        TRY(block_add(ldexp(1, -r->exponent), y, 0, y));
    if (!r->offsets.data)
        return RITZ_OK;
    scalar *weights = NEW(&temporary, scalar, x.width);
    TRY(temporary.status);
    TRY(block_inner(op == AS_IS ? r->offsets : r->ones, x, weights));
    return block_combine(-1, op == AS_IS ? r->ones : r->offsets, weights, 1, y);
}

double rectangle_noise(const rectangle *r)
{
    return 16 * DBL_EPSILON * sqrt(r->squares);
}
