/* Reduces the pencil to one dense symmetric matrix, and takes the wanted pairs from its whole spectrum. */
#include "backend/steps/step.h"
#include "base/sort.h"
#include "eigen/solvers/reduction.h"
#include "eigen/strategies/strategies.h"
#include "eigen/verify/refine.h"
#include "eigen/verify/verify.h"

/* Of θ: the inverted pencil resolves values down to about this share of its largest. */
static const double resolvable_ratio = 1e-7;

/* αK + βM. Where one of them is a callback, only one of the two factors may be nonzero, and it is 1. */
static ritz_status form(const eigenproblem *p, double alpha, double beta, view y)
{
    if (problem_has_entries(p))
        return resident_combine_dense(alpha, p->stored_stiffness, beta, p->stored_mass, y);
    TRY(KERNEL(p->space->backend, fill, 0, 1, y));
    const block columns = {p->space, y.data, (int)y.columns, (int)y.stride};
    return operator_apply_wide(alpha != 0 ? p->stiffness : p->mass, columns, columns);
}

static dense_solver solver_of(eigen_run *run)
{
    const eigenproblem *p = run->problem;
    return (dense_solver){run->monitor, p->space->backend, run->plan.dense_method, p->options.double_only,
                          &run->record.jacobi};
}

static ritz_status create(scope *s, eigen_run *run, bool generalized, reduction *r)
{
    return reduction_create(s, solver_of(run), run->problem->space->global, generalized, r);
}

static ritz_status reduce_shared(scope *s, eigen_run *run, int64_t count, reduction *r, bool *definite)
{
    const eigenproblem *p = run->problem;
    return reduction_solve_shared(s, solver_of(run), p->stored_stiffness->host,
                                  p->mass ? p->stored_mass->host : NULL, count, r, definite);
}

typedef enum { MOST_WANTED, LARGEST_THETA, SMALLEST_SIZE } ranking;

/* An interval was counted, so its values are known by their ranks. */
static double rank_key(const eigen_run *run, const reduction *r, ranking by, int64_t i)
{
    if (by != MOST_WANTED)
        return by == LARGEST_THETA ? -r->values[i] : fabs(r->values[i]);
    if (run->problem->goal.which == RITZ_INTERVAL)
        return i < run->problem->goal.skipped ? INFINITY : r->values[i];
    return goal_key(&run->problem->goal, r->values[i]);
}

/* The first `count` vectors of that ranking become the candidates. `gap` parts their keys from the next. */
static ritz_status extract(eigen_run *run, const reduction *r, ranking by, int count, double *gap)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = run->problem->space->global;
    double *keys = NEW(&temporary, double, n);
    int32_t *order = NEW(&temporary, int32_t, n);
    TRY(temporary.status);
    for (int64_t i = 0; i < n; i++)
        keys[i] = rank_key(run, r, by, i);
    sort_positions(n, keys, order);
    *gap = count < n ? keys[order[count]] - keys[order[count - 1]] : INFINITY;
    if (by == MOST_WANTED && run->problem->goal.which == RITZ_INTERVAL && order[0] > 0)
        *gap = smaller(*gap, r->values[order[0]] - r->values[order[0] - 1]);
    block x;
    TRY(found_reserve(&run->found, count, &x));
    TRY(reduction_vectors(r, order, block_view(x)));
    if (by != LARGEST_THETA)
        return RITZ_OK;
    for (int c = 0; c < count; c++)
        keys[c] = 1 / sqrt(r->values[order[c]]);
    return block_add_scaled_columns(x, keys, 0, x);
}

static double normwise_error(const eigen_run *run)
{
    return reduction_error(run->plan.dense_method, run->problem->space->global);
}

static ritz_status note_normwise(eigen_run *run)
{
    return monitor_note(
        run->monitor,
        "The values were judged against the rounding of the largest, which drowns none of them.");
}

/* Whether an error of ε‖A‖ is more than some value may have, and far more than its own rows could cause. A
 * value that may be zero goes by the smallest row. */
static bool drowns_values(const eigen_run *run, const double *values, double norm)
{
    double smallest = INFINITY;
    for (int64_t i = 0; i < run->problem->space->global; i++)
        smallest =
            smaller(smallest, fabs(values[i]) > ROUNDING * norm ? fabs(values[i]) : run->problem->least_row);
    return norm > EVEN_ROWS * run->problem->least_row &&
           DBL_EPSILON * norm > run->problem->tolerance * smallest;
}

static ritz_status judge_normwise(eigen_run *run, const double *values, double norm, int *passed)
{
    const char *phase = monitor_enter(run->monitor, "verify");
    TRY(verify_measure_whole(&run->found, values, norm));
    for (*passed = 0; *passed < run->problem->goal.count; ++*passed) {
        pair *p = &run->found.pairs[*passed];
        p->floor = normwise_error(run) * norm;
        if (!verify_passes(&run->found, p))
            break;
    }
    monitor_enter(run->monitor, phase);
    return *passed == run->problem->goal.count ? note_normwise(run) : RITZ_OK;
}

/* Pairs that pass are still the wrong ones, if the reduction's error has changed the ranking. */
static bool ranking_holds(const eigen_run *run, double norm, double gap)
{
    const pair *last = &run->found.pairs[run->problem->goal.count - 1];
    return gap > 2 * normwise_error(run) * norm || norm <= EVEN_ROWS * run->problem->least_row ||
           DBL_EPSILON * norm <= run->problem->tolerance * last->scale;
}

static ritz_status reduce_directly(scope *s, eigen_run *run, reduction *r, bool *definite)
{
    const eigenproblem *p = run->problem;
    if (p->space->group)
        return reduce_shared(s, run, p->goal.which == RITZ_SMALLEST ? p->goal.count : p->space->global, r,
                             definite);
    TRY(create(s, run, run->problem->mass, r));
    TRY(form(run->problem, 1, 0, r->a));
    if (r->u.data)
        TRY(form(run->problem, 0, 1, r->u));
    return reduction_solve(r, true, definite);
}

typedef struct {
    int passed;
    bool was_refined;
} tally;

static ritz_status refine_all(eigen_run *run, scope *reduction_memory, const reduction *r, tally *t)
{
    double gap = 0;
    run->found.locked.size = 0;
    TRY(extract(run, r, SMALLEST_SIZE, (int)run->problem->space->global, &gap));
    scope_close(reduction_memory);
    TRY(refine_spectrum(&run->found));
    *t = (tally){run->found.locked.size, true};
    return RITZ_OK;
}

static ritz_status solve_refined(eigen_run *run, tally *t)
{
    LOCAL_SCOPE(temporary);
    reduction r;
    bool definite = false;
    TRY(reduce_directly(&temporary, run, &r, &definite));
    return definite ? refine_all(run, &temporary, &r, t) : RITZ_OK;
}

static ritz_status solve_direct(eigen_run *run, tally *t)
{
    int *passed = &t->passed;
    LOCAL_SCOPE(temporary);
    reduction r;
    bool definite = false;
    double gap = 0;
    TRY(reduce_directly(&temporary, run, &r, &definite));
    if (!definite)
        return RITZ_OK;
    const double norm = larger(-r.values[0], r.values[run->problem->space->global - 1]);
    const bool is_normwise = run->problem->goal.which == RITZ_ALL && !run->problem->mass;
    if (is_normwise && drowns_values(run, r.values, norm))
        return run->problem->space->group ? RITZ_OK : refine_all(run, &temporary, &r, t);
    TRY(extract(run, &r, MOST_WANTED, run->problem->goal.count, &gap));
    TRY(backend_synchronize(run->problem->space->backend)); /* or its time would count as verifying */
    reduction_release(&r);
    TRY(is_normwise ? judge_normwise(run, r.values, norm, passed)
                    : polish_candidates(&run->found, NULL, run->problem->goal.count, passed));
    /* Orthogonality to vectors that are right only against ‖K‖ would spoil the low modes, so none is kept. */
    if (*passed < run->problem->goal.count || !ranking_holds(run, norm, gap))
        *passed = 0;
    return RITZ_OK;
}

/* Returns how many of the largest θ are resolved, up to the number wanted. */
static ritz_status reduce_inverted(eigen_run *run, const transform *t, reduction *r, int *resolved)
{
    bool definite = false;
    const double *top = r->values + r->a.rows - 1;
    TRY(form(run->problem, 0, 1, r->a));
    TRY(form(run->problem, 1, -t->shift, r->u));
    TRY(reduction_solve(r, true, &definite));
    for (*resolved = 0;
         definite && *resolved < run->problem->goal.count && top[-*resolved] > resolvable_ratio * *top;)
        ++*resolved;
    return RITZ_OK;
}

/* M x = θ (K − σM) x, where the lowest modes are the largest θ and so the most accurate. */
static ritz_status solve_inverted(eigen_run *run, int *passed)
{
    LOCAL_SCOPE(temporary);
    transform t;
    reduction r;
    int resolved = 0;
    TRY(transform_beyond(&run->pencil, LOW_END, &t));
    if (!t.definite)
        return RITZ_OK;
    TRY(create(&temporary, run, true, &r));
    TRY(reduce_inverted(run, &t, &r, &resolved));
    const double top = resolved > 0 ? r.values[r.a.rows - 1] : 0;
    if (resolved > 0 && resolved < run->problem->goal.count) {
        /* Rigid-body modes right by the shift dwarf the rest, so step back. */
        const double last = larger(r.values[r.a.rows - run->problem->goal.count], ROUNDING * top);
        TRY(transform_at(&run->pencil,
                         t.shift - 10 * resolvable_ratio * fmin(1 / last, 100 * run->problem->typical_row),
                         LOW_END, &t));
        TRY(reduce_inverted(run, &t, &r, &resolved));
    }
    if (resolved == 0)
        return RITZ_OK;
    double gap = 0;
    TRY(extract(run, &r, LARGEST_THETA, resolved, &gap));
    scope_close(&temporary);
    return polish_candidates(&run->found, &t, resolved, passed);
}

static void enter(eigen_run *run)
{
    monitor_enter(run->monitor, "reduce");
    run->record.method = run->problem->space->group                              ? "dense (ELPA)"
                         : run->plan.dense_method == RITZ_METHOD_JACOBI          ? "jacobi"
                         : run->plan.dense_method == RITZ_METHOD_DENSE           ? "dense"
                         : run->problem->options.method == RITZ_METHOD_TWO_STAGE ? "two-stage"
                                                                                 : "dense (two-stage)";
}

static bool may_refine(const eigen_run *run, tally t)
{
    const double bytes =
        6.0 * sizeof(scalar) * (double)run->problem->space->global * (double)run->problem->space->global;
    return t.passed < run->problem->goal.count && run->monitor->stop == RITZ_OK &&
           !run->problem->mass_is_singular && !t.was_refined &&
           row_space_require(run->problem->space, bytes, "refinement") == RITZ_OK;
}

/* For what a plain reduction has not resolved. */
static ritz_status mend(eigen_run *run, tally *t)
{
    const ritz_which which = run->problem->goal.which;
    if (which != RITZ_SMALLEST && may_refine(run, *t))
        TRY(solve_refined(run, t));
    if (t->passed == 0 && run->monitor->stop == RITZ_OK && problem_has_entries(run->problem) &&
        (which == RITZ_SMALLEST || which == RITZ_ALL))
        TRY(solve_inverted(run, &t->passed));
    return may_refine(run, *t) ? solve_refined(run, t) : RITZ_OK;
}

ritz_status dense_strategy(eigen_run *run)
{
    tally t = {0};
    run->found.locked.size = 0;
    run->record.searched = NULL;
    enter(run);
    if (!run->problem->mass_is_singular)
        TRY(solve_direct(run, &t));
    if (!run->problem->space->group)
        TRY(mend(run, &t));
    else if (t.passed < run->problem->goal.count)
        monitor_give_up(run->monitor, "a reduction does not resolve all values");
    run->found.locked.size = t.passed;
    run->pencil.engine = NULL;
    if (t.passed >= run->problem->goal.count)
        run->found.completeness = RITZ_COMPLETENESS_FULL;
    return RITZ_OK;
}

ritz_status dense_rescue_strategy(eigen_run *run)
{
    run->record.is_sliced = false;
    TRY(monitor_note(run->monitor, "The search did not converge, so the whole spectrum was computed."));
    TRY(dense_strategy(run));
    if (run_is_open(run))
        monitor_give_up(run->monitor, "rounding keeps the residuals above the tolerance");
    return RITZ_OK;
}

/* The trace and the squared Frobenius norm, which a similarity keeps. */
static ritz_status measure_invariants(backend *b, view a, long double *trace, long double *squares)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = a.rows;
    scalar *parts = NEW_ON(b, &temporary, scalar, 2 * n), *on_host = NEW(&temporary, scalar, 2 * n);
    TRY(temporary.status);
    TRY(KERNEL(b, add, 1, (view){a.data, n, 1, a.stride + 1}, 0, view_packed(parts, n, 1)));
    TRY(KERNEL(b, column_dots, a, a, parts + n));
    TRY(backend_download(b, parts, on_host, 2 * (size_t)n * sizeof *parts));
    for (int64_t i = 0; i < n; i++) {
        *trace += scalar_real(on_host[i]);
        *squares += scalar_real(on_host[n + i]);
    }
    return RITZ_OK;
}

static ritz_status measure_shared_invariants(const matrix *a, long double *trace, long double *squares)
{
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row parts[] = {matrix_row_at(a, i), matrix_coupling_at(a, i)};
        *trace += matrix_diagonal(a, i);
        for (int k = 0; k < LENGTH(parts); k++)
            for (int64_t p = 0; p < parts[k].count; p++)
                *squares += scalar_abs_squared(parts[k].values[p]);
    }
    double sums[] = {(double)*trace, (double)*squares};
    TRY(team_sum(matrix_team(a), sums, LENGTH(sums)));
    *trace = sums[0];
    *squares = sums[1];
    return RITZ_OK;
}

static ritz_status reduce_to_values(scope *s, eigen_run *run, reduction *r, long double *trace,
                                    long double *squares)
{
    const eigenproblem *p = run->problem;
    bool definite = false;
    if (p->space->group) {
        TRY(measure_shared_invariants(p->stored_stiffness->host, trace, squares));
        return reduce_shared(s, run, 0, r, &definite);
    }
    TRY(create(s, run, false, r));
    TRY(form(p, 1, 0, r->a));
    TRY(measure_invariants(p->space->backend, r->a, trace, squares));
    return reduction_solve(r, false, &definite);
}

ritz_status dense_values_strategy(eigen_run *run)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = run->problem->space->global;
    long double trace = 0, squares = 0, value_squares = 0;
    reduction r;
    enter(run);
    TRY(reduce_to_values(&temporary, run, &r, &trace, &squares));
    const double *values = r.values;
    if (run->monitor->stop != RITZ_OK && run->plan.dense_method == RITZ_METHOD_JACOBI)
        return RITZ_OK;
    for (int64_t i = 0; i < n; i++) {
        trace -= values[i];
        value_squares += values[i] * values[i];
    }
    const double norm = larger(-values[0], values[n - 1]);
    const double allowed = normwise_error(run) * norm * sqrt((double)n);
    if (!(fabsl(trace) <= allowed && fabsl(sqrtl(squares) - sqrtl(value_squares)) <= allowed))
        return FAIL(RITZ_LIBRARY_ERROR,
                    "the eigenvalues do not add up to the trace and the norm of the matrix");
    if (drowns_values(run, values, norm))
        return RITZ_OK;
    block none;
    run->found.lacks_vectors = true;
    TRY(found_reserve(&run->found, (int)n, &none));
    for (int64_t i = 0; i < n; i++)
        run->found.pairs[i] = (pair){.value = values[i], .bound = DBL_EPSILON * norm};
    run->found.locked.size = (int)n;
    run->found.completeness = RITZ_COMPLETENESS_FULL;
    return note_normwise(run);
}
