/* Memory and vector kernels against plain loops. */
#include "base/random.h"
#include "support.h"

static const int64_t shapes[][2] = {{0, 3}, {4, 0}, {1, 1}, {5, 300}, {1037, 1}, {259, 7}, {3001, 33}};

static void for_each_shape(void (*check)(twin x, twin y))
{
    for (int s = 0; s < LENGTH(shapes); s++) {
        const twin x = twin_create(shapes[s][0], shapes[s][1], s % 3);
        check(x, twin_create(shapes[s][0], shapes[s][1], s % 2));
    }
}

#define EACH_ENTRY(v)                                                                                        \
    for (int64_t i = 0; i < (v).host.rows; i++)                                                              \
        for (int64_t j = 0; j < (v).host.columns; j++)

static void check_fill_and_random(twin x, twin y)
{
    OK(KERNEL(test_backend(), fill, 2, -3, y.device));
    OK(KERNEL(test_backend(), random, 9, 1000, -1, 2, x.device));
    EACH_ENTRY (y) {
        *at(y.host, i, j) = i == j ? -3 : 2;
        *at(x.host, i, j) = -1 + 3 * random_uniform(9, (uint64_t)((1000 + i) * x.host.columns + j));
    }
    twin_expect(y, 0);
    twin_expect(x, 4 * DBL_EPSILON);
}

static void check_add(twin x, twin y)
{
    const twin factors = twin_create(1, x.host.columns, 0);
    OK(KERNEL(test_backend(), add, 0.5, x.device, -2, y.device));
    OK(KERNEL(test_backend(), add_scaled_columns, x.device, factors.device.data, 1, y.device));
    EACH_ENTRY (y)
        *at(y.host, i, j) = (0.5 + factors.host.data[j]) * *at(x.host, i, j) - 2 * *at(y.host, i, j);
    twin_expect(y, 1e-14);

    OK(KERNEL(test_backend(), fill, NAN, NAN, y.device));
    OK(KERNEL(test_backend(), add, 3, x.device, 0, y.device));
    OK(KERNEL(test_backend(), add_scaled_columns, y.device, factors.device.data, 0, y.device));
    EACH_ENTRY (y)
        *at(y.host, i, j) = factors.host.data[j] * (3 * *at(x.host, i, j));
    twin_expect(y, 0);
}

static void check_entrywise(twin x, twin y)
{
    OK(KERNEL(test_backend(), entrywise, ENTRY_ABSOLUTE, y.device, y.device));
    OK(KERNEL(test_backend(), entrywise, ENTRY_PRODUCT, x.device, y.device));
    EACH_ENTRY (y)
        *at(y.host, i, j) = *at(x.host, i, j) * fabs(*at(y.host, i, j));
    twin_expect(y, 0);
}

static void check_gather(twin x, twin y)
{
    const int64_t width = x.host.columns;
    int32_t *picks = NEW(&test_memory, int32_t, width);
    random_permutation(3, width, picks);
    const int32_t *on_backend = backend_borrow(test_backend(), &test_memory, picks, width, sizeof *picks);
    const twin flipped = twin_create(width, x.host.rows, 2);
    OK(KERNEL(test_backend(), gather, AS_IS, x.device, on_backend, y.device));
    OK(KERNEL(test_backend(), gather, TRANSPOSED, x.device, NULL, flipped.device));
    EACH_ENTRY (y) {
        *at(y.host, i, j) = *at(x.host, i, picks[j]);
        *at(flipped.host, j, i) = *at(x.host, i, j);
    }
    twin_expect(y, 0);
    twin_expect(flipped, 0);
}

static void check_dots(twin x, twin y)
{
    const twin dots = twin_create(1, x.host.columns, 1);
    OK(KERNEL(test_backend(), column_dots, x.device, y.device, dots.device.data));
    EACH_ENTRY (dots)
        dots.host.data[j] = 0;
    EACH_ENTRY (x)
        dots.host.data[j] += *at(x.host, i, j) * *at(y.host, i, j);
    twin_expect(dots, 1e-12);
}

static void each_kernel_matches_its_definition(void **state)
{
    void (*const checks[])(twin, twin) = {check_fill_and_random, check_add, check_entrywise, check_gather,
                                          check_dots};
    for (int c = 0; c < LENGTH(checks); c++)
        for_each_shape(checks[c]);
}

static void transfers_larger_than_the_staging_memory_arrive_whole(void **state)
{
    const twin small = twin_create(3, 3, 0), large = twin_create(5001, 1001, 0),
               after = twin_create(900, 9, 0);
    twin_expect(large, 0);
    twin_expect(small, 0);
    twin_expect(after, 0);
}

static void an_impossible_allocation_fails_and_leaves_the_backend_usable(void **state)
{
    LOCAL_SCOPE(attempt);
    assert_null(NEW_ON(test_backend(), &attempt, double, (int64_t)1 << 44));
    assert_int_equal(attempt.status, RITZ_NO_MEMORY);
    for_each_shape(check_dots);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(each_kernel_matches_its_definition),
                                       TEST(transfers_larger_than_the_staging_memory_arrive_whole),
                                       TEST(an_impossible_allocation_fails_and_leaves_the_backend_usable)};
    test_backend();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
