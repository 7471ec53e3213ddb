#include "eigen/eigen.h"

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
    profile_enter(j->space.backend->profile, "report");
    return report_pairs(j);
}

static ritz_status run(job *j)
{
    const matrix *stiffness = j->given_stiffness, *mass = j->given_mass;
    plan p;
    TRY(plan_check_size(j));
    matrix *known = NEW(j->memory, matrix, 1);
    TRY(j->memory->status);
    if (validate_is_nonsymmetric(j, stiffness, mass, known)) {
        if (j->goal.which == RITZ_INTERVAL || (j->options->vectors_out && !j->options->nonsymmetric))
            return FAIL(
                RITZ_BAD_INPUT, "the matrix is taken as not symmetric, and %s serves only symmetric problems",
                j->goal.which != RITZ_INTERVAL ? "`vectors_out` without `nonsymmetric`" : "an interval");
        return nonsymmetric_solve(j, stiffness);
    }
    TRY(pencil_prepare(j, known, mass));
    stretch interval;
    if (j->goal.which == RITZ_INTERVAL)
        TRY(slices_count_interval(j, &interval));
    TRY(plan_choose(j, &p));
    TRY(basis_create(j->memory, &j->space, 0, &j->found));
    if (p.method == RITZ_METHOD_DENSE && !job_needs_vectors(j))
        TRY(solve_for_values(j));
    else
        TRY(solve_for_pairs(j, &p, &interval));
    return report_finish(j);
}

/* With `may_shorten`, it gives no result if the rows that it left out turn out to matter. */
static ritz_status attempt(backend *b, const matrix *stiffness, const matrix *mass,
                           const ritz_eig_options *options, bool may_shorten, ritz_eig_result **result)
{
    LOCAL_SCOPE(memory);
    LOCAL_SCOPE(first);
    eigen_result *r = NEW_ZEROS(&first, eigen_result, 1);
    TRY(first.status);
    r->visible = (ritz_eig_result){.order = matrix_total_rows(stiffness), .notes = r->notes};
    r->owned = scope_move(&first);
    const int64_t count = options->which == RITZ_ALL        ? r->visible.order
                          : options->which == RITZ_INTERVAL ? 1
                                                            : options->count;
    job j = {.memory = &memory,
             .options = options,
             .given_stiffness = stiffness,
             .given_mass = mass,
             .space = row_space_of(b, stiffness),
             .reported_space = row_space_of(b, stiffness),
             .goal = {.which = options->which, .count = (int)count},
             .kept = -1,
             .infinite = -1,
             .result = r};
    job_enter(&j, "prepare");
    ritz_status status = may_shorten ? empty_rows_set_aside(&j) : RITZ_OK;
    if (status == RITZ_OK)
        status = run(&j);
    scope_close(&memory);
    profile_enter(b->profile, NULL);
    if (status_has_result(status) && !(status == RITZ_OK && empty_rows_were_wanted(&j)))
        *result = &r->visible;
    else
        eigen_free_result(&r->visible);
    return status;
}

ritz_status eigen_solve(backend *b, const matrix *stiffness, const matrix *mass,
                        const ritz_eig_options *options, ritz_eig_result **result)
{
    *result = NULL;
    TRY(attempt(b, stiffness, mass, options, true, result));
    return *result ? RITZ_OK : attempt(b, stiffness, mass, options, false, result);
}

void eigen_free_result(ritz_eig_result *result)
{
    scope_close(&((eigen_result *)result)->owned);
}
