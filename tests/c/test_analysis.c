/* Clustering, PCA and borrowed matrices through the C API, with arrays where the backend has them. */
#include <stdlib.h>
#include <string.h>

#include "support.h"

static ritz_context *context;

static void wait_for_backend(void)
{
    OK(test_backend()->kernels->synchronize(test_backend()->device));
}

static void pca_fills_the_callers_arrays(void **state)
{
    enum { ROWS = 40, COLUMNS = 7, COUNT = 3 };
    const twin table = twin_create(ROWS, COLUMNS, 0), scores = twin_create(ROWS, COUNT, 0),
               loadings = twin_create(COLUMNS, COUNT, 0);
    ritz_pca_options options = ritz_pca_defaults();
    ritz_pca_result *plain = NULL, *given = NULL;
    options.count = COUNT;
    options.standardize = true;
    wait_for_backend();
    OK(ritz_pca_array(context, ROWS, COLUMNS, table.host.data, RITZ_HOST_MEMORY, &options, &plain));
    options.scores_out = scores.device.data;
    options.loadings_out = loadings.device.data;
    OK(ritz_pca_array(context, ROWS, COLUMNS, table.device.data, backend_memory(test_backend()), &options,
                      &given));
    assert_ptr_equal(given->scores, scores.device.data);
    assert_true(fabs(given->total_variance - COLUMNS) < 1e-13);
    memcpy(scores.host.data, plain->scores, sizeof(double) * ROWS * COUNT);
    memcpy(loadings.host.data, plain->loadings, sizeof(double) * COLUMNS * COUNT);
    twin_expect(scores, 1e-13);
    twin_expect(loadings, 1e-13);
    twin_expect(table, 0);
    ritz_pca_result_free(plain);
    ritz_pca_result_free(given);
}

static int stop_at(void *calls_left, const ritz_progress *progress)
{
    return --*(int *)calls_left < 0;
}

static void an_interruption_at_any_point_gives_a_result(void **state)
{
    const matrix *a = random_sparse(320, 320, 6);
    for (int64_t p = 0; p < matrix_entries(a); p++)
        a->values[p] = fabs(a->values[p]);
    for (int calls = 0; calls < 40; calls += 1 + calls / 3) {
        int left = calls;
        ritz_pca_options pca = ritz_pca_defaults();
        ritz_pca_result *components = NULL;
        pca.progress = stop_at;
        pca.progress_user = &left;
        ritz_status status = ritz_pca(context, a, &pca, &components);
        assert_int_equal(status, components->converged ? RITZ_OK : RITZ_INTERRUPTED);
        assert_true(calls > 0 || components->count == 0);
        ritz_pca_result_free(components);

        left = calls;
        ritz_svd_options svd = ritz_svd_defaults();
        ritz_svd_result *triplets = NULL;
        svd.progress = stop_at;
        svd.progress_user = &left;
        status = ritz_svd(context, a, &svd, &triplets);
        assert_int_equal(status, triplets->converged ? RITZ_OK : RITZ_INTERRUPTED);
        assert_true(calls > 0 || triplets->count == 0);
        ritz_svd_result_free(triplets);

        left = calls;
        ritz_cluster_options cluster = ritz_cluster_defaults();
        ritz_cluster_result *groups = NULL;
        cluster.progress = stop_at;
        cluster.progress_user = &left;
        status = ritz_cluster(context, a, &cluster, &groups);
        assert_int_equal(status, groups->converged ? RITZ_OK : RITZ_INTERRUPTED);
        for (int64_t i = 0; i < groups->vertices; i++)
            assert_true(groups->labels[i] < groups->count);
        ritz_cluster_result_free(groups);
    }
}

static void expect_largest(ritz_matrix *a, double value)
{
    ritz_eig_options options = ritz_eig_defaults();
    ritz_eig_result *r = NULL;
    options.count = 1;
    options.which = RITZ_LARGEST;
    OK(ritz_eig(context, a, NULL, &options, &r));
    assert_true(fabs(r->values[0] - value) < 1e-12 * value);
    ritz_eig_result_free(r);
    ritz_matrix_free(a);
}

static void borrowed_matrices_multiply(void **state)
{
    static const int64_t offsets[] = {0, 2, 5, 7};
    static const int32_t indices[] = {0, 1, 0, 1, 2, 1, 2};
    static const double values[] = {2, -1, -1, 2, -1, -1, 2}, dense[] = {2, -1, 0, -1, 2, -1, 0, -1, 2};
    backend *b = test_backend();
    const void *arrays[] = {backend_borrow(b, &test_memory, offsets, 1, sizeof offsets),
                            backend_borrow(b, &test_memory, indices, 1, sizeof indices),
                            backend_borrow(b, &test_memory, values, 1, sizeof values),
                            backend_borrow(b, &test_memory, dense, 1, sizeof dense)};
    ritz_matrix *a = NULL;
    OK(test_memory.status);
    OK(ritz_matrix_borrow_csr(context, 3, 3, arrays[0], arrays[1], arrays[2], backend_memory(test_backend()),
                              &a));
    expect_largest(a, 2 + M_SQRT2);
    OK(ritz_matrix_borrow_dense(context, 3, 3, arrays[3], backend_memory(test_backend()), &a));
    ritz_pca_result *components = NULL;
    ritz_cluster_result *groups = NULL;
    OK(ritz_pca(context, a, NULL, &components));
    assert_true(fabs(components->total_variance - 23.0 / 3) < 1e-13);
    ritz_pca_result_free(components);
    assert_int_equal(ritz_cluster(context, a, NULL, &groups), RITZ_BAD_INPUT);
    assert_non_null(strstr(ritz_message(), "row 1 and column 2"));
    expect_largest(a, 2 + M_SQRT2);
    assert_int_equal(
        ritz_matrix_borrow_csr(context, 3, 3, arrays[0], NULL, NULL, backend_memory(test_backend()), &a),
        RITZ_BAD_INPUT);
    assert_null(a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(pca_fills_the_callers_arrays),
                                       TEST(an_interruption_at_any_point_gives_a_result),
                                       TEST(borrowed_matrices_multiply)};
    const ritz_context_options options = {.device = test_device()};
    test_backend();
    if (ritz_context_create(&options, &context) != RITZ_OK)
        return EXIT_FAILURE;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ritz_context_free(context);
    return failures;
}
