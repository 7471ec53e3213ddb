#include "api/context.h"
#include "base/arithmetic.h"
#include "eigen/eigen.h"
#include "eigen/plan/plan.h"
#include "eigen/problem/request.h"
#include "sparse/summary.h"

ritz_eig_options ritz_eig_defaults(void)
{
    return (ritz_eig_options){.count = 6, .which = RITZ_SMALLEST, .tolerance = 1e-8, .max_iterations = 20000};
}

/* A borrowed matrix gets its row summary where it is solved. */
static ritz_status summarize(scope *s, backend *b, const ritz_eig_options *o, const matrix **a)
{
    if (*a && (*a)->borrowed)
        TRY(summary_on(s, b, a));
    return o->nonsymmetric || o->method == RITZ_METHOD_ARNOLDI ? RITZ_OK : summary_symmetric(s, a);
}

static ritz_status solve_on(backend *b, const matrix *a, const matrix *mass, const ritz_eig_options *o,
                            ritz_eig_result **result)
{
    LOCAL_SCOPE(summaries);
    team *t = matrix_team(a);
    profile_enter(b->profile, "prepare");
    ritz_status status = summarize(&summaries, b, o, &a);
    if (status == RITZ_OK && mass)
        status = summary_drop_zeros(&summaries, &mass);
    if (status == RITZ_OK)
        status = summarize(&summaries, b, o, &mass);
    if (status == RITZ_OK)
        status = eigen_solve(b, a, mass, o, result);
    profile_enter(b->profile, NULL);
    status = team_settle(t, status);
    if (!status_has_result(status)) {
        ritz_eig_result_free(*result);
        *result = NULL;
    }
    return status;
}

ritz_status context_eig(ritz_context *context, const matrix *a, const matrix *mass, const ritz_eig_options *o,
                        ritz_eig_result **result)
{
    team *t = matrix_team(a);
    backend *gpu = NULL;
    if (context->choice == DEVICE_CUDA || context_needs_gpu(a) || context_needs_gpu(mass) ||
        context_needs_gpu(o->shifted_inverse) || context_needs_gpu(o->mass_inverse) ||
        o->vectors_memory == RITZ_DEVICE_MEMORY) {
        TRY(team_settle(t, context_gpu(context, &gpu)));
        return solve_on(gpu, a, mass, o, result);
    }
    const bool has_started = context->gpu && !t; /* ranks may differ in that, and must choose alike */
    if (context->choice == DEVICE_AUTO && plan_suits_gpu(a, mass, o, has_started) &&
        team_settle(t, context_gpu(context, &gpu)) == RITZ_OK) {
        const ritz_status status = solve_on(gpu, a, mass, o, result);
        if (status != RITZ_NO_MEMORY)
            return status;
    }
    return solve_on(&context->cpu, a, mass, o, result);
}

static ritz_status check(const ritz_context *context, const matrix *a, const matrix *mass,
                         const ritz_eig_options *o)
{
    TRY(CHECK_RESERVED(*o));
    if (!a)
        return FAIL(RITZ_BAD_INPUT, "ritz_eig: `a` is null");
    const matrix *const matrices[] = {a, mass, o->shifted_inverse, o->mass_inverse};
    for (int i = 0; i < LENGTH(matrices); i++)
        TRY(context_check_matrix(context, matrices[i]));
    if (context->team && o->vectors_memory == RITZ_DEVICE_MEMORY && !o->vectors_out)
        return FAIL(RITZ_BAD_INPUT, "across ranks, vectors in device memory need `vectors_out`");
    if (context->team && o->start)
        return FAIL(RITZ_BAD_INPUT, "a start serves only in one process, not across ranks");
    return request_check(a, mass, o);
}

ritz_status ritz_eig(ritz_context *context, const ritz_matrix *a, const ritz_matrix *mass,
                     const ritz_eig_options *options, ritz_eig_result **result)
{
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    ENTER_LIBRARY(context);
    const ritz_eig_options o = options ? *options : ritz_eig_defaults();
    TRY(team_settle(context->team, check(context, a, mass, &o)));
    context->profile.count = 0;
    return (context->team ? context->collective->eig : context_eig)(context, a, mass, &o, result);
}

void ritz_eig_result_free(ritz_eig_result *result)
{
    if (result)
        eigen_free_result(result);
}
