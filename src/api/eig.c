#include "api/context.h"
#include "backend/outline.h"
#include "base/arithmetic.h"
#include "eigen/eigen.h"

ritz_eig_options ritz_eig_defaults(void)
{
    return (ritz_eig_options){.count = 6, .which = RITZ_SMALLEST, .tolerance = 1e-8, .max_iterations = 20000};
}

static bool wants_device(const matrix *a)
{
    if (a && a->outline)
        return !backend_is_host(a->outline->resident.backend);
    return a && a->kind == MATRIX_CALLBACK && a->callback_memory == RITZ_DEVICE_MEMORY;
}

static ritz_status solve_on(backend *b, const matrix *a, const matrix *mass, const ritz_eig_options *o,
                            ritz_eig_result **result)
{
    const ritz_status status = team_settle(matrix_team(a), eigen_solve(b, a, mass, o, result));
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
    if (context->choice == DEVICE_CUDA || wants_device(a) || wants_device(mass) ||
        wants_device(o->shifted_inverse) || wants_device(o->mass_inverse) ||
        (o->vectors_out && o->vectors_memory == RITZ_DEVICE_MEMORY)) {
        TRY(team_settle(t, context_gpu(context, &gpu)));
        return solve_on(gpu, a, mass, o, result);
    }
    if (context->choice == DEVICE_AUTO && eigen_suits_gpu(a, mass, o, context->gpu && !t) &&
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
    if (!a)
        return FAIL(RITZ_BAD_INPUT, "ritz_eig: `a` is null");
    const matrix *const matrices[] = {a, mass, o->shifted_inverse, o->mass_inverse};
    for (int i = 0; i < LENGTH(matrices); i++)
        TRY(context_check_matrix(context, matrices[i]));
    return eigen_check_request(a, mass, o);
}

/* Otherwise a borrowed matrix is only multiplied by. */
static bool needs_entries(const matrix *a, const matrix *mass, const ritz_eig_options *o)
{
    /* Part of a dense spectrum is found far sooner by the filter or a factorization. */
    const bool gains = a && a->borrowed && a->borrowed->is_dense && o->method == RITZ_METHOD_AUTO &&
                       o->which != RITZ_ALL && !o->nonsymmetric;
    return !o->shifted_inverse &&
           (gains || (mass && !o->mass_inverse) || o->which == RITZ_NEAREST || o->certify ||
            o->which == RITZ_INTERVAL || o->method == RITZ_METHOD_SHIFT_INVERT);
}

static ritz_status take_entries(scope *s, ritz_context *context, const ritz_eig_options *o, const matrix **a)
{
    backend *gpu = NULL;
    if (!*a || !(*a)->borrowed)
        return RITZ_OK;
    if (wants_device(*a))
        TRY(context_gpu(context, &gpu));
    if (!o->nonsymmetric && o->method != RITZ_METHOD_ARNOLDI)
        return outline_symmetric(s, a);
    TRY(outline_create(s, true, a));
    return outline_complete(a);
}

ritz_status ritz_eig(ritz_context *context, const ritz_matrix *a, const ritz_matrix *mass,
                     const ritz_eig_options *options, ritz_eig_result **result)
{
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    USE_THREADS(context);
    const ritz_eig_options o = options ? *options : ritz_eig_defaults();
    LOCAL_SCOPE(outlines);
    if (!context->team && context->choice == DEVICE_CUDA) {
        TRY(context_upload_borrowed(&outlines, context, &a));
        TRY(context_upload_borrowed(&outlines, context, &mass));
    }
    if (!context->team && needs_entries(a, mass, &o)) {
        TRY(take_entries(&outlines, context, &o, &a));
        TRY(take_entries(&outlines, context, &o, &mass));
    }
    TRY(team_settle(context->team, check(context, a, mass, &o)));
    context->profile.count = 0;
    return (context->team ? context->collective->eig : context_eig)(context, a, mass, &o, result);
}

void ritz_eig_result_free(ritz_eig_result *result)
{
    if (result)
        eigen_free_result(result);
}
