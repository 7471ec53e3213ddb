/* The filter's kernels against plain loops, in both scalar types. */
#include "backend/kernels/filter.h"
#include "sparse/resident.h"
#include "support.h"

enum { ROWS = 301, WIDTH = 37 };

static double precision(float_type type)
{
    return type == FLOAT32 ? 1e-5 : 1e-14;
}

static void *narrowed(float_type type, twin x, scales by)
{
    void *y = NEW_ON(test_backend(), &test_memory, double, x.host.rows * x.host.columns);
    OK(KERNEL_OF(test_backend(), filter, narrow, type, x.device, by, y));
    return y;
}

static void narrowing_and_widening_scale_rows_and_columns(void **state)
{
    for (float_type type = FLOAT64; type <= FLOAT32; type++) {
        const twin x = twin_create(ROWS, WIDTH, 2), y = twin_create(ROWS, WIDTH, 1);
        const twin rows = twin_create(1, ROWS, 0), columns = twin_create(1, WIDTH, 0);
        const void *held = narrowed(type, x, (scales){rows.device.data, columns.device.data});
        OK(KERNEL_OF(test_backend(), filter, widen, type, held, (scales){rows.device.data, NULL}, 2,
                     y.device));
        for (int64_t i = 0; i < ROWS; i++)
            for (int64_t j = 0; j < WIDTH; j++)
                *at(y.host, i, j) +=
                    *at(y.host, i, j) + pow(rows.host.data[i], 2) * columns.host.data[j] * *at(x.host, i, j);
        twin_expect(y, precision(type));
    }
}

static void the_recurrence_given_its_product(void **state)
{
    for (float_type type = FLOAT64; type <= FLOAT32; type++) {
        const twin x = twin_create(ROWS, WIDTH, 0), y = twin_create(ROWS, WIDTH, 0),
                   product = twin_create(ROWS, WIDTH, 0);
        const twin forcing = twin_create(ROWS, WIDTH, 0), weights = twin_create(1, WIDTH, 0);
        const scales none = {0};
        const recurrence r = {type,
                              WIDTH,
                              2,
                              0.25,
                              -0.5,
                              narrowed(type, x, none),
                              narrowed(type, y, none),
                              narrowed(type, forcing, none),
                              narrowed(type, weights, none)};
        OK(KERNEL_OF(test_backend(), filter, recur, ROWS, &r, narrowed(type, product, none)));
        OK(KERNEL_OF(test_backend(), filter, widen, type, r.y, none, 0, y.device));
        for (int64_t p = 0; p < ROWS * WIDTH; p++)
            y.host.data[p] = 2 * (product.host.data[p] - 0.25 * x.host.data[p]) - 0.5 * y.host.data[p] +
                             weights.host.data[p % WIDTH] * forcing.host.data[p];
        twin_expect(y, precision(type));
    }
}

static void the_dense_product_is_as_good_as_tf32(void **state)
{
    const twin a = twin_create(ROWS, ROWS, 0), x = twin_create(ROWS, WIDTH, 0),
               y = twin_create(ROWS, WIDTH, 0);
    const scales none = {0};
    float *product = narrowed(FLOAT32, y, none);
    OK(KERNEL_OF(test_backend(), filter, multiply_dense, ROWS, WIDTH, narrowed(FLOAT32, a, none),
                 narrowed(FLOAT32, x, none), product));
    OK(KERNEL_OF(test_backend(), filter, widen, FLOAT32, product, none, 0, y.device));
    for (int64_t p = 0; p < ROWS * WIDTH; p++) {
        y.host.data[p] = 0;
        for (int64_t k = 0; k < ROWS; k++)
            y.host.data[p] += *at(a.host, p / WIDTH, k) * *at(x.host, k, p % WIDTH);
    }
    twin_expect(y, 0.03);
}

static void sparse_entries_are_scaled_on_both_sides(void **state)
{
    const matrix *host = random_sparse(ROWS, WIDTH, 9);
    const twin rows = twin_create(1, ROWS, 0), columns = twin_create(1, WIDTH, 0),
               values = twin_create(1, matrix_entries(host), 0);
    resident_matrix *a = NULL;
    OK(resident_create(&test_memory, test_backend(), host, &a));
    OK(KERNEL_OF(test_backend(), filter, scale_entries, &a->sparse,
                 (scales){rows.device.data, columns.device.data}, values.device.data));
    for (int64_t i = 0; i < ROWS; i++)
        for (int64_t p = host->offsets[i]; p < host->offsets[i + 1]; p++)
            values.host.data[p] = rows.host.data[i] * columns.host.data[host->indices[p]] * host->values[p];
    twin_expect(values, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(narrowing_and_widening_scale_rows_and_columns), TEST(the_recurrence_given_its_product),
        TEST(the_dense_product_is_as_good_as_tf32), TEST(sparse_entries_are_scaled_on_both_sides)};
    test_backend();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
