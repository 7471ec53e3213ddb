/* Sparse kernels against plain loops. */
#include "backend/cpu/simd/simd.h"
#include "sparse/resident.h"
#include "support.h"

static const int64_t shapes[][3] = {{0, 0, 1},     {5, 0, 1},       {1, 1, 1},
                                    {131, 977, 2}, {1033, 301, 40}, {600, 9001, 3}};
static const int64_t widths[] = {1, 2, 3, 4, 7, 8, 16, 23, 32, 64, 75, 131};

static void multiply(const matrix *a, product_mode mode, view x, view y)
{
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        for (int64_t j = 0; j < y.columns; j++) {
            long double sum = 0;
            for (int64_t p = 0; p < row.count; p++)
                sum += (mode == PRODUCT_ABSOLUTE ? fabs(row.values[p]) : row.values[p]) *
                       *at(x, row_column(row, p), j);
            *at(y, i, j) = (double)sum;
        }
    }
}

/* A null table takes the backend's own way. */
static ritz_status multiply_by(const simd_table *table, const matrix *host, product_mode mode, twin x, twin y)
{
    resident_matrix *a = NULL;
    TRY(resident_create(&test_memory, test_backend(), host, &a));
    if (!table)
        return resident_multiply(a, mode, x.device, y.device);
    table->csr_multiply(&a->sparse, mode, 0, host->rows, x.device, y.device);
    return RITZ_OK;
}

static void check_products(const simd_table *table)
{
    for (int s = 0; s < LENGTH(shapes); s++) {
        const matrix *a = random_sparse(shapes[s][0], shapes[s][1], shapes[s][2]);
        for (int variant = 0; variant < 3 * LENGTH(widths); variant++) {
            const product_mode mode = (product_mode)(variant % 3);
            const twin x = twin_create(a->columns, widths[variant / 3], 0),
                       y = twin_create(a->rows, x.host.columns, 0);
            OK(multiply_by(table, a, mode, x, y));
            multiply(a, mode, x.host, y.host);
            twin_expect(y, a->columns > 1000 ? 1e-10 : 1e-12);
        }
    }
}

/* (1 + h)(1 − h) − 1 + 2²⁰ − 2²⁰ = −h², of which plain arithmetic keeps nothing. */
static void check_cancellation(const simd_table *table)
{
    const double h = 0x1p-30, values[] = {0x1p20, 1 + h, -1, -0x1p20}, factors[] = {1, 1 - h, 1, 1};
    const matrix a = {.rows = 1,
                      .columns = 4,
                      .offsets = (int64_t[]){0, 4},
                      .indices = (int32_t[]){0, 1, 2, 3},
                      .values = (double *)values};
    for (int w = 0; w < LENGTH(widths); w++) {
        const twin x = twin_create(4, widths[w], 0), y = twin_create(1, widths[w], 0);
        for (int64_t j = 0; j < widths[w]; j++) {
            for (int i = 0; i < 4; i++)
                *at(x.host, i, j) = factors[i];
            *at(y.host, 0, j) = -h * h;
        }
        twin_upload(x);
        OK(multiply_by(table, &a, PRODUCT_COMPENSATED, x, y));
        twin_expect(y, 0);
    }
}

static void products_on_the_backend(void **state)
{
    check_products(NULL);
    check_cancellation(NULL);
}

static void products_on_every_instruction_set(void **state)
{
    const simd_table *tables[SIMD_VARIANTS];
    if (!backend_is_host(test_backend()))
        skip();
    for (int variant = simd_supported(tables) - 1; variant >= 0; variant--) {
        check_products(tables[variant]);
        check_cancellation(tables[variant]);
    }
}

static void a_dense_matrix_multiplies_alike(void **state)
{
    const view values = twin_create(1100, 37, 0).host;
    const matrix a = {
        .kind = MATRIX_DENSE, .rows = values.rows, .columns = values.columns, .values = values.data};
    for (product_mode mode = PRODUCT_PLAIN; mode <= PRODUCT_COMPENSATED; mode++) {
        const twin x = twin_create(a.columns, 5, 0), y = twin_create(a.rows, 5, 0);
        OK(multiply_by(NULL, &a, mode, x, y));
        multiply(&a, mode, x.host, y.host);
        twin_expect(y, 1e-13);
    }
}

static void adding_to_a_dense_matrix(void **state)
{
    for (int s = 0; s < LENGTH(shapes); s++) {
        const matrix *host = random_sparse(shapes[s][0], shapes[s][1], shapes[s][2]);
        const twin y = twin_create(host->rows, host->columns, 3);
        resident_matrix *a = NULL;
        OK(resident_create(&test_memory, test_backend(), host, &a));
        OK(resident_combine_dense(-2, a, 0.5, s % 2 ? a : NULL, y.device));
        for (int64_t i = 0; i < host->rows; i++)
            for (int64_t j = 0; j < host->columns; j++)
                *at(y.host, i, j) =
                    (s % 2 ? -1.5 : -2) * matrix_entry(host, i, j) + 0.5 * (s % 2 == 0 && i == j);
        twin_expect(y, 1e-14);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(products_on_the_backend), TEST(products_on_every_instruction_set),
                                       TEST(a_dense_matrix_multiplies_alike), TEST(adding_to_a_dense_matrix)};
    test_backend();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
