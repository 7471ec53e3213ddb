/* Chooses between the engines. On the backend: Cholesky for a dense definite matrix, LU for a dense general
 * one, and the multifrontal engine for a sparse symmetric one. On the host, with full pivoting: whatever
 * those cannot do, or leave in doubt. */
#include "backend/cpu/threads.h"
#include "base/arithmetic.h"
#include "base/interrupt.h"
#include "factor/engine.h"
#include "factor/multifrontal/multifrontal.h"
#include "sparse/summary.h"

typedef enum { HOLDS_NOTHING, HOLDS_CHOLESKY, HOLDS_DENSE_LU, HOLDS_FRONTS, HOLDS_PIVOTED } holding;

struct factor {
    scope *memory;
    const resident_matrix *a, *b;
    bool is_general, is_dense, uses_fronts, may_be_light, refines;
    symbolic_task *task;
    const symbolic_factor *symbolic;
    multifrontal *fronts;
    cholesky *cholesky;
    dense_lu *lu;
    host_engine pivoted;
    double *scaling;
    holding holds;
    combination held;
    inertia counts;
    int64_t computed;
    factor_room room; /* as it was before the factor took any */
    double rounds;
    bool has_pivoted;
    linear_operator inverse;
};

static void scale_vectors(const factor *f, view vectors)
{
    if (!f->scaling)
        return;
#pragma omp parallel for if (vectors.rows > 1)
    for (int64_t j = 0; j < vectors.rows; j++)
        for (int64_t i = 0; i < vectors.columns; i++)
            vectors.data[j * vectors.stride + i] *= f->scaling[i];
}

static ritz_status solve_on_host(const factor *f, view vectors)
{
    scale_vectors(f, vectors);
    WITH_BLAS_THREADS(f->is_dense ? 2 * (double)(vectors.rows * vectors.columns) * (double)vectors.columns
                                  : 0);
    const double start = clock_seconds();
    TRY(f->pivoted.solve(f->pivoted.state, (int)vectors.rows, vectors.data));
    profile *p = f->a->backend->profile;
    if (p && p->times_kernels)
        profile_add(p, "host_solve", true, clock_seconds() - start);
    scale_vectors(f, vectors);
    return RITZ_OK;
}

static ritz_status solve_through_host(const factor *f, view vectors)
{
    LOCAL_SCOPE(temporary);
    backend *b = f->a->backend;
    const int64_t count = vectors.rows * vectors.columns;
    scalar *host = (scalar *)backend_fetch(b, &temporary, vectors.data, count, sizeof *host);
    TRY(temporary.status);
    TRY(solve_on_host(f, view_packed(host, vectors.rows, vectors.columns)));
    return host == vectors.data ? RITZ_OK
                                : backend_upload(b, host, vectors.data, (size_t)count * sizeof *host);
}

/* For the engines that take one vector after another. */
static ritz_status solve_transposed(const factor *f, block x, block y)
{
    LOCAL_SCOPE(temporary);
    backend *b = x.space->backend;
    const view vectors = view_create(b, &temporary, x.width, x.space->local);
    TRY(temporary.status);
    TRY(KERNEL(b, gather, FLIPPED, block_view(x), NULL, vectors));
    TRY(f->holds == HOLDS_DENSE_LU ? dense_lu_solve(f->lu, vectors) : solve_through_host(f, vectors));
    return KERNEL(b, gather, FLIPPED, vectors, NULL, block_view(y));
}

static ritz_status apply_inverse(void *state, product_mode mode, block x, block y)
{
    (void)mode;
    const factor *f = state;
    if (f->holds == HOLDS_FRONTS)
        return multifrontal_solve(f->fronts, f->refines, x, y);
    return f->holds == HOLDS_CHOLESKY ? cholesky_solve(f->cholesky, x, y) : solve_transposed(f, x, y);
}

static bool is_mostly_full(const matrix *a)
{
    return 4 * (double)matrix_entries(a) > (double)a->rows * (double)a->rows;
}

static ritz_status create_identity(scope *s, const resident_matrix *a, const resident_matrix **identity)
{
    matrix *ones = NULL;
    resident_matrix *resident = NULL;
    TRY(matrix_create_diagonal(s, a->host->rows, NULL, &ones));
    TRY(resident_create(s, a->backend, ones, &resident));
    *identity = resident;
    return RITZ_OK;
}

ritz_status factor_create(scope *s, const resident_matrix *a, const resident_matrix *b,
                          matrix_structure structure, ritz_factor kind, factor **result)
{
    factor *f = NEW_ZEROS(s, factor, 1);
    scope *memory = scope_child(s);
    TRY(s->status);
    if (!b)
        TRY(create_identity(memory, a, &b));
    *f = (factor){.memory = memory,
                  .is_general = structure == STRUCTURE_GENERAL,
                  .a = a,
                  .b = b,
                  .held = {.a = a->host, .b = b->host},
                  .inverse = {apply_inverse, f}};
    const bool has_indices = a->host->kind == MATRIX_SPARSE && b->host->kind == MATRIX_SPARSE;
    f->is_dense = kind == RITZ_FACTOR_DENSE || (kind == RITZ_FACTOR_MULTIFRONTAL && !has_indices) ||
                  (kind == RITZ_FACTOR_AUTO &&
                   (f->is_general ? !has_indices : is_mostly_full(a->host) || is_mostly_full(b->host)));
    f->is_dense &= !a->host->share;   /* only MUMPS works across processes */
    if (f->is_general && f->is_dense) /* MUMPS also takes what the backend cannot hold */
        f->is_dense =
            backend_require(a->backend, dense_lu_cost(a->host->rows).backend_bytes, "LU") == RITZ_OK;
    f->uses_fronts = !f->is_general && !f->is_dense && kind != RITZ_FACTOR_MUMPS && !a->host->share;
    f->may_be_light = f->is_general && has_indices && kind == RITZ_FACTOR_AUTO && !a->host->share;
    *result = f;
    if (!f->uses_fronts)
        return RITZ_OK;
    TRY(summary_fetch_indices(a->host));
    return summary_fetch_indices(b->host);
}

void factor_release(factor *f)
{
    scope_close(f->memory);
}

void factor_forget(factor *f)
{
    f->holds = HOLDS_NOTHING;
    f->held.a = f->a->host;
    f->held.b = f->b->host;
}

void factor_keep_ordering(factor *f, ritz_ordering *kept)
{
    f->held.kept = kept;
}

void factor_expect(factor *f, double solver_bytes, double rounds)
{
    f->room.for_solver = solver_bytes;
    f->rounds = rounds;
}

bool factor_refine_solves(factor *f)
{
    const bool is_new = f->holds == HOLDS_FRONTS && !f->refines;
    f->refines |= is_new;
    return is_new;
}

static ritz_status prepare_cholesky(factor *f)
{
    TRY(interrupt_poll());
    f->holds = HOLDS_NOTHING;
    f->computed++;
    return f->cholesky ? RITZ_OK : cholesky_create(f->memory, f->a, f->b, &f->cholesky);
}

static ritz_status prepare_pivoted(factor *f)
{
    TRY(summary_complete(&f->held.a));
    TRY(summary_complete(&f->held.b));
    if (f->pivoted.state)
        return RITZ_OK;
    if (f->may_be_light)
        TRY(light_lu_create(f->memory, &f->held, &f->pivoted));
    if (f->pivoted.state)
        return RITZ_OK;
    if (SCALAR_PARTS == 2 && !f->is_dense && !f->is_general)
        return embedded_mumps_create(f->memory, &f->held, &f->pivoted);
    return f->is_dense ? bunch_kaufman_create(f->memory, f->a->host->rows, &f->pivoted)
                       : mumps_create(f->memory, &f->held, f->is_general, &f->pivoted);
}

static ritz_status start_symbolic(factor *f, bool in_background)
{
    backend *b = f->a->backend;
    if (!f->uses_fronts || f->task)
        return RITZ_OK;
    TRY(backend_available(b, &f->room.free));
    return symbolic_start(f->memory, &f->held, b->tuning, f->room, f->rounds, in_background, &f->task);
}

ritz_status factor_prefetch(factor *f)
{
    return start_symbolic(f, true);
}

static factor_layout layout_of(const factor *f)
{
    return symbolic_layout(&f->symbolic->schedule, f->a->backend->tuning, f->room);
}

/* A factor that the backend cannot work on goes to MUMPS. */
static ritz_status finish_symbolic(factor *f)
{
    if (!f->uses_fronts || multifrontal_has_panels(f->fronts))
        return RITZ_OK;
    TRY(start_symbolic(f, false));
    TRY(symbolic_finish(f->task, &f->symbolic));
    f->uses_fronts = f->symbolic->lists.fronts;
    return backend_available(f->a->backend, &f->room.free);
}

static factor_cost size_of_fronts(const factor *f)
{
    return (factor_cost){.flops = SCALAR_FLOPS * f->symbolic->flops,
                         .entries = (double)f->symbolic->schedule.panel_entries};
}

factor_cost factor_size(const factor *f)
{
    if (f->uses_fronts && f->symbolic && f->holds != HOLDS_PIVOTED)
        return size_of_fronts(f);
    if (f->is_dense)
        return f->is_general ? dense_lu_cost(f->a->host->rows)
                             : cholesky_cost(f->a->backend, f->a->host->rows);
    return f->pivoted.cost;
}

ritz_status factor_estimate(factor *f, factor_cost *cost)
{
    TRY(finish_symbolic(f));
    if (f->uses_fronts) {
        const factor_layout layout = layout_of(f);
        *cost = size_of_fronts(f);
        cost->host_bytes = layout.host_bytes;
        cost->backend_bytes = multifrontal_has_panels(f->fronts) ? 0 : layout.backend_bytes;
        return RITZ_OK;
    }
    if (!f->is_dense)
        TRY(prepare_pivoted(f));
    *cost = factor_size(f);
    cost->backend_bytes += f->room.for_solver;
    return RITZ_OK;
}

static bool holds(const factor *f, double alpha, scalar beta)
{
    return f->holds != HOLDS_NOTHING && f->held.alpha == alpha &&
           scalar_of(f->held.beta, f->held.imaginary_beta) == beta;
}

static ritz_status begin(factor *f, double alpha, scalar beta)
{
    TRY(interrupt_poll());
    f->holds = HOLDS_NOTHING;
    f->held.alpha = alpha;
    f->held.beta = scalar_real(beta);
    f->held.imaginary_beta = scalar_imaginary(beta);
    f->computed++;
    if (f->is_general)
        return RITZ_OK;
    if (!f->scaling)
        f->scaling = NEW(f->memory, double, f->a->host->rows);
    TRY(f->memory->status);
    return combination_equilibrate(&f->held, f->scaling);
}

static ritz_status compute_fronts(factor *f, double alpha, double beta, bool solves)
{
    TRY(begin(f, alpha, beta));
    if (!f->fronts)
        TRY(multifrontal_create(f->memory, f->a, f->b, f->symbolic, &f->fronts));
    TRY(multifrontal_compute(f->fronts, alpha, beta, f->scaling, solves, layout_of(f).panel_room,
                             &f->counts));
    f->holds = solves && !f->counts.doubtful ? HOLDS_FRONTS : HOLDS_NOTHING;
    return RITZ_OK;
}

static ritz_status compute_pivoted(factor *f, double alpha, scalar beta)
{
    TRY(begin(f, alpha, beta));
    TRY(prepare_pivoted(f));
    if (!f->has_pivoted)
        TRY(team_agree(
            matrix_team(f->a->host),
            backend_require_on_host(f->a->backend, f->pivoted.cost.host_bytes, "the factorization")));
    f->has_pivoted = true;
    WITH_BLAS_THREADS(f->pivoted.cost.flops / 10); /* spread over many calls */
    TRY(f->pivoted.compute(f->pivoted.state, &f->held, f->scaling, &f->counts));
    f->holds = HOLDS_PIVOTED;
    return RITZ_OK;
}

static ritz_status compute_dense_lu(factor *f, double alpha, scalar beta)
{
    TRY(begin(f, alpha, beta));
    if (!f->lu)
        TRY(dense_lu_create(f->memory, f->a, f->b, &f->lu));
    TRY(dense_lu_compute(f->lu, alpha, beta, &f->counts.singular));
    f->holds = HOLDS_DENSE_LU;
    return RITZ_OK;
}

static ritz_status compute(factor *f, double alpha, scalar beta, bool solves, bool thorough, inertia *counts)
{
    if (!holds(f, alpha, beta)) {
        TRY(finish_symbolic(f));
        if (f->uses_fronts)
            TRY(compute_fronts(f, alpha, scalar_real(beta), solves));
        if (f->is_general && f->is_dense)
            TRY(compute_dense_lu(f, alpha, beta));
        else if (!f->uses_fronts || (thorough && f->counts.doubtful))
            TRY(compute_pivoted(f, alpha, beta));
    }
    *counts = f->counts;
    return RITZ_OK;
}

ritz_status factor_compute(factor *f, double alpha, scalar beta, inertia *counts)
{
    return compute(f, alpha, beta, true, true, counts);
}

ritz_status factor_inertia(factor *f, double alpha, double beta, bool thorough, inertia *counts)
{
    return compute(f, alpha, beta, false, thorough, counts);
}

ritz_status factor_definite(factor *f, double alpha, double beta, bool *definite)
{
    if (!f->is_dense || holds(f, alpha, beta)) {
        inertia counts;
        TRY(compute(f, alpha, beta, true, false, &counts)); /* the pivots of a definite matrix never grow */
        *definite = !counts.singular && !counts.doubtful && counts.negative == 0;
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
    return f->is_dense;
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
    if (f->is_general)
        return f->is_dense ? "dense LU" : f->pivoted.name;
    return f->holds == HOLDS_PIVOTED ? f->pivoted.name : f->is_dense ? "dense Cholesky" : "multifrontal";
}

inertia factor_counts(const factor *f)
{
    return f->counts;
}

int64_t factor_count(const factor *f)
{
    return f->computed;
}

ritz_status factor_null_rows(const matrix *a, const matrix *b, double alpha, double beta, bool *is_null)
{
    LOCAL_SCOPE(temporary);
    const combination c = {.a = a, .b = b, .alpha = alpha, .beta = beta};
    double *scaling = NEW(&temporary, double, a->rows);
    TRY(temporary.status);
    TRY(combination_equilibrate(&c, scaling));
    return mumps_null_rows(&c, scaling, is_null);
}
