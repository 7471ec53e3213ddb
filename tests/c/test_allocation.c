/* Fails each allocation in turn. The linker sends the library's calls through the two wrappers. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"

enum { MOST_LIVE = 4096 };

static int64_t countdown = -1;
static void *live[MOST_LIVE];
static int live_count;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
int __real_posix_memalign(void **memory, size_t alignment, size_t size);
void __real_free(void *memory);

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    if (countdown-- == 0 || __real_posix_memalign(memory, alignment, size) != 0)
        return 1;
    assert_true(live_count < MOST_LIVE);
    live[live_count++] = *memory;
    return 0;
}

void __wrap_free(void *memory)
{
    for (int i = live_count - 1; i >= 0; i--) {
        if (live[i] == memory) {
            live[i] = live[--live_count];
            break;
        }
    }
    __real_free(memory);
}
// NOLINTEND(bugprone-reserved-identifier)

static ritz_context *context;

typedef ritz_status (*scenario)(const void *argument);

static void fail_each_allocation(scenario run, const void *argument)
{
    const int before = live_count;
    for (int64_t which = 0;; which++) {
        countdown = which;
        const ritz_status status = run(argument);
        const bool failed_one = countdown < 0;
        countdown = -1;
        assert_int_equal(live_count, before);
        if (!failed_one) {
            OK(status);
            assert_true(which > 1);
            return;
        }
        assert_int_equal(status, RITZ_NO_MEMORY);
        assert_non_null(strstr(ritz_message(), "memory"));
    }
}

static ritz_status open_context(const void *argument)
{
    ritz_context *opened = NULL;
    const ritz_status status = ritz_context_create(NULL, &opened);
    ritz_context_free(opened);
    return status;
}

static ritz_status generate_write_and_read(const void *names)
{
    const char *model = ((const char *const *)names)[0], *path = ((const char *const *)names)[1];
    ritz_matrix *a = NULL, *mass = NULL, *again = NULL;
    ritz_status status = ritz_matrix_generate(context, model, &a, &mass);
    if (status == RITZ_OK)
        status = ritz_matrix_write(context, a, path);
    if (status == RITZ_OK)
        status = ritz_matrix_read(context, path, NULL, &again);
    ritz_matrix_free(again);
    ritz_matrix_free(mass);
    ritz_matrix_free(a);
    unlink(path);
    return status;
}

static void in_models_and_files(void **state)
{
    static const char *const cases[][2] = {{"solid:2x2x2:lumped", "a.mtx"},
                                           {"rmat:4", "a.npy"},
                                           {"spectrum:5", "a.mtx.gz"},
                                           {"poisson:2", "a.npy.gz"}};
    char folder[] = "allocation-XXXXXX";
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    fail_each_allocation(open_context, NULL);
    for (int c = 0; c < LENGTH(cases); c++)
        fail_each_allocation(generate_write_and_read, cases[c]);
    assert_true(chdir("..") == 0 && rmdir(folder) == 0); /* so no draft is left either */
}

typedef struct {
    ritz_matrix *stiffness, *mass;
    ritz_eig_options options;
} problem;

static ritz_status solve(const void *argument)
{
    const problem *p = argument;
    ritz_eig_result *result = NULL;
    const ritz_status status = ritz_eig(context, p->stiffness, p->mass, &p->options, &result);
    assert_true((status == RITZ_OK) == (result != NULL));
    ritz_eig_result_free(result);
    return status;
}

static void in_every_method(void **state)
{
    static const struct {
        ritz_method method;
        ritz_factor factor;
        ritz_which which;
    } cases[] = {{RITZ_METHOD_LANCZOS, RITZ_FACTOR_DENSE, RITZ_LARGEST},
                 {RITZ_METHOD_SHIFT_INVERT, RITZ_FACTOR_MUMPS, RITZ_SMALLEST},
                 {RITZ_METHOD_SHIFT_INVERT, RITZ_FACTOR_DENSE, RITZ_SMALLEST},
                 {RITZ_METHOD_SHIFT_INVERT, RITZ_FACTOR_DENSE, RITZ_NEAREST},
                 {RITZ_METHOD_SHIFT_INVERT, RITZ_FACTOR_MULTIFRONTAL, RITZ_NEAREST},
                 {RITZ_METHOD_CHEBYSHEV, RITZ_FACTOR_AUTO, RITZ_SMALLEST},
                 {RITZ_METHOD_JACOBI, RITZ_FACTOR_AUTO, RITZ_ALL},
                 {RITZ_METHOD_TWO_STAGE, RITZ_FACTOR_AUTO, RITZ_ALL},
                 {RITZ_METHOD_SHIFT_INVERT, RITZ_FACTOR_AUTO, RITZ_INTERVAL},
                 {RITZ_METHOD_DENSE, RITZ_FACTOR_AUTO, RITZ_ALL}};
    problem p = {.options = ritz_eig_defaults()};
    p.options.count = 2;
    p.options.shift = p.options.high = 1;
    OK(ritz_matrix_generate(context, "solid:1x2x2", &p.stiffness, &p.mass));
    for (int c = 0; c < LENGTH(cases); c++) {
        p.options.method = cases[c].method;
        p.options.factor = cases[c].factor;
        p.options.which = cases[c].which;
        fail_each_allocation(solve, &p);
    }
    ritz_matrix_free(p.stiffness);
    ritz_matrix_free(p.mass);
}

/* One triangle, a rigid-body mode, a massless row and an empty one. */
static void in_a_singular_model(void **state)
{
    static const int32_t rows[] = {0, 1, 1, 2, 2}, columns[] = {0, 0, 1, 1, 2}, with_mass[] = {0, 2};
    static const double springs[] = {1, -1, 2, -1, 1}, masses[] = {1, 2};
    problem p = {.options = ritz_eig_defaults()};
    p.options.count = 2;
    p.options.mirror = true;
    OK(ritz_matrix_from_coo(context, 4, 4, 5, rows, columns, springs, RITZ_HOST_MEMORY, &p.stiffness));
    OK(ritz_matrix_from_coo(context, 4, 4, 2, with_mass, with_mass, masses, RITZ_HOST_MEMORY, &p.mass));
    for (p.options.method = RITZ_METHOD_SHIFT_INVERT; p.options.method <= RITZ_METHOD_DENSE;
         p.options.method++)
        fail_each_allocation(solve, &p);
    ritz_matrix_free(p.stiffness);
    ritz_matrix_free(p.mass);
}

static ritz_matrix *upwind;

static ritz_status solve_system(const void *options)
{
    static const double b[] = {1, 2, 3, 4};
    double x[4];
    ritz_solve_result *result = NULL;
    const ritz_status status = ritz_solve(context, upwind, options, 1, b, NULL, x, RITZ_HOST_MEMORY, &result);
    assert_true((status == RITZ_OK) == (result != NULL));
    ritz_solve_result_free(result);
    return status;
}

static void in_linear_solvers_and_arnoldi(void **state)
{
    static const int32_t rows[] = {0, 1, 2, 3, 0, 1}, columns[] = {0, 1, 2, 3, 1, 0};
    for (int skew = 0; skew < 2; skew++) {
        const double values[] = {4, 5, 6, 700, 1, skew ? -2 : 1};
        OK(ritz_matrix_from_coo(context, 4, 4, 6, rows, columns, values, RITZ_HOST_MEMORY, &upwind));
        ritz_solve_options options = ritz_solve_defaults();
        for (options.method = skew ? RITZ_SOLVE_BICGSTAB : RITZ_SOLVE_CG; options.method <= RITZ_SOLVE_DIRECT;
             options.method++)
            fail_each_allocation(solve_system, &options);
        problem p = {.stiffness = upwind, .options = ritz_eig_defaults()};
        p.options.count = 2;
        for (p.options.which = RITZ_MAGNITUDE; skew && p.options.which <= RITZ_ALL; p.options.which++)
            fail_each_allocation(solve, &p);
        ritz_matrix_free(upwind);
    }
}

/* A drift, a corner that no tree balances, and a row that only feeds the others. */
static void in_balancing(void **state)
{
    static const double values[] = {1,    1e-4, 0, 1e-13, 1,   1e4, 2, -1e-4, 0, 0, 0, 1e4, 3,
                                    1e-4, 0,    0, 0,     1e4, 4,   0, 0,     0, 0, 0, 9};
    OK(ritz_matrix_from_dense(context, 5, 5, values, RITZ_HOST_MEMORY, &upwind));
    problem p = {.stiffness = upwind, .options = ritz_eig_defaults()};
    p.options.count = 2;
    p.options.which = RITZ_MAGNITUDE;
    p.options.values_only = true; /* mending goes on without a factor that does not fit */
    fail_each_allocation(solve, &p);
    ritz_matrix_free(upwind);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(in_models_and_files), TEST(in_every_method),
                                       TEST(in_a_singular_model), TEST(in_linear_solvers_and_arnoldi),
                                       TEST(in_balancing)};
    const ritz_context_options options = {.device = test_device(), .threads = 1};
    test_backend();
    if (ritz_context_create(&options, &context) != RITZ_OK)
        return EXIT_FAILURE;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ritz_context_free(context);
    return failures;
}
