/* Chooses between the engines: Cholesky on the backend where the factor is dense and the matrix definite,
 * and a pivoted engine on the host for the rest. */
#include "backend/cpu/threads.h"
#include "base/arithmetic.h"
#include "base/memory.h"
#include "factor/engine.h"

/* Up to here a GPU makes and applies a dense factor faster than the host does a sparse one. */
enum { LARGEST_DENSE_ON_DEVICE = 30000 };

typedef enum { HOLDS_NOTHING, HOLDS_CHOLESKY, HOLDS_PIVOTED } holding;

struct factor {
    scope *memory;
    const resident_matrix *a, *b;
    bool uses_cholesky, pivots_densely;
    cholesky *cholesky;
    host_engine pivoted;
    double *scaling;
    holding holds;
    combination held;
    inertia counts;
    int64_t computed;
    linear_operator inverse;
};

static void scale_vectors(const factor *f, view vectors)
{
#pragma omp parallel for if (vectors.rows > 1)
    for (int64_t j = 0; j < vectors.rows; j++)
        for (int64_t i = 0; i < vectors.columns; i++)
            vectors.data[j * vectors.stride + i] *= f->scaling[i];
}

static ritz_status solve_on_host(const factor *f, view vectors)
{
    scale_vectors(f, vectors);
    WITH_BLAS_THREADS(
        f->pivots_densely ? 2 * (double)(vectors.rows * vectors.columns) * (double)vectors.columns : 0);
    const double start = clock_seconds();
    TRY(f->pivoted.solve(f->pivoted.state, (int)vectors.rows, vectors.data));
    profile *p = f->a->backend->profile;
    if (p && p->times_kernels)
        profile_add(p, "host_solve", true, clock_seconds() - start);
    scale_vectors(f, vectors);
    return RITZ_OK;
}

static ritz_status solve_pivoted(const factor *f, block x, block y)
{
    LOCAL_SCOPE(temporary);
    backend *b = x.space->backend;
    const view vectors = view_create(b, &temporary, x.width, x.space->local);
    const int64_t count = vectors.rows * vectors.columns;
    double *host = backend_is_host(b) ? vectors.data : NEW(&temporary, double, count);
    TRY(temporary.status);
    TRY(KERNEL(b, gather, TRANSPOSED, block_view(x), NULL, vectors));
    if (!backend_is_host(b))
        TRY(KERNEL(b, download, vectors.data, host, (size_t)count * sizeof *host));
    TRY(solve_on_host(f, view_packed(host, vectors.rows, vectors.columns)));
    if (!backend_is_host(b))
        TRY(KERNEL(b, upload, host, vectors.data, (size_t)count * sizeof *host));
    return KERNEL(b, gather, TRANSPOSED, vectors, NULL, block_view(y));
}

static ritz_status apply_inverse(void *state, product_mode mode, block x, block y)
{
    (void)mode;
    const factor *f = state;
    return f->holds == HOLDS_CHOLESKY ? cholesky_solve(f->cholesky, x, y) : solve_pivoted(f, x, y);
}

static bool is_mostly_full(const matrix *a)
{
    return 4 * (double)matrix_entries(a) > (double)a->rows * (double)a->rows;
}

static ritz_status fits_densely_on_device(backend *b, int64_t order, bool *fits)
{
    *fits = false;
    if (backend_is_host(b) || order > LARGEST_DENSE_ON_DEVICE)
        return RITZ_OK;
    double available = 0;
    TRY(b->kernels->available(b->device, &available));
    *fits = cholesky_cost(b, order).backend_bytes < 0.7 * available;
    return RITZ_OK;
}

ritz_status factor_create(scope *s, const resident_matrix *a, const resident_matrix *b, ritz_factor kind,
                          factor **result)
{
    factor *f = NEW_ZEROS(s, factor, 1);
    scope *memory = scope_child(s);
    TRY(s->status);
    *f = (factor){
        .memory = memory, .a = a, .b = b, .held = {a->host, b->host, 0, 0}, .inverse = {apply_inverse, f}};
    f->pivots_densely = kind == RITZ_FACTOR_DENSE ||
                        (kind == RITZ_FACTOR_AUTO && (is_mostly_full(a->host) || is_mostly_full(b->host)));
    f->uses_cholesky = f->pivots_densely;
    if (kind == RITZ_FACTOR_AUTO && !f->pivots_densely)
        TRY(fits_densely_on_device(a->backend, a->host->rows, &f->uses_cholesky));
    *result = f;
    return RITZ_OK;
}

static ritz_status prepare_cholesky(factor *f)
{
    f->holds = HOLDS_NOTHING;
    f->computed++;
    return f->cholesky ? RITZ_OK : cholesky_create(f->memory, f->a, f->b, &f->cholesky);
}

static ritz_status prepare_pivoted(factor *f)
{
    if (f->pivoted.state)
        return RITZ_OK;
    f->scaling = NEW(f->memory, double, f->a->host->rows);
    TRY(f->memory->status);
    return f->pivots_densely ? bunch_kaufman_create(f->memory, f->a->host->rows, &f->pivoted)
                             : mumps_create(f->memory, &f->held, &f->pivoted);
}

ritz_status factor_estimate(factor *f, factor_cost *cost)
{
    if (!f->uses_cholesky)
        TRY(prepare_pivoted(f));
    *cost = f->uses_cholesky ? cholesky_cost(f->a->backend, f->a->host->rows) : f->pivoted.cost;
    return RITZ_OK;
}

static bool holds(const factor *f, double alpha, double beta)
{
    return f->holds != HOLDS_NOTHING && f->held.alpha == alpha && f->held.beta == beta;
}

ritz_status factor_indefinite(factor *f, double alpha, double beta, inertia *counts)
{
    if (!holds(f, alpha, beta)) {
        f->holds = HOLDS_NOTHING;
        f->held.alpha = alpha;
        f->held.beta = beta;
        f->computed++;
        TRY(prepare_pivoted(f));
        TRY(combination_equilibrate(&f->held, f->scaling));
        WITH_BLAS_THREADS(f->pivoted.cost.flops / 10); /* spread over many calls */
        TRY(f->pivoted.compute(f->pivoted.state, &f->held, f->scaling, &f->counts));
        f->holds = HOLDS_PIVOTED;
    }
    *counts = f->counts;
    return RITZ_OK;
}

ritz_status factor_definite(factor *f, double alpha, double beta, bool *definite)
{
    if (!f->uses_cholesky || holds(f, alpha, beta)) {
        inertia counts;
        TRY(factor_indefinite(f, alpha, beta, &counts));
        *definite = !counts.singular && counts.negative == 0;
        return RITZ_OK;
    }
    TRY(prepare_cholesky(f));
    TRY(cholesky_compute(f->cholesky, alpha, beta, definite));
    f->holds = *definite ? HOLDS_CHOLESKY : HOLDS_NOTHING;
    f->held.alpha = alpha;
    f->held.beta = beta;
    f->counts = (inertia){0};
    return RITZ_OK;
}

bool factor_can_lift(const factor *f)
{
    return f->uses_cholesky;
}

ritz_status factor_lifted_definite(factor *f, double alpha, double beta, block y, bool *definite)
{
    TRY(prepare_cholesky(f));
    return cholesky_lifted_definite(f->cholesky, alpha, beta, y, definite);
}

const linear_operator *factor_inverse(const factor *f)
{
    return &f->inverse;
}

const char *factor_name(const factor *f)
{
    return f->holds == HOLDS_PIVOTED ? f->pivoted.name : "dense Cholesky";
}

int64_t factor_count(const factor *f)
{
    return f->computed;
}

ritz_status factor_null_rows(const matrix *a, const matrix *b, double alpha, double beta, bool *is_null)
{
    LOCAL_SCOPE(temporary);
    const combination c = {a, b, alpha, beta};
    double *scaling = NEW(&temporary, double, a->rows);
    TRY(temporary.status);
    TRY(combination_equilibrate(&c, scaling));
    return mumps_null_rows(&c, scaling, is_null);
}
