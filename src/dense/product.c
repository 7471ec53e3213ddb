#include "dense/product.h"

#include "backend/kernels/summary.h"
#include "base/arithmetic.h"
#include "base/sort.h"
#include "sparse/csr.h"
#include "sparse/resident.h"

static const double most_residual = 1e-11; /* of the terms that make it */

static ritz_status multiply_absolute(backend *on, view a, view x, view y)
{
    const resident_matrix stored = {.backend = on, .is_dense = true, .dense = a};
    return resident_multiply(&stored, PRODUCT_ABSOLUTE, x, y);
}

/* By the rows of |A|, scaled by the roots of B's diagonal; and equal ones by those roots. */
static ritz_status sort_rows(backend *on, view a, view b, int32_t *order)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = a.rows;
    const size_t bytes = (size_t)n * sizeof(scalar);
    const view roots = view_create(on, &temporary, n, 1), sums = view_create(on, &temporary, n, 1);
    scalar *fetched = NEW(&temporary, scalar, 2 * n);
    double *keys = NEW(&temporary, double, n);
    int32_t *by_root = NEW(&temporary, int32_t, n);
    TRY(temporary.status);
    TRY(KERNEL(on, add, 1, (view){b.data, n, 1, b.stride + 1}, 0, roots));
    TRY(backend_download(on, roots.data, fetched, bytes));
    for (int64_t i = 0; i < n; i++) {
        keys[i] = -sqrt(scalar_abs(fetched[i]));
        fetched[i] = -keys[i];
    }
    sort_positions(n, keys, by_root);
    TRY(backend_upload(on, fetched, roots.data, bytes));
    TRY(multiply_absolute(on, a, roots, sums));
    TRY(backend_download(on, sums.data, fetched + n, bytes));
    for (int64_t i = 0; i < n; i++) {
        keys[i] = -scalar_real(fetched[by_root[i]]) * scalar_real(fetched[n + by_root[i]]);
        if (!isfinite(keys[i]))
            return FAIL(RITZ_BAD_INPUT,
                        "row %d of a or of b (counted from 1) is not finite, or too large for their product",
                        by_root[i] + 1);
    }
    sort_positions(n, keys, order);
    for (int64_t i = 0; i < n; i++)
        order[i] = by_root[order[i]];
    return RITZ_OK;
}

static ritz_status reorder(backend *on, const int32_t *order, view a, view spare)
{
    TRY(KERNEL(on, gather, AS_IS, a, order, spare));
    return KERNEL(on, gather, TRANSPOSED, spare, order, a);
}

ritz_status product_reduce(scope *s, backend *on, view a, view b, dense_product *p)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = a.rows;
    int32_t *order = NEW(&temporary, int32_t, n), *places = NEW(s, int32_t, n);
    const view spare = view_create(on, &temporary, n, n);
    *p = (dense_product){on, a, b, view_create(on, s, n, n), view_create(on, s, n, n), NULL};
    TRY(temporary.status);
    TRY(s->status);
    TRY(sort_rows(on, a, b, order));
    for (int32_t i = 0; i < n; i++)
        places[order[i]] = i;
    const int32_t *sent = backend_borrow(on, &temporary, order, n, sizeof *order);
    p->places = backend_borrow(on, s, places, n, sizeof *places);
    TRY(temporary.status);
    TRY(s->status);
    TRY(reorder(on, sent, a, spare));
    TRY(reorder(on, sent, b, spare));
    bool definite = false;
    TRY(KERNEL(on, add, 1, b, 0, p->u));
    TRY(KERNEL(on, cholesky, p->u, &definite));
    if (!definite)
        return FAIL(RITZ_BAD_INPUT, "b is not positive definite");
    TRY(RUN_SUBGROUPS(on, summary, clear_row, n, p->u));
    TRY(KERNEL(on, gemm, 1, AS_IS, p->u, AS_IS, a, 0, spare));
    return KERNEL(on, gemm, 1, AS_IS, spare, TRANSPOSED, p->u, 0, p->standard);
}

/* The largest sum of a row's sizes. */
static ritz_status measure(backend *on, view a, double *norm)
{
    LOCAL_SCOPE(temporary);
    const view ones = view_create(on, &temporary, a.columns, 1),
               sums = view_create(on, &temporary, a.rows, 1);
    TRY(temporary.status);
    TRY(KERNEL(on, fill, 1, 1, ones));
    TRY(multiply_absolute(on, a, ones, sums));
    const scalar *fetched = backend_fetch(on, &temporary, sums.data, a.rows, sizeof *fetched);
    TRY(temporary.status);
    *norm = 0;
    for (int64_t i = 0; i < a.rows; i++)
        *norm = scalar_real(fetched[i]) <= *norm ? *norm
                : isnan(scalar_real(fetched[i])) ? INFINITY
                                                 : scalar_real(fetched[i]);
    return RITZ_OK;
}

/* For vectors x = Uᵀy of B A. The standard problem's own residuals come through the factor. */
static ritz_status verify(const dense_product *p, const double *values, view y, view x)
{
    LOCAL_SCOPE(temporary);
    backend *on = p->backend;
    const view first = view_create(on, &temporary, x.rows, x.columns),
               second = view_create(on, &temporary, x.rows, x.columns);
    const view lower = view_create(on, &temporary, x.rows, x.rows);
    scalar *factors = NEW(&temporary, scalar, x.columns);
    TRY(temporary.status);
    for (int64_t c = 0; c < x.columns; c++)
        factors[c] = -values[c];
    const scalar *sent = backend_borrow(on, &temporary, factors, x.columns, sizeof *factors);
    TRY(temporary.status);
    double residual = 0, terms = 0, of_factor = 0, of_standard = 0;
    TRY(KERNEL(on, gemm, 1, AS_IS, p->a, AS_IS, x, 0, first));
    TRY(KERNEL(on, gemm, 1, AS_IS, p->b, AS_IS, first, 0, second));
    TRY(KERNEL(on, add_scaled_columns, x, sent, 1, second));
    TRY(measure(on, second, &residual));
    TRY(KERNEL(on, gather, TRANSPOSED, p->u, NULL, lower));
    TRY(KERNEL(on, entrywise, ENTRY_ABSOLUTE, y, second));
    TRY(multiply_absolute(on, lower, second, first));
    TRY(multiply_absolute(on, p->a, first, second));
    TRY(multiply_absolute(on, p->b, second, first));
    TRY(measure(on, first, &terms));
    TRY(measure(on, lower, &of_factor));
    TRY(measure(on, p->standard, &of_standard));
    return residual <= most_residual * (terms + of_factor * of_standard)
               ? RITZ_OK
               : FAIL(RITZ_NOT_CONVERGED, "the pairs of the reduced problem do not hold for a and b");
}

ritz_status product_restore(const dense_product *p, bool is_of_ab, const double *values, view y, view x)
{
    LOCAL_SCOPE(temporary);
    backend *on = p->backend;
    const view sorted = view_create(on, &temporary, y.rows, y.columns);
    TRY(temporary.status);
    TRY(KERNEL(on, gemm, 1, TRANSPOSED, p->u, AS_IS, y, 0, sorted));
    TRY(verify(p, values, y, sorted));
    if (!x.data)
        return RITZ_OK;
    if (is_of_ab) {
        TRY(KERNEL(on, add, 1, y, 0, sorted));
        TRY(KERNEL(on, trsm, FROM_LEFT, AS_IS, p->u, sorted));
    }
    const view rows = view_packed(y.data, y.columns, y.rows);
    TRY(KERNEL(on, gather, TRANSPOSED, sorted, p->places, rows));
    return KERNEL(on, gather, TRANSPOSED, rows, NULL, x);
}
