#include "api/context.h"
#include "api/core.h"
#include "linear/solver.h"

struct ritz_solver {
    ritz_context *context;
    backend *backend;
    const core_calls *calls;
    linear_solver *inner;
    double work;              /* of one right-hand side, roughly */
    int64_t rows;             /* of this process */
    arrangement *arrangement; /* null in one process */
    const matrix *movable;    /* the matrix, while `auto` may still move the solver to the CPU */
    ritz_solve_options options;
    bool timings_are_spent; /* those of a set-up count towards the solve after it */
    scope owned, arranged;
    scope promoted; /* a real matrix, as the complex solver has it */
};

ritz_solve_options ritz_solve_defaults(void)
{
    return (ritz_solve_options){.tolerance = 1e-8};
}

static ritz_status create_on(ritz_solver *solver, backend *b, const matrix *a, const ritz_solve_options *o)
{
    LOCAL_SCOPE(memory);
    ritz_context *context = solver->context;
    solver->backend = b;
    context->profile.count = 0;
    const ritz_status status = solver->calls->solver_create(&memory, b, a, o, &solver->inner);
    profile_enter(&context->profile, NULL);
    TRY(team_settle(context->team, status));
    solver->owned = scope_move(&memory);
    return RITZ_OK;
}

static ritz_status create_on_device(ritz_solver *solver, const matrix *a, const ritz_solve_options *o,
                                    ritz_memory memory)
{
    ritz_context *context = solver->context;
    backend *gpu = NULL;
    if (context->choice == DEVICE_CUDA || memory == RITZ_DEVICE_MEMORY ||
        context_needs_gpu(o->preconditioner)) {
        TRY(team_settle(context->team, context_gpu(context, &gpu)));
        return create_on(solver, gpu, a, o);
    }
    if (context->choice == DEVICE_AUTO && linear_suits_gpu(a, o, context->gpu && !a->share) &&
        team_settle(context->team, context_gpu(context, &gpu)) == RITZ_OK) {
        const ritz_status status = create_on(solver, gpu, a, o);
        solver->movable = status == RITZ_OK && !context->team ? a : NULL;
        solver->options = *o;
        if (status != RITZ_NO_MEMORY)
            return status;
    }
    return create_on(solver, &context->cpu, a, o);
}

static ritz_status pose(ritz_context *context, scope *s, const matrix **a, ritz_solve_options *o,
                        ritz_solver **result)
{
    TRY(context_check_matrix(context, *a));
    TRY(context_check_matrix(context, o->preconditioner));
    if (o->coordinates)
        TRY(matrix_check_whole(o->coordinates));
    TRY(context_check_real(o->coordinates, "the option `coordinates`"));
    TRY(linear_check_request(*a, o));
    const bool is_complex =
        o->complex_vectors || (*a)->is_complex || ritz_matrix_is_complex(o->preconditioner);
    if (is_complex && context->team)
        return FAIL(RITZ_BAD_INPUT, "a complex system is solved only in one process, not across ranks");
    if (is_complex)
        TRY(context_promote(s, &o->preconditioner));
    ritz_solver *solver = *result = NEW(s, ritz_solver, 1);
    TRY(s->status);
    *solver = (ritz_solver){.context = context, .calls = core_for(is_complex), .rows = (*a)->rows};
    return context->team ? context->collective->arrange(context, s, a, o, &solver->arrangement) : RITZ_OK;
}

static ritz_status create(ritz_context *context, const matrix *a, const ritz_solve_options *options,
                          ritz_memory memory, ritz_solver **result)
{
    LOCAL_SCOPE(arranged);
    ENTER_LIBRARY(context);
    ritz_solve_options o = options ? *options : ritz_solve_defaults();
    TRY(CHECK_RESERVED(o));
    ritz_solver *solver = NULL;
    TRY(team_settle(context->team, pose(context, &arranged, &a, &o, &solver)));
    solver->work =
        o.preconditioner && !matrix_has_entries(o.preconditioner) ? INFINITY : context_work(a, 100);
    WITH_THREADS_FOR(solver->work);
    LOCAL_SCOPE(promoted);
    memory = context_needs_gpu(a) ? RITZ_DEVICE_MEMORY : memory;
    if (solver->calls == &complex_core)
        TRY(context_promote(&promoted, &a));
    TRY(create_on_device(solver, a, &o, memory));
    solver->promoted = scope_move(&promoted);
    solver->arranged = scope_move(&arranged);
    *result = solver;
    return RITZ_OK;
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
    return backend_synchronize(solver->backend);
}

static ritz_status solve_in_place(ritz_solver *solver, const linear_request *q, ritz_solve_result **result)
{
    arrangement *r = solver->arrangement;
    return r ? r->solve(r, solver->inner, q, result) : solver->calls->solver_solve(solver->inner, q, result);
}

/* For vectors on the GPU, and a solver that needs them on the host. */
static ritz_status solve_through_host(ritz_solver *solver, const linear_request *q,
                                      ritz_solve_result **result)
{
    LOCAL_SCOPE(temporary);
    backend *gpu = NULL;
    TRY(context_gpu(solver->context, &gpu));
    const int64_t count = solver->rows * q->width * solver->calls->parts;
    const size_t bytes = (size_t)count * sizeof(double);
    double *b = NEW(&temporary, double, count), *x = NEW(&temporary, double, count);
    TRY(temporary.status);
    TRY(backend_download(gpu, q->b, b, bytes));
    if (q->guess)
        TRY(backend_download(gpu, q->guess, x, bytes));
    const linear_request on_host = {q->width, b, q->guess ? x : NULL, x, RITZ_HOST_MEMORY};
    const ritz_status status = solve_in_place(solver, &on_host, result);
    if (!*result)
        return status;
    ritz_status copied = backend_upload(gpu, x, q->x, bytes);
    if (copied == RITZ_OK)
        copied = backend_synchronize(gpu);
    return copied == RITZ_OK ? status : copied;
}

/* A later method, a longer GMRES or the vectors themselves may not fit on the GPU. A failed solve has not yet
 * written to the host's x, so it can be run again. */
static ritz_status move_to_cpu(ritz_solver *solver, const matrix *a)
{
    scope on_gpu = scope_move(&solver->owned);
    const ritz_solver before = *solver;
    const ritz_status status = create_on(solver, &solver->context->cpu, a, &solver->options);
    solver->movable = NULL;
    if (status == RITZ_OK) {
        scope_close(&on_gpu);
        return RITZ_OK;
    }
    *solver = before;
    solver->owned = on_gpu;
    return status;
}

static ritz_status solve(ritz_solver *solver, const linear_request *q, ritz_solve_result **result)
{
    if (!q->b || !q->x)
        return FAIL(RITZ_BAD_INPUT, "ritz_solver_solve: `%s` is null", q->b ? "x" : "b");
    if (q->width < 1 || (unsigned)q->memory > RITZ_DEVICE_MEMORY)
        return FAIL(RITZ_BAD_INPUT, "a solve needs 1 or more right-hand sides, in host or device memory");
    TRY(resume(solver));
    const bool needs_host =
        backend_is_host(solver->backend) || (solver->arrangement && solver->arrangement->moves_rows);
    if (q->memory == RITZ_DEVICE_MEMORY)
        return needs_host ? solve_through_host(solver, q, result) : solve_in_place(solver, q, result);
    const ritz_status status = solve_in_place(solver, q, result);
    if (status != RITZ_NO_MEMORY || !solver->movable)
        return status;
    TRY(move_to_cpu(solver, solver->movable));
    return solve_in_place(solver, q, result);
}

ritz_status ritz_solver_solve(ritz_solver *solver, int width, const double *b, const double *guess, double *x,
                              ritz_memory memory, ritz_solve_result **result)
{
    if (result)
        *result = NULL;
    REQUIRE(solver);
    ENTER_LIBRARY(solver->context);
    WITH_THREADS_FOR(solver->work * width);
    const linear_request request = {width, b, guess, x, memory};
    ritz_solve_result *made = NULL;
    const ritz_status status = team_settle(solver->context->team, solve(solver, &request, &made));
    profile_enter(&solver->context->profile, NULL);
    solver->timings_are_spent = true;
    if (result && status_has_result(status))
        *result = made;
    else
        ritz_solve_result_free(made);
    return status;
}

static ritz_status take_matrix(ritz_solver *solver, const matrix *a)
{
    arrangement *r = solver->arrangement;

    const ritz_status status =
        r ? r->update(r, solver->inner, a) : solver->calls->solver_update(solver->inner, a);
    if (status == RITZ_NO_MEMORY && solver->movable)
        return move_to_cpu(solver, a);
    solver->movable = status == RITZ_OK && solver->movable ? a : solver->movable;
    return status;
}

static ritz_status update(ritz_solver *solver, const matrix *a)
{
    LOCAL_SCOPE(promoted);
    TRY(context_check_matrix(solver->context, a));
    TRY(resume(solver));
    TRY(solver->calls == &complex_core ? context_promote(&promoted, &a)
                                       : context_check_real(a, "a solver that began with a real one"));
    TRY(take_matrix(solver, a));
    scope_close(&solver->promoted);
    solver->promoted = scope_move(&promoted);
    return RITZ_OK;
}

ritz_status ritz_solver_update(ritz_solver *solver, const ritz_matrix *a)
{
    REQUIRE(solver);
    REQUIRE(a);
    ENTER_LIBRARY(solver->context);
    const ritz_status status = team_settle(solver->context->team, update(solver, a));
    profile_enter(&solver->context->profile, NULL);
    return status;
}

ritz_status ritz_solver_factorization(const ritz_solver *solver, ritz_factorization *about)
{
    REQUIRE(solver);
    REQUIRE(about);
    return solver->calls->solver_factorization(solver->inner, about);
}

void ritz_solver_free(ritz_solver *solver)
{
    if (!solver)
        return;
    scope_close(&solver->owned);
    scope_close(&solver->promoted);
    scope_close(&solver->arranged);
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
