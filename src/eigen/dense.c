#include "eigen/dense.h"

#include "base/sort.h"
#include "eigen/jacobi.h"
#include "eigen/verify.h"

/* Of θ: the inverted pencil resolves values down to about this share of its largest. */
static const double resolvable_ratio = 1e-7;

/* A x = θ B x, where B = UᵀU or the identity. */
typedef struct {
    view a, u;
    double *values;
} reduction;

static ritz_status form(job *j, double alpha, double beta, view y)
{
    const resident_matrix *mass = NULL;
    const bool by_products = !job_has_entries(j); /* then only K or M alone is ever asked for */
    TRY(KERNEL(j->space.backend, fill, 0, by_products, y));
    if (by_products) {
        const block columns = {&j->space, y.data, (int)y.columns, (int)y.stride};
        return operator_apply_wide(alpha != 0 ? j->pencil.stiffness : j->pencil.mass, columns, columns);
    }
    if (alpha != 0)
        TRY(resident_add_to_dense(alpha, j->pencil.stored_stiffness, y));
    if (beta == 0)
        return RITZ_OK;
    TRY(job_stored_mass(j, &mass));
    return resident_add_to_dense(beta, mass, y);
}

static ritz_status create(scope *s, const job *j, bool generalized, reduction *r)
{
    const int64_t n = j->space.global;
    r->a = view_create(j->space.backend, s, n, n);
    r->u = generalized ? view_create(j->space.backend, s, n, n) : (view){0};
    r->values = NEW(s, double, n);
    return s->status;
}

static ritz_status solve_standard(job *j, view a, bool with_vectors, double *values)
{
    if (j->by_jacobi)
        return jacobi_diagonalize(j, a, with_vectors, values);
    return KERNEL(j->space.backend, symmetric_eigen, a, with_vectors, values);
}

static ritz_status diagonalize(job *j, const reduction *r, bool *definite)
{
    backend *b = j->space.backend;
    *definite = true;
    if (r->u.data) {
        TRY(KERNEL(b, cholesky, r->u, definite));
        if (!*definite)
            return RITZ_OK;
        TRY(KERNEL(b, trsm, FROM_LEFT, TRANSPOSED, r->u, r->a));
        TRY(KERNEL(b, trsm, FROM_RIGHT, AS_IS, r->u, r->a));
    }
    return solve_standard(j, r->a, true, r->values);
}

/* The `count` most wanted vectors become the candidates. */
static ritz_status extract(job *j, const reduction *r, const transform *t, int count)
{
    LOCAL_SCOPE(temporary);
    backend *b = j->space.backend;
    const int64_t n = j->space.global;
    double *keys = NEW(&temporary, double, n);
    int32_t *order = NEW(&temporary, int32_t, n);
    TRY(temporary.status);
    for (int64_t i = 0; i < n; i++)
        keys[i] = t->inverted ? -r->values[i] : goal_key(&j->goal, r->values[i]);
    sort_positions(n, keys, order);
    const int32_t *picks = backend_borrow(b, &temporary, order, count, sizeof *order);
    TRY(temporary.status);
    block x;
    TRY(job_reserve(j, count, &x));
    TRY(KERNEL(b, gather, TRANSPOSED, r->a, picks, block_view(x)));
    if (r->u.data)
        TRY(KERNEL(b, trsm, FROM_LEFT, AS_IS, r->u, block_view(x)));
    if (!t->inverted)
        return RITZ_OK;
    for (int c = 0; c < count; c++)
        keys[c] = 1 / sqrt(r->values[order[c]]);
    return block_add_scaled_columns(x, keys, 0, x);
}

/* What a backward-stable reduction may leave, in units of ‖A‖. Jacobi touches each entry more often. */
static double normwise_error(const job *j)
{
    return (j->by_jacobi ? 8 : 1) * ROUNDING * (4 + sqrt((double)j->space.global));
}

static ritz_status note_normwise(job *j)
{
    if (j->by_jacobi)
        return RITZ_OK;
    return job_note(j,
                    "A whole spectrum is accurate to a small multiple of the rounding of its largest value, "
                    "and was judged so.");
}

static ritz_status judge_normwise(job *j, double norm, int *passed)
{
    const char *phase = job_enter(j, "verify");
    TRY(verify_measure(j, 0, j->goal.count));
    for (*passed = 0; *passed < j->goal.count; ++*passed) {
        pair *p = &j->pairs[*passed];
        p->floor = normwise_error(j) * norm;
        if (!verify_passes(j, p))
            break;
    }
    job_enter(j, phase);
    return note_normwise(j);
}

static ritz_status solve_direct(job *j, int *passed)
{
    LOCAL_SCOPE(temporary);
    const transform direct = {0};
    reduction r;
    bool definite = false;
    TRY(create(&temporary, j, j->pencil.mass, &r));
    TRY(form(j, 1, 0, r.a));
    if (r.u.data)
        TRY(form(j, 0, 1, r.u));
    TRY(diagonalize(j, &r, &definite));
    if (!definite)
        return RITZ_OK;
    TRY(extract(j, &r, &direct, j->goal.count));
    const double norm = larger(-r.values[0], r.values[r.a.rows - 1]);
    scope_close(&temporary);
    if (j->goal.which == RITZ_ALL && !j->pencil.mass)
        return judge_normwise(j, norm, passed);
    return polish_candidates(j, NULL, j->goal.count, passed);
}

/* Returns how many of the largest θ are resolved, up to the number wanted. */
static ritz_status reduce_inverted(job *j, const transform *t, const reduction *r, int *resolved)
{
    bool definite = false;
    const double *top = r->values + r->a.rows - 1;
    TRY(form(j, 0, 1, r->a));
    TRY(form(j, 1, -t->shift, r->u));
    TRY(diagonalize(j, r, &definite));
    for (*resolved = 0; definite && *resolved < j->goal.count && top[-*resolved] > resolvable_ratio * *top;)
        ++*resolved;
    return RITZ_OK;
}

/* M x = θ (K − σM) x, where the lowest modes are the largest θ and so the most accurate. */
static ritz_status solve_inverted(job *j, int *passed)
{
    LOCAL_SCOPE(temporary);
    transform t;
    reduction r;
    int resolved = 0;
    TRY(transform_beyond(j, LOW_END, &t));
    if (!t.definite)
        return RITZ_OK;
    TRY(create(&temporary, j, true, &r));
    TRY(reduce_inverted(j, &t, &r, &resolved));
    const double top = resolved > 0 ? r.values[r.a.rows - 1] : 0;
    if (resolved > 0 && resolved < j->goal.count) {
        /* Rigid-body modes right by the shift dwarf the rest, so step back. */
        const double last = larger(r.values[r.a.rows - j->goal.count], ROUNDING * top);
        TRY(transform_at(j, t.shift - 10 * resolvable_ratio * fmin(1 / last, 100 * j->pencil.typical_row),
                         LOW_END, &t));
        TRY(reduce_inverted(j, &t, &r, &resolved));
    }
    if (resolved == 0)
        return RITZ_OK;
    TRY(extract(j, &r, &t, resolved));
    scope_close(&temporary);
    return polish_candidates(j, &t, resolved, passed);
}

ritz_status dense_solve(job *j)
{
    int passed = 0;
    job_enter(j, "reduce");
    j->method = j->by_jacobi ? "jacobi" : "dense";
    if (!j->pencil.mass_is_singular)
        TRY(solve_direct(j, &passed));
    /* Orthogonality to vectors that are right only against ‖K‖ would spoil the low modes, so none is kept. */
    if (passed < j->goal.count)
        passed = 0;
    if (passed == 0 && j->stop == RITZ_OK && job_has_entries(j) &&
        (j->goal.which == RITZ_SMALLEST || j->goal.which == RITZ_ALL))
        TRY(solve_inverted(j, &passed));
    j->found.size = passed;
    j->engine = NULL;
    if (passed == j->goal.count)
        j->result->visible.completeness = RITZ_COMPLETENESS_FULL;
    return RITZ_OK;
}

ritz_status dense_values(job *j, double *values, double *bound)
{
    LOCAL_SCOPE(temporary);
    const matrix *a = j->pencil.stored_stiffness->host;
    const view dense = view_create(j->space.backend, &temporary, a->rows, a->rows);
    TRY(temporary.status);
    job_enter(j, "reduce");
    j->method = j->by_jacobi ? "jacobi" : "dense";
    TRY(form(j, 1, 0, dense));
    TRY(solve_standard(j, dense, false, values));
    if (j->stop != RITZ_OK && j->by_jacobi)
        return RITZ_OK;
    job_enter(j, "verify");
    long double trace = 0, squares = 0, value_squares = 0;
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        double row_squares = 0;
        for (int64_t p = 0; p < row.count; p++)
            row_squares += row.values[p] * row.values[p];
        squares += row_squares;
        trace += matrix_entry(a, i, i) - values[i];
        value_squares += values[i] * values[i];
    }
    const double norm = larger(-values[0], values[a->rows - 1]);
    const double allowed = normwise_error(j) * norm * sqrt((double)a->rows);
    *bound = DBL_EPSILON * norm;
    if (!(fabsl(trace) <= allowed && fabsl(sqrtl(squares) - sqrtl(value_squares)) <= allowed))
        return FAIL(RITZ_LIBRARY_ERROR,
                    "the eigenvalues do not add up to the trace and the norm of the matrix");
    j->result->visible.completeness = RITZ_COMPLETENESS_FULL;
    return note_normwise(j);
}
