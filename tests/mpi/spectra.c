/* Many values across ranks: by slices, and by the dense engine. */
#include <string.h>

#include "ranks_support.h"

/* The vectors are judged on the whole matrices, since those of a repeated value are not unique. */
static void expect_pairs(const matrix *a, const matrix *mass, const ritz_eig_result *r, ritz_rows rows)
{
    const int64_t n = a->rows, k = r->count;
    double *x = NEW_ZEROS(&test_memory, double, n * k), *sums = NEW(&test_memory, double, 3 * k);
    memcpy(x + rows.first * k, r->vectors, (size_t)(rows.count * k) * sizeof *x);
    MPI_Allreduce(MPI_IN_PLACE, x, (int)(n * k), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    const double reach = larger(fabs(r->values[0]), fabs(r->values[k - 1]));
    memset(sums + 2 * k, 0, (size_t)k * sizeof *sums);
    for (int64_t i = 0; i < n; i++) {
        memset(sums, 0, 2 * (size_t)k * sizeof *sums);
        for (int which = 0; which < 2; which++) {
            const matrix_row row = which == 0 ? matrix_row_at(a, i)
                                   : mass     ? matrix_row_at(mass, i)
                                              : (matrix_row){1, &(int32_t){(int32_t)i}, &(double){1}};
            for (int64_t p = 0; p < row.count; p++)
                for (int64_t c = 0; c < k; c++)
                    sums[which * k + c] += row.values[p] * x[row_column(row, p) * k + c];
        }
        for (int64_t c = 0; c < k; c++) {
            assert_true(fabs(sums[c] - r->values[c] * sums[k + c]) < 1e-8 * reach);
            sums[2 * k + c] += x[i * k + most(c - 1, 0)] * sums[k + c];
        }
    }
    for (int64_t c = 0; c < k; c++)
        assert_true(fabs(sums[2 * k + c] - (c == 0)) < 1e-10);
}

static void compare(ritz_context *context, layout how, const matrix *a, const matrix *mass,
                    ritz_eig_options o, const char *method)
{
    ritz_eig_result *expected = NULL, *r = NULL;
    OK(ritz_eig(alone, a, mass, &o, &expected));
    OK(ritz_eig(context, share_rows(context, a, how),
                mass ? share_rows(context, mass, (how + 1) % LAYOUTS) : NULL, &o, &r));
    if (size > 1 && !strstr(r->method, method))
        fail_msg("the method was %s, not %s", r->method, method);
    assert_int_equal(r->count, expected->count);
    assert_true(r->completeness == RITZ_COMPLETENESS_INERTIA || r->completeness == RITZ_COMPLETENESS_FULL);
    const double reach = larger(fabs(r->values[0]), fabs(r->values[r->count - 1]));
    expect_rows(r->values, expected->values, (ritz_rows){0, r->count}, 1, 1e-10 * reach);
    if (!o.values_only)
        expect_pairs(a, mass, r, layout_rows(a->rows, how));
    ritz_eig_result_free(expected);
    ritz_eig_result_free(r);
}

static ritz_eig_options asking(ritz_which which, int64_t count)
{
    ritz_eig_options o = ritz_eig_defaults();
    o.which = which;
    o.count = count;
    return o;
}

/* Most values of a cube come three or six times, and 6 comes 25 times. */
static void no_copy_is_lost_or_doubled_at_a_border(void **state)
{
    const matrix *cube = generate("poisson:9", NULL);
    ritz_eig_options band = asking(RITZ_INTERVAL, 0);
    for (int64_t count = 1; count < 200; count = 3 * count + 2)
        compare(by_slices, count % LAYOUTS, cube, NULL,
                asking(count % 2 ? RITZ_SMALLEST : RITZ_LARGEST, count), "by slices");
    band.low = 5;
    for (int high = 6; high <= 7; high++) {
        band.high = high;
        compare(together, FIRST_EMPTY, cube, NULL, band, "by slices");
    }
}

static void the_planner_slices_many_modes(void **state)
{
    matrix *mass = NULL, *a = generate("solid:12x4x4", &mass);
    for (layout how = UNEVEN; how < LAYOUTS; how++)
        compare(together, how, a, mass, asking(RITZ_SMALLEST, 110), "by slices");
    if (HAS_MUMPS)
        compare(by_rows, UNEVEN, a, mass, asking(RITZ_SMALLEST, 110), "parallel MUMPS");
}

static void a_dense_spectrum_is_shared(void **state)
{
    matrix *mass = NULL, *a = generate("solid:7x4x4", &mass);
    const matrix *dense = generate("spectrum:333:repeated", NULL);
    ritz_eig_options values = asking(RITZ_ALL, 0);
    values.values_only = true;
    if (!HAS_ELPA)
        skip();
    for (layout how = UNEVEN; how < LAYOUTS; how++) {
        compare(by_rows, how, dense, NULL, asking(RITZ_ALL, 0), "ELPA");
        compare(by_rows, how, dense, NULL, values, "ELPA");
        compare(by_rows, how, a, mass,
                asking(how == UNEVEN        ? RITZ_ALL
                       : how == FIRST_EMPTY ? RITZ_SMALLEST
                                            : RITZ_LARGEST,
                       200),
                "ELPA");
    }
}

static int stop_at_a_step(void *user, const ritz_progress *progress)
{
    return progress->iterations >= 2;
}

static void one_rank_cancels_the_slices(void **state)
{
    ritz_eig_options o = asking(RITZ_SMALLEST, 120);
    ritz_eig_result *r = NULL;
    o.progress = rank == size - 1 ? stop_at_a_step : NULL;
    expect_failure(
        ritz_eig(by_slices, share_rows(by_slices, generate("poisson:12", NULL), UNEVEN), NULL, &o, &r),
        RITZ_INTERRUPTED, "interrupted");
    assert_true(r->count < 120 && r->completeness == RITZ_COMPLETENESS_NONE);
    ritz_eig_result_free(r);
}

int run_spectra_tests(void)
{
    const struct CMUnitTest tests[] = {TEST(no_copy_is_lost_or_doubled_at_a_border),
                                       TEST(the_planner_slices_many_modes), TEST(a_dense_spectrum_is_shared),
                                       TEST(one_rank_cancels_the_slices)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
