#include "eigen/eigen.h"

#include "base/interrupt.h"
#include "eigen/callbacks.h"
#include "eigen/chebyshev.h"
#include "eigen/dense.h"
#include "eigen/empty_rows.h"
#include "eigen/nonsymmetric.h"
#include "eigen/pencil.h"
#include "eigen/report.h"
#include "eigen/search.h"
#include "eigen/slices.h"
#include "eigen/validate.h"

static ritz_status solve_for_values(job *j)
{
    double *values = NEW(&j->result->owned, double, j->space.global), bound = 0;
    TRY(j->result->owned.status);
    TRY(dense_values(j, values, &bound));
    return j->result->visible.completeness == RITZ_COMPLETENESS_NONE ? RITZ_OK
                                                                     : report_values(j, values, bound);
}

static ritz_status tune(job *j, const plan *p)
{
    if (p->method == RITZ_METHOD_CHEBYSHEV) {
        const filter_shape shape = plan_filter(j);
        const double products = 30.0 * shape.vectors / shape.chunk;
        return pencil_tune(j, shape.chunk, products, products);
    }
    const bool inverted = p->method != RITZ_METHOD_LANCZOS;
    const lanczos_shape shape = plan_lanczos(j, inverted, j->goal.count, 0);
    const double steps =
        p->method == RITZ_METHOD_DENSE ? 0 : (inverted ? 1.0 : 3.0) * shape.capacity / shape.width;
    return pencil_tune(j, shape.width, inverted ? 1 : steps, 1 + 2 * steps);
}

static bool is_open(const job *j)
{
    return j->result->visible.completeness == RITZ_COMPLETENESS_NONE && j->stop == RITZ_OK;
}

static ritz_status filter_first(job *j, plan *p)
{
    if (p->counts) {
        TRY(job_prepare_factor(j));
        TRY(factor_prefetch(j->factor));
    }
    TRY(chebyshev_solve(j, p));
    return is_open(j) ? plan_after_filter(j, p) : RITZ_OK;
}

static ritz_status rescue(job *j)
{
    j->stop = RITZ_OK;
    j->found.size = 0;
    j->searched = NULL;
    j->is_sliced = false;
    TRY(job_note(j, "The search did not converge, so the whole spectrum was computed."));
    TRY(dense_solve(j));
    if (is_open(j))
        job_give_up(j, "rounding keeps the residuals above the tolerance");
    return RITZ_OK;
}

static ritz_status solve_for_pairs(job *j, plan *p, stretch *interval)
{
    TRY(tune(j, p));
    TRY(report_prepare(j));
    if (p->method == RITZ_METHOD_DENSE && is_open(j) && j->goal.count > 0)
        TRY(dense_solve(j));
    if (p->method == RITZ_METHOD_CHEBYSHEV && is_open(j))
        TRY(filter_first(j, p));
    if (j->goal.which == RITZ_INTERVAL)
        TRY(slices_solve_interval(j, interval));
    else if (p->slices && is_open(j))
        TRY(slices_solve_end(j, j->goal.which == RITZ_LARGEST ? HIGH_END : LOW_END));
    if (is_open(j))
        TRY(search_run(j, p));
    return plan_rescues(j, p) ? rescue(j) : RITZ_OK;
}

static ritz_status solve_symmetric(job *j, const matrix *stiffness)
{
    plan p;
    stretch interval;
    TRY(pencil_prepare(j, stiffness, j->given_mass));
    j->is_prepared = true;
    if (j->goal.which == RITZ_INTERVAL)
        TRY(slices_count_interval(j, &interval));
    TRY(plan_choose(j, &p));
    if (p.method == RITZ_METHOD_DENSE && !job_needs_vectors(j))
        TRY(solve_for_values(j));
    return j->result->visible.values ? RITZ_OK : solve_for_pairs(j, &p, &interval);
}

/* An interruption within an ordering or a factorization comes back as a status. */
static ritz_status finish(job *j, ritz_status status)
{
    if (status != RITZ_OK && status != RITZ_INTERRUPTED)
        return status;
    profile_enter(j->space.backend->profile, "report");
    if (!j->result->visible.values)
        TRY(report_pairs(j));
    return report_finish(j);
}

static bool wants_stop(void *argument)
{
    job *j = argument;
    job_poll(j, 0);
    return j->stop == RITZ_INTERRUPTED;
}

static ritz_status form_callbacks(job *j)
{
    const bool is_symmetric = !j->options->nonsymmetric;
    job_enter(j, "form");
    TRY(callbacks_form(j->memory, j->space.backend, is_symmetric, &j->given_stiffness));
    TRY(callbacks_form(j->memory, j->space.backend, is_symmetric, &j->given_mass));
    return job_note(j, "These values are hard to reach by products alone, so the callback's entries were "
                       "found, column by column.");
}

static ritz_status solve(job *j)
{
    const matrix *stiffness = j->given_stiffness;
    TRY(plan_check_size(j));
    matrix *known = NEW(j->memory, matrix, 1);
    TRY(j->memory->status);
    if (!validate_is_nonsymmetric(j, stiffness, j->given_mass, known))
        return finish(j, solve_symmetric(j, known));
    if (j->goal.which == RITZ_INTERVAL || (j->options->vectors_out && !j->options->nonsymmetric))
        return FAIL(RITZ_BAD_INPUT,
                    "the matrix is taken as not symmetric, and %s serves only symmetric problems",
                    j->goal.which != RITZ_INTERVAL ? "`vectors_out` without `nonsymmetric`" : "an interval");
    return nonsymmetric_solve(j, stiffness);
}

/* A first try may leave out empty rows, and takes a callback as it is. A second does neither. */
static ritz_status run(job *j, bool is_first, bool forms)
{
    WITH_INTERRUPT(j->space.group ? NULL : wants_stop, j); /* ranks must all ask at the same step */
    TRY(basis_create(j->memory, &j->space, 0, &j->found));
    job_enter(j, "prepare");
    ritz_status status = is_first ? empty_rows_set_aside(j) : forms ? form_callbacks(j) : RITZ_OK;
    if (status == RITZ_OK)
        status = solve(j);
    if (status != RITZ_INTERRUPTED || j->result->visible.method)
        return status;
    j->found.size = 0;
    return finish(j, status);
}

static goal goal_of(const ritz_eig_options *options, int64_t order)
{
    if (which_is_counted(options->which))
        return (goal){RITZ_INTERVAL, 1,
                      .side = (options->which == RITZ_ABOVE) - (options->which == RITZ_BELOW)};
    return (goal){.which = options->which,
                  .count = (int)(options->which == RITZ_ALL ? order : options->count)};
}

/* `again` says that a second try would do better. */
static ritz_status attempt(backend *b, const matrix *stiffness, const matrix *mass, ritz_eig_options options,
                           bool is_first, ritz_eig_result **result, bool *again)
{
    LOCAL_SCOPE(memory);
    LOCAL_SCOPE(first);
    eigen_result *r = NEW_ZEROS(&first, eigen_result, 1);
    TRY(first.status);
    r->visible = (ritz_eig_result){.order = matrix_total_rows(stiffness), .notes = r->notes};
    r->owned = scope_move(&first);
    job j = {.memory = &memory,
             .options = &options,
             .given_stiffness = stiffness,
             .given_mass = mass,
             .space = row_space_of(b, stiffness),
             .reported_space = row_space_of(b, stiffness),
             .goal = goal_of(&options, r->visible.order),
             .infinite = -1,
             .result = r};
    const bool can_form = callbacks_can_form(stiffness, mass, &options);
    const int64_t limit = options.max_iterations;
    if (can_form && is_first)
        options.max_iterations = least(limit, plan_callback_patience(&j));
    const ritz_status status = run(&j, is_first, can_form);
    scope_close(&memory);
    profile_enter(b->profile, NULL);
    const bool fell_short = status == RITZ_NOT_CONVERGED ? r->visible.iterations < limit
                                                         : status == RITZ_BAD_INPUT && j.is_prepared;
    *again = is_first && ((can_form && fell_short) || (status == RITZ_OK && empty_rows_were_wanted(&j)));
    if (status_has_result(status) && !*again)
        *result = &r->visible;
    else
        eigen_free_result(&r->visible);
    return status;
}

ritz_status eigen_solve(backend *b, const matrix *stiffness, const matrix *mass,
                        const ritz_eig_options *options, ritz_eig_result **result)
{
    bool again = false;
    *result = NULL;
    const bool forms_at_once =
        callbacks_can_form(stiffness, mass, options) && plan_forms_at_once(mass, options, stiffness->rows);
    const ritz_status status = attempt(b, stiffness, mass, *options, !forms_at_once, result, &again);
    return again ? attempt(b, stiffness, mass, *options, false, result, &again) : status;
}

void eigen_free_result(ritz_eig_result *result)
{
    scope_close(&((eigen_result *)result)->owned);
}
