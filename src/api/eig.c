#include "api/context.h"
#include "eigen/eigen.h"

ritz_eig_options ritz_eig_defaults(void)
{
    return (ritz_eig_options){.count = 6, .which = RITZ_SMALLEST, .tolerance = 1e-8, .max_iterations = 20000};
}

static bool wants_device(const matrix *a)
{
    return a && a->kind == MATRIX_CALLBACK && a->callback_memory == RITZ_DEVICE_MEMORY;
}

ritz_status ritz_eig(ritz_context *context, const ritz_matrix *a, const ritz_matrix *mass,
                     const ritz_eig_options *options, ritz_eig_result **result)
{
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    REQUIRE(a);
    USE_THREADS(context);
    const ritz_eig_options o = options ? *options : ritz_eig_defaults();
    TRY(eigen_check_request(a, mass, &o));
    context->profile.count = 0;
    backend *gpu = NULL;
    if (context->choice == DEVICE_CUDA || wants_device(a) || wants_device(mass) ||
        wants_device(o.shifted_inverse) || wants_device(o.mass_inverse) ||
        (o.vectors_out && o.vectors_memory == RITZ_DEVICE_MEMORY)) {
        TRY(context_gpu(context, &gpu));
        return eigen_solve(gpu, a, mass, &o, result);
    }
    if (context->choice == DEVICE_AUTO && eigen_suits_gpu(a, mass, &o, context->gpu) &&
        context_gpu(context, &gpu) == RITZ_OK) {
        const ritz_status status = eigen_solve(gpu, a, mass, &o, result);
        if (status != RITZ_NO_MEMORY)
            return status;
    }
    return eigen_solve(&context->cpu, a, mass, &o, result);
}

void ritz_eig_result_free(ritz_eig_result *result)
{
    if (result)
        eigen_free_result(result);
}
