#include "eigen/eigen.h"

#include "eigen/dense.h"
#include "eigen/nonsymmetric.h"
#include "eigen/pencil.h"
#include "eigen/report.h"
#include "eigen/search.h"
#include "eigen/validate.h"

static ritz_status solve_for_values(job *j)
{
    double *values = NEW(&j->result->owned, double, j->space.global), bound = 0;
    TRY(j->result->owned.status);
    TRY(dense_values(j, values, &bound));
    return report_values(j, values, bound);
}

static ritz_status solve_for_pairs(job *j, const plan *p)
{
    if (p->method == RITZ_METHOD_DENSE && j->stop == RITZ_OK)
        TRY(dense_solve(j));
    if (j->result->visible.completeness == RITZ_COMPLETENESS_NONE && j->stop == RITZ_OK)
        TRY(search_run(j, p));
    profile_enter(j->space.backend->profile, "report");
    return report_pairs(j);
}

static ritz_status run(job *j, const matrix *stiffness, const matrix *mass)
{
    plan p;
    job_enter(j, "prepare");
    TRY(plan_check_size(j));
    matrix *known = NEW(j->memory, matrix, 1);
    TRY(j->memory->status);
    if (validate_is_nonsymmetric(j, stiffness, mass, known))
        return nonsymmetric_solve(j, stiffness);
    TRY(pencil_prepare(j, known, mass));
    TRY(plan_choose(j, &p));
    TRY(basis_create(j->memory, &j->space, 0, &j->found));
    if (p.method == RITZ_METHOD_DENSE && j->goal.which == RITZ_ALL && j->options->values_only && !mass)
        TRY(solve_for_values(j));
    else
        TRY(solve_for_pairs(j, &p));
    return report_finish(j);
}

ritz_status eigen_solve(backend *b, const matrix *stiffness, const matrix *mass,
                        const ritz_eig_options *options, ritz_eig_result **result)
{
    LOCAL_SCOPE(memory);
    LOCAL_SCOPE(first);
    eigen_result *r = NEW_ZEROS(&first, eigen_result, 1);
    TRY(first.status);
    r->visible = (ritz_eig_result){.order = stiffness->rows, .notes = r->notes};
    r->owned = scope_move(&first);
    const int64_t count = options->which == RITZ_ALL ? stiffness->rows : options->count;
    job j = {.memory = &memory,
             .options = options,
             .space = row_space_whole(b, stiffness->rows),
             .goal = {options->which, (int)count, 0},
             .infinite = -1,
             .result = r};
    const ritz_status status = run(&j, stiffness, mass);
    scope_close(&memory);
    profile_enter(b->profile, NULL);
    if (status == RITZ_OK || status == RITZ_NOT_CONVERGED || status == RITZ_INTERRUPTED)
        *result = &r->visible;
    else
        eigen_free_result(&r->visible);
    return status;
}

void eigen_free_result(ritz_eig_result *result)
{
    scope_close(&((eigen_result *)result)->owned);
}
