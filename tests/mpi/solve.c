#include "ranks_support.h"

enum { WIDTH = 2 };

static double *draw_array(int64_t count)
{
    double *values = NEW(&test_memory, double, count);
    for (int64_t p = 0; p < count; p++)
        values[p] = draw_real();
    return values;
}

/* The right-hand sides of a known solution. */
static double *multiply(const matrix *a, const double *x)
{
    double *b = NEW_ZEROS(&test_memory, double, a->rows * WIDTH);
    for (int64_t p = 0; p < a->rows * WIDTH; p++) {
        const matrix_row row = matrix_row_at(a, p / WIDTH);
        for (int64_t q = 0; q < row.count; q++)
            b[p] += row.values[q] * x[row_column(row, q) * WIDTH + p % WIDTH];
    }
    return b;
}

static int64_t solve_with(ritz_solver *solver, const matrix *whole, layout how)
{
    const ritz_rows rows = layout_rows(whole->rows, how);
    const double *expected = draw_array(whole->rows * WIDTH), *b = multiply(whole, expected);
    double *x = NEW_ZEROS(&test_memory, double, rows.count * WIDTH);
    ritz_solve_result *r = NULL;
    OK(ritz_solver_solve(solver, WIDTH, b + rows.first * WIDTH, x, x, RITZ_HOST_MEMORY, &r));
    assert_int_equal(r->order, whole->rows);
    expect_rows(x, expected, rows, WIDTH, 1e-6);
    const int64_t iterations = r->iterations;
    ritz_solve_result_free(r);
    return iterations;
}

static int64_t solve(ritz_context *context, const matrix *whole, layout how, ritz_solve_options o)
{
    ritz_solver *solver = NULL;
    o.tolerance = 1e-10;
    const matrix *a = share_rows(context, whole, how);
    OK(ritz_solver_create(context, a, &o, &solver));
    if (o.coordinates)
        OK(ritz_solver_update(solver, a));
    const int64_t iterations = solve_with(solver, whole, how);
    ritz_solver_free(solver);
    return iterations;
}

static void every_method_takes_every_preconditioner(void **state)
{
    const matrix *symmetric = generate("poisson:6", NULL), *general = convection(12);
    int turn = 0;
    for (ritz_solve_method method = RITZ_SOLVE_AUTO; method <= RITZ_SOLVE_GMRES; method++) {
        for (ritz_precond precond = RITZ_PRECOND_AUTO; precond <= RITZ_PRECOND_BLOCK_JACOBI;
             precond++, turn++) {
            const ritz_solve_options o = {.method = method, .precond = precond};
            assert_in_range(solve(turn % 4 ? together : by_metis,
                                  method >= RITZ_SOLVE_BICGSTAB ? general : symmetric,
                                  (turn + method) % LAYOUTS, o),
                            1, 150);
        }
    }
}

static void mumps_solves_directly(void **state)
{
    for (layout how = UNEVEN; HAS_MUMPS && how < LAYOUTS; how++) {
        const matrix *a = how == UNEVEN        ? generate("random:30", NULL)
                          : how == FIRST_EMPTY ? generate("poisson:5", NULL)
                                               : convection(8);
        assert_in_range(solve(together, a, how, (ritz_solve_options){.method = RITZ_SOLVE_DIRECT}), 1, 2);
    }
}

static void coordinates_go_to_the_rank_of_their_node(void **state)
{
    const matrix *a = generate("solid:8x4x4", NULL);
    matrix *points = NULL;
    OK(matrix_create_dense(&test_memory, a->rows / 3, 3, &points));
    for (int64_t p = 0; p < a->rows; p++)
        points->values[p] = (double)(p % 3 == 0 ? p / 48 : p % 3 == 1 ? p / 12 % 4 : p / 3 % 4);
    const ritz_solve_options o = {
        .method = RITZ_SOLVE_CG, .precond = RITZ_PRECOND_AMG, .coordinates = points};
    assert_in_range(solve(by_metis, a, UNEVEN, o), 1, 150);
    assert_in_range(solve(together, a, LAST_EMPTY, o), 1, 150);
}

static void a_solver_takes_new_values_and_no_new_pattern(void **state)
{
    matrix *a = convection(12), *other = convection(12), *changed = convection(12);
    const ritz_solve_options o = {
        .method = RITZ_SOLVE_GMRES, .precond = RITZ_PRECOND_ILU0, .tolerance = 1e-10};
    ritz_solver *solver = NULL;
    for (int64_t p = 0; p < matrix_entries(changed); p++)
        changed->values[p] *= changed->values[p] > 0 ? 3 : 2;
    other->indices[other->offsets[other->rows - 1]] = 0;
    OK(ritz_solver_create(by_metis, share_rows(by_metis, a, UNEVEN), &o, &solver));
    expect_failure(ritz_solver_update(solver, share_rows(by_metis, other, UNEVEN)), RITZ_BAD_INPUT,
                   "another pattern");
    solve_with(solver, a, UNEVEN);
    OK(ritz_solver_update(solver, share_rows(by_metis, changed, UNEVEN)));
    solve_with(solver, changed, UNEVEN);
    ritz_solver_free(solver);
}

/* Each row is 1e20 − 1e20 + 1, with its large terms on different ranks. */
static void a_compensated_product_is_so_across_ranks(void **state)
{
    enum { ORDER = 48 };
    triplets t;
    matrix *whole = NULL;
    OK(triplets_create(&test_memory, ORDER, ORDER, 3 * ORDER, &t));
    for (int i = 0; i < ORDER; i++) {
        triplets_add(&t, i, i, 1e20);
        triplets_add(&t, i, (i + 1) % ORDER, 1);
        triplets_add(&t, i, (i + ORDER / 2) % ORDER, -1e20);
    }
    OK(assemble(&test_memory, &t, MIRROR_NONE, &whole));
    const matrix *a = share_rows(together, whole, UNEVEN);
    const row_space space = row_space_of(test_backend(), a);
    const block x = block_create(&test_memory, &space, 1), y = block_create(&test_memory, &space, 1);
    resident_matrix *resident = NULL;
    double sum = 0;
    OK(resident_create(&test_memory, test_backend(), a, &resident));
    OK(KERNEL(test_backend(), fill, 1, 1, block_view(x)));
    OK(resident_multiply(resident, PRODUCT_COMPENSATED, block_view(x), block_view(y)));
    OK(block_dots(x, y, &sum));
    assert_true(sum == ORDER);
}

int run_solve_tests(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_method_takes_every_preconditioner), TEST(mumps_solves_directly),
        TEST(coordinates_go_to_the_rank_of_their_node), TEST(a_solver_takes_new_values_and_no_new_pattern),
        TEST(a_compensated_product_is_so_across_ranks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
