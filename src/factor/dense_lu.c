/* PA = LU in a dense array on the backend. */
#include "factor/engine.h"

struct dense_lu {
    const resident_matrix *a, *b;
    view lu;
    int64_t *pivots;
};

factor_cost dense_lu_cost(int64_t order)
{
    const double n = (double)order;
    return (factor_cost){
        .backend_bytes = sizeof(scalar) * n * n, .flops = SCALAR_FLOPS * 2 * n * n * n / 3, .entries = n * n};
}

ritz_status dense_lu_create(scope *s, const resident_matrix *a, const resident_matrix *b, dense_lu **result)
{
    const int64_t n = a->host->rows;
    TRY(backend_require(a->backend, dense_lu_cost(n).backend_bytes, "the dense factorization"));
    const dense_lu made = {a, b, view_create(a->backend, s, n, n), NEW_ON(a->backend, s, int64_t, n)};
    dense_lu *f = NEW(s, dense_lu, 1);
    TRY(s->status);
    *f = made;
    *result = f;
    return RITZ_OK;
}

ritz_status dense_lu_compute(dense_lu *f, double alpha, scalar beta, bool *singular)
{
    TRY(resident_combine_dense(alpha, f->a, beta, f->b, f->lu));
    return KERNEL(f->a->backend, lu, f->lu, f->pivots, singular);
}

ritz_status dense_lu_solve(const dense_lu *f, view vectors)
{
    return KERNEL(f->a->backend, lu_solve, f->lu, f->pivots, vectors);
}
