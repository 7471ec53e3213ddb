/* LOBPCG, and rounds of it from fresh vectors until one finds nothing more. */
#include "eigen/problem/start.h"
#include "eigen/solvers/lobpcg.h"
#include "eigen/strategies/strategies.h"
#include "eigen/transform/preconditioner.h"
#include "eigen/verify/count.h"
#include "eigen/verify/verify.h"
#include "vectors/orthonormalize.h"

enum { PROBE_WIDTH = 3 };

typedef struct {
    eigen_run *run;
    lobpcg_request request;
    basis locked; /* the user's constraints, and then the found vectors */
    int constraints;
    double *shown; /* room for the values and the residuals that progress is told of */
} rounds;

/* ‖Kx − λMx‖ of the user's matrices is ours times 2 to this. */
static int residual_exponent(const eigenproblem *p)
{
    return p->stiffness_exponent - p->mass_exponent / 2;
}

static void watch(void *state, const double *values, const double *residuals)
{
    const rounds *r = state;
    const eigenproblem *p = r->run->problem;
    monitor *m = r->run->monitor;
    const int count = r->request.wanted;
    if (count == 0)
        return;
    for (int c = 0; c < count; c++) {
        r->shown[c] = ldexp(values[c], problem_value_exponent(p));
        r->shown[count + c] = ldexp(residuals[c], residual_exponent(p));
    }
    m->values = r->shown;
    m->residuals = r->shown + count;
    monitor_poll(m);
    m->values = m->residuals = NULL;
}

static ritz_status lock_constraints(scope *s, rounds *r)
{
    LOCAL_SCOPE(temporary);
    const eigenproblem *p = r->run->problem;
    const int count = p->options.constraints ? (int)p->options.constraint_count : 0;
    const basis none = {0};
    orthonormalizer o;
    TRY(basis_create(s, p->space, count, &r->locked));
    if (count == 0)
        return RITZ_OK;
    scalar *triangle = NEW(&temporary, scalar, (int64_t)count * count);
    TRY(orthonormalizer_create(&temporary, p->mass, &none, &r->locked, count, &o));
    TRY(block_upload((const scalar *)p->options.constraints, o.x));
    return orthonormalize_and_append(&o, 0, triangle, &r->constraints);
}

/* The latest vectors, as they are. */
static ritz_status keep_approximations(eigen_run *run, int count)
{
    found_set *found = &run->found;
    TRY(verify_measure(found, found->locked.size, count - found->locked.size));
    found->locked.size = count;
    monitor_give_up(run->monitor, "LOBPCG could not meet the tolerance");
    return RITZ_OK;
}

static ritz_status search(rounds *r, bool *is_complete)
{
    LOCAL_SCOPE(temporary);
    eigen_run *run = r->run;
    const ritz_eig_options *o = &run->problem->options;
    const int wanted = run->problem->goal.count;
    const int width = (int)least(plan_lobpcg_width(&run->facts), run->facts.order - r->constraints);
    lobpcg_outcome outcome;
    block x;
    int passed = 0;
    r->request.wanted = wanted;
    /* Beside a start, the random vectors may be dropped before they have found anything. */
    r->request.looks_further = !o->start && !o->waives_completeness && !run->plan.counts;
    r->request.start =
        block_create(&temporary, run->problem->space, o->start ? (int)least(o->start_count, width) : 0);
    TRY(temporary.status);
    if (o->start)
        TRY(start_fill(run->monitor, o, r->request.start));
    TRY(found_reserve(&run->found, width, &x));
    monitor_enter(run->monitor, "iterate");
    TRY(lobpcg_solve(run->monitor, &r->request, x, &outcome));
    if (outcome.converged > 0)
        TRY(polish_candidates(&run->found, NULL, (int)least(outcome.converged, wanted), &passed));
    run->found.locked.size = passed;
    *is_complete = passed == wanted && outcome.is_finished && r->request.looks_further;
    return passed < wanted && o->keeps_approximations
               ? keep_approximations(run, (int)least(wanted, outcome.count))
               : RITZ_OK;
}

/* Sets `is_open` to whether it has found a value that was missed, so that another must follow. */
static ritz_status probe(rounds *r, bool *is_complete, bool *is_open)
{
    eigen_run *run = r->run;
    found_set *found = &run->found;
    lobpcg_outcome outcome;
    window w;
    block x;
    int passed = 0;
    r->locked.size = r->constraints;
    TRY(basis_reserve(&r->locked, r->constraints + found->locked.size));
    TRY(basis_append(&r->locked, basis_vectors(&found->locked)));
    const int width = (int)least(PROBE_WIDTH, run->facts.order - r->locked.size);
    *is_complete = width == 0;
    *is_open = false;
    if (*is_complete)
        return RITZ_OK;
    TRY(count_window(found, 1, &w));
    TRY(found_reserve(found, width, &x));
    r->request.wanted = r->request.start.width = 0;
    r->request.looks_further = true;
    r->request.boundary = w.boundary;
    for (int i = 0; i < found->locked.size; i++)
        r->request.scale_of_zero = fmin(r->request.scale_of_zero, found->pairs[i].scale);
    monitor_enter(run->monitor, "probe");
    TRY(lobpcg_solve(run->monitor, &r->request, x, &outcome));
    *is_complete = outcome.is_finished && outcome.next_key >= w.boundary;
    if (outcome.is_finished && !*is_complete)
        TRY(polish_candidates(found, NULL, 1, &passed));
    found->locked.size += passed;
    *is_open = passed > 0;
    return RITZ_OK;
}

static ritz_status find_all(eigen_run *run, bool *is_complete)
{
    LOCAL_SCOPE(temporary);
    const eigenproblem *p = run->problem;
    const char *name = NULL;
    rounds r = {.run = run, .shown = NEW(&temporary, double, 2 * (int64_t)p->goal.count)};
    r.request =
        (lobpcg_request){.stiffness = p->held_stiffness,
                         .mass = p->mass,
                         .products_are_cheap = run->facts.storage == STORED_SPARSE,
                         .sign = problem_first_end(p),
                         .locked = &r.locked,
                         .tolerance = p->tolerance,
                         .absolute_tolerance = ldexp(p->options.absolute_tolerance, -residual_exponent(p)),
                         .least_row = p->least_row,
                         .scale_of_zero = p->least_row,
                         .largest_row = fmin(p->largest_row, EVEN_MESH * p->typical_row),
                         .watch = watch,
                         .state = &r};
    TRY(lock_constraints(&temporary, &r));
    TRY(preconditioner_create(&temporary, run->monitor, p, plan_wants_soft_end(&run->facts),
                              &r.request.preconditioner, &name));
    run->record.method = name ? scope_format(run->memory, "lobpcg with %s", name) : "lobpcg";
    TRY(run->memory->status);
    TRY(search(&r, is_complete));
    bool is_open = !*is_complete && run->found.locked.size >= p->goal.count &&
                   !p->options.waives_completeness && !run->plan.counts;
    while (is_open && run->monitor->stop == RITZ_OK)
        TRY(probe(&r, is_complete, &is_open));
    return RITZ_OK;
}

ritz_status lobpcg_strategy(eigen_run *run)
{
    const eigenproblem *p = run->problem;
    bool is_complete = false;
    TRY(find_all(run, &is_complete));
    const bool has_all = run->found.locked.size >= p->goal.count && run->monitor->stop == RITZ_OK;
    if (is_complete || (has_all && p->options.waives_completeness))
        run->found.completeness = is_complete ? RITZ_COMPLETENESS_PROBE : RITZ_COMPLETENESS_WAIVED;
    if (!run_is_open(run))
        return RITZ_OK;
    if (run->facts.needs_lobpcg) {
        monitor_give_up(run->monitor, "LOBPCG could not meet the tolerance");
        return RITZ_OK;
    }
    run->plan.method = RITZ_METHOD_LANCZOS;
    return has_all ? RITZ_OK : monitor_note(run->monitor, "LOBPCG stalled, so Lanczos took over.");
}
