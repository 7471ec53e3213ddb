/* One rank fails or cancels. All must then return the same, and the context must serve the next call. */
#include <stdio.h>
#include <stdlib.h>

#include "ranks_support.h"

static int64_t countdown = -1;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    return countdown-- == 0 ? 1 : __real_posix_memalign(memory, alignment, bytes);
}
// NOLINTEND(bugprone-reserved-identifier)

static const struct {
    ritz_context **context;
    const char *model;
    ritz_method method;
    int count; /* of modes; with none it solves a linear system */
    bool is_built;
} scenarios[] = {{&by_metis, "solid:4x4x4:lumped", RITZ_METHOD_CHEBYSHEV, 1, true},
                 {&together, "solid:4x2x2:lumped", RITZ_METHOD_DENSE, 1, true},
                 {&together, "solid:4x2x2:lumped", RITZ_METHOD_SHIFT_INVERT, 1, HAS_MUMPS},
                 {&by_slices, "solid:4x2x2", RITZ_METHOD_SHIFT_INVERT, 12, true},
                 {&by_rows, "solid:7x4x4", RITZ_METHOD_DENSE, 1, HAS_ELPA},
                 {&together, "solid:7x4x4", RITZ_METHOD_AUTO, 0, true}};

static ritz_status solve_by_multigrid(ritz_context *context, const matrix *a)
{
    static double b[400] = {1}, x[400];
    const ritz_solve_options o = {.method = RITZ_SOLVE_CG, .precond = RITZ_PRECOND_AMG, .tolerance = 1e-3};
    return ritz_solve(context, a, &o, 1, b, NULL, x, RITZ_HOST_MEMORY, NULL);
}

static ritz_status build_and_solve(int scenario)
{
    ritz_context *context = *scenarios[scenario].context;
    ritz_matrix *a = NULL, *mass = NULL;
    ritz_modes_result *r = NULL;
    ritz_modes_options o = ritz_modes_defaults();
    o.solver.method = scenarios[scenario].method;
    o.solver.count = scenarios[scenario].count;
    o.solver.tolerance = 1e-3;
    ritz_status status = ritz_mpi_matrix_generate(context, scenarios[scenario].model, &a, &mass);
    if (status == RITZ_OK)
        status = o.solver.count > 0 ? ritz_modes(context, a, mass, &o, &r) : solve_by_multigrid(context, a);
    assert_true(!r == (status != RITZ_OK || o.solver.count == 0));
    ritz_modes_result_free(r);
    ritz_matrix_free(mass);
    ritz_matrix_free(a);
    return status;
}

/* RITZ_TEST_TRIALS raises the number of allocations that are tried, up to all of them. */
static void any_allocation_may_fail_on_one_rank(void **state)
{
    const char *asked = getenv("RITZ_TEST_TRIALS");
    const int64_t trials = asked ? strtol(asked, NULL, 10) : 12;
    for (int scenario = 0; scenario < LENGTH(scenarios); scenario++) {
        for (int culprit = 0; scenarios[scenario].is_built && culprit < size;
             culprit += (int)most(1, size - 1)) {
            countdown = -1;
            OK(build_and_solve(scenario));
            int64_t allocations = -1 - countdown;
            MPI_Bcast(&allocations, 1, MPI_INT64_T, culprit, MPI_COMM_WORLD);
            for (int64_t which = size; which < allocations; which += 1 + allocations / trials) {
                countdown = rank == culprit ? which : -1;
                const ritz_status status = build_and_solve(scenario);
                int has_failed = countdown < 0;
                countdown = -1;
                MPI_Bcast(&has_failed, 1, MPI_INT, culprit, MPI_COMM_WORLD);
                if (has_failed)
                    expect_failure(status, RITZ_NO_MEMORY,
                                   size > 1 ? scope_format(&test_memory, "on rank %d: ", culprit) : "memory");
            }
        }
    }
}

static int fail_late(void *calls, int64_t rows, int width, const double *x, double *y)
{
    for (int64_t p = 0; p < rows * width; p++) {
        const int64_t row = 100 * rank + p / width;
        y[p] = (double)(row + 1) * x[p];
    }
    MPI_Barrier(MPI_COMM_WORLD); /* as an operator of the user's may wait */
    return rank == size - 1 && ++*(int *)calls == 3 ? 7 : 0;
}

static void a_callback_may_fail_on_one_rank(void **state)
{
    int calls = 0;
    matrix *a = NULL;
    ritz_eig_result *r = NULL;
    OK(ritz_mpi_matrix_from_callback(together, 100, fail_late, &calls, RITZ_HOST_MEMORY, &a));
    expect_failure(ritz_eig(together, keep(a), NULL, NULL, &r), RITZ_CALLBACK_FAILED, "returned 7");
    assert_null(r);
    OK(ritz_eig(together, a, NULL, NULL, &r));
    assert_true(fabs(r->values[5] - 6) < 1e-10);
    ritz_eig_result_free(r);
}

static void bad_input_on_one_rank_is_refused_by_all(void **state)
{
    const bool is_last = rank == size - 1;
    const int64_t offsets[] = {0, 1};
    const int32_t column = is_last ? size : rank, row = rank;
    const double one = 1, mass = is_last ? -1 : 1;
    matrix *a = NULL, *m = NULL;
    ritz_eig_result *r = NULL;
    ritz_eig_options o = ritz_eig_defaults();
    o.count = 1;
    o.method = RITZ_METHOD_LANCZOS;
    expect_failure(ritz_mpi_matrix_from_csr(together, 1, offsets, &column, &one, RITZ_HOST_MEMORY, &a),
                   RITZ_BAD_INPUT, "out of range");
    expect_failure(ritz_mpi_matrix_from_coo(together, size, 2, 1, &row, &row, &one, RITZ_HOST_MEMORY, &a),
                   RITZ_BAD_INPUT, "rows in all");
    OK(ritz_mpi_matrix_from_coo(together, size, 1, 1, &row, &row, &one, RITZ_HOST_MEMORY, &a));
    OK(ritz_mpi_matrix_from_csr(together, 1, offsets, &row, &mass, RITZ_HOST_MEMORY, &m));
    expect_failure(ritz_eig(together, keep(a), keep(m), &o, &r), RITZ_BAD_INPUT,
                   scope_format(&test_memory, "counted from 1: %d)", size));
    expect_failure(ritz_eig(together, is_last ? NULL : a, NULL, &o, &r), RITZ_BAD_INPUT, "is null");
    expect_failure(ritz_eig(together, generate("poisson:2", NULL), NULL, &o, &r), RITZ_BAD_INPUT,
                   "ritz_mpi.h");
    expect_failure(ritz_eig(alone, a, NULL, &o, &r), RITZ_BAD_INPUT, "the context that made it");
    expect_failure(ritz_matrix_write(together, a, "unwritten.mtx"), RITZ_BAD_INPUT, "spread over ranks");
}

static int stop_eig(void *user, const ritz_progress *progress)
{
    return progress->iterations >= 3;
}

static int stop_solve(void *user, const ritz_solve_progress *progress)
{
    return progress->iterations >= 3;
}

static void one_rank_cancels_for_all(void **state)
{
    const matrix *a = share_rows(together, generate("poisson:9", NULL), UNEVEN);
    ritz_eig_options o = ritz_eig_defaults();
    ritz_eig_result *r = NULL;
    o.progress = rank == size - 1 ? stop_eig : NULL;
    o.method = RITZ_METHOD_LANCZOS;
    expect_failure(ritz_eig(together, a, NULL, &o, &r), RITZ_INTERRUPTED, "interrupted");
    assert_in_range(r->iterations, 3, 4);
    ritz_eig_result_free(r);
    ritz_solve_options s = {.method = RITZ_SOLVE_CG, .precond = RITZ_PRECOND_NONE, .tolerance = 1e-10};
    double *b = NEW(&test_memory, double, a->rows), *x = NEW(&test_memory, double, a->rows);
    for (int64_t i = 0; i < a->rows; i++)
        b[i] = (double)(i % 7);
    s.progress = rank == size - 1 ? stop_solve : NULL;
    expect_failure(ritz_solve(together, a, &s, 1, b, NULL, x, RITZ_HOST_MEMORY, NULL), RITZ_INTERRUPTED,
                   "interrupted");
    s.progress = NULL;
    OK(ritz_solve(together, a, &s, 1, b, NULL, x, RITZ_HOST_MEMORY, NULL));
}

int run_failure_tests(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_callback_may_fail_on_one_rank), TEST(bad_input_on_one_rank_is_refused_by_all),
        TEST(any_allocation_may_fail_on_one_rank), TEST(one_rank_cancels_for_all)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
