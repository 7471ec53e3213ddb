#include "eigen/strategies/strategies.h"

ritz_status run_create(scope *s, monitor *m, const eigenproblem *p, eigen_run *run)
{
    *run = (eigen_run){.problem = p, .monitor = m, .memory = s, .pencil = pencil_of(s, m, p)};
    m->wanted = p->goal.count;
    return found_create(s, m, p, &run->found);
}

static ritz_status measure_factor(eigen_run *run)
{
    plan_facts *f = &run->facts;
    const factor_cost *cost = &f->factor.cost;
    const char *phase = monitor_enter(run->monitor, "order");
    TRY(pencil_prepare_factor(&run->pencil));
    TRY(factor_estimate(run->pencil.factor, &f->factor.cost));
    monitor_enter(run->monitor, phase);
    f->factor.is_measured = true;
    return row_space_fits(run->problem->space, cost->backend_bytes, cost->host_bytes, &f->factor.fits);
}

ritz_status run_measure(eigen_run *run, plan_need need)
{
    if (need == NEEDS_SEPARATOR)
        return facts_measure_separator(run->problem, &run->facts);
    return need == NEEDS_FACTOR_COST ? measure_factor(run) : RITZ_OK;
}

ritz_status run_advise(eigen_run *run, double seconds_left, plan_advice *advice)
{
    const plan_facts *f = &run->facts;
    if (f->may_factorize && f->storage == STORED_SPARSE && f->separator == 0)
        TRY(run_measure(run, NEEDS_SEPARATOR));
    *advice = plan_review(f, &run->plan, seconds_left);
    return RITZ_OK;
}

ritz_status run_review(eigen_run *run, double seconds_left, bool *turns_to_inverse)
{
    plan_advice advice = GO_ON;
    TRY(run_advise(run, seconds_left, &advice));
    if (advice == MEASURE_FACTOR) {
        TRY(measure_factor(run));
        TRY(run_advise(run, seconds_left, &advice));
    }
    *turns_to_inverse = advice == TURN_TO_INVERSE;
    return RITZ_OK;
}

double run_first_review(const eigen_run *run)
{
    enum { FIRST_REVIEW_STEPS = 100 };
    const plan_facts *f = &run->facts;
    const double ordering = f->storage == STORED_SPARSE
                                ? factor_ordering_seconds(f->machine, (double)f->order, (double)f->entries)
                                : 0;
    return f->may_factorize ? larger(FIRST_REVIEW_STEPS * plan_step_seconds(f, 0), 3.5 * ordering) : INFINITY;
}
