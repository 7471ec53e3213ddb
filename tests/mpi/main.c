/* Runs under mpirun. A failed assertion must abort, or the other ranks would wait for this one. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ranks_support.h"

int rank, size;
ritz_context *alone, *together, *by_metis, *by_slices, *by_rows;

static void free_matrix(void *owner, void *a)
{
    ritz_matrix_free(a);
}

matrix *keep(matrix *a)
{
    OK(scope_adopt(&test_memory, free_matrix, NULL, a));
    return a;
}

matrix *generate(const char *model, matrix **mass)
{
    matrix *a = NULL;
    OK(ritz_matrix_generate(alone, model, &a, mass));
    if (mass)
        keep(*mass);
    return keep(a);
}

ritz_rows layout_rows(int64_t order, layout how)
{
    const int holders = how == UNEVEN || size == 1 ? size : size - 1,
              place = rank - (how == FIRST_EMPTY && size > 1);
    int64_t edges[2];
    for (int k = 0; k < 2; k++) {
        const int64_t step = least(most(place + k, 0), holders);
        edges[k] = step == holders ? order : order * step * (step + 2) / (holders * (holders + 2)) / 3 * 3;
    }
    return (ritz_rows){edges[0], edges[1] - edges[0]};
}

matrix *share_rows(ritz_context *context, const matrix *whole, layout how)
{
    const ritz_rows rows = layout_rows(whole->rows, how);
    matrix *a = NULL;
    if (whole->kind == MATRIX_DENSE) {
        OK(ritz_mpi_matrix_from_dense(context, rows.count, whole->values + rows.first * whole->columns,
                                      RITZ_HOST_MEMORY, &a));
        return keep(a);
    }
    const int64_t skipped = whole->offsets[rows.first];
    int64_t *offsets = NEW(&test_memory, int64_t, rows.count + 1);
    for (int64_t i = 0; i <= rows.count; i++)
        offsets[i] = whole->offsets[rows.first + i] - skipped;
    OK(ritz_mpi_matrix_from_csr(context, rows.count, offsets, whole->indices + skipped,
                                whole->values + skipped, RITZ_HOST_MEMORY, &a));
    return keep(a);
}

matrix *convection(int64_t length)
{
    triplets t;
    matrix *a = NULL;
    OK(triplets_create(&test_memory, length * length, length * length, 5 * length * length, &t));
    for (int64_t i = 0; i < length * length; i++) {
        triplets_add(&t, i, i, 5.4);
        if (i % length > 0) {
            triplets_add(&t, i, i - 1, -1.1);
            triplets_add(&t, i - 1, i, -0.9);
        }
        if (i >= length) {
            triplets_add(&t, i, i - length, -1.8);
            triplets_add(&t, i - length, i, -1.6);
        }
    }
    OK(assemble(&test_memory, &t, MIRROR_NONE, &a));
    return a;
}

void expect_rows(const double *own, const double *whole, ritz_rows rows, int64_t width, double tolerance)
{
    for (int64_t p = 0; p < rows.count * width; p++)
        if (!(fabs(own[p] - whole[rows.first * width + p]) <= tolerance))
            fail_msg("entry %d of rank %d is %.17g, not %.17g", (int)p, rank, own[p],
                     whole[rows.first * width + p]);
}

void expect_failure(ritz_status status, ritz_status expected, const char *words)
{
    char first[FAILURE_BYTES];
    snprintf(first, sizeof first, "%s", ritz_message());
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (status != expected || !strstr(first, words))
        fail_msg("status %d, not %d, or no '%s' in: %s", status, expected, words, first);
    assert_string_equal(first, ritz_message());
}

int main(int argc, char **argv)
{
    int provided = 0;
    ritz_mpi_options options = ritz_mpi_defaults();
    options.context.device = test_device();
    options.context.threads = 1;
    test_backend(); /* which exits as skipped without the device */
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank > 0 && !freopen("/dev/null", "w", stdout))
        return 1;
    OK(ritz_context_create(&(ritz_context_options){.device = "cpu", .threads = 1}, &alone));
    OK(ritz_mpi_context_create(MPI_COMM_WORLD, &options, &together));
    options.sharing = RITZ_SHARE_SLICES;
    OK(ritz_mpi_context_create(MPI_COMM_WORLD, &options, &by_slices));
    options.sharing = RITZ_SHARE_ROWS;
    OK(ritz_mpi_context_create(MPI_COMM_WORLD, &options, &by_rows));
    options.partition = RITZ_PARTITION_METIS;
    OK(ritz_mpi_context_create(MPI_COMM_WORLD, &options, &by_metis));
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const int failed =
        run_eig_tests() + run_spectra_tests() + run_solve_tests() + run_file_tests() + run_failure_tests();
    ritz_context_free(by_metis);
    ritz_context_free(by_rows);
    ritz_context_free(by_slices);
    ritz_context_free(together);
    ritz_context_free(alone);
    MPI_Finalize();
    return failed;
}
