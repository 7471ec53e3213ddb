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

ritz_status run_pose(eigen_run *run, bool wants_entries, eigenproblem *p)
{
    const plan_facts sizes = facts_of(p);
    TRY(row_space_require(p->space, plan_bytes_of_any_method(&sizes), "this problem"));
    /* What a factor must leave free. The plan sets it again, once the storage is known. */
    run->pencil.solver_bytes = plan_bytes_with_short_basis(&sizes, RITZ_METHOD_SHIFT_INVERT);
    TRY(problem_pose(run->memory, run->monitor, wants_entries || plan_reads_entries(&sizes), p));
    TRY(pencil_hold_null_space(&run->pencil, p));
    TRY(pencil_survey_definite_mass(&run->pencil, p));
    return p->goal.which == RITZ_INTERVAL ? interval_count(run, p) : RITZ_OK;
}

ritz_status run_choose_plan(eigen_run *run)
{
    for (run->plan = plan_choose(&run->facts); run->plan.need; run->plan = plan_choose(&run->facts))
        TRY(run_measure(run, run->plan.need));
    return run->plan.refusal ? FAIL(RITZ_BAD_INPUT, "%s", run->plan.refusal) : RITZ_OK;
}

ritz_status run_make_plan(eigen_run *run)
{
    const eigenproblem *p = run->problem;
    run->facts = facts_of(p);
    TRY(facts_measure_memory(p, &run->facts));
    run->pencil.solver_bytes = plan_bytes_with_short_basis(&run->facts, RITZ_METHOD_SHIFT_INVERT);
    TRY(run_choose_plan(run));
    TRY(row_space_require(p->space, plan_first_bytes(&run->facts, &run->plan), "this problem"));
    const product_counts products = plan_first_products(&run->facts, &run->plan);
    return problem_tune(run->memory, p, products.width, products.stiffness, products.mass);
}
