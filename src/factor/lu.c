#include "factor/lu.h"

#include <lapacke.h>

#include "backend/cpu/threads.h"
#include "base/arithmetic.h"
#include "base/memory.h"

struct lu {
    host_engine engine;
    matrix *identity;
    double *vector;
    linear_operator inverse;
};

/* Row-major A is LAPACK's Aᵀ, so its row pivoting picks within our rows, and no scale of a row misleads it.
 */
typedef struct {
    int order;
    double *a;
    lapack_int *pivots;
} dense_lu;

static ritz_status compute_dense(void *state, const combination *c, const double *d, inertia *counts)
{
    const dense_lu *f = state;
    (void)d;
    for (int64_t i = 0; i < f->order; i++) {
        matrix_expand_row(c->a, i, f->a + i * f->order);
        f->a[i * f->order + i] += c->beta;
    }
    counts->singular =
        LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, f->order, f->order, f->a, f->order, f->pivots) != 0;
    return RITZ_OK;
}

static ritz_status solve_dense(void *state, int count, double *vectors)
{
    const dense_lu *f = state;
    const lapack_int info = LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'T', f->order, count, f->a, f->order,
                                                f->pivots, vectors, f->order);
    return info == 0 ? RITZ_OK : FAIL(RITZ_LIBRARY_ERROR, "LAPACK's dgetrs failed with code %d", (int)info);
}

static ritz_status create_dense(scope *s, int64_t order, host_engine *engine)
{
    const double n = (double)order;
    const factor_cost cost = {.host_bytes = 8 * n * n, .flops = 2 * n * n * n / 3};
    TRY(memory_require(cost.host_bytes, "the dense factorization"));
    const dense_lu made = {(int)order, NEW(s, double, order * order), NEW(s, lapack_int, order)};
    dense_lu *f = NEW(s, dense_lu, 1);
    TRY(s->status);
    *f = made;
    *engine = (host_engine){"dense LU", f, cost, compute_dense, solve_dense};
    return RITZ_OK;
}

static ritz_status apply_inverse(void *state, product_mode mode, block x, block y)
{
    const lu *f = state;
    (void)mode;
    TRY(block_download(x, f->vector));
    TRY(f->engine.solve(f->engine.state, 1, f->vector));
    return block_upload(f->vector, y);
}

ritz_status lu_create(scope *s, const matrix *a, ritz_factor kind, lu **result)
{
    lu *f = NEW(s, lu, 1);
    double *vector = NEW(s, double, a->rows);
    TRY(s->status);
    *f = (lu){.vector = vector, .inverse = {apply_inverse, f}};
    TRY(matrix_create_diagonal(s, a->rows, NULL, &f->identity));
    const combination pattern = {a, f->identity, 1, 0, NULL};
    const bool dense = kind == RITZ_FACTOR_DENSE || (kind == RITZ_FACTOR_AUTO && a->kind == MATRIX_DENSE);
    TRY(dense && !a->share ? create_dense(s, a->rows, &f->engine) : mumps_create_lu(s, &pattern, &f->engine));
    *result = f;
    return RITZ_OK;
}

factor_cost lu_cost(const lu *f)
{
    return f->engine.cost;
}

const char *lu_name(const lu *f)
{
    return f->engine.name;
}

ritz_status lu_compute(lu *f, const matrix *a, double shift, bool *singular)
{
    const combination shifted = {a, f->identity, 1, -shift, NULL};
    inertia counts = {0};
    WITH_BLAS_THREADS(f->engine.cost.flops / 10); /* spread over many calls */
    TRY(f->engine.compute(f->engine.state, &shifted, NULL, &counts));
    *singular = counts.singular;
    return RITZ_OK;
}

const linear_operator *lu_inverse(const lu *f)
{
    return &f->inverse;
}
