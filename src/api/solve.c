#include "api/context.h"
#include "linear/solver.h"

struct ritz_solver {
    ritz_context *context;
    backend *backend;
    linear_solver *inner;
    int64_t order;
    bool timings_are_spent; /* those of a set-up count towards the solve after it */
    scope owned;
};

ritz_solve_options ritz_solve_defaults(void)
{
    return (ritz_solve_options){.tolerance = 1e-8};
}

static bool calls_on_device(const matrix *a)
{
    return a && a->kind == MATRIX_CALLBACK && a->callback_memory == RITZ_DEVICE_MEMORY;
}

static ritz_status create_on(ritz_context *context, backend *b, const matrix *a, const ritz_solve_options *o,
                             ritz_solver **result)
{
    LOCAL_SCOPE(memory);
    ritz_solver *solver = NEW(&memory, ritz_solver, 1);
    TRY(memory.status);
    *solver = (ritz_solver){.context = context, .backend = b, .order = a->rows};
    context->profile.count = 0;
    const ritz_status status = linear_solver_create(&memory, b, a, o, &solver->inner);
    profile_enter(&context->profile, NULL);
    TRY(status);
    solver->owned = scope_move(&memory);
    *result = solver;
    return RITZ_OK;
}

static ritz_status create(ritz_context *context, const matrix *a, const ritz_solve_options *options,
                          ritz_memory memory, ritz_solver **solver)
{
    USE_THREADS(context);
    const ritz_solve_options o = options ? *options : ritz_solve_defaults();
    TRY(linear_check_request(a, &o));
    backend *gpu = NULL;
    if (context->choice == DEVICE_CUDA || memory == RITZ_DEVICE_MEMORY || calls_on_device(a) ||
        calls_on_device(o.preconditioner)) {
        TRY(context_gpu(context, &gpu));
        return create_on(context, gpu, a, &o, solver);
    }
    if (context->choice == DEVICE_AUTO && linear_suits_gpu(a, &o, context->gpu) &&
        context_gpu(context, &gpu) == RITZ_OK) {
        const ritz_status status = create_on(context, gpu, a, &o, solver);
        if (status != RITZ_NO_MEMORY)
            return status;
    }
    return create_on(context, &context->cpu, a, &o, solver);
}

ritz_status ritz_solver_create(ritz_context *context, const ritz_matrix *a, const ritz_solve_options *options,
                               ritz_solver **solver)
{
    REQUIRE(solver);
    *solver = NULL;
    REQUIRE(context);
    REQUIRE(a);
    return create(context, a, options, RITZ_HOST_MEMORY, solver);
}

static ritz_status resume(ritz_solver *solver)
{
    if (solver->timings_are_spent)
        solver->context->profile.count = 0;
    solver->timings_are_spent = false;
    return solver->backend->kernels->synchronize(solver->backend->device);
}

/* For vectors on the GPU, and a solver that `auto` has put on the CPU. */
static ritz_status solve_through_host(ritz_solver *solver, const linear_request *q,
                                      ritz_solve_result **result)
{
    LOCAL_SCOPE(temporary);
    backend *gpu = NULL;
    TRY(context_gpu(solver->context, &gpu));
    const int64_t count = solver->order * q->width;
    const size_t bytes = (size_t)count * sizeof *q->b;
    double *b = NEW(&temporary, double, count), *x = NEW(&temporary, double, count);
    TRY(temporary.status);
    TRY(KERNEL(gpu, download, q->b, b, bytes));
    if (q->guess)
        TRY(KERNEL(gpu, download, q->guess, x, bytes));
    const linear_request on_host = {q->width, b, q->guess ? x : NULL, x, RITZ_HOST_MEMORY};
    const ritz_status status = linear_solver_solve(solver->inner, &on_host, result);
    if (!*result)
        return status;
    ritz_status copied = KERNEL(gpu, upload, x, q->x, bytes);
    if (copied == RITZ_OK)
        copied = gpu->kernels->synchronize(gpu->device);
    return copied == RITZ_OK ? status : copied;
}

ritz_status ritz_solver_solve(ritz_solver *solver, int width, const double *b, const double *guess, double *x,
                              ritz_memory memory, ritz_solve_result **result)
{
    if (result)
        *result = NULL;
    REQUIRE(solver);
    REQUIRE(b);
    REQUIRE(x);
    if (width < 1 || (unsigned)memory > RITZ_DEVICE_MEMORY)
        return FAIL(RITZ_BAD_INPUT, "a solve needs 1 or more right-hand sides, in host or device memory");
    USE_THREADS(solver->context);
    TRY(resume(solver));
    const linear_request request = {width, b, guess, x, memory};
    ritz_solve_result *made = NULL;
    const ritz_status status = memory == RITZ_DEVICE_MEMORY && backend_is_host(solver->backend)
                                   ? solve_through_host(solver, &request, &made)
                                   : linear_solver_solve(solver->inner, &request, &made);
    profile_enter(&solver->context->profile, NULL);
    solver->timings_are_spent = true;
    if (result && (status == RITZ_OK || status == RITZ_NOT_CONVERGED || status == RITZ_INTERRUPTED))
        *result = made;
    else
        ritz_solve_result_free(made);
    return status;
}

ritz_status ritz_solver_update(ritz_solver *solver, const ritz_matrix *a)
{
    REQUIRE(solver);
    REQUIRE(a);
    USE_THREADS(solver->context);
    TRY(resume(solver));
    const ritz_status status = linear_solver_update(solver->inner, a);
    profile_enter(&solver->context->profile, NULL);
    return status;
}

void ritz_solver_free(ritz_solver *solver)
{
    if (solver)
        scope_close(&solver->owned);
}

ritz_status ritz_solve(ritz_context *context, const ritz_matrix *a, const ritz_solve_options *options,
                       int width, const double *b, const double *guess, double *x, ritz_memory memory,
                       ritz_solve_result **result)
{
    if (result)
        *result = NULL;
    REQUIRE(context);
    REQUIRE(a);
    REQUIRE(b);
    REQUIRE(x);
    ritz_solver *solver = NULL;
    TRY(create(context, a, options, memory, &solver));
    const ritz_status status = ritz_solver_solve(solver, width, b, guess, x, memory, result);
    ritz_solver_free(solver);
    return status;
}

void ritz_solve_result_free(ritz_solve_result *result)
{
    if (result)
        linear_free_result(result);
}
