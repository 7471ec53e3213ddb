/* multigrid_ritz MODEL DEVICE RUNS OUT [COORDINATES]
 *
 * Solves A x = 1 by CG with AMG, from a matrix on the host to a solution on the host. Prints the seconds, the
 * iterations and the preconditioner of each run, and writes x to OUT as raw float64. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "ritz.h"

static const double tolerance = 1e-8;

static void require(bool holds, const char *message)
{
    if (!holds) {
        fprintf(stderr, "multigrid_ritz: %s\n", message);
        exit(1);
    }
}

static void ok(ritz_status status)
{
    require(status == RITZ_OK, ritz_message());
}

/* By a plain loop, for models that race.py cannot build. */
static void check_solution(const ritz_matrix *a, const double *x)
{
    const size_t n = (size_t)ritz_matrix_rows(a), entries = (size_t)ritz_matrix_entries(a);
    int64_t *offsets = malloc((n + 1) * sizeof *offsets);
    int32_t *indices = malloc(entries * sizeof *indices);
    double *values = malloc(entries * sizeof *values), square = 0;
    require(offsets && indices && values, "out of memory");
    ok(ritz_matrix_to_csr(a, offsets, indices, values));
    for (size_t i = 0; i < n; i++) {
        double residual = 1;
        for (int64_t p = offsets[i]; p < offsets[i + 1]; p++)
            residual -= values[p] * x[indices[p]];
        square += residual * residual;
    }
    require(sqrt(square / (double)n) <= 1.02 * tolerance, "the solution is wrong");
    free(offsets);
    free(indices);
    free(values);
}

int main(int argc, char **argv)
{
    require(argc == 5 || argc == 6, "usage: multigrid_ritz MODEL DEVICE RUNS OUT [COORDINATES]");
    ritz_context *context = NULL;
    ritz_matrix *a = NULL, *coordinates = NULL;
    ok(ritz_context_create(&(ritz_context_options){.device = argv[2]}, &context));
    ok(ritz_matrix_generate(context, argv[1], &a, NULL));
    if (argc == 6)
        ok(ritz_matrix_read(context, argv[5], NULL, &coordinates));
    const size_t n = (size_t)ritz_matrix_rows(a);
    double *b = malloc(2 * n * sizeof *b), *x = b + n;
    require(b, "out of memory");
    for (size_t i = 0; i < n; i++)
        b[i] = 1;
    ritz_solve_options options = ritz_solve_defaults();
    options.method = RITZ_SOLVE_CG;
    options.precond = RITZ_PRECOND_AMG;
    options.tolerance = tolerance;
    options.coordinates = coordinates;
    for (long run = strtol(argv[3], NULL, 10); run > 0; run--) {
        ritz_solve_result *result = NULL;
        const double start = omp_get_wtime();
        ok(ritz_solve(context, a, &options, 1, b, NULL, x, RITZ_HOST_MEMORY, &result));
        printf("%.6f %d %s\n", omp_get_wtime() - start, (int)result->iterations, result->precond);
        ritz_solve_result_free(result);
    }
    check_solution(a, x);
    FILE *file = fopen(argv[4], "wb");
    require(file && fwrite(x, sizeof *x, n, file) == n && fclose(file) == 0, "cannot write the solution");
    free(b);
    ritz_matrix_free(coordinates);
    ritz_matrix_free(a);
    ritz_context_free(context);
    return 0;
}
