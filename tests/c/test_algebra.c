/* Transposes, products, triangular solves and colourings, through the public calls, against plain loops. */
#include <omp.h>
#include <string.h>

#include "matrix/assemble.h"
#include "matrix/model.h"
#include "support.h"

static ritz_context *context;

static void free_csr(void *owner, void *a)
{
    ritz_csr_free(a);
}

static void free_triangle(void *owner, void *t)
{
    ritz_triangle_free(t);
}

static ritz_csr *kept(ritz_csr *a)
{
    OK(scope_adopt(&test_memory, free_csr, NULL, a));
    return a;
}

static ritz_csr *on_device(const matrix *a)
{
    ritz_csr *copy = NULL;
    OK(ritz_csr_create(context, a, &copy));
    return kept(copy);
}

/* The arrays as they are: ritz_csr_to_matrix would sort them. */
static matrix *on_host(const ritz_csr *a)
{
    const ritz_csr_arrays c = ritz_csr_get_arrays(a);
    matrix *copy = NULL;
    OK(matrix_create_sparse(&test_memory, c.rows, c.columns, c.entries, &copy));
    OK(backend_download(test_backend(), c.offsets, copy->offsets, (size_t)(c.rows + 1) * sizeof *c.offsets));
    OK(backend_download(test_backend(), c.indices, copy->indices, (size_t)c.entries * sizeof *c.indices));
    OK(backend_download(test_backend(), c.values, copy->values, (size_t)c.entries * sizeof *c.values));
    return copy;
}

static void expect_matrix(const matrix *got, const matrix *wanted, double tolerance)
{
    assert_int_equal(got->rows, wanted->rows);
    assert_int_equal(got->columns, wanted->columns);
    assert_true(memcmp(got->offsets, wanted->offsets, (size_t)(got->rows + 1) * sizeof *got->offsets) == 0);
    for (int64_t p = 0; p < matrix_entries(wanted); p++)
        if (got->indices[p] != wanted->indices[p] || !(fabs(got->values[p] - wanted->values[p]) <= tolerance))
            fail_msg("entry %d is %g in column %d, not %g in column %d", (int)p, got->values[p],
                     got->indices[p], wanted->values[p], wanted->indices[p]);
}

static matrix *assembled(const triplets *t)
{
    matrix *a = NULL;
    OK(assemble(&test_memory, t, MIRROR_NONE, &a));
    return a;
}

static matrix *model(const char *name)
{
    matrix *a = NULL;
    OK(model_build(name, &test_memory, &a, &test_memory, NULL));
    return a;
}

static void draw_values(matrix *a)
{
    for (int64_t p = 0; p < matrix_entries(a); p++)
        a->values[p] = draw_real();
}

static void transposes(void **state)
{
    static const int64_t shapes[][3] = {{0, 0, 0}, {0, 3, 1},    {3, 0, 1},    {1, 1, 1},
                                        {5, 9, 0}, {33, 257, 4}, {700, 31, 9}, {9001, 5003, 12}};
    for (int k = 0; k < LENGTH(shapes); k++) {
        const matrix *a = random_sparse(shapes[k][0], shapes[k][1], shapes[k][2]);
        triplets t;
        OK(triplets_create(&test_memory, a->columns, a->rows, matrix_entries(a), &t));
        for (int64_t i = 0; i < a->rows; i++)
            for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
                triplets_add(&t, a->indices[p], i, a->values[p]);
        ritz_csr *transposed = NULL;
        OK(ritz_csr_transpose(on_device(a), &transposed));
        expect_matrix(on_host(kept(transposed)), assembled(&t), 0);
    }
}

static matrix *plain_product(const matrix *a, const matrix *b)
{
    int64_t count = 0;
    for (int64_t p = 0; p < matrix_entries(a); p++)
        count += matrix_row_at(b, a->indices[p]).count;
    triplets t;
    OK(triplets_create(&test_memory, a->rows, b->columns, count, &t));
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
            for (int64_t q = b->offsets[a->indices[p]]; q < b->offsets[a->indices[p] + 1]; q++)
                triplets_add(&t, i, b->indices[q], a->values[p] * b->values[q]);
    return assembled(&t);
}

static void check_product(matrix *a, matrix *b)
{
    ritz_csr *x = on_device(a), *y = on_device(b), *product = NULL, *again = NULL;
    OK(ritz_csr_multiply(x, y, &product));
    expect_matrix(on_host(kept(product)), plain_product(a, b), 1e-11);
    OK(ritz_csr_multiply_symbolic(x, y, &again));
    OK(ritz_csr_multiply_numeric(x, y, kept(again)));
    expect_matrix(on_host(again), on_host(product), 0);
    draw_values(b);
    OK(ritz_csr_set_values(y, b->values, RITZ_HOST_MEMORY));
    OK(ritz_csr_multiply_numeric(x, y, again));
    expect_matrix(on_host(again), plain_product(a, b), 1e-11);
}

static void multiplies(void **state)
{
    /* Rows, inner size, columns, and the mean lengths of the rows. The last is wider than a GPU's bitmap. */
    static const int64_t shapes[][5] = {
        {0, 2, 2, 1, 1},         {2, 0, 2, 1, 1},         {2, 2, 0, 1, 1},         {1, 1, 1, 1, 1},
        {9, 7, 5, 0, 2},         {9, 7, 5, 2, 0},         {131, 77, 300, 2, 3},    {2050, 999, 120, 8, 4},
        {300, 500, 900, 12, 14}, {70, 400, 5000, 30, 40}, {40, 11, 700001, 4, 900}};
    for (int k = 0; k < LENGTH(shapes); k++) {
        const int64_t *s = shapes[k];
        check_product(random_sparse(s[0], s[1], s[3]), random_sparse(s[1], s[2], s[4]));
    }
    static const char *const models[] = {"poisson:11", "solid:4x3x3", "rmat:8"};
    for (int k = 0; k < LENGTH(models); k++)
        check_product(model(models[k]), model(models[k]));
}

static void keeps_entries_that_cancel(void **state)
{
    matrix *row = NULL, *column = NULL;
    OK(matrix_create_dense(&test_memory, 1, 2, &row));
    OK(matrix_create_dense(&test_memory, 2, 1, &column));
    row->values[0] = row->values[1] = column->values[0] = 3;
    column->values[1] = -3;
    ritz_csr *product = NULL;
    ritz_matrix *back = NULL;
    OK(ritz_csr_multiply(on_device(row), on_device(column), &product));
    OK(ritz_csr_to_matrix(kept(product), &back));
    assert_int_equal(matrix_entries(back), 1);
    assert_true(back->values[0] == 0);
    ritz_matrix_free(back);
}

/* Both triangles get a diagonal that dominates them, and entries small enough for a unit one. */
static matrix *dominant(const matrix *pattern)
{
    triplets t;
    OK(triplets_create(&test_memory, pattern->rows, pattern->rows, matrix_entries(pattern) + pattern->rows,
                       &t));
    for (int64_t i = 0; i < pattern->rows; i++) {
        const matrix_row row = matrix_row_at(pattern, i);
        triplets_add(&t, i, i, i % 2 ? 3 : -4);
        for (int64_t p = 0; p < row.count; p++)
            triplets_add(&t, i, row_column(row, p), draw_real() / (double)row.count);
    }
    return assembled(&t);
}

static void expect_solution(const matrix *a, ritz_triangle_part part, int width, const double *b,
                            const double *x)
{
    const bool lower = part == RITZ_LOWER || part == RITZ_UNIT_LOWER, unit = part >= RITZ_UNIT_LOWER;
    for (int64_t k = 0; k < a->rows * width; k++) {
        const int64_t i = k / width;
        double sum = x[k] * (unit ? 1 : matrix_entry(a, i, i));
        for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
            if (lower ? a->indices[p] < i : a->indices[p] > i)
                sum += a->values[p] * x[a->indices[p] * width + k % width];
        if (!(fabs(sum - b[k]) < 1e-13))
            fail_msg("row %d of %d gives %.17g, not %.17g", (int)i, (int)a->rows, sum, b[k]);
    }
}

/* Returns the most levels of a triangle. */
static int64_t check_triangles(const matrix *pattern)
{
    int64_t levels = 0;
    for (ritz_triangle_part part = RITZ_LOWER; part <= RITZ_UNIT_UPPER; part++) {
        const int width = part == RITZ_UPPER ? 3 : 1;
        const size_t bytes = (size_t)(pattern->rows * width) * sizeof(double);
        const matrix *a = dominant(pattern), *changed = dominant(pattern);
        const twin b = twin_create(a->rows, width, 0), x = twin_create(a->rows, width, 0);
        ritz_csr *source = on_device(a);
        const ritz_memory memory = ritz_csr_get_arrays(source).memory;
        ritz_triangle *t = NULL;
        OK(ritz_triangle_create(source, part, &t));
        OK(scope_adopt(&test_memory, free_triangle, NULL, t));
        OK(ritz_triangle_solve(t, width, b.host.data, x.host.data, RITZ_HOST_MEMORY));
        expect_solution(a, part, width, b.host.data, x.host.data);
        OK(ritz_triangle_solve(t, width, b.device.data, x.device.data, memory));
        assert_true(memcmp(twin_download(x).data, x.host.data, bytes) == 0);
        OK(ritz_csr_set_values(source, changed->values, RITZ_HOST_MEMORY));
        OK(ritz_triangle_refresh(t, source));
        OK(ritz_triangle_solve(t, width, b.device.data, b.device.data, memory));
        expect_solution(changed, part, width, b.host.data, twin_download(b).data);
        levels = most(levels, ritz_triangle_levels(t));
    }
    return levels;
}

static void solves_triangles(void **state)
{
    assert_int_equal(check_triangles(random_sparse(0, 0, 0)), 0);
    assert_int_equal(check_triangles(random_sparse(1, 1, 0)), 1);
    assert_int_equal(check_triangles(model("poisson:5")), 13);
    assert_int_equal(check_triangles(model("poisson:13")), 37);
    assert_int_equal(check_triangles(model("random:131")), 131);
    check_triangles(model("solid:5x4x3"));
    check_triangles(random_sparse(1025, 1025, 2));
    check_triangles(random_sparse(777, 777, 20));
}

/* A GPU marks the results still to come with a NaN of this very pattern. */
static void passes_nan_through_a_triangle(void **state)
{
    const matrix *a = model("poisson:10");
    const twin b = twin_create(a->rows, 1, 0);
    memset(b.host.data + 1, -1, sizeof(double));
    ritz_triangle *t = NULL;
    OK(ritz_triangle_create(on_device(a), RITZ_UNIT_LOWER, &t));
    OK(ritz_triangle_solve(t, 1, b.host.data, b.host.data, RITZ_HOST_MEMORY));
    ritz_triangle_free(t);
    for (int64_t i = 0; i < a->rows; i++)
        assert_int_equal(isfinite(b.host.data[i]) != 0, i % 10 == 0);
}

static int32_t check_colouring(const matrix *a)
{
    const int64_t n = a->rows;
    int32_t count = 0, *colours = NEW(&test_memory, int32_t, n), *order = NEW(&test_memory, int32_t, n);
    ritz_csr *source = on_device(a), *reordered = NULL;
    OK(ritz_csr_colour(source, colours, order, &count));
    OK(ritz_csr_reorder(source, order, &reordered));
    const matrix *b = on_host(kept(reordered));
    assert_int_equal(matrix_entries(b), matrix_entries(a));
    assert_int_equal(colours[order[n - 1]], count - 1);
    for (int64_t k = 0; k < n; k++) {
        assert_true(colours[order[k]] >= (k > 0 ? colours[order[k - 1]] : 0));
        for (int64_t p = b->offsets[k]; p < b->offsets[k + 1]; p++) {
            assert_true(b->indices[p] == k || colours[order[k]] != colours[order[b->indices[p]]]);
            assert_true(b->values[p] == matrix_entry(a, order[k], order[b->indices[p]]));
        }
    }
    assert_true(check_triangles(b) <= count);
    return count;
}

static void colours_and_reorders(void **state)
{
    assert_int_equal(check_colouring(random_sparse(5, 5, 0)), 1);
    assert_int_equal(check_colouring(model("random:70")), 70);
    assert_true(check_colouring(model("poisson:12")) <= 7);
    check_colouring(model("rmat:9"));
    check_colouring(random_sparse(901, 901, 3));
}

/* Large enough for a CPU's threads to share the work. */
static void gives_the_same_bits_on_any_threads(void **state)
{
    const matrix *a = model("poisson:30");
    const twin b = twin_create(a->rows, 1, 0);
    int32_t count = 0, *order = NEW(&test_memory, int32_t, a->rows);
    double *x[2] = {NEW(&test_memory, double, a->rows), NEW(&test_memory, double, a->rows)};
    matrix *results[2];
    const int threads = omp_get_max_threads();
    for (int k = 0; k < 2; k++) {
        omp_set_num_threads(1 + 2 * k);
        ritz_csr *source = on_device(a), *reordered = NULL, *transposed = NULL, *product = NULL;
        ritz_triangle *t = NULL;
        OK(ritz_csr_colour(source, NULL, order, &count));
        OK(ritz_csr_reorder(source, order, &reordered));
        OK(ritz_csr_transpose(kept(reordered), &transposed));
        OK(ritz_csr_multiply(kept(transposed), source, &product));
        OK(ritz_triangle_create(reordered, RITZ_UPPER, &t));
        OK(ritz_triangle_solve(t, 1, b.host.data, x[k], RITZ_HOST_MEMORY));
        ritz_triangle_free(t);
        results[k] = on_host(kept(product));
    }
    omp_set_num_threads(threads);
    expect_matrix(results[1], results[0], 0);
    assert_true(memcmp(x[0], x[1], (size_t)a->rows * sizeof(double)) == 0);
}

static void expect_refusal(ritz_status status, const char *words)
{
    assert_int_equal(status, RITZ_BAD_INPUT);
    if (!strstr(ritz_message(), words))
        fail_msg("\"%s\" lacks \"%s\"", ritz_message(), words);
}

static void refuses_bad_input(void **state)
{
    matrix *holed = NULL;
    OK(matrix_create_diagonal(&test_memory, 4, (const double[]){1, 2, 0, 0}, &holed));
    ritz_csr *square = on_device(holed), *other = on_device(holed), *wide = on_device(random_sparse(3, 4, 1));
    ritz_csr *result = NULL;
    ritz_triangle *t = NULL;
    int32_t count = 0;
    expect_refusal(ritz_csr_multiply(square, wide, &result), "4 columns, and the second 3 rows");
    expect_refusal(ritz_csr_multiply(square, NULL, &result), "`b` is null");
    expect_refusal(ritz_csr_colour(wide, NULL, NULL, &count), "not square");
    expect_refusal(ritz_csr_reorder(square, (const int32_t[]){0, 1, 1, 2}, &result), "no permutation");
    expect_refusal(ritz_csr_reorder(square, (const int32_t[]){0, 1, 4, 2}, &result), "no permutation");
    expect_refusal(ritz_triangle_create(wide, RITZ_LOWER, &t), "not square");
    expect_refusal(ritz_triangle_create(square, RITZ_UPPER, &t), "zero in row 2");
    assert_true(!result && !t);
    OK(ritz_csr_multiply_symbolic(square, square, &result));
    expect_refusal(ritz_csr_multiply_numeric(square, other, kept(result)), "not made from");
    OK(ritz_triangle_create(square, RITZ_UNIT_LOWER, &t));
    expect_refusal(ritz_triangle_refresh(t, other), "not made from");
    ritz_triangle_free(t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(transposes),
                                       TEST(multiplies),
                                       TEST(keeps_entries_that_cancel),
                                       TEST(solves_triangles),
                                       TEST(passes_nan_through_a_triangle),
                                       TEST(colours_and_reorders),
                                       TEST(gives_the_same_bits_on_any_threads),
                                       TEST(refuses_bad_input)};
    test_backend();
    if (ritz_context_create(&(ritz_context_options){.device = test_device()}, &context) != RITZ_OK)
        return 1;
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    ritz_context_free(context);
    return failed;
}
