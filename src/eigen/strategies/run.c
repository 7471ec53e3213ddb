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
    factor_cost cost;
    const char *phase = monitor_enter(run->monitor, "order");
    TRY(pencil_prepare_factor(&run->pencil));
    TRY(factor_estimate(run->pencil.factor, &cost));
    monitor_enter(run->monitor, phase);
    f->factor.is_measured = true;
    f->factor.is_on_host = cost.host_bytes > 0;
    f->factor.flops = cost.flops;
    return row_space_fits(run->problem->space, cost.backend_bytes + plan_bytes(f, RITZ_METHOD_SHIFT_INVERT),
                          cost.host_bytes, &f->factor.fits);
}

ritz_status run_measure(eigen_run *run, plan_need need)
{
    if (need == NEEDS_SEPARATOR)
        return facts_measure_separator(run->problem, &run->facts);
    return need == NEEDS_FACTOR_COST ? measure_factor(run) : RITZ_OK;
}
