#include "eigen/strategies/general.h"

#include <string.h>

#include "eigen/problem/start.h"
#include "eigen/strategies/restoration.h"
#include "eigen/transform/general.h"

/* Ranges of D, as powers of two: from which on it is worth a search before any trouble shows, and a try. */
enum { CLEAR_DRIFT = 16, LEAST_DRIFT = 3 };

/* Flops of inverse iteration for each entry of the matrix, past which a second search is the cheaper hope. */
static const double costly_mending = 3e6;

typedef struct {
    eigen_run *run;
    bool dense, tried_as_given, tried_balanced;
} attempts;

static ritz_status search(scope *s, const attempts *t, const eigenproblem *p, trial *found)
{
    *found = (trial){0};
    return (t->dense ? general_dense : general_arnoldi)(s, t->run, p, found);
}

static void remark(eigen_run *run, const trial *t, const balance *b)
{
    const eigenproblem *p = run->problem;
    found_set *found = &run->found;
    double worst = 0;
    for (int i = 0; i < found->locked.size; i++)
        if (found->pairs[i].condition > FAR_FROM_NORMAL)
            worst = larger(worst, found->pairs[i].error / larger(found->pairs[i].scale, t->radius));
    memset((void *)found->remarks, 0, sizeof found->remarks);
    if (b)
        found->remarks[0] = scope_format(
            run->memory, "It was balanced by a diagonal similarity that spans 1e%.0f%s.%s",
            b->range * log10(2), b->has_couplings ? ", and split into its irreducible blocks" : "",
            p->options.values_only ? " The residuals are those of the balanced matrix." : "");
    if (t->is_of_finite_values && t->count < p->goal.count)
        found->remarks[1] = "The mass matrix is singular, and the infinite eigenvalues are left out.";
    if (found->locked.size > p->goal.count)
        found->remarks[1] = "One more value than was asked for keeps a conjugate pair whole.";
    if (worst > p->tolerance)
        found->remarks[2] = scope_format(
            run->memory, "The matrix is far from normal, so values may be wrong by %.0e of their size.",
            fmin(1, worst));
    if (t->needed_norm_floor)
        found->remarks[3] =
            found->lacks_vectors
                ? "Without vectors, the values were checked by the traces of the matrix and its square."
                : "Some residuals are small only against the norm of the matrix, as a whole spectrum's are.";
}

static const char *explain(const eigen_run *run, const trial *t)
{
    const pair *p = trial_first_in_doubt(t);
    const int exponent = problem_value_exponent(run->problem);
    if (!p)
        return t->cause;
    return scope_format(
        run->memory,
        "the matrix is so far from normal that small residuals prove nothing: the value found at "
        "%.4g%+.4gi has a condition of %.0e or more, and rounding alone moves it",
        ldexp(p->value, exponent), ldexp(p->imaginary, exponent), p->condition);
}

ritz_status general_refuse_infinite(const eigenproblem *p, int finite)
{
    if (p->goal.which != RITZ_NEAREST)
        return FAIL(RITZ_BAD_INPUT, SINGULAR_MASS);
    return FAIL(RITZ_BAD_INPUT,
                "k is %d, but only %d eigenvalues are finite, since the mass matrix is singular",
                p->goal.count, finite);
}

static void go_back(eigen_run *run, method_record before)
{
    run->record.method = before.method;
    run->record.engine = before.engine;
}

/* Its pairs replace the found ones, unless they are fewer. Then the record goes back to what it was `before`.
 * The balance is null if it had none. */
static ritz_status offer(eigen_run *run, const trial *t, const balance *b, method_record before)
{
    const int finite = trial_finite(t);
    if (finite < t->count && trial_passed(t) >= finite && run_is_open(run) && !t->is_of_finite_values)
        return general_refuse_infinite(run->problem, finite);
    if (run->found.completeness != RITZ_COMPLETENESS_NONE ||
        (!trial_succeeded(t) && trial_passed(t) < run->found.locked.size)) {
        go_back(run, before);
        return RITZ_OK;
    }
    TRY(trial_lock(t, &run->found));
    if (trial_succeeded(t))
        run->found.completeness = t->is_of_whole_spectrum                     ? RITZ_COMPLETENESS_FULL
                                  : run->problem->options.waives_completeness ? RITZ_COMPLETENESS_WAIVED
                                                                              : RITZ_COMPLETENESS_PROBE;
    remark(run, t, b);
    run->shortfall = explain(run, t);
    return run->memory->status;
}

static ritz_status conclude(eigen_run *run)
{
    if (run_is_open(run))
        monitor_give_up(run->monitor, run->shortfall ? run->shortfall : "no search converged");
    return RITZ_OK;
}

static ritz_status mend(eigen_run *run, trial *found)
{
    LOCAL_SCOPE(temporary);
    restoration r;
    double flops = 0;
    if (trial_succeeded(found) || !found->complete || found->found.lacks_vectors ||
        !run->facts.has_host_entries || run->problem->space->group)
        return RITZ_OK;
    TRY(restoration_start(&temporary, run, found, &r));
    TRY(restoration_flops(&r, &flops));
    return flops > 0 && flops <= costly_mending * (double)run->facts.entries ? restoration_mend(&r) : RITZ_OK;
}

static ritz_status try_as_given(attempts *t)
{
    LOCAL_SCOPE(memory);
    eigen_run *run = t->run;
    trial found;
    if (t->tried_as_given || !run_is_open(run))
        return RITZ_OK;
    t->tried_as_given = true;
    const method_record before = run->record;
    const ritz_status status = search(&memory, t, run->problem, &found);
    /* Far from normality the inverse can overflow. */
    if (status == RITZ_BAD_INPUT && run->balance->a && !run->problem->mass &&
        run->record.factorizations > before.factorizations)
        found = (trial){.cause = "the matrix is so far from normal that its shifted inverse overflows"};
    else
        TRY(status);
    TRY(mend(run, &found));
    return offer(run, &found, NULL, before);
}

static ritz_status search_balanced(scope *s, const attempts *t, trial *found)
{
    LOCAL_SCOPE(temporary);
    const balance *b = t->run->balance;
    const product_counts products =
        plan_products(&t->run->facts, t->dense ? RITZ_METHOD_DENSE : RITZ_METHOD_ARNOLDI);
    eigenproblem q = *t->run->problem;
    matrix *balanced = NULL, *mass = NULL;
    TRY(balance_apply(&temporary, b, q.stored_stiffness->host, &balanced));
    if (q.mass)
        TRY(balance_apply(&temporary, b, q.stored_mass->host, &mass));
    TRY(problem_take_general(&temporary, t->run->monitor, balanced, mass, &q));
    TRY(problem_tune(&temporary, &q, products.width, products.stiffness, 0));
    q.goal.shift = ldexp(q.goal.shift, -problem_value_exponent(&q));
    q.goal.imaginary_shift = ldexp(q.goal.imaginary_shift, -problem_value_exponent(&q));
    q.options.start = NULL; /* it lies in the user's coordinates */
    TRY(search(s, t, &q, found));
    trial_scale(found, problem_value_exponent(&q));
    found->found.problem = t->run->problem;
    return RITZ_OK;
}

/* `before` becomes the record of whichever search has given the found pairs. */
static ritz_status restore(attempts *t, trial *found, method_record *before)
{
    LOCAL_SCOPE(temporary);
    eigen_run *run = t->run;
    restoration r;
    double flops = 0;
    TRY(restoration_start(&temporary, run, found, &r));
    TRY(restoration_unbalance(&r, run->balance));
    TRY(restoration_flops(&r, &flops));
    if (flops > costly_mending * (double)matrix_entries(run->balance->a)) {
        const method_record own = run->record;
        go_back(run, *before);
        TRY(try_as_given(t));
        *before = run->record;
        go_back(run, own);
    }
    return flops > 0 && isfinite(flops) && run_is_open(run) ? restoration_mend(&r) : RITZ_OK;
}

static ritz_status try_balanced(attempts *t, double least_range)
{
    LOCAL_SCOPE(memory);
    eigen_run *run = t->run;
    balance *b = run->balance;
    trial found;
    if (!b->a || !run_is_open(run))
        return RITZ_OK;
    TRY(balance_optimize(run->monitor, run->problem->space->backend, b));
    if (b->range < least_range && !(b->has_couplings && t->tried_as_given))
        return RITZ_OK;
    method_record before = run->record;
    TRY(search_balanced(&memory, t, &found));
    if (trial_succeeded(&found))
        found.cause = "the values were found on the balanced matrix, but float64 cannot hold their vectors";
    if (!run->problem->options.values_only && found.count > 0)
        TRY(restore(t, &found, &before));
    t->tried_balanced = true;
    return offer(run, &found, b, before);
}

/* The balance has no matrix if there can be none. */
static ritz_status survey(eigen_run *run)
{
    const eigenproblem *p = run->problem;
    run->balance = NEW_ZEROS(run->memory, balance, 1);
    TRY(run->memory->status);
    if (!run->facts.has_host_entries || p->space->group || p->shifted_inverse || p->options.mass_inverse ||
        p->damping || start_confines(&p->options))
        return RITZ_OK;
    if (!p->mass)
        return balance_survey(run->memory, p->stored_stiffness->host, run->balance);
    matrix *both = NULL; /* the mass adds little but its pattern */
    TRY(matrix_add(run->memory, p->stored_stiffness->host, 1e-8 * M_LN2 * p->least_row, p->stored_mass->host,
                   &both));
    return balance_survey(run->memory, both, run->balance);
}

/* Balancing is not always for the better, so whichever form comes first, the other follows if it fails. */
static ritz_status try_both_forms(eigen_run *run, bool dense)
{
    attempts t = {.run = run, .dense = dense};
    if (!run->balance)
        TRY(survey(run));
    const double drift = run->balance->is_optimal ? LEAST_DRIFT : CLEAR_DRIFT;
    if (run->balance->range >= drift)
        TRY(try_balanced(&t, drift));
    TRY(try_as_given(&t));
    if (!t.tried_balanced)
        TRY(try_balanced(&t, LEAST_DRIFT));
    return conclude(run);
}

ritz_status general_arnoldi_strategy(eigen_run *run)
{
    return try_both_forms(run, false);
}

ritz_status general_dense_strategy(eigen_run *run)
{
    return try_both_forms(run, true);
}

ritz_status general_edge_strategy(eigen_run *run)
{
    LOCAL_SCOPE(memory);
    const method_record before = run->record;
    trial found = {0};
    const ritz_status status = general_near_edge(&memory, run, run->problem, &found);
    if (status != RITZ_NO_MEMORY && status != RITZ_BAD_INPUT)
        TRY(status);
    if (status != RITZ_OK || !trial_succeeded(&found)) {
        go_back(run, before);
        return conclude(run);
    }
    TRY(offer(run, &found, NULL, before));
    return monitor_note(run->monitor,
                        "Arnoldi did not converge, so shift-invert searched the edge of the spectrum.");
}

ritz_status general_rescue_strategy(eigen_run *run)
{
    TRY(monitor_note(run->monitor, "Arnoldi did not converge, so the whole spectrum was computed."));
    const ritz_status status = try_both_forms(run, true);
    /* Where rows differ by many decades, QZ can take a pencil for singular although it has been factorized.
     */
    return status == RITZ_BAD_INPUT && run->found.locked.size > 0 ? conclude(run) : status;
}
