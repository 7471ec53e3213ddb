/* Ritz's side of race.py. It prints the seconds and iterations of each run, and writes the last answer.
 *
 *     time_krylov cg|eigs MATRIX DEVICE RUNS ANSWER.npy */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ritz.h>

enum { WANTED = 20 };

static void check(ritz_status status)
{
    if (status != RITZ_OK) {
        fprintf(stderr, "%s\n", ritz_message());
        exit(1);
    }
}

static double *numbers(int64_t count, double value)
{
    double *values = malloc((size_t)count * sizeof *values);
    if (!values)
        exit(1);
    for (int64_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

static void time_cg(ritz_context *context, const ritz_matrix *a, const char *answer)
{
    const int64_t n = ritz_matrix_rows(a);
    double *b = numbers(n, 1), *x = numbers(n, 1);
    ritz_solve_options options = ritz_solve_defaults();
    options.method = RITZ_SOLVE_CG;
    options.precond = RITZ_PRECOND_NONE;
    ritz_solve_result *result = NULL;
    const double start = omp_get_wtime();
    check(ritz_solve(context, a, &options, 1, b, NULL, x, RITZ_HOST_MEMORY, &result));
    printf("%.6f %d\n", omp_get_wtime() - start, (int)result->iterations);
    if (answer)
        check(ritz_array_write(context, n, 1, x, answer));
    ritz_solve_result_free(result);
    free(b);
    free(x);
}

/* The answer has the real parts in its first row, the imaginary ones in its second, and then the vectors. */
static void time_eigs(ritz_context *context, const ritz_matrix *a, const char *answer)
{
    ritz_eig_options options = ritz_eig_defaults();
    options.count = WANTED;
    options.which = RITZ_MAGNITUDE;
    ritz_eig_result *r = NULL;
    const double start = omp_get_wtime();
    check(ritz_eig(context, a, NULL, &options, &r));
    printf("%.6f %d\n", omp_get_wtime() - start, (int)r->iterations);
    const size_t row = (size_t)r->count * sizeof(double);
    double *all = numbers((r->order + 2) * r->count, 0);
    memcpy(all, r->values, row);
    memcpy(all + r->count, r->imaginary, row);
    memcpy(all + 2 * r->count, r->vectors, (size_t)r->order * row);
    if (answer)
        check(ritz_array_write(context, r->order + 2, r->count, all, answer));
    free(all);
    ritz_eig_result_free(r);
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    ritz_context_options options = ritz_context_defaults();
    options.device = argv[3];
    ritz_context *context = NULL;
    ritz_matrix *a = NULL;
    check(ritz_context_create(&options, &context));
    check(ritz_is_model(argv[2]) ? ritz_matrix_generate(context, argv[2], &a, NULL)
                                 : ritz_matrix_read(context, argv[2], NULL, &a));
    for (long left = strtol(argv[4], NULL, 10); left > 0; left--)
        (strcmp(argv[1], "cg") == 0 ? time_cg : time_eigs)(context, a, left == 1 ? argv[5] : NULL);
    ritz_matrix_free(a);
    ritz_context_free(context);
    return 0;
}
