/* The road of every eigenproblem: pose, plan, solve and verify, report. */
#include "eigen/eigen.h"

#include "base/interrupt.h"
#include "base/memory.h"
#include "eigen/problem/callbacks.h"
#include "eigen/problem/empty_rows.h"
#include "eigen/problem/request.h"
#include "eigen/strategies/strategies.h"

/* A problem is first tried as it is given: with callbacks as they are, a general matrix left on its device,
 * and empty rows set aside. If that falls short, it is tried again with all of its entries. */
typedef enum { AS_GIVEN, WITH_ENTRIES } attempt;

/* ---- 1. Pose: check and scale the matrices, and count an interval. Then the problem is fixed. ---- */

static ritz_status pose(eigen_run *run, attempt which, eigenproblem *p)
{
    monitor_enter(run->monitor, "prepare");
    if (which == WITH_ENTRIES && request_can_form(p->given_stiffness, p->given_mass, &p->options))
        TRY(callbacks_form(run->memory, run->monitor, p));
    return run_pose(run, which == WITH_ENTRIES, p);
}

/* ---- 2. Plan: run_make_plan chooses the strategies, and lays the matrices out for the first. ---- */

/* ---- 3. Solve and verify: run the strategies in turn, until one shows the answer to be complete. ---- */

static ritz_status follow_plan(eigen_run *run)
{
    static ritz_status (*const strategies[])(eigen_run *) = {
        [DENSE_VALUES] = dense_values_strategy,
        [DENSE] = dense_strategy,
        [PLAIN_LANCZOS] = few_values_strategy,
        [FILTER] = filter_strategy,
        [LOBPCG] = lobpcg_strategy,
        [INTERVAL] = interval_strategy,
        [RESUME] = resume_strategy,
        [SLICES] = slices_strategy,
        [SEARCH] = search_strategy,
        [DENSE_RESCUE] = dense_rescue_strategy,
        [GENERAL_DENSE] = general_dense_strategy,
        [GENERAL_ARNOLDI] = general_arnoldi_strategy,
        [GENERAL_EDGE] = general_edge_strategy,
        [GENERAL_RESCUE] = general_rescue_strategy,
    };
    for (const strategy *next = run->plan.strategies;
         *next && run->found.completeness == RITZ_COMPLETENESS_NONE && monitor_resume(run->monitor); next++)
        TRY(strategies[*next](run));
    return RITZ_OK;
}

/* With loads the count grows, and the pairs in hand stay. Only the last count is proven. */
static ritz_status follow_loads(eigen_run *run, eigenproblem *p)
{
    for (run->defers_proof = true;;) {
        int count = 0;
        TRY(follow_plan(run));
        if (run->found.completeness == RITZ_COMPLETENESS_NONE)
            return RITZ_OK;
        TRY(loads_count(run, &count));
        run->defers_proof = count > p->goal.count;
        run->monitor->wanted = run->facts.goal.count = p->goal.count = count;
        if (!run->defers_proof && run->found.completeness != RITZ_COMPLETENESS_WAIVED)
            return RITZ_OK;
        run->found.completeness = RITZ_COMPLETENESS_NONE;
        if (run->defers_proof)
            TRY(run_choose_plan(run));
        run->plan = plan_going_on(&run->plan, !run->defers_proof);
    }
}

/* ---- 4. Report: whatever has passed, also after an interruption. ---- */

static ritz_status finish(eigen_run *run, report *r)
{
    if (run->pencil.factor && factor_count(run->pencil.factor) > 0) {
        run->record.factor = factor_size(run->pencil.factor);
        run->record.factorizations += factor_count(run->pencil.factor);
        run->record.engine = run->pencil.engine;
    }
    return report_write(&run->found, &run->record, run->plan.reason, r);
}

static ritz_status run_steps(eigen_run *run, attempt which, eigenproblem *p, report *r)
{
    WITH_INTERRUPT(p->space->group ? NULL : monitor_wants_stop,
                   run->monitor); /* ranks must all ask at the same step */
    TRY(pose(run, which, p));
    TRY(run_make_plan(run));
    TRY(report_prepare(run->memory, p, r));
    if (run->plan.method == RITZ_METHOD_DENSE) /* which takes no steps */
        prefault_resume(r->mapping);
    else
        run->monitor->during_steps = r->mapping;
    return p->options.loads ? follow_loads(run, p) : follow_plan(run);
}

static bool should_try_again(const eigen_run *run, const ritz_eig_options *asked, ritz_status status,
                             const ritz_eig_result *result)
{
    const eigenproblem *p = run->problem;
    const bool fell_short = status == RITZ_NOT_CONVERGED && run->monitor->iterations < asked->max_iterations;
    const bool reached_the_plan = run->facts.order > 0;             /* only run_make_plan sets the facts */
    if (request_can_form(p->given_stiffness, p->given_mass, asked)) /* entries can be factorized */
        return fell_short || (status == RITZ_BAD_INPUT && reached_the_plan);
    if (p->structure == STRUCTURE_GENERAL && p->stored_stiffness && !run->facts.has_host_entries)
        return fell_short; /* on the host it can be balanced */
    return status == RITZ_OK && empty_rows_were_wanted(p, result);
}

static ritz_status try_once(backend *b, const matrix *stiffness, const matrix *mass,
                            const ritz_eig_options *o, attempt which, int64_t *iterations,
                            ritz_eig_result **result, bool *again)
{
    LOCAL_SCOPE(memory);
    const row_space space = row_space_of(b, stiffness);
    eigenproblem problem;
    eigen_run run;
    report r;
    monitor m = MONITOR_OF(b->profile, o);
    m.iterations = *iterations;
    if (which == AS_GIVEN && request_can_form(stiffness, mass, o))
        m.max_iterations =
            least(m.max_iterations, plan_callback_patience(o, space.global, memory_available()));
    problem_init(&problem, &space, stiffness, mass, o);
    if (which == AS_GIVEN)
        TRY(empty_rows_set_aside(&memory, &problem));
    TRY(run_create(&memory, &m, &problem, &run));
    TRY(report_create(space.global, &r));
    m.note_memory = &r.result->owned;
    ritz_status status = run_steps(&run, which, &problem, &r);
    if (status == RITZ_OK || status == RITZ_INTERRUPTED)
        status = finish(&run, &r);
    *again = which == AS_GIVEN && should_try_again(&run, o, status, &r.result->visible);
    /* Steps with a callback do not count against the matrix that replaces it. */
    *iterations = status == RITZ_NOT_CONVERGED && problem.stored_stiffness ? m.iterations : 0;
    scope_close(&memory);
    profile_enter(b->profile, NULL);
    if (status_has_result(status) && !*again)
        *result = &r.result->visible;
    else
        eigen_free_result(&r.result->visible);
    return status;
}

ritz_status eigen_solve(backend *b, const matrix *stiffness, const matrix *mass,
                        const ritz_eig_options *options, ritz_eig_result **result)
{
    const bool forms_at_once =
        request_can_form(stiffness, mass, options) && plan_forms_at_once(mass, options, stiffness->rows);
    bool again = false;
    int64_t spent = 0;
    *result = NULL;
    const ritz_status status = try_once(b, stiffness, mass, options, forms_at_once ? WITH_ENTRIES : AS_GIVEN,
                                        &spent, result, &again);
    return again ? try_once(b, stiffness, mass, options, WITH_ENTRIES, &spent, result, &again) : status;
}

ritz_status eigen_solve_operator(monitor *m, const linear_operator *op, bool favours_blocks,
                                 const ritz_eig_options *options, block x, int *count, bool *is_complete)
{
    LOCAL_SCOPE(memory);
    eigenproblem problem;
    eigen_run run;
    int32_t *order = NULL;
    problem_init(&problem, x.space, NULL, NULL, options);
    TRY(run_create(&memory, m, &problem, &run));
    TRY(problem_pose_operator(&memory, m, op, &problem));
    problem.favours_blocks = favours_blocks;
    TRY(run_make_plan(&run));
    TRY(follow_plan(&run));
    TRY(found_rank(&run.found, &memory, &order));
    *count = (int)least(run.found.locked.size, x.width);
    *is_complete = run.found.completeness != RITZ_COMPLETENESS_NONE;
    return block_gather(basis_vectors(&run.found.locked), order, block_columns(x, 0, *count));
}
