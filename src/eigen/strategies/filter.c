#include "eigen/solvers/subspace.h"
#include "eigen/strategies/strategies.h"
#include "eigen/verify/verify.h"

/* A dense matrix is filtered on tensor cores, of which the rates know nothing. */
enum { MOST_DENSE_DEGREE = 1000 };

typedef struct {
    eigen_run *run;
    double foreseen; /* seconds, as of the latest pass */
} watch;

static ritz_status gives_way(void *state, double products_left, bool *yields)
{
    watch *w = state;
    const plan_facts *f = &w->run->facts;
    w->foreseen = products_left * plan_product_seconds(f);
    *yields = f->method == RITZ_METHOD_AUTO && products_left > MOST_DENSE_DEGREE * plan_filter(f).vectors;
    return f->storage == STORED_DENSE ? RITZ_OK : run_review(w->run, w->foreseen, yields);
}

/* A count that was not asked for is left out if its factor does not fit after all. */
static ritz_status needs_probe(void *state, bool *probes)
{
    eigen_run *run = ((watch *)state)->run;
    if (run->plan.counts && !run->facts.certify) {
        TRY(run_measure(run, NEEDS_FACTOR_COST));
        run->plan.counts = run->facts.factor.fits;
    }
    *probes = !run->plan.counts;
    return RITZ_OK;
}

static ritz_status iterate(watch *w, subspace_outcome *outcome)
{
    LOCAL_SCOPE(temporary);
    eigen_run *run = w->run;
    const eigenproblem *p = run->problem;
    const filter_shape shape = plan_filter(&run->facts);
    filter f;
    block x;
    monitor_enter(run->monitor, "filter");
    TRY(found_reserve(&run->found, shape.vectors, &x));
    TRY(filter_create(&temporary, run->monitor, p, shape.chunk, &f));
    return subspace_solve(&f, (subspace_request){p->goal.count, p->tolerance, gives_way, needs_probe, w}, x,
                          outcome);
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
    watch w = {.run = run};
    TRY(iterate(&w, &outcome));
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
    bool inverts = run->facts.may_factorize && run->plan.counts &&
                   (passed == wanted || run->facts.storage == STORED_DENSE);
    if (!inverts)
        TRY(run_review(run, larger(w.foreseen, (passed < wanted ? 3 : 1) * run->plan.expected.filter),
                       &inverts));
    run->plan.method = inverts ? RITZ_METHOD_SHIFT_INVERT : RITZ_METHOD_LANCZOS;
    return RITZ_OK;
}
