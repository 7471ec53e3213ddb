#include "eigen/strategies/general.h"

#include "eigen/strategies/unbalance.h"

/* Ranges of D, as powers of two: from which on it is worth a search before any trouble shows, and a try. */
enum { CLEAR_DRIFT = 16, LEAST_DRIFT = 3 };

/* Flops of inverse iteration for each entry of the matrix, past which a second search is the cheaper hope. */
static const double costly_mending = 3e6;

typedef struct {
    eigen_run *run;
    bool dense, tried_as_given, tried_balanced;
} attempts;

static ritz_status search(scope *s, const attempts *t, const eigenproblem *p, general_pairs *found)
{
    *found = (general_pairs){0};
    return (t->dense ? general_dense : general_arnoldi)(s, t->run, p, found);
}

/* They replace the best so far, unless they are worse. */
static void offer(eigen_run *run, scope *memory, general_pairs found)
{
    general_pairs *best = &run->found.general;
    found.method = run->record.method;
    found.engine = run->record.engine;
    general_keep_better(run->found.general_memory, best, memory, &found);
    run->record.method = best->method;
    run->record.engine = best->engine;
    if (general_succeeded(best))
        run->found.completeness =
            best->is_of_whole_spectrum ? RITZ_COMPLETENESS_FULL : RITZ_COMPLETENESS_PROBE;
}

static ritz_status try_as_given(attempts *t)
{
    LOCAL_SCOPE(memory);
    eigen_run *run = t->run;
    general_pairs found;
    if (t->tried_as_given || !run_is_open(run))
        return RITZ_OK;
    t->tried_as_given = true;
    const int64_t factorizations = run->record.factorizations;
    const ritz_status status = search(&memory, t, run->problem, &found);
    /* Far from normality the inverse can overflow. */
    if (status == RITZ_BAD_INPUT && run->balance->a && run->record.factorizations > factorizations)
        found =
            (general_pairs){.cause = "the matrix is so far from normal that its shifted inverse overflows"};
    else
        TRY(status);
    offer(run, &memory, found);
    return RITZ_OK;
}

static ritz_status search_balanced(scope *s, const attempts *t, general_pairs *found)
{
    LOCAL_SCOPE(temporary);
    const balance *b = t->run->balance;
    const product_counts products =
        plan_products(&t->run->facts, t->dense ? RITZ_METHOD_DENSE : RITZ_METHOD_ARNOLDI);
    eigenproblem q = *t->run->problem;
    matrix *balanced = NULL;
    TRY(balance_apply(&temporary, b, &balanced));
    TRY(problem_take_general(&temporary, balanced, &q));
    TRY(problem_tune(&temporary, &q, products.width, products.stiffness, 0));
    q.goal.shift = ldexp(q.goal.shift, -q.stiffness_exponent);
    TRY(search(s, t, &q, found));
    general_pairs_scale(found, q.stiffness_exponent);
    found->was_balanced = true;
    found->was_split = b->has_couplings;
    found->balance_decades = b->range * log10(2);
    return RITZ_OK;
}

static ritz_status restore(attempts *t, general_pairs *found)
{
    LOCAL_SCOPE(temporary);
    restoration r;
    double flops = 0;
    TRY(restoration_start(&temporary, t->run, t->run->balance, found, &r));
    TRY(restoration_flops(&r, &flops));
    const method_record own = t->run->record;
    if (flops > costly_mending * (double)matrix_entries(t->run->balance->a))
        TRY(try_as_given(t));
    t->run->record.method = own.method;
    t->run->record.engine = own.engine;
    return flops > 0 && isfinite(flops) && run_is_open(t->run) ? restoration_mend(&r) : RITZ_OK;
}

static ritz_status try_balanced(attempts *t, double least_range)
{
    LOCAL_SCOPE(memory);
    eigen_run *run = t->run;
    balance *b = run->balance;
    general_pairs found;
    if (!b->a || !run_is_open(run))
        return RITZ_OK;
    TRY(balance_optimize(run->monitor, run->problem->space->backend, b));
    if (b->range < least_range && !(b->has_couplings && t->tried_as_given))
        return RITZ_OK;
    TRY(search_balanced(&memory, t, &found));
    if (general_succeeded(&found))
        found.cause = "the values were found on the balanced matrix, but float64 cannot hold their vectors";
    if (!run->problem->options.values_only && found.count > 0)
        TRY(restore(t, &found));
    offer(run, &memory, found);
    t->tried_balanced = true;
    return RITZ_OK;
}

/* The balance has no matrix if there can be none. */
static ritz_status survey(eigen_run *run)
{
    const eigenproblem *p = run->problem;
    run->balance = NEW_ZEROS(run->memory, balance, 1);
    TRY(run->memory->status);
    if (!run->facts.has_host_entries || p->space->group || p->shifted_inverse)
        return RITZ_OK;
    return balance_survey(run->memory, p->stored_stiffness->host, run->balance);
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
    return t.tried_balanced ? RITZ_OK : try_balanced(&t, LEAST_DRIFT);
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
    general_pairs found = {0};
    const ritz_status status = general_near_edge(&memory, run, run->problem, &found);
    if (status != RITZ_OK || !general_succeeded(&found)) {
        run->record.engine = run->found.general.engine;
        return status == RITZ_NO_MEMORY || status == RITZ_BAD_INPUT ? RITZ_OK : status;
    }
    offer(run, &memory, found);
    return monitor_note(run->monitor,
                        "Arnoldi did not converge, so shift-invert searched the edge of the spectrum.");
}

ritz_status general_rescue_strategy(eigen_run *run)
{
    TRY(monitor_note(run->monitor, "Arnoldi did not converge, so the whole spectrum was computed."));
    return try_both_forms(run, true);
}
