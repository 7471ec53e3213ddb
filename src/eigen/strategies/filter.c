#include "eigen/solvers/subspace.h"
#include "eigen/strategies/strategies.h"
#include "eigen/verify/verify.h"

static ritz_status iterate(eigen_run *run, subspace_outcome *outcome)
{
    LOCAL_SCOPE(temporary);
    const eigenproblem *p = run->problem;
    const filter_shape shape = plan_filter(&run->facts);
    filter f;
    block x;
    monitor_enter(run->monitor, "filter");
    TRY(found_reserve(&run->found, shape.vectors, &x));
    TRY(filter_create(&temporary, run->monitor, p, shape.chunk, &f));
    return subspace_solve(
        &f, (subspace_request){p->goal.count, p->tolerance, run->plan.filter_budget, !run->plan.counts}, x,
        outcome);
}

static ritz_status plan_search(eigen_run *run)
{
    TRY(run_measure(run, plan_after_filter(&run->facts, run->plan).need));
    run->plan = plan_after_filter(&run->facts, run->plan);
    return RITZ_OK;
}

ritz_status filter_strategy(eigen_run *run)
{
    const int wanted = run->problem->goal.count;
    subspace_outcome outcome;
    int passed = 0;
    if (run->plan.counts) {
        TRY(pencil_prepare_factor(&run->pencil));
        TRY(factor_prefetch(run->pencil.factor));
    }
    TRY(iterate(run, &outcome));
    if (outcome.converged > 0)
        TRY(polish_candidates(&run->found, NULL, outcome.converged, &passed));
    run->found.locked.size += passed;
    run->record.method = "chebyshev";
    if (passed == wanted && outcome.is_clear)
        run->found.completeness = RITZ_COMPLETENESS_PROBE;
    if (!run_is_open(run))
        return RITZ_OK;
    if (passed == 0 && run->problem->options.method == RITZ_METHOD_AUTO)
        run->record.method = NULL;
    if (passed < wanted)
        TRY(monitor_note(run->monitor, "The filter %s, so Lanczos took over.",
                         outcome.stall ? outcome.stall : "could not meet the residual test"));
    return plan_search(run);
}
