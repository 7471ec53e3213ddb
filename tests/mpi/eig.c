#include <stdlib.h>
#include <string.h>

#include "ranks_support.h"

static ritz_eig_options request(ritz_method method, ritz_which which, int64_t count)
{
    ritz_eig_options o = ritz_eig_defaults();
    o.method = method;
    o.which = which;
    o.count = count;
    o.tolerance = 1e-9;
    return o;
}

/* `shared` is the pencil `whole` across the ranks. Signs go by global row, so the vectors are the same too.
 */
static void compare(ritz_context *context, const matrix *const whole[2], const matrix *const shared[2],
                    ritz_eig_options o, const char *method)
{
    ritz_eig_result *expected = NULL, *r = NULL;
    OK(ritz_eig(context, shared[0], shared[1], &o, &r));
    o.factor = RITZ_FACTOR_DENSE;
    OK(ritz_eig(alone, whole[0], whole[1], &o, &expected));
    if (size > 1 && !strstr(r->method, method))
        fail_msg("the method is %s, not %s", r->method, method);
    assert_int_equal(r->order, expected->order);
    assert_int_equal(r->count, expected->count);
    assert_true(r->count > 0 && r->converged);
    for (int64_t i = 0; i < r->count; i++) {
        assert_true(fabs(r->values[i] - expected->values[i]) <= 1e-9 * fabs(expected->values[i]));
        assert_true(r->imaginary || fabs(r->rounding_bounds[i] / expected->rounding_bounds[i] - 1) < 0.05 ||
                    shared[0]->kind == MATRIX_CALLBACK);
    }
    assert_true(!r->vectors == o.values_only);
    if (r->vectors)
        expect_rows(r->vectors, expected->vectors, ritz_mpi_matrix_rows(shared[0]), r->count, 1e-5);
    ritz_eig_result_free(r);
    ritz_eig_result_free(expected);
}

/* The mass is dealt out in another way than the stiffness. */
static void compare_in(ritz_context *context, layout how, const matrix *a, const matrix *mass,
                       ritz_eig_options o, const char *method)
{
    const matrix *const whole[] = {a, mass};
    const matrix *const shared[] = {share_rows(context, a, how),
                                    mass ? share_rows(context, mass, (how + 1) % LAYOUTS) : NULL};
    compare(context, whole, shared, o, method);
}

static void compare_everywhere(const matrix *a, const matrix *mass, ritz_eig_options o, const char *method)
{
    for (layout how = UNEVEN; how < (size > 1 ? LAYOUTS : 1); how++)
        compare_in(how == LAST_EMPTY ? by_metis : together, how, a, mass, o, method);
}

static void lanczos_and_the_filter_need_only_products(void **state)
{
    matrix *lumped = NULL, *mass = NULL, *a = generate("solid:6x5x4", &mass);
    generate("solid:6x5x4:lumped", &lumped);
    compare_everywhere(a, lumped, request(RITZ_METHOD_LANCZOS, RITZ_LARGEST, 4), "lanczos");
    compare_everywhere(a, mass, request(RITZ_METHOD_CHEBYSHEV, RITZ_SMALLEST, 3), "chebyshev");
    ritz_eig_options o = request(RITZ_METHOD_CHEBYSHEV, RITZ_LARGEST, 3);
    o.double_only = true;
    o.format = RITZ_FORMAT_SELL;
    compare_in(together, LAST_EMPTY, a, NULL, o, "chebyshev");
}

static void dense_matrices_go_by_blocks_of_rows(void **state)
{
    const matrix *a = generate("random:90", NULL);
    compare_everywhere(a, NULL, request(RITZ_METHOD_LANCZOS, RITZ_SMALLEST, 4), "lanczos");
    compare_in(together, FIRST_EMPTY, a, NULL, request(RITZ_METHOD_CHEBYSHEV, RITZ_LARGEST, 4), "chebyshev");
    if (HAS_MUMPS)
        compare_in(together, UNEVEN, a, NULL, request(RITZ_METHOD_SHIFT_INVERT, RITZ_NEAREST, 2),
                   "parallel MUMPS");
}

static void rank_0_takes_what_needs_the_whole_matrix(void **state)
{
    matrix *mass = NULL, *a = generate("solid:3x3x2", &mass);
    compare_everywhere(a, mass, request(RITZ_METHOD_AUTO, RITZ_SMALLEST, 5), "dense");
    compare_in(together, FIRST_EMPTY, convection(6), NULL, request(RITZ_METHOD_AUTO, RITZ_LARGEST, 3),
               "arnoldi");
    ritz_eig_options o = request(RITZ_METHOD_AUTO, RITZ_ALL, 0);
    o.values_only = true;
    compare_in(together, UNEVEN, a, NULL, o, "dense");
}

static void vectors_go_to_the_callers_array(void **state)
{
    const matrix *whole = generate("solid:4x3x2", NULL), *a = share_rows(by_metis, whole, UNEVEN);
    ritz_eig_options o = request(RITZ_METHOD_DENSE, RITZ_LARGEST, 2);
    ritz_eig_result *expected = NULL, *r = NULL;
    OK(ritz_eig(alone, whole, NULL, &o, &expected));
    for (int k = 0; k < 2; k++) {
        o.method = k == 0 ? RITZ_METHOD_DENSE : RITZ_METHOD_LANCZOS;
        o.vectors_out = NEW_ZEROS(&test_memory, double, 2 * a->rows);
        OK(ritz_eig(by_metis, a, NULL, &o, &r));
        assert_null(r->vectors);
        expect_rows(o.vectors_out, expected->vectors, ritz_mpi_matrix_rows(a), 2, 1e-6);
        ritz_eig_result_free(r);
    }
    ritz_eig_result_free(expected);
}

static void mumps_inverts_and_counts(void **state)
{
    matrix *mass = NULL, *a = generate("solid:6x5x4", &mass);
    ritz_eig_options o = request(RITZ_METHOD_SHIFT_INVERT, RITZ_SMALLEST, 4);
    if (!HAS_MUMPS) {
        ritz_eig_result *r = NULL;
        if (size > 1)
            expect_failure(ritz_eig(together, share_rows(together, a, UNEVEN), NULL, &o, &r),
                           RITZ_LIBRARY_ERROR, "without the parallel one");
        return;
    }
    compare_everywhere(a, mass, o, "parallel MUMPS");
    o.which = RITZ_INTERVAL;
    o.low = 0.05;
    o.high = 0.3;
    compare_in(together, LAST_EMPTY, a, mass, o, "parallel MUMPS");
    o = request(RITZ_METHOD_ARNOLDI, RITZ_NEAREST, 2);
    o.shift = 0.5;
    compare_in(together, FIRST_EMPTY, convection(12), NULL, o, "parallel MUMPS LU");
}

/* Springs in a row, scaled far from 1. Every third mass is missing, and one unknown has neither. */
static void a_singular_pencil_is_deflated(void **state)
{
    enum { ORDER = 61 };
    triplets k, m;
    matrix *a = NULL, *mass = NULL;
    OK(triplets_create(&test_memory, ORDER, ORDER, 2 * ORDER, &k));
    OK(triplets_create(&test_memory, ORDER, ORDER, ORDER, &m));
    for (int i = 0; i + 1 < ORDER; i++) {
        triplets_add(&k, i, i, 2e150);
        if (i > 0)
            triplets_add(&k, i, i - 1, -1e150);
        triplets_add(&m, i, i, i % 3);
    }
    OK(assemble(&test_memory, &k, MIRROR_SYMMETRIC, &a));
    OK(assemble(&test_memory, &m, MIRROR_NONE, &mass));
    if (HAS_MUMPS)
        compare_in(together, UNEVEN, a, mass, request(RITZ_METHOD_SHIFT_INVERT, RITZ_SMALLEST, 3),
                   "parallel MUMPS");
}

static void arnoldi_runs_across_ranks(void **state)
{
    compare_everywhere(convection(14), NULL, request(RITZ_METHOD_ARNOLDI, RITZ_LARGEST, 3), "arnoldi");
}

static int multiply(void *whole, int64_t rows, int width, const double *x, double *y)
{
    LOCAL_SCOPE(temporary);
    const matrix *a = whole;
    const int64_t first = layout_rows(a->rows, LAST_EMPTY).first;
    double *all = NEW_ZEROS(&temporary, double, a->rows * width);
    memcpy(all + first * width, x, (size_t)(rows * width) * sizeof *x);
    MPI_Allreduce(MPI_IN_PLACE, all, (int)a->rows * width, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int64_t p = 0; p < rows * width; p++) {
        const matrix_row row = matrix_row_at(a, first + p / width);
        y[p] = 0;
        for (int64_t q = 0; q < row.count; q++)
            y[p] += row.values[q] * all[row_column(row, q) * width + p % width];
    }
    return 0;
}

static void a_callback_sees_its_own_rows(void **state)
{
    matrix *whole = generate("solid:4x3x3", NULL), *a = NULL;
    OK(ritz_mpi_matrix_from_callback(by_metis, layout_rows(whole->rows, LAST_EMPTY).count, multiply, whole,
                                     RITZ_HOST_MEMORY, &a));
    compare(by_metis, (const matrix *[]){whole, NULL}, (const matrix *[]){keep(a), NULL},
            request(RITZ_METHOD_AUTO, RITZ_LARGEST, 2), "lanczos");
}

/* Every rank gives a part of every entry of one triangle. */
static void duplicates_across_ranks_are_summed(void **state)
{
    const matrix *whole = generate("solid:5x4x3", NULL);
    triplets t;
    matrix *a = NULL;
    OK(triplets_create(&test_memory, whole->rows, whole->rows, matrix_entries(whole), &t));
    for (int64_t i = 0; i < whole->rows; i++)
        for (int64_t p = whole->offsets[i]; p < whole->offsets[i + 1] && whole->indices[p] <= i; p++)
            triplets_add(&t, i, whole->indices[p], whole->values[p] * 2 * (rank + 1) / (size * (size + 1)));
    OK(ritz_mpi_matrix_from_coo(together, t.rows, RITZ_BALANCED_ROWS, t.count, t.row, t.column, t.value,
                                RITZ_HOST_MEMORY, &a));
    assert_int_equal(ritz_matrix_entries(keep(a)), t.count);
    assert_true(labs(size * (matrix_entries(a) + matrix_entries(a->coupling)) - t.count) < t.count / 5);
    ritz_eig_options o = request(RITZ_METHOD_LANCZOS, RITZ_LARGEST, 3);
    ritz_eig_result *r = NULL;
    expect_failure(ritz_eig(together, a, NULL, &o, &r), RITZ_BAD_INPUT, "only its lower triangle");
    o.mirror = true;
    compare(together, (const matrix *[]){whole, NULL}, (const matrix *[]){a, NULL}, o, "lanczos");
}

static void symmetry_is_judged_as_in_one_process(void **state)
{
    for (int trial = 0; trial < 12; trial++) {
        matrix *a = generate(trial % 4 ? "poisson:4" : "random:20", NULL);
        a->symmetric = false;
        for (int spoiled = 0; spoiled < 1 + trial / 4; spoiled++) {
            double *entry = &a->values[draw_below(matrix_entries(a))];
            *entry *= trial % 3 == 0 ? 1 + 1e-13 : trial % 3 == 1 ? 0 : 1.5;
        }
        const symmetry expected = symmetry_examine(a),
                       found = symmetry_examine(share_rows(together, a, trial % LAYOUTS));
        assert_int_equal(found.kind, expected.kind);
        assert_true(found.row == expected.row && found.column == expected.column);
        assert_true(found.value[0] == expected.value[0] && found.image[0] == expected.image[0]);
    }
}

static void modes_hold_unknowns_and_share_out_the_mass(void **state)
{
    matrix *mass = NULL, *a = generate("solid:6x5x4", &mass), *k = NULL, *m = NULL;
    const int64_t fixed[] = {0, 7, 200, 201, 359};
    ritz_modes_options o = ritz_modes_defaults();
    o.solver = request(RITZ_METHOD_CHEBYSHEV, RITZ_SMALLEST, 3);
    o.fixed = fixed;
    o.fixed_count = LENGTH(fixed);
    ritz_modes_result *expected = NULL, *r = NULL;
    OK(ritz_mpi_matrix_generate(by_metis, "solid:6x5x4", &k, &m));
    OK(ritz_modes(alone, a, mass, &o, &expected));
    OK(ritz_modes(by_metis, keep(k), keep(m), &o, &r));
    assert_int_equal(r->fixed_count, LENGTH(fixed));
    expect_rows(r->frequencies, expected->frequencies, (ritz_rows){0, 3}, 1, 1e-10);
    expect_rows(r->participation, expected->participation, (ritz_rows){0, 3}, RITZ_DIRECTIONS, 1e-6);
    expect_rows(r->total_mass, expected->total_mass, (ritz_rows){0, 1}, RITZ_DIRECTIONS, 1e-10);
    expect_rows(r->eig->vectors, expected->eig->vectors, ritz_mpi_matrix_rows(k), 3, 1e-6);
    ritz_modes_result_free(r);
    ritz_modes_result_free(expected);
}

int run_eig_tests(void)
{
    const struct CMUnitTest tests[] = {TEST(lanczos_and_the_filter_need_only_products),
                                       TEST(dense_matrices_go_by_blocks_of_rows),
                                       TEST(rank_0_takes_what_needs_the_whole_matrix),
                                       TEST(vectors_go_to_the_callers_array),
                                       TEST(mumps_inverts_and_counts),
                                       TEST(a_singular_pencil_is_deflated),
                                       TEST(arnoldi_runs_across_ranks),
                                       TEST(a_callback_sees_its_own_rows),
                                       TEST(duplicates_across_ranks_are_summed),
                                       TEST(symmetry_is_judged_as_in_one_process),
                                       TEST(modes_hold_unknowns_and_share_out_the_mass)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
