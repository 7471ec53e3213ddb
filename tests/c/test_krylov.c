/* The parts of src/linear that the public calls on host memory do not reach, and sizes that fill a GPU. */
#include "linear/inverse.h"
#include "linear/refine.h"
#include "matrix/model.h"
#include "support.h"

static const linear_operator *operator_of(const matrix *a)
{
    resident_matrix *resident = NULL;
    const linear_operator *op = NULL;
    OK(resident_create(&test_memory, test_backend(), a, &resident));
    OK(operator_from_resident(&test_memory, resident, &op));
    return op;
}

static double distance_between(block x, block y)
{
    double squares[8], sum = 0;
    OK(vector_add(1, x, -1, y));
    OK(block_dots(y, y, squares));
    for (int c = 0; c < y.width; c++)
        sum += squares[c];
    return sqrt(sum);
}

/* Each column of coefficients must give its vector back from the basis. */
static void expect_gram_schmidt(int64_t rows, int count, bool waits)
{
    const row_space space = row_space_whole(test_backend(), rows);
    const block original = block_create(&test_memory, &space, 1),
                rebuilt = block_create(&test_memory, &space, 1);
    double *column = NEW_ON(space.backend, &test_memory, double, count), host[32], dots[32];
    span v;
    OK(span_create(&test_memory, &space, count, &v));
    for (int j = 0; j < count; j++) {
        OK(block_random((uint64_t)j, j % 2 ? -1 : 1, 1.001, original)); /* half are nearly parallel */
        OK(vector_add(1, original, 0, span_vector(&v, j)));
        OK(waits ? span_orthonormalize_now(&v, j, host) : span_orthonormalize(&v, j, column));
        if (!waits)
            OK(backend_download(space.backend, column, host, (size_t)(j + 1) * sizeof *host));
        OK(span_dots(&v, j + 1, span_vector(&v, j), dots));
        for (int i = 0; i <= j; i++)
            assert_true(fabs(dots[i] - (i == j && j < rows)) < 1e-13);
        OK(span_combine(&v, 0, j + 1, host, rebuilt));
        assert_true(distance_between(original, rebuilt) < 1e-14 * sqrt((double)rows));
    }
    scope_close(&test_memory);
}

static void spans_stay_orthonormal(void **state)
{
    static const int64_t rows[] = {5, 512, 1025, 40000, 900001};
    for (int i = 0; i < LENGTH(rows); i++)
        for (int waits = 0; waits < 2; waits++)
            expect_gram_schmidt(rows[i], i == 0 ? 6 : i == 4 ? 3 : 19, waits);
}

static ritz_status ignore(void *watcher, refinement *f, double residual)
{
    return RITZ_OK;
}

static int64_t solve_on(const row_space *space, const linear_operator *a, const linear_method *method,
                        bool waits, double *x)
{
    iteration it = {.method = method, .space = space, .a = a};
    refinement f = {.space = space,
                    .a = a,
                    .tolerance = 1e-9,
                    .limit = 500,
                    .patience = 500,
                    .waits = waits,
                    .watch = ignore};
    OK(iteration_create(&test_memory, &it));
    OK(refinement_create(&test_memory, &f));
    OK(block_random(1, -1, 1, f.b));
    OK(vector_clear(f.x));
    OK(refinement_start(&f, true));
    OK(refinement_run(&f, &it));
    assert_int_equal(f.ending, ENDING_CONVERGED);
    OK(block_download(f.x, x));
    return f.iterations;
}

static ritz_status keep(team *t, team_operation operation, double *values, int64_t count)
{
    return RITZ_OK;
}

/* A group of one process takes the path of many. */
static void queued_steps_and_groups_change_nothing(void **state)
{
    const linear_method *const methods[] = {&cg_method, &minres_method, &bicgstab_method, &gmres_method};
    matrix *a = NULL;
    OK(model_poisson(&test_memory, 11, &a));
    const linear_operator *op = operator_of(a);
    row_space alone = row_space_whole(test_backend(), a->rows), grouped = alone;
    grouped.group = &(team){.size = 1, .machine_size = 1, .reduce = keep};
    double *x = NEW(&test_memory, double, a->rows), *y = NEW(&test_memory, double, a->rows);
    for (int m = 0; m < LENGTH(methods); m++) {
        const int64_t steps = solve_on(&alone, op, methods[m], true, x);
        assert_int_equal(solve_on(&alone, op, methods[m], false, y), steps);
        assert_memory_equal(x, y, (size_t)a->rows * sizeof *x);
        assert_in_range(solve_on(&grouped, op, methods[m], false, y), steps - 3, steps + 3);
        for (int64_t i = 0; i < a->rows; i++)
            assert_true(fabs(x[i] - y[i]) < 1e-7);
    }
}

static void cg_inverts_a_mass_to_rounding(void **state)
{
    matrix *m = NULL;
    OK(model_solid_mass(&test_memory, (const int64_t[]){5, 4, 3}, false, &m));
    const row_space space = row_space_whole(test_backend(), m->rows);
    const linear_operator *op = operator_of(m), *inverse = NULL;
    const block x = block_create(&test_memory, &space, 3), b = block_create(&test_memory, &space, 3),
                y = block_create(&test_memory, &space, 3);
    double *diagonal = NEW(&test_memory, double, m->rows);
    for (int64_t i = 0; i < m->rows; i++)
        diagonal[i] = matrix_entry(m, i, i);
    OK(block_random(2, -1, 1, x));
    OK(block_add_scaled_columns(x, (const double[]){1, 0, 1e-9}, 0, x));
    OK(operator_apply(op, x, b));
    for (int with_diagonal = 0; with_diagonal < 2; with_diagonal++) {
        OK(linear_cg_inverse(&test_memory, &space, op, with_diagonal ? diagonal : NULL, &inverse));
        OK(operator_apply(inverse, b, y));
        assert_true(distance_between(x, y) < 1e-11);
    }
    m->values[0] = -1;
    OK(linear_cg_inverse(&test_memory, &space, operator_of(m), NULL, &inverse));
    assert_int_equal(operator_apply(inverse, b, y), RITZ_BAD_INPUT);
}

/* Under `auto` so small a solver stays on the CPU, and must fetch its vectors. */
static void vectors_may_stay_on_the_device(void **state)
{
    enum { SIDE = 6, COUNT = 2 * SIDE * SIDE * SIDE };
    backend *b = test_backend();
    const ritz_memory memory = backend_memory(b);
    const char *const devices[] = {test_device(), "auto"};
    double right[COUNT], wanted[COUNT], got[COUNT], *both = NEW_ON(b, &test_memory, double, COUNT);
    for (int i = 0; i < COUNT; i++)
        right[i] = draw_real();
    for (int d = 0; d < LENGTH(devices); d++) {
        ritz_context *context = NULL;
        ritz_matrix *a = NULL;
        ritz_solver *solver = NULL;
        OK(ritz_context_create(&(ritz_context_options){.device = devices[d]}, &context));
        OK(ritz_matrix_generate(context, "poisson:6", &a, NULL));
        OK(ritz_solve(context, a, NULL, 2, right, NULL, wanted, RITZ_HOST_MEMORY, NULL));
        OK(backend_upload(b, right, both, sizeof right));
        OK(backend_synchronize(b));
        OK(ritz_solver_create(context, a, NULL, &solver));
        OK(ritz_solver_solve(solver, 2, both, NULL, both, memory, NULL));
        OK(backend_download(b, both, got, sizeof got));
        assert_memory_equal(got, wanted, sizeof got);
        ritz_solver_free(solver);
        ritz_matrix_free(a);
        ritz_context_free(context);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(spans_stay_orthonormal), TEST(queued_steps_and_groups_change_nothing),
        TEST(cg_inverts_a_mass_to_rounding), TEST(vectors_may_stay_on_the_device)};
    test_backend();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
