/* The public calls for sparse products. */
#include <stdlib.h>
#include <string.h>

#include "support.h"

static ritz_context *context;

/* 1 0 2
 * 0 3 4 */
static ritz_matrix *small_matrix(void)
{
    ritz_matrix *a = NULL;
    OK(ritz_matrix_from_dense(context, 2, 3, (double[]){1, 0, 2, 0, 3, 4}, RITZ_HOST_MEMORY, &a));
    return a;
}

static void transposes_and_new_values_in_every_format(void **state)
{
    ritz_matrix *a = small_matrix();
    ritz_product_options o = ritz_product_defaults();
    for (int variant = 0; variant < 2 * RITZ_FORMATS; variant++) {
        const double x[] = {1, 10, 100}, before[][3] = {{201, 430}, {1, 30, 42}},
                     after[][3] = {{605, 870}, {5, 70, 86}};
        double y[3] = {0};
        ritz_product *p = NULL;
        o.format = (ritz_format)(variant / 2);
        o.transposed = variant % 2;
        OK(ritz_product_create(context, a, &o, &p));
        assert_true(o.format == RITZ_FORMAT_AUTO || ritz_product_describe(p).format == o.format);
        OK(ritz_product_apply(p, 1, x, y));
        assert_memory_equal(y, before[o.transposed], sizeof y);
        OK(ritz_product_set_values(p, (double[]){5, 6, 7, 8}, RITZ_HOST_MEMORY));
        assert_int_equal(ritz_product_set_values(p, (double[]){1, NAN, 1, 1}, RITZ_HOST_MEMORY),
                         RITZ_BAD_INPUT);
        OK(ritz_product_apply(p, 1, x, y));
        assert_memory_equal(y, after[o.transposed], sizeof y);
        ritz_product_free(p);
    }
    ritz_matrix_free(a);
}

static void a_recurrence_in_either_memory(void **state)
{
    const float x[] = {1, 2, 3, 4, 5, 6}, forcing[] = {1, 1, 2, 2}, weights[] = {10, 100},
                wanted[] = {31, 127, 77, 271};
    backend *b = test_backend();
    ritz_matrix *a = small_matrix();
    ritz_product_options o = ritz_product_defaults();
    o.precision = RITZ_PRECISION_SINGLE;
    for (o.memory = RITZ_HOST_MEMORY; o.memory <= backend_memory(b); o.memory++) {
        backend cpu = backend_cpu(NULL), *place = o.memory == RITZ_HOST_MEMORY ? &cpu : b;
        float y[] = {1, 1, 1, 1}, found[4];
        const ritz_recurrence terms = {2, 0, -1, backend_borrow(place, &test_memory, forcing, 4, sizeof *x),
                                       backend_borrow(place, &test_memory, weights, 2, sizeof *x)};
        void *result = (void *)backend_borrow(place, &test_memory, y, 4, sizeof *x);
        ritz_product *p = NULL;
        OK(ritz_product_create(context, a, &o, &p));
        OK(ritz_product_recur(p, &terms, 2, backend_borrow(place, &test_memory, x, 6, sizeof *x), result));
        OK(backend_download(place, result, found, sizeof found));
        assert_memory_equal(found, wanted, sizeof found);
        ritz_product_free(p);
    }
    ritz_matrix_free(a);
}

static void wrong_arguments_are_refused(void **state)
{
    static const ritz_product_options wrong[] = {
        {.width = 0}, {.width = 1, .format = (ritz_format)99}, {.width = 1, .products = -1}};
    ritz_matrix *a = small_matrix(), *huge = NULL;
    ritz_product *p = NULL;
    double x[5] = {0};
    for (int k = 0; k < LENGTH(wrong); k++)
        assert_int_equal(ritz_product_create(context, a, wrong + k, &p), RITZ_BAD_INPUT);
    OK(ritz_matrix_from_dense(context, 1, 1, (double[]){1e200}, RITZ_HOST_MEMORY, &huge));
    assert_int_equal(
        ritz_product_create(context, huge,
                            &(ritz_product_options){.width = 1, .precision = RITZ_PRECISION_MIXED}, &p),
        RITZ_BAD_INPUT);
    assert_non_null(strstr(ritz_message(), "float32"));
    OK(ritz_product_create(context, a, NULL, &p));
    assert_int_equal(ritz_product_apply(p, 1, x, x + 2), RITZ_BAD_INPUT);
    assert_int_equal(ritz_product_apply(p, 1, NULL, x), RITZ_BAD_INPUT);
    assert_int_equal(ritz_product_apply(p, -1, x, x + 3), RITZ_BAD_INPUT);
    assert_int_equal(ritz_product_recur(p, &(ritz_recurrence){.shift = 1}, 1, x, x + 3), RITZ_BAD_INPUT);
    OK(ritz_product_apply(p, 1, x, x + 3));
    ritz_product_free(p);
    ritz_matrix_free(huge);
    ritz_matrix_free(a);
}

static void the_bits_do_not_depend_on_threads_or_runs(void **state)
{
    ritz_matrix *a = NULL;
    OK(ritz_matrix_generate(context, "rmat:11", &a, NULL));
    const twin x = twin_create(2048, 1, 0), y = twin_create(2, 2048, 0);
    ritz_product_options o = ritz_product_defaults();
    for (o.format = RITZ_FORMAT_CSR; o.format <= RITZ_FORMAT_MERGE; o.format++) {
        for (int run = 0; run < 2 && o.format != RITZ_FORMAT_ELL && o.format != RITZ_FORMAT_DIA; run++) {
            ritz_context *own = NULL;
            ritz_product *p = NULL;
            OK(ritz_context_create(&(ritz_context_options){.device = test_device(), .threads = 1 + 2 * run},
                                   &own));
            OK(ritz_product_create(own, a, &o, &p));
            OK(ritz_product_apply(p, 1, x.host.data, at(y.host, run, 0)));
            ritz_product_free(p);
            ritz_context_free(own);
        }
        assert_memory_equal(at(y.host, 0, 0), at(y.host, 1, 0), 2048 * sizeof(double));
    }
    ritz_matrix_free(a);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(transposes_and_new_values_in_every_format),
                                       TEST(a_recurrence_in_either_memory), TEST(wrong_arguments_are_refused),
                                       TEST(the_bits_do_not_depend_on_threads_or_runs)};
    test_backend();
    if (ritz_context_create(&(ritz_context_options){.device = test_device(), .threads = 1}, &context) !=
        RITZ_OK)
        return EXIT_FAILURE;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ritz_context_free(context);
    return failures;
}
