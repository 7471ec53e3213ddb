/* Every format, precision and width against plain loops. */
#include <string.h>

#include "backend/cpu/simd/simd.h"
#include "matrix/assemble.h"
#include "matrix/model.h"
#include "sparse/resident.h"
#include "support.h"

typedef struct {
    const matrix *host;
    resident_matrix *a;
    product_use use;
    const simd_table *table; /* null takes the backend's own way */
} subject;

/* Numbers that the type holds exactly: as doubles, and in that type on the backend. */
typedef struct {
    int64_t count;
    double *host;
    void *device;
} numbers;

static numbers draw_numbers(scope *s, float_type type, int64_t count, bool poisoned)
{
    const numbers n = {count, NEW(s, double, count),
                                  backend_allocate(test_backend(), s, count, (size_t)float_bytes(type))};
    float *singles = NEW(s, float, count);
    OK(s->status);
    for (int64_t p = 0; p < count; p++) {
        const double value = poisoned && (p == 0 || p == count - 1 || draw_below(97) == 0)
                                 ? p % 2 ? INFINITY : NAN
                                 : draw_real();
        singles[p] = (float)value;
        n.host[p] = type == FLOAT32 ? singles[p] : value;
    }
    OK(backend_upload(test_backend(), type == FLOAT32 ? (void *)singles : n.host, n.device,
                      (size_t)(count * float_bytes(type))));
    return n;
}

static void run(const subject *t, const recurrence *r)
{
    const sparse_layout *a = resident_layout(t->a, r->type, r->width);
    if (!t->table || t->host->rows == 0)
        OK(resident_recur(t->a, r));
    else
        for (int part = 0; part < 3; part++)
            t->table->products[precision_of(a, r)](a, r, r->x, part, 3);
}

/* Returns the row's sum, and adds the sizes of its terms to `size`. */
static double sum_row(const subject *t, int64_t i, const double *x, int width, double *size)
{
    const matrix_row row = matrix_row_at(t->host, i);
    double sum = 0;
    for (int64_t p = 0; p < row.count; p++) {
        const double value = use_value_type(&t->use) == FLOAT32 ? (float)row.values[p] : row.values[p];
        sum += value * x[row_column(row, p) * width];
        *size += fabs(value);
    }
    return sum;
}

/* Variant 0 is a plain product into NaNs, 1 has every term, 2 has no weights, and 3 has Inf and NaN in x. */
static void check_product(const subject *t, int width, int variant)
{
    LOCAL_SCOPE(memory);
    const matrix *a = t->host;
    const float_type type = t->use.type;
    const bool fused = variant == 1 || variant == 2;
    const numbers x = draw_numbers(&memory, type, a->columns * width, variant == 3),
                  y = draw_numbers(&memory, type, a->rows * width, !fused),
                  forcing = draw_numbers(&memory, type, fused ? y.count : 0, false),
                  weights = draw_numbers(&memory, type, width, false);
    const recurrence r = {type,
                          width,
                          fused ? -0.75 : 1,
                          fused && a->rows == a->columns ? 1.5 : 0,
                          variant == 1 ? 0.25 : 0,
                          x.device,
                          y.device,
                          fused ? forcing.device : NULL,
                          variant == 1 ? weights.device : NULL};
    void *got = NEW(&memory, double, y.count);
    OK(memory.status);
    run(t, &r);
    OK(backend_download(test_backend(), y.device, got, (size_t)(y.count * float_bytes(type))));
    for (int64_t p = 0; p < y.count; p++) {
        double size = 3, wanted = sum_row(t, p / width, x.host + p % width, width, &size);
        wanted = r.alpha * (wanted - (r.shift != 0 ? r.shift * x.host[p] : 0)) +
                 (r.beta != 0 ? r.beta * y.host[p] : 0);
        wanted += fused ? forcing.host[p] * (r.weights ? weights.host[p % width] : 1) : 0;
        const double found = type == FLOAT32 ? ((float *)got)[p] : ((double *)got)[p];
        if (!(found == wanted || (isnan(found) && isnan(wanted)) ||
              fabs(found - wanted) <= 8 * size * (type == FLOAT32 ? FLT_EPSILON : DBL_EPSILON)))
            fail_msg("%s, %d x %d, type %d, width %d, variant %d: number %d is %.17g, not %.17g",
                     format_name(t->use.format), (int)a->rows, (int)a->columns, type, width, variant, (int)p,
                     found, wanted);
    }
}

static subject prepare(const matrix *host, ritz_format format, product_precision precision, int width)
{
    subject t = {host,
                 NULL,
                 {format, precision == PRECISION_SINGLE ? FLOAT32 : FLOAT64, width, INFINITY,
                  precision == PRECISION_MIXED},
                 NULL};
    OK(resident_create(&test_memory, test_backend(), host, &t.a));
    OK(resident_tune(&test_memory, t.a, &t.use));
    return t;
}

static const sparse_layout *layout_of(subject t)
{
    return resident_layout(t.a, t.use.type, t.use.width);
}

static void check_format(const matrix *host, ritz_format format)
{
    static const int widths[] = {2, 3, 4, 8, 13, 16, 24, 32, 64, 75, 160};
    const simd_table *tables[SIMD_VARIANTS + 1] = {NULL};
    const int ways = 1 + (backend_is_host(test_backend()) ? simd_supported(tables + 1) : 0);
    for (product_precision precision = 0; precision < PRECISIONS; precision++) {
        subject t = prepare(host, format, precision, format == RITZ_FORMAT_AUTO ? 1 : 8);
        for (int way = 0; way < ways; way++) {
            t.table = tables[way];
            for (int variant = 0; variant < 4; variant++)
                check_product(&t, 1, variant);
            if (format == RITZ_FORMAT_AUTO && way > 0)
                continue;
            const bool has_block_kernels =
                format == RITZ_FORMAT_CSR || format == RITZ_FORMAT_BSR || format == RITZ_FORMAT_MERGE;
            for (int w = 0; w < LENGTH(widths); w++)
                if (widths[w] == 3 || draw_below(has_block_kernels ? ways : 4 * ways) == 0)
                    check_product(&t, widths[w], (int)draw_below(4));
        }
    }
}

static void check_formats(const matrix *host)
{
    for (int format = 0; format < RITZ_FORMATS; format++)
        check_format(host, (ritz_format)format);
}

/* A random pattern of blocks, of whose entries one in `gaps` is missing. */
static matrix *random_blocks(int64_t rows, int64_t columns, int size, int gaps)
{
    const matrix *pattern = random_sparse(rows, columns, 3);
    triplets t;
    matrix *a = NULL;
    OK(triplets_create(&test_memory, rows * size, columns * size, matrix_entries(pattern) * size * size, &t));
    for (int64_t i = 0; i < rows * size; i++) {
        const matrix_row row = matrix_row_at(pattern, i / size);
        for (int64_t p = 0; p < row.count * size; p++)
            if (draw_below(gaps) > 0)
                triplets_add(&t, i, row_column(row, p / size) * size + p % size, draw_real());
    }
    OK(assemble(&test_memory, &t, MIRROR_NONE, &a));
    return a;
}

/* Diagonals with gaps. Symmetry is left for the survey to find. */
static matrix *random_band(int64_t rows, int64_t columns, mirror_rule mirror, int64_t farthest)
{
    const int64_t distances[] = {mirror ? 0 : -3, 1, 17, farthest};
    triplets t;
    matrix *a = NULL;
    OK(triplets_create(&test_memory, rows, columns, rows * LENGTH(distances), &t));
    for (int64_t i = 0; i < rows; i++)
        for (int k = 0; k < LENGTH(distances); k++)
            if (i + distances[k] >= 0 && i + distances[k] < columns && draw_below(40) > 0)
                triplets_add(&t, i, i + distances[k], draw_real());
    OK(assemble(&test_memory, &t, mirror, &a));
    a->symmetric = false;
    return a;
}

/* With random values, which leave no zeros. */
static matrix *model(const char *name)
{
    matrix *a = NULL;
    OK(model_build(name, &test_memory, &a, NULL, NULL));
    for (int64_t p = matrix_entries(a) - 1; p >= 0; p--)
        a->values[p] = draw_real();
    a->symmetric = false;
    return a;
}

static void irregular_and_empty_matrices(void **state)
{
    static const int64_t shapes[][3] = {{0, 0, 1}, {5, 0, 1},    {0, 5, 1},      {9, 9, 0},
                                        {1, 1, 9}, {67, 977, 2}, {289, 101, 12}, {257, 257, 3}};
    for (int s = 0; s < LENGTH(shapes); s++)
        check_formats(random_sparse(shapes[s][0], shapes[s][1], shapes[s][2]));
}

static void bands_and_one_triangle(void **state)
{
    const matrix *symmetric = random_band(601, 601, MIRROR_SYMMETRIC, 300),
                 *skew = random_band(300, 300, MIRROR_SKEW, 40);
    assert_true(layout_of(prepare(symmetric, RITZ_FORMAT_DIA, 0, 1))->diagonals.mirrored);
    assert_false(layout_of(prepare(skew, RITZ_FORMAT_DIA, 0, 1))->diagonals.mirrored);
    check_formats(symmetric);
    check_format(skew, RITZ_FORMAT_DIA);
    check_format(random_band(1400, 1400, MIRROR_SYMMETRIC, 263), RITZ_FORMAT_DIA);
    check_format(random_band(900, 1100, MIRROR_NONE, 263), RITZ_FORMAT_DIA);
    check_formats(random_band(515, 270, MIRROR_NONE, 200));
    check_formats(random_band(130, 700, MIRROR_NONE, 600));
}

static void blocks_of_each_size(void **state)
{
    static const int sizes[] = {2, 3, 4, 6};
    for (int s = 0; s < LENGTH(sizes); s++) {
        const matrix *a = random_blocks(35, 37, sizes[s], 50);
        assert_int_equal(layout_of(prepare(a, RITZ_FORMAT_BSR, 0, 1))->rows.size, sizes[s]);
        check_format(a, RITZ_FORMAT_BSR);
    }
}

static void indices_are_narrow_only_where_they_fit(void **state)
{
    for (int64_t farthest = INT16_MAX; farthest <= INT16_MAX + 1; farthest++) {
        const matrix *wide = random_band(50, 40000, MIRROR_NONE, farthest),
                     *tall = random_band(farthest + 30, 30, MIRROR_NONE, 20);
        for (int which = 0; which < 2; which++) {
            const subject t = prepare(which ? wide : tall, RITZ_FORMAT_ELL, 0, 1);
            assert_int_equal(layout_of(t)->slices.narrow, farthest == INT16_MAX);
            check_product(&t, 1, 3);
            check_product(&t, 2, 1);
        }
    }
}

static void one_huge_row(void **state)
{
    const matrix *a = random_sparse(3001, 20011, 2);
    for (int format = 0; format < RITZ_FORMATS; format++) {
        subject t = {a, NULL, {(ritz_format)format, FLOAT64, 1, INFINITY, false}, NULL};
        OK(resident_create(&test_memory, test_backend(), a, &t.a));
        const ritz_status status = resident_tune(&test_memory, t.a, &t.use);
        if (status != RITZ_OK) {
            assert_true(format == RITZ_FORMAT_ELL || format == RITZ_FORMAT_DIA || format == RITZ_FORMAT_SELL);
            assert_int_equal(status, RITZ_BAD_INPUT);
            assert_non_null(strstr(status_message(), " GB"));
            continue;
        }
        assert_true(format != RITZ_FORMAT_ELL && format != RITZ_FORMAT_DIA);
        for (int variant = 0; variant < 8; variant++)
            check_product(&t, variant < 4 ? 1 : 4, variant % 4);
    }
}

static void hot_columns_of_a_graph(void **state)
{
    const matrix *a = model("rmat:15");
    for (product_precision precision = 0; precision < PRECISIONS; precision++) {
        const subject t = prepare(a, RITZ_FORMAT_AUTO, precision, precision == PRECISION_SINGLE ? 12 : 6);
        assert_int_equal(layout_of(t)->format, RITZ_FORMAT_MERGE);
        assert_true(layout_of(t)->hot.count > 0);
        check_product(&t, 1, precision == PRECISION_DOUBLE ? 3 : 1);
        check_product(&t, 3 + (int)precision % 2, 1);
    }
}

static void grids_in_bricks(void **state)
{
    const matrix *solid = model("solid:9x7x6"), *cube = model("poisson:19");
    for (int which = 0; which < 2; which++) {
        const matrix *a = which ? solid : cube;
        subject t = prepare(a, RITZ_FORMAT_AUTO, PRECISION_SINGLE, 32);
        sparse_survey v;
        grid_strides grid;
        assert_int_equal(layout_of(t)->rows.size, which ? 3 : 1);
        OK(survey_start(&test_memory, test_backend(), &t.a->sparse, false, &v));
        OK(survey_grid(&v, which ? 3 : 1, &grid));
        assert_true(which || (grid.line == 19 && grid.plane == 19 * 19));
        /* Any strides must visit every row once. */
        for (int k = 0; k < 4; k++) {
            check_product(&t, (int[]){128, 32, 4, 7}[k], 1);
            ((sparse_layout *)layout_of(t))->rows.grid = (grid_strides){3 + 2 * k, 61 + 50 * k};
        }
    }
}

/* On a GPU these widths take groups of block rows. */
static void wide_blocks_of_vectors(void **state)
{
    const matrix *matrices[] = {model("solid:3x9x17"), model("solid:5x19x5"), model("solid:2x3x5"),
                                random_blocks(61, 7, 2, 50), random_blocks(38, 9, 3, 50)};
    for (int m = 0; m < LENGTH(matrices); m++) {
        for (product_precision precision = 0; precision < PRECISIONS; precision++) {
            const subject t = prepare(matrices[m], RITZ_FORMAT_BSR, precision, 128);
            assert_int_equal(layout_of(t)->groups.count > 0, !backend_is_host(test_backend()));
            check_product(&t, precision == PRECISION_MIXED ? 64 : 128, 1);
            check_product(&t, m % 2 ? 100 : 164, m % 4);
        }
    }
}

static void the_choice_follows_the_use(void **state)
{
    matrix *a = NULL;
    OK(model_build("poisson:56", &test_memory, &a, NULL, NULL));
    subject t = prepare(a, RITZ_FORMAT_AUTO, PRECISION_DOUBLE, 1);
    assert_true(layout_of(t)->diagonals.mirrored);
    assert_null(resident_layout(t.a, FLOAT64, 8));
    assert_int_equal(resident_recur(t.a, &(recurrence){.type = FLOAT32, .width = 1}), RITZ_BAD_INPUT);
    t.use.products = 3;
    OK(resident_tune(&test_memory, t.a, &t.use));
    assert_int_equal(layout_of(t)->format, RITZ_FORMAT_CSR);
    check_product(&t, 1, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(irregular_and_empty_matrices),
                                       TEST(bands_and_one_triangle),
                                       TEST(blocks_of_each_size),
                                       TEST(indices_are_narrow_only_where_they_fit),
                                       TEST(one_huge_row),
                                       TEST(hot_columns_of_a_graph),
                                       TEST(grids_in_bricks),
                                       TEST(wide_blocks_of_vectors),
                                       TEST(the_choice_follows_the_use)};
    test_backend();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
