/* Dense kernels against plain loops. */
#include "backend/cpu/simd/simd.h"
#include "support.h"

static void multiply(double alpha, orientation op_a, view a, orientation op_b, view b, double beta, view c)
{
    for (int64_t i = 0; i < c.rows; i++) {
        for (int64_t j = 0; j < c.columns; j++) {
            long double sum = 0;
            for (int64_t p = 0; p < (op_a == AS_IS ? a.columns : a.rows); p++)
                sum += *oriented(op_a, a, i, p) * *oriented(op_b, b, p, j);
            *at(c, i, j) = alpha * (double)sum + (beta == 0 ? 0 : beta * *at(c, i, j));
        }
    }
}

static twin create_oriented(orientation op, int64_t rows, int64_t columns, int64_t padding)
{
    return op == AS_IS ? twin_create(rows, columns, padding) : twin_create(columns, rows, padding);
}

static void gemm_in_every_orientation(void **state)
{
    static const int64_t shapes[][3] = {
        {1, 1, 1},      {7, 5, 3},      {70, 90, 41},   {2003, 16, 77}, {77, 16, 2003}, {999, 1, 30},
        {30, 1, 999},   {501, 31, 13},  {13, 31, 501},  {32, 32, 4099}, {70001, 7, 35}, {65537, 17, 9},
        {65540, 8, 44}, {41, 8, 65541}, {9, 19, 66000}, {4, 11, 9001},  {8, 5003, 19}};
    for (int s = 0; s < 4 * LENGTH(shapes); s++) {
        const int64_t *shape = shapes[s / 4];
        const orientation op_a = (orientation)(s % 2), op_b = (orientation)(s / 2 % 2);
        const twin a = create_oriented(op_a, shape[0], shape[2], 3),
                   b = create_oriented(op_b, shape[2], shape[1], s % 3);
        const twin c = twin_create(shape[0], shape[1], s % 5);
        const double beta = s % 3 ? 0.5 : 0;
        if (beta == 0)
            OK(KERNEL(test_backend(), fill, NAN, NAN, c.device));
        OK(KERNEL(test_backend(), gemm, -2, op_a, a.device, op_b, b.device, beta, c.device));
        multiply(-2, op_a, a.host, op_b, b.host, beta, c.host);
        twin_expect(c, 1e-11);
    }
}

static void thin_products_on_every_instruction_set(void **state)
{
    const simd_table *tables[SIMD_VARIANTS];
    if (!backend_is_host(test_backend()))
        skip();
    for (int variant = simd_supported(tables) - 1; variant >= 0; variant--) {
        print_message("%s\n", tables[variant]->name);
        for (int64_t width = 1; width <= 35; width++) {
            const twin tall = twin_create(97 + width, 1 + draw_below(40), 2),
                       thin = twin_create(tall.host.rows, width, 1);
            const twin small = twin_create(tall.host.columns, width, 0);
            tables[variant]->thin_inner(tall.device, thin.device, small.device.data);
            multiply(1, TRANSPOSED, tall.host, AS_IS, thin.host, 0, small.host);
            twin_expect(small, 1e-12);
            tables[variant]->thin_combine(-1, tall.device, small.device, 2, thin.device);
            multiply(-1, AS_IS, tall.host, AS_IS, small.host, 2, thin.host);
            twin_expect(thin, 1e-11);
        }
    }
}

static void syrk_updates_the_upper_triangle(void **state)
{
    for (orientation op = AS_IS; op <= TRANSPOSED; op++) {
        const twin a = create_oriented(op, 67, 19, 1), c = twin_create(67, 67, 2);
        OK(KERNEL(test_backend(), syrk, -1, op, a.device, c.device));
        const view got = twin_download(c);
        multiply(-1, op, a.host, op == AS_IS ? TRANSPOSED : AS_IS, a.host, 1, c.host);
        for (int64_t i = 0; i < 67; i++)
            for (int64_t j = i; j < 67; j++)
                assert_true(fabs(*at(got, i, j) - *at(c.host, i, j)) < 1e-13);
    }
}

static twin random_symmetric(int64_t n, double diagonal)
{
    const twin a = twin_create(n, n, 1);
    for (int64_t i = 0; i < n; i++)
        *at(a.host, i, i) += diagonal;
    twin_upload(a); /* with a lower triangle that must not be read */
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < i; j++)
            *at(a.host, i, j) = *at(a.host, j, i);
    return a;
}

static view upper_part(view u)
{
    for (int64_t i = 0; i < u.rows; i++)
        for (int64_t j = 0; j < i; j++)
            *at(u, i, j) = 0;
    return u;
}

static void expect_zero(view v, double tolerance)
{
    for (int64_t i = 0; i < v.rows; i++)
        for (int64_t j = 0; j < v.columns; j++)
            assert_true(fabs(*at(v, i, j)) <= tolerance);
}

static void trsm_from_either_side(void **state)
{
    for (int variant = 0; variant < 4; variant++) {
        const side from = (side)(variant / 2);
        const orientation op = (orientation)(variant % 2);
        const twin u = random_symmetric(53, 20),
                   b = create_oriented(from == FROM_LEFT ? AS_IS : TRANSPOSED, 53, 9, 2);
        OK(KERNEL(test_backend(), trsm, from, op, u.device, b.device));
        if (from == FROM_LEFT)
            multiply(1, op, upper_part(u.host), AS_IS, twin_download(b), -1, b.host);
        else
            multiply(1, AS_IS, twin_download(b), op, upper_part(u.host), -1, b.host);
        expect_zero(b.host, 1e-14);
    }
}

static void cholesky_factorizes_or_says_indefinite(void **state)
{
    for (int64_t n = 1; n < 400; n = 7 * n + 2) {
        const twin a = random_symmetric(n, 40), spoiled = random_symmetric(n, 40);
        bool definite = false;
        OK(KERNEL(test_backend(), cholesky, a.device, &definite));
        assert_true(definite);
        const view u = upper_part(twin_download(a));
        multiply(1, TRANSPOSED, u, AS_IS, u, -1, a.host);
        expect_zero(a.host, 1e-12);
        OK(KERNEL(test_backend(), fill, 0, -1, view_part(spoiled.device, n / 2, 1, n / 2, 1)));
        OK(KERNEL(test_backend(), cholesky, spoiled.device, &definite));
        assert_false(definite);
    }
}

static void symmetric_eigen_gives_ascending_pairs_in_rows(void **state)
{
    for (int64_t n = 1; n < 400; n = 7 * n + 2) {
        const twin a = random_symmetric(n, 0);
        double *values = NEW(&test_memory, double, n);
        OK(KERNEL(test_backend(), symmetric_eigen, a.device, true, values));
        const view rows = twin_download(a), scaled = twin_download(a);
        for (int64_t i = 0; i < n; i++) {
            assert_true(i == 0 || values[i] >= values[i - 1]);
            for (int64_t j = 0; j < n; j++)
                *at(scaled, i, j) *= values[i];
        }
        multiply(1, TRANSPOSED, rows, AS_IS, scaled, -1, a.host);
        expect_zero(a.host, 1e-12);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(gemm_in_every_orientation),
                                       TEST(thin_products_on_every_instruction_set),
                                       TEST(syrk_updates_the_upper_triangle),
                                       TEST(trsm_from_either_side),
                                       TEST(cholesky_factorizes_or_says_indefinite),
                                       TEST(symmetric_eigen_gives_ascending_pairs_in_rows)};
    test_backend();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
