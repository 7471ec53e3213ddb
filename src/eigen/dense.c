#include "eigen/dense.h"

#include "base/sort.h"
#include "eigen/jacobi.h"
#include "eigen/refine.h"
#include "eigen/two_stage.h"
#include "eigen/verify.h"

/* Of θ: the inverted pencil resolves values down to about this share of its largest. */
static const double resolvable_ratio = 1e-7;

/* A x = θ B x, where B = UᵀU or the identity. */
typedef struct {
    view a, u;
    double *values;
    two_stage stages; /* which keeps the vectors, where the other methods leave them in the rows of `a` */
    scope *stage_memory;
} reduction;

/* K or M, where one of them is a callback. */
static ritz_status form_one(job *j, bool is_stiffness, view y)
{
    backend *b = j->space.backend;
    const pencil *p = &j->pencil;
    TRY(KERNEL(b, fill, 0, 1, y));
    const block columns = {&j->space, y.data, (int)y.columns, (int)y.stride};
    return operator_apply_wide(is_stiffness ? p->stiffness : p->mass, columns, columns);
}

static ritz_status form(job *j, double alpha, double beta, view y)
{
    const resident_matrix *mass = NULL;
    if (!job_has_entries(j))
        return form_one(j, alpha != 0, y);
    TRY(KERNEL(j->space.backend, fill, 0, 0, y));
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
    r->stage_memory = scope_child(s);
    return s->status;
}

static ritz_status solve_standard(job *j, reduction *r, bool with_vectors)
{
    backend *b = j->space.backend;
    scope_close(r->stage_memory);
    if (j->dense_method == RITZ_METHOD_JACOBI)
        return jacobi_diagonalize(j, r->a, with_vectors, r->values);
    if (j->dense_method == RITZ_METHOD_TWO_STAGE)
        return two_stage_values(r->stage_memory, b, r->a, r->values, with_vectors ? &r->stages : NULL);
    return KERNEL(b, symmetric_eigen, r->a, with_vectors, r->values);
}

static ritz_status diagonalize(job *j, reduction *r, bool *definite)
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
    return solve_standard(j, r, true);
}

typedef enum { MOST_WANTED, LARGEST_THETA, SMALLEST_SIZE } ranking;

/* An interval was counted, so its values are known by their ranks. */
static double rank_key(const job *j, const reduction *r, ranking by, int64_t i)
{
    if (by != MOST_WANTED)
        return by == LARGEST_THETA ? -r->values[i] : fabs(r->values[i]);
    if (j->goal.which == RITZ_INTERVAL)
        return i < j->goal.skipped ? INFINITY : r->values[i];
    return goal_key(&j->goal, r->values[i]);
}

/* The first `count` vectors of that ranking become the candidates. `gap` parts their keys from the next. */
static ritz_status extract(job *j, const reduction *r, ranking by, int count, double *gap)
{
    LOCAL_SCOPE(temporary);
    backend *b = j->space.backend;
    const int64_t n = j->space.global;
    double *keys = NEW(&temporary, double, n);
    int32_t *order = NEW(&temporary, int32_t, n);
    TRY(temporary.status);
    for (int64_t i = 0; i < n; i++)
        keys[i] = rank_key(j, r, by, i);
    sort_positions(n, keys, order);
    *gap = count < n ? keys[order[count]] - keys[order[count - 1]] : INFINITY;
    if (by == MOST_WANTED && j->goal.which == RITZ_INTERVAL && order[0] > 0)
        *gap = smaller(*gap, r->values[order[0]] - r->values[order[0] - 1]);
    const int32_t *picks = backend_borrow(b, &temporary, order, count, sizeof *order);
    TRY(temporary.status);
    block x;
    TRY(job_reserve(j, count, &x));
    TRY(j->dense_method == RITZ_METHOD_TWO_STAGE ? two_stage_vectors(&r->stages, picks, block_view(x))
                                                 : KERNEL(b, gather, TRANSPOSED, r->a, picks, block_view(x)));
    if (r->u.data)
        TRY(KERNEL(b, trsm, FROM_LEFT, AS_IS, r->u, block_view(x)));
    if (by != LARGEST_THETA)
        return RITZ_OK;
    for (int c = 0; c < count; c++)
        keys[c] = 1 / sqrt(r->values[order[c]]);
    return block_add_scaled_columns(x, keys, 0, x);
}

/* What a backward-stable reduction may leave, in units of ‖A‖. Jacobi touches each entry more often. */
static double normwise_error(const job *j)
{
    return (j->dense_method == RITZ_METHOD_JACOBI ? 8 : 1) * ROUNDING * (4 + sqrt((double)j->space.global));
}

static ritz_status note_normwise(job *j)
{
    return job_note(j,
                    "The values were judged against the rounding of the largest, which drowns none of them.");
}

/* Whether an error of ε‖A‖ is more than some value may have, and far more than its own rows could cause. A
 * value that may be zero goes by the smallest row. */
static bool drowns_values(const job *j, const double *values, double norm)
{
    double smallest = INFINITY;
    for (int64_t i = 0; i < j->space.global; i++)
        smallest =
            smaller(smallest, fabs(values[i]) > ROUNDING * norm ? fabs(values[i]) : j->pencil.least_row);
    return norm > EVEN_ROWS * j->pencil.least_row && DBL_EPSILON * norm > j->options->tolerance * smallest;
}

static ritz_status judge_normwise(job *j, double norm, int *passed)
{
    const char *phase = job_enter(j, "verify");
    TRY(verify_measure_whole(j, norm));
    for (*passed = 0; *passed < j->goal.count; ++*passed) {
        pair *p = &j->pairs[*passed];
        p->floor = normwise_error(j) * norm;
        if (!verify_passes(j, p))
            break;
    }
    job_enter(j, phase);
    return *passed == j->goal.count ? note_normwise(j) : RITZ_OK;
}

/* Pairs that pass are still the wrong ones, if the reduction's error has changed the ranking. */
static bool ranking_holds(const job *j, double norm, double gap)
{
    const pair *last = &j->pairs[j->goal.count - 1];
    return gap > 2 * normwise_error(j) * norm || norm <= EVEN_ROWS * j->pencil.least_row ||
           DBL_EPSILON * norm <= j->options->tolerance * last->scale;
}

static ritz_status reduce_directly(scope *s, job *j, reduction *r, bool *definite)
{
    TRY(create(s, j, j->pencil.mass, r));
    TRY(form(j, 1, 0, r->a));
    if (r->u.data)
        TRY(form(j, 0, 1, r->u));
    return diagonalize(j, r, definite);
}

static ritz_status refine_all(job *j, scope *reduction_memory, const reduction *r, int *passed)
{
    double gap = 0;
    j->found.size = 0;
    TRY(extract(j, r, SMALLEST_SIZE, (int)j->space.global, &gap));
    scope_close(reduction_memory);
    TRY(refine_spectrum(j));
    *passed = j->found.size;
    j->was_refined = true;
    return RITZ_OK;
}

static ritz_status solve_refined(job *j, int *passed)
{
    LOCAL_SCOPE(temporary);
    reduction r;
    bool definite = false;
    TRY(reduce_directly(&temporary, j, &r, &definite));
    return definite ? refine_all(j, &temporary, &r, passed) : RITZ_OK;
}

static ritz_status solve_direct(job *j, int *passed)
{
    LOCAL_SCOPE(temporary);
    reduction r;
    bool definite = false;
    double gap = 0;
    TRY(reduce_directly(&temporary, j, &r, &definite));
    if (!definite)
        return RITZ_OK;
    const double norm = larger(-r.values[0], r.values[r.a.rows - 1]);
    const bool is_normwise = j->goal.which == RITZ_ALL && !j->pencil.mass;
    if (is_normwise && drowns_values(j, r.values, norm))
        return refine_all(j, &temporary, &r, passed);
    TRY(extract(j, &r, MOST_WANTED, j->goal.count, &gap));
    TRY(j->space.backend->kernels->synchronize(
        j->space.backend->device)); /* or its time would count as verifying */
    scope_close(&temporary);
    TRY(is_normwise ? judge_normwise(j, norm, passed) : polish_candidates(j, NULL, j->goal.count, passed));
    /* Orthogonality to vectors that are right only against ‖K‖ would spoil the low modes, so none is kept. */
    if (*passed < j->goal.count || !ranking_holds(j, norm, gap))
        *passed = 0;
    return RITZ_OK;
}

/* Returns how many of the largest θ are resolved, up to the number wanted. */
static ritz_status reduce_inverted(job *j, const transform *t, reduction *r, int *resolved)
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
    double gap = 0;
    TRY(extract(j, &r, LARGEST_THETA, resolved, &gap));
    scope_close(&temporary);
    return polish_candidates(j, &t, resolved, passed);
}

static void enter(job *j)
{
    job_enter(j, "reduce");
    j->method = j->dense_method == RITZ_METHOD_JACOBI         ? "jacobi"
                : j->dense_method == RITZ_METHOD_DENSE        ? "dense"
                : j->options->method == RITZ_METHOD_TWO_STAGE ? "two-stage"
                                                              : "dense (two-stage)";
}

static bool may_refine(const job *j, int passed)
{
    const double bytes = 6.0 * sizeof(double) * (double)j->space.global * (double)j->space.global;
    return passed < j->goal.count && j->stop == RITZ_OK && !j->pencil.mass_is_singular && !j->was_refined &&
           row_space_require(&j->space, bytes, "refinement") == RITZ_OK;
}

ritz_status dense_solve(job *j)
{
    int passed = 0;
    enter(j);
    if (!j->pencil.mass_is_singular)
        TRY(solve_direct(j, &passed));
    if (j->goal.which != RITZ_SMALLEST && may_refine(j, passed))
        TRY(solve_refined(j, &passed));
    if (passed == 0 && j->stop == RITZ_OK && job_has_entries(j) &&
        (j->goal.which == RITZ_SMALLEST || j->goal.which == RITZ_ALL))
        TRY(solve_inverted(j, &passed));
    if (may_refine(j, passed))
        TRY(solve_refined(j, &passed));
    j->found.size = passed;
    j->engine = NULL;
    if (passed >= j->goal.count)
        j->result->visible.completeness = RITZ_COMPLETENESS_FULL;
    return RITZ_OK;
}

/* The trace and the squared Frobenius norm, which a similarity keeps. */
static ritz_status measure_invariants(backend *b, view a, long double *trace, long double *squares)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = a.rows;
    double *parts = NEW_ON(b, &temporary, double, 2 * n), *on_host = NEW(&temporary, double, 2 * n);
    TRY(temporary.status);
    TRY(KERNEL(b, add, 1, (view){a.data, n, 1, a.stride + 1}, 0, view_packed(parts, n, 1)));
    TRY(KERNEL(b, column_dots, a, a, parts + n));
    TRY(KERNEL(b, download, parts, on_host, 2 * (size_t)n * sizeof *parts));
    for (int64_t i = 0; i < n; i++) {
        *trace += on_host[i];
        *squares += on_host[n + i];
    }
    return RITZ_OK;
}

ritz_status dense_values(job *j, double *values, double *bound)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = j->space.global;
    long double trace = 0, squares = 0, value_squares = 0;
    reduction r;
    TRY(create(&temporary, j, false, &r));
    r.values = values;
    enter(j);
    TRY(form(j, 1, 0, r.a));
    TRY(measure_invariants(j->space.backend, r.a, &trace, &squares));
    TRY(solve_standard(j, &r, false));
    if (j->stop != RITZ_OK && j->dense_method == RITZ_METHOD_JACOBI)
        return RITZ_OK;
    for (int64_t i = 0; i < n; i++) {
        trace -= values[i];
        value_squares += values[i] * values[i];
    }
    const double norm = larger(-values[0], values[n - 1]);
    const double allowed = normwise_error(j) * norm * sqrt((double)n);
    *bound = DBL_EPSILON * norm;
    if (!(fabsl(trace) <= allowed && fabsl(sqrtl(squares) - sqrtl(value_squares)) <= allowed))
        return FAIL(RITZ_LIBRARY_ERROR,
                    "the eigenvalues do not add up to the trace and the norm of the matrix");
    if (drowns_values(j, values, norm))
        return RITZ_OK;
    j->result->visible.completeness = RITZ_COMPLETENESS_FULL;
    return note_normwise(j);
}
