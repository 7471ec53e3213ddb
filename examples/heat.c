/* A cube that cools, by implicit time steps: one set-up, and many solves that each start from the last. */
#include <stdio.h>

#include <ritz.h>

enum { SIDE = 16, POINTS = SIDE * SIDE * SIDE, CENTRE = (SIDE * SIDE + SIDE + 1) * (SIDE / 2), STEPS = 5 };

static const double time_step = 4;

/* Each step solves (A + I/Δt) u₊ = u/Δt. */
static ritz_status cool(ritz_solver *solver)
{
    static double u[POINTS], b[POINTS];
    for (int i = 0; i < POINTS; i++)
        u[i] = 1;
    ritz_status status = RITZ_OK;
    for (int step = 1; step <= STEPS && status == RITZ_OK; step++) {
        ritz_solve_result *result = NULL;
        for (int i = 0; i < POINTS; i++)
            b[i] = u[i] / time_step;
        status = ritz_solver_solve(solver, 1, b, u, u, RITZ_HOST_MEMORY, &result);
        if (status == RITZ_OK)
            printf("step %d: %.6f at the centre, after %d iterations of %s\n", step, u[CENTRE],
                   (int)result->iterations, result->method);
        ritz_solve_result_free(result);
    }
    return status;
}

int main(void)
{
    ritz_context *context = NULL;
    ritz_matrix *laplacian = NULL;
    ritz_solver *solver = NULL;
    ritz_solve_options options = ritz_solve_defaults();
    options.shift = -1 / time_step;

    ritz_status status = ritz_context_create(NULL, &context);
    if (status == RITZ_OK)
        status = ritz_matrix_generate(context, "poisson:16", &laplacian, NULL);
    if (status == RITZ_OK)
        status = ritz_solver_create(context, laplacian, &options, &solver);
    if (status == RITZ_OK)
        status = cool(solver);
    if (status != RITZ_OK)
        fprintf(stderr, "%s\n", ritz_message());

    ritz_solver_free(solver);
    ritz_matrix_free(laplacian);
    ritz_context_free(context);
    return status != RITZ_OK;
}
