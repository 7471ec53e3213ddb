/* What only a C caller can do: threads, cancelling, device arrays, and wrong arguments. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "factor/ordering/ordering.h"
#include "sparse/resident.h"
#include "support.h"

static ritz_context *context;

static ritz_status open_context(ritz_context **opened)
{
    const ritz_context_options options = {.device = test_device(), .threads = 1};
    return ritz_context_create(&options, opened);
}

static ritz_memory test_memory_kind(void)
{
    return backend_memory(test_backend());
}

#define BORROW(array) backend_borrow(test_backend(), &test_memory, (array), LENGTH(array), sizeof *(array))

static void expect_values(ritz_matrix *a, int count, const double *values)
{
    ritz_eig_options options = ritz_eig_defaults();
    ritz_eig_result *result = NULL;
    options.count = count;
    OK(ritz_eig(context, a, NULL, &options, &result));
    for (int i = 0; i < count; i++)
        assert_true(fabs(result->values[i] - values[i]) < 1e-10);
    ritz_eig_result_free(result);
    ritz_matrix_free(a);
}

static void arrays_come_from_the_backends_memory_in_any_order(void **state)
{
    static const int64_t offsets[] = {0, 3, 5};
    static const int32_t rows[] = {0, 0, 0, 1, 1}, columns[] = {1, 0, 0, 1, 0};
    static const double values[] = {1, 0.5, 1.5, 2, 1}, full[] = {2, 1, 1, 2}, spectrum[] = {1, 3};
    ritz_matrix *a = NULL;
    OK(ritz_matrix_from_csr(context, 2, 2, BORROW(offsets), BORROW(columns), BORROW(values),
                            test_memory_kind(), &a));
    assert_int_equal(ritz_matrix_entries(a), 4);
    expect_values(a, 2, spectrum);
    OK(ritz_matrix_from_coo(context, 2, 2, 5, BORROW(rows), BORROW(columns), BORROW(values),
                            test_memory_kind(), &a));
    expect_values(a, 2, spectrum);
    OK(ritz_matrix_from_dense(context, 2, 2, BORROW(full), test_memory_kind(), &a));
    expect_values(a, 2, spectrum);
}

static int apply_resident(void *a, int64_t order, int width, const double *x, double *y)
{
    return resident_multiply(a, PRODUCT_PLAIN, view_packed(x, order, width), view_packed(y, order, width)) !=
           RITZ_OK;
}

static void a_callback_works_in_the_backends_memory(void **state)
{
    const double lowest = 6 - 6 * cos(M_PI / 8);
    ritz_matrix *stored = NULL, *a = NULL;
    resident_matrix *resident = NULL;
    OK(ritz_matrix_generate(context, "poisson:7", &stored, NULL));
    OK(resident_create(&test_memory, test_backend(), stored, &resident));
    OK(ritz_matrix_from_callback(stored->rows, apply_resident, resident, test_memory_kind(), &a));
    expect_values(a, 1, &lowest);
    ritz_matrix_free(stored);
}

static int refuse(void *user, int64_t order, int width, const double *x, double *y)
{
    return 42;
}

static void expect_failure(ritz_status status, ritz_status expected, const char *cause)
{
    assert_int_equal(status, expected);
    if (!strstr(ritz_message(), cause))
        fail_msg("'%s' does not say '%s'", ritz_message(), cause);
}

static void wrong_arguments_are_named(void **state)
{
    static const int64_t offsets[] = {0, 2, 1};
    static const int32_t inside[] = {0, 1}, outside[] = {0, 2};
    const double values[] = {1, NAN};
    const ritz_memory host = RITZ_HOST_MEMORY;
    ritz_matrix *a = NULL;
    ritz_eig_result *result = NULL;
    expect_failure(ritz_matrix_from_csr(context, 2, 2, offsets, inside, values, host, &a), RITZ_BAD_INPUT,
                   "decrease");
    expect_failure(ritz_matrix_from_coo(context, 2, 2, 2, inside, outside, values, host, &a), RITZ_BAD_INPUT,
                   "range");
    expect_failure(ritz_matrix_from_coo(context, 2, 2, 2, inside, inside, values, host, &a), RITZ_BAD_INPUT,
                   "row 2");
    expect_failure(ritz_matrix_from_dense(context, 1, 2, NULL, host, &a), RITZ_BAD_INPUT, "null");
    expect_failure(ritz_matrix_from_dense(context, (int64_t)1 << 31, 1, values, host, &a), RITZ_BAD_INPUT,
                   "limit");
    expect_failure(ritz_eig(context, a, NULL, NULL, &result), RITZ_BAD_INPUT, "null");
    OK(ritz_matrix_from_callback(50, refuse, NULL, host, &a));
    expect_failure(ritz_eig(context, a, NULL, NULL, &result), RITZ_CALLBACK_FAILED, "42");
    assert_null(result);
    ritz_eig_options later = ritz_eig_defaults();
    later.reserved[1] = 1;
    expect_failure(ritz_eig(context, a, NULL, &later, &result), RITZ_BAD_INPUT, "does not have");
    ritz_matrix_free(a);
}

/* A new option takes its room from `reserved`, and leaves these as they are. */
static void options_keep_their_sizes(void **state)
{
    const size_t sizes[] = {sizeof(ritz_context_options), sizeof(ritz_eig_options),
                            sizeof(ritz_modes_options),   sizeof(ritz_product_options),
                            sizeof(ritz_solve_options),   sizeof(ritz_cluster_options),
                            sizeof(ritz_pca_options)};
    const size_t released[] = {80, 400, 568, 96, 216, 192, 208};
    assert_memory_equal(sizes, released, sizeof sizes);
}

static int stop_at_step_24(void *user, const ritz_progress *progress)
{
    return progress->iterations >= 24;
}

static void cancelling_keeps_the_lowest_pairs(void **state)
{
    ritz_matrix *stiffness = NULL, *mass = NULL;
    ritz_eig_result *whole = NULL, *part = NULL;
    ritz_eig_options options = ritz_eig_defaults();
    options.count = 400;
    options.method = RITZ_METHOD_SHIFT_INVERT;
    OK(ritz_matrix_generate(context, "solid:30x5x4", &stiffness, &mass));
    OK(ritz_eig(context, stiffness, mass, &options, &whole));
    options.progress = stop_at_step_24;
    expect_failure(ritz_eig(context, stiffness, mass, &options, &part), RITZ_INTERRUPTED, "of 400");
    assert_in_range(part->count, 1, 399);
    assert_false(part->converged);
    for (int i = 0; i < part->count; i++)
        assert_true(fabs(part->values[i] - whole->values[i]) < 1e-8 * whole->values[i]);
    ritz_eig_result_free(part);
    ritz_eig_result_free(whole);
    ritz_matrix_free(mass);
    ritz_matrix_free(stiffness);
}

static void *solve_in_own_context(void *a)
{
    ritz_context *own = NULL;
    ritz_eig_result *result = NULL;
    ritz_eig_options options = ritz_eig_defaults();
    options.factor = RITZ_FACTOR_MUMPS;
    if (open_context(&own) == RITZ_OK)
        ritz_eig(own, a, NULL, &options, &result);
    ritz_context_free(own);
    return result;
}

static void separate_contexts_work_in_separate_threads(void **state)
{
    ritz_matrix *a = NULL;
    pthread_t threads[4];
    OK(ritz_matrix_generate(context, "poisson:12", &a, NULL));
    ritz_eig_result *alone = solve_in_own_context(a);
    for (int t = 0; t < LENGTH(threads); t++)
        assert_int_equal(pthread_create(&threads[t], NULL, solve_in_own_context, a), 0);
    for (int t = 0; t < LENGTH(threads); t++) {
        void *returned = NULL;
        pthread_join(threads[t], &returned);
        ritz_eig_result *result = returned;
        assert_true(result && result->converged);
        for (int i = 0; result && i < result->count; i++)
            assert_true(fabs(result->values[i] - alone->values[i]) < 1e-13);
        ritz_eig_result_free(result);
    }
    ritz_eig_result_free(alone);
    ritz_matrix_free(a);
}

static double lowest_mode(const char *model, ritz_ordering *ordering)
{
    ritz_matrix *stiffness = NULL, *mass = NULL;
    ritz_eig_result *result = NULL;
    ritz_eig_options options = ritz_eig_defaults();
    options.factor = RITZ_FACTOR_MUMPS; /* which takes METIS on every device */
    options.ordering = ordering;
    OK(ritz_matrix_generate(context, model, &stiffness, &mass));
    OK(ritz_eig(context, stiffness, mass, &options, &result));
    const double value = result->values[0];
    ritz_eig_result_free(result);
    ritz_matrix_free(stiffness);
    ritz_matrix_free(mass);
    return value;
}

static void an_ordering_serves_until_the_pattern_changes(void **state)
{
    static const char *const models[] = {"solid:8x5x4", "solid:8x5x4:lumped", "solid:4x5x8"};
    ritz_ordering *kept = NULL;
    OK(ritz_ordering_create(&kept));
    for (int m = 0; m < LENGTH(models); m++) {
        const int32_t *before = kept->order;
        assert_true(lowest_mode(models[m], kept) == lowest_mode(models[m], NULL));
        assert_int_equal(kept->order == before, m == 1);
    }
    ritz_ordering_free(kept);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(arrays_come_from_the_backends_memory_in_any_order),
                                       TEST(a_callback_works_in_the_backends_memory),
                                       TEST(wrong_arguments_are_named),
                                       TEST(options_keep_their_sizes),
                                       TEST(an_ordering_serves_until_the_pattern_changes),
                                       TEST(cancelling_keeps_the_lowest_pairs),
                                       TEST(separate_contexts_work_in_separate_threads)};
    test_backend();
    if (open_context(&context) != RITZ_OK)
        return EXIT_FAILURE;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ritz_context_free(context);
    return failures;
}
