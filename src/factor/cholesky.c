/* A = UᵀU in a dense array, by panels of rows. Two things set it apart from one call of potrf:
 * - each panel stops at the envelope of A, since no fill lies past it;
 * - the diagonal blocks are inverted, so that a solve is nothing but GEMMs. */
#include "base/arithmetic.h"
#include "factor/engine.h"
#include "sparse/summary.h"

struct cholesky {
    backend *backend;
    const resident_matrix *a, *b;
    view u, inverses;
    int64_t height, panels;
    int64_t *reach; /* the end of each panel's columns */
};

typedef struct {
    int64_t first, height;
    view diagonal, inverse, rest;
} panel;

static int64_t panel_height(const backend *b, int64_t order)
{
    return least(order, b->tuning->cholesky_panel);
}

factor_cost cholesky_cost(const backend *b, int64_t order)
{
    const double n = (double)order;
    return (factor_cost){.entries = n * n / 2,
                         .backend_bytes = sizeof(scalar) * n * (n + (double)panel_height(b, order)),
                         .flops = SCALAR_FLOPS * n * n * n / 3};
}

static int64_t row_end(const matrix *a, int64_t i)
{
    const matrix_row row = matrix_row_at(a, i);
    return row.count > 0 ? row_column(row, row.count - 1) + 1 : 0;
}

ritz_status cholesky_create(scope *s, const resident_matrix *a, const resident_matrix *b, cholesky **result)
{
    const int64_t n = a->host->rows;
    cholesky c = {.backend = a->backend, .a = a, .b = b, .height = panel_height(a->backend, n)};
    TRY(backend_require(c.backend, cholesky_cost(c.backend, n).backend_bytes, "the dense factorization"));
    TRY(summary_fetch_indices(a->host));
    TRY(summary_fetch_indices(b->host));
    c.panels = (n + c.height - 1) / c.height;
    c.u = view_part(view_create(c.backend, s, n, round_up(n, 16)), 0, n, 0, n); /* aligned rows */
    c.inverses = view_create(c.backend, s, n, c.height);
    c.reach = NEW(s, int64_t, c.panels);
    cholesky *kept = NEW(s, cholesky, 1);
    TRY(s->status);
    for (int64_t i = 0, reach = 0; i < n; i++) {
        reach = most(most(reach, i + 1), most(row_end(a->host, i), row_end(b->host, i)));
        c.reach[i / c.height] = reach;
    }
    *kept = c;
    *result = kept;
    return RITZ_OK;
}

static panel panel_at(const cholesky *c, int64_t index)
{
    const int64_t first = index * c->height, height = least(c->height, c->u.rows - first),
                  end = first + height;
    return (panel){first, height, view_part(c->u, first, height, first, height),
                   view_part(c->inverses, first, height, 0, height),
                   view_part(c->u, first, height, end, c->reach[index] - end)};
}

ritz_status cholesky_compute(cholesky *c, double alpha, double beta, bool *definite)
{
    backend *b = c->backend;
    TRY(resident_combine_dense(alpha, c->a, beta, c->b, c->u));
    for (int64_t index = 0; index < c->panels; index++) {
        const panel p = panel_at(c, index);
        const int64_t end = p.first + p.height;
        TRY(KERNEL(b, cholesky, p.diagonal, definite));
        if (!*definite)
            return RITZ_OK;
        if (p.rest.columns > 0) {
            TRY(KERNEL(b, trsm, FROM_LEFT, TRANSPOSED, p.diagonal, p.rest));
            TRY(KERNEL(b, syrk, -1, TRANSPOSED, p.rest,
                       view_part(c->u, end, p.rest.columns, end, p.rest.columns)));
        }
        TRY(KERNEL(b, fill, 0, 1, p.inverse));
        TRY(KERNEL(b, trsm, FROM_LEFT, AS_IS, p.diagonal, p.inverse));
    }
    return RITZ_OK;
}

ritz_status cholesky_lifted_definite(cholesky *c, double alpha, double beta, block y, bool *definite)
{
    TRY(resident_combine_dense(alpha, c->a, beta, c->b, c->u));
    if (y.width > 0)
        TRY(KERNEL(c->backend, syrk, 1, AS_IS, block_view(y), c->u));
    return KERNEL(c->backend, cholesky, c->u, definite);
}

ritz_status cholesky_solve(const cholesky *c, block x, block y)
{
    LOCAL_SCOPE(temporary);
    backend *b = c->backend;
    const view out = block_view(y), half = view_create(b, &temporary, out.rows, out.columns);
    TRY(temporary.status);
    TRY(block_copy(x, y));
    for (int64_t index = 0; index < c->panels; index++) {
        const panel p = panel_at(c, index);
        const view solved = view_rows(half, p.first, p.height);
        TRY(KERNEL(b, gemm, 1, TRANSPOSED, p.inverse, AS_IS, view_rows(out, p.first, p.height), 0, solved));
        if (p.rest.columns > 0)
            TRY(KERNEL(b, gemm, -1, TRANSPOSED, p.rest, AS_IS, solved, 1,
                       view_rows(out, p.first + p.height, p.rest.columns)));
    }
    for (int64_t index = c->panels - 1; index >= 0; index--) {
        const panel p = panel_at(c, index);
        const view pending = view_rows(half, p.first, p.height);
        if (p.rest.columns > 0)
            TRY(KERNEL(b, gemm, -1, AS_IS, p.rest, AS_IS, view_rows(out, p.first + p.height, p.rest.columns),
                       1, pending));
        TRY(KERNEL(b, gemm, 1, AS_IS, p.inverse, AS_IS, pending, 0, view_rows(out, p.first, p.height)));
    }
    return RITZ_OK;
}
