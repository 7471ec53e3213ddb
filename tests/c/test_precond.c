/* The preconditioners: what each must equal, that they are definite, and how fast they make CG. */
#include <string.h>

#include "matrix/assemble.h"
#include "matrix/model.h"
#include "precond/precond.h"
#include "support.h"

enum { MOST_ITERATIONS = 400 };

typedef struct {
    const matrix *a;
    row_space space;
    resident_matrix *resident;
    precond *p;
} subject;

static const precond_options every_kind[] = {
    {.kind = PRECOND_JACOBI},
    {.kind = PRECOND_BLOCK_JACOBI},
    {.kind = PRECOND_ILU0, .ordering = ORDERING_LEVELS},
    {.kind = PRECOND_ILU0, .ordering = ORDERING_COLOURS},
    {.kind = PRECOND_AMG, .double_only = true, .parallel_roots = true},
    {.kind = PRECOND_AMG}};
static const precond_options symmetric_amg = {.kind = PRECOND_AMG, .symmetric = true};

static precond_options for_symmetric(precond_options options)
{
    options.symmetric = true;
    return options;
}

static ritz_status try_set_up(const matrix *a, precond_options options, subject **result)
{
    subject *s = *result = NEW(&test_memory, subject, 1);
    *s = (subject){.a = a, .space = row_space_whole(test_backend(), a->rows)};
    OK(resident_create(&test_memory, test_backend(), a, &s->resident));
    return precond_create(&test_memory, s->resident, &s->space, &options, &s->p);
}

static subject *set_up(const matrix *a, precond_options options)
{
    subject *s = NULL;
    OK(try_set_up(a, options, &s));
    return s;
}

static double *draw_array(int64_t count)
{
    double *x = NEW(&test_memory, double, count);
    for (int64_t k = 0; k < count; k++)
        x[k] = draw_real();
    return x;
}

static void apply_to(const subject *s, int width, const double *x, double *y)
{
    LOCAL_SCOPE(temporary);
    const block in = block_create(&temporary, &s->space, width),
                out = block_create(&temporary, &s->space, width);
    OK(block_upload(x, in));
    OK(operator_apply(precond_operator(s->p), in, out));
    OK(block_download(out, y));
}

static double *applied(const subject *s, int width, const double *x)
{
    double *y = NEW(&test_memory, double, s->a->rows * width);
    apply_to(s, width, x, y);
    return y;
}

static double *multiply_into(const matrix *a, const double *x, double *y)
{
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i);
        y[i] = 0;
        for (int64_t p = 0; p < row.count; p++)
            y[i] += row.values[p] * x[row_column(row, p)];
    }
    return y;
}

static double *times(const matrix *a, const double *x)
{
    return multiply_into(a, x, NEW(&test_memory, double, a->rows));
}

static double dot(int64_t n, const double *x, const double *y)
{
    double sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

static void expect_near(int64_t n, const double *got, const double *wanted, double tolerance)
{
    const double limit = tolerance * sqrt(dot(n, wanted, wanted) / (double)n);
    for (int64_t i = 0; i < n; i++)
        if (!(fabs(got[i] - wanted[i]) <= limit))
            fail_msg("entry %d is %.17g, not %.17g", (int)i, got[i], wanted[i]);
}

static void expect_name(const subject *s, const char *words, bool present)
{
    if ((strstr(precond_name(s->p), words) != NULL) != present)
        fail_msg("\"%s\" in \"%s\"", words, precond_name(s->p));
}

/* CG to 1e-8 on the host, with a right-hand side in the range of A. */
static void expect_iterations(const subject *s, int limit)
{
    const int64_t n = s->a->rows;
    double *r = times(s->a, draw_array(n)), *z = draw_array(n), *q = draw_array(n), *p = draw_array(n);
    double first = 0, before = INFINITY;
    for (int k = 0; k <= limit; k++) {
        apply_to(s, 1, r, z);
        const double now = dot(n, r, z);
        first = k == 0 ? now : first;
        if (fabs(now) <= 1e-16 * first)
            return;
        for (int64_t i = 0; i < n; i++)
            p[i] = z[i] + now / before * p[i];
        const double step = now / dot(n, p, multiply_into(s->a, p, q));
        for (int64_t i = 0; i < n; i++)
            r[i] -= step * q[i];
        before = now;
    }
    fail_msg("%s takes more than %d iterations on %d rows", precond_name(s->p), limit, (int)n);
}

static void expect_definite(const subject *s)
{
    const int64_t n = s->a->rows;
    const double *x = draw_array(n), *y = draw_array(n), *mx = applied(s, 1, x), *my = applied(s, 1, y);
    const double xx = dot(n, x, mx), yy = dot(n, y, my);
    const double tolerance = strstr(precond_name(s->p), "float32") ? 1e-5 : 1e-11;
    if (!(xx > 0 && yy > 0 && fabs(dot(n, x, my) - dot(n, y, mx)) <= tolerance * sqrt(xx) * sqrt(yy)))
        fail_msg("%s is not symmetric positive definite", precond_name(s->p));
}

static matrix *model(const char *name)
{
    matrix *a = NULL;
    OK(model_build(name, &test_memory, &a, &test_memory, NULL));
    return a;
}

static matrix *dense(int64_t order, const double *values)
{
    matrix *a = NULL;
    OK(matrix_create_dense(&test_memory, order, order, &a));
    memcpy(a->values, values, (size_t)(order * order) * sizeof *values);
    return a;
}

static matrix *sparse(int64_t order, const double *values)
{
    triplets t;
    matrix *a = NULL;
    OK(triplets_create(&test_memory, order, order, order * order, &t));
    for (int64_t k = 0; k < order * order; k++)
        if (values[k] != 0)
            triplets_add(&t, k / order, k % order, values[k]);
    OK(assemble(&test_memory, &t, MIRROR_NONE, &a));
    return a;
}

/* The Laplacian of a graph, plus `mass` on the diagonal. Edges between consecutive vertices weigh `along`. */
static matrix *laplacian(const matrix *graph, double along, double mass)
{
    triplets t;
    matrix *a = NULL;
    OK(triplets_create(&test_memory, graph->rows, graph->rows, 2 * matrix_entries(graph) + graph->rows, &t));
    for (int64_t i = 0; i < graph->rows; i++) {
        triplets_add(&t, i, i, mass);
        for (int64_t p = graph->offsets[i]; p < graph->offsets[i + 1]; p++) {
            const int64_t j = graph->indices[p];
            const double weight = j == i + 1 || j == i - 1 ? along : 1;
            triplets_add(&t, i, i, j == i ? 0 : weight);
            triplets_add(&t, i, j, j == i ? 0 : -weight);
        }
    }
    OK(assemble(&test_memory, &t, MIRROR_NONE, &a));
    return a;
}

static matrix *banded(int64_t order, double below, double diagonal, double above)
{
    triplets t;
    matrix *a = NULL;
    OK(triplets_create(&test_memory, order, order, 3 * order, &t));
    for (int64_t i = 0; i < order; i++)
        for (int64_t j = most(0, i - 1); j < least(order, i + 2); j++)
            triplets_add(&t, i, j, j < i ? below : j == i ? diagonal : above);
    OK(assemble(&test_memory, &t, MIRROR_NONE, &a));
    return a;
}

static void expect_inverse(const matrix *a, precond_options options)
{
    const double *x = draw_array(a->rows);
    expect_near(a->rows, applied(set_up(a, options), 1, times(a, x)), x, 1e-10);
}

static void is_exact_where_nothing_is_dropped(void **state)
{
    matrix *diagonal = NULL;
    OK(matrix_create_diagonal(&test_memory, 301, draw_array(301), &diagonal));
    expect_inverse(diagonal, every_kind[0]);
    /* A block that needs an exchange, and a last one that is smaller. */
    const double blocks[] = {0, 2, 1, 0, 0, 3, 0, 1, 0, 0, 1, 5, 4, 0, 0, 0, 0, 0, 2, 1, 0, 0, 0, 7, 1};
    expect_inverse(sparse(5, blocks), (precond_options){.kind = PRECOND_BLOCK_JACOBI, .block_size = 3});
    expect_inverse(banded(300, -1.5, 3, -0.5), every_kind[2]);
    expect_inverse(banded(300, -1, 2.5, -1), for_symmetric(every_kind[2]));
    matrix *full = dense(40, draw_array(1600));
    for (int i = 0; i < 40; i++)
        full->values[41 * i] += i % 2 ? 20 : -20;
    for (int k = 2; k < LENGTH(every_kind); k++)
        expect_inverse(full, every_kind[k]);
}

/* The defining property of ILU(0): L U equals A wherever A has an entry. */
static void ilu_matches_the_pattern(void **state)
{
    matrix *a = model("poisson:4");
    const int n = (int)a->rows;
    for (int64_t p = 0; p < matrix_entries(a); p++)
        a->values[p] += 0.3 * draw_real();
    a->symmetric = false;
    for (int k = 2; k < 4; k++) {
        double *identity = NEW_ZEROS(&test_memory, double, n * n), *product = draw_array(n * n);
        for (int i = 0; i < n; i++)
            identity[i * n + i] = 1;
        const matrix *inverse = dense(n, applied(set_up(a, every_kind[k]), n, identity));
        /* On a dense matrix ILU is the whole LU. */
        apply_to(set_up(inverse, every_kind[2]), n, identity, product);
        for (int i = 0; i < n; i++)
            for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
                assert_true(fabs(product[i * n + a->indices[p]] - a->values[p]) < 1e-11);
    }
}

static void is_definite_for_symmetric_matrices(void **state)
{
    const matrix *cases[] = {model("poisson:9"), model("solid:5x4x4"), banded(500, 1, -2, 1),
                             laplacian(model("poisson:8"), 1, -0.5), banded(1, 0, 3, 0)};
    for (int c = 0; c < LENGTH(cases); c++)
        for (int k = 0; k < LENGTH(every_kind); k++)
            expect_definite(set_up(cases[c], for_symmetric(every_kind[k])));
}

static void repairs_pivots(void **state)
{
    const double saddle[] = {0, 1, 1, 0, 1, 2, 0, 0, 1, 0, 3, 0, 0, 0, 0, 0};
    for (int k = 0; k < 4; k++)
        expect_definite(set_up(sparse(4, saddle), for_symmetric(every_kind[k])));
    const subject *s = set_up(sparse(3, (const double[]){1, 1, 0, 1, 1, 1, 0, 1, 3}), every_kind[2]);
    expect_name(s, "pivots repaired: 1", true);
    expect_near(3, applied(s, 1, (const double[]){2, 4, 4}), (const double[]){1, 1, 1}, 1e-14);
    /* Kershaw's matrix is definite, and its incomplete factor is not. */
    const double kershaw[] = {3, -2, 0, 2, -2, 3, -2, 0, 0, -2, 3, -2, 2, 0, -2, 3};
    s = set_up(sparse(4, kershaw), for_symmetric(every_kind[2]));
    expect_name(s, "diagonal +", true);
    expect_iterations(s, 5);
}

static void takes_blocks_and_any_magnitude(void **state)
{
    const matrix *a = model("poisson:8");
    const int64_t n = a->rows;
    for (int k = 0; k < LENGTH(every_kind); k++) {
        const subject *s = set_up(a, for_symmetric(every_kind[k]));
        double *x = draw_array(n), *wide = draw_array(3 * n);
        const double *y = applied(s, 1, x), factors[] = {0x1p-600, 0, 0x1p600};
        for (int64_t p = 0; p < 3 * n; p++)
            wide[p] = factors[p % 3] * x[p / 3];
        const double *got = applied(s, 3, wide);
        for (int64_t p = 0; p < 3 * n; p++)
            assert_true(fabs(got[p] - factors[p % 3] * y[p / 3]) <= 1e-14 * factors[p % 3]);
    }
}

/* Scaling rows and columns by powers of two changes every value, and no aggregate of the first level. The
 * last case has more levels, and is scaled evenly. */
static void refreshes_to_what_a_new_set_up_gives(void **state)
{
    static const char *const names[] = {"poisson:10", "solid:6x5x4", "poisson:15"};
    for (int c = 0; c < LENGTH(names); c++) {
        const matrix *a = model(names[c]);
        matrix *changed = model(names[c]);
        for (int64_t i = 0; i < a->rows; i++)
            for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
                changed->values[p] *= c == 2 ? 4 : (i % 5 ? 2 : 4) * (a->indices[p] % 5 ? 2 : 4);
        for (int k = 0; k < LENGTH(every_kind); k++) {
            const precond_options options = for_symmetric(every_kind[k]);
            const subject *old = set_up(a, options), *fresh = set_up(changed, options);
            OK(precond_refresh(old->p, fresh->resident));
            const double *x = draw_array(a->rows);
            expect_near(a->rows, applied(old, 1, x), applied(fresh, 1, x), 0);
        }
    }
}

/* Diffusion in a square, in tiles of 4 × 4 cells that conduct either 1 or a million. */
static matrix *tiled(int edge)
{
    triplets t;
    matrix *a = NULL;
    const double *tiles = draw_array(edge * edge);
    OK(triplets_create(&test_memory, edge * edge, edge * edge, 9 * edge * edge, &t));
    for (int i = 0; i < edge * edge; i++) {
        triplets_add(&t, i, i, i < edge);
        const int before[] = {i % edge > 0 ? i - 1 : -1, i - edge};
        for (int k = 0; k < 2; k++) {
            const int j = before[k];
            if (j < 0)
                continue;
            const bool both = tiles[i / edge / 4 * edge + i % edge / 4] > 0 &&
                              tiles[j / edge / 4 * edge + j % edge / 4] > 0;
            triplets_add(&t, i, i, both ? 1e6 : 1);
            triplets_add(&t, j, j, both ? 1e6 : 1);
            triplets_add(&t, i, j, both ? -1e6 : -1);
        }
    }
    OK(assemble(&test_memory, &t, MIRROR_SYMMETRIC, &a));
    return a;
}

static void check_scalar_problems(precond_options options)
{
    expect_iterations(set_up(model("poisson:12"), options), 11);
    const subject *large = set_up(model("poisson:36"), options);
    expect_name(large, "float32", true);
    expect_iterations(large, 11);
    const matrix *grid = model("poisson:16");
    expect_iterations(set_up(laplacian(grid, 1, 0), options), 14);
    expect_iterations(set_up(laplacian(grid, 1000, 1e-3), options), 20);
    expect_iterations(set_up(laplacian(grid, 1e-3, 1e-3), options), 20);
    expect_iterations(set_up(laplacian(model("rmat:11"), 1, 0), options), 20);
    expect_iterations(set_up(tiled(96), options), 20);
    matrix *penalized = model("poisson:16");
    for (int64_t i = 0; i < penalized->rows; i += 97)
        for (int64_t p = penalized->offsets[i]; p < penalized->offsets[i + 1]; p++)
            penalized->values[p] *= penalized->indices[p] == i ? 1e20 : 1;
    expect_iterations(set_up(penalized, options), 11);
    const subject *string = set_up(banded(20000, -1, 2, -1), options);
    expect_name(string, "float32", false);
    expect_iterations(string, 20);
}

static void amg_is_fast_on_scalar_problems(void **state)
{
    check_scalar_problems(symmetric_amg);
    check_scalar_problems((precond_options){.kind = PRECOND_AMG, .symmetric = true, .parallel_roots = true});
}

static void amg_takes_rigid_body_modes(void **state)
{
    const matrix *beam = model("solid:40x4x4");
    double *points = draw_array(beam->rows);
    for (int node = 0; node < beam->rows / 3; node++) {
        const int place[] = {node / 16, node / 4 % 4, node % 4};
        for (int axis = 0; axis < 3; axis++)
            points[3 * node + axis] = 1e6 + place[axis];
    }
    precond_options options = symmetric_amg;
    options.coordinates = points;
    options.points = beam->rows / 3;
    options.dimensions = 3;
    expect_iterations(set_up(beam, options), 20);
    expect_iterations(set_up(beam, symmetric_amg), MOST_ITERATIONS);
    /* Points on one line give dependent modes. */
    for (int64_t k = 0; k < beam->rows; k++)
        points[k] *= k % 3 == 0;
    expect_definite(set_up(beam, options));
}

static void amg_reduces_the_error_of_a_convection(void **state)
{
    matrix *a = model("poisson:14");
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
            a->values[p] = (i % 2 ? 1 : -1) * (a->values[p] + (a->indices[p] == i       ? 20
                                                               : a->indices[p] == i - 1 ? -20
                                                                                        : 0));
    a->symmetric = false;
    for (int parallel = 0; parallel < 2; parallel++) {
        const subject *s = set_up(a, (precond_options){.kind = PRECOND_AMG, .parallel_roots = parallel});
        double *error = draw_array(a->rows);
        const double first = dot(a->rows, error, error);
        for (int k = 0; k < 20; k++) {
            const double *correction = applied(s, 1, times(a, error));
            for (int64_t i = 0; i < a->rows; i++)
                error[i] -= correction[i];
        }
        /* Each cycle has halved it, or better. */
        assert_true(dot(a->rows, error, error) < 0x1p-40 * first);
    }
}

static void expect_refusal(const matrix *a, precond_options options, const char *words)
{
    subject *s = NULL;
    assert_int_equal(try_set_up(a, options, &s), RITZ_BAD_INPUT);
    assert_non_null(strstr(status_message(), words));
}

static void refuses_what_does_not_suit(void **state)
{
    const matrix *a = banded(4, -1, 2, -1);
    precond_options options = {.kind = PRECOND_AMG,
                               .coordinates = (const double[]){0, 1, NAN, 2, 3, 4},
                               .points = 3,
                               .dimensions = 2};
    expect_refusal(a, options, "3 points");
    options.points = 2;
    expect_refusal(a, options, "point 1");
    expect_refusal(a, (precond_options){.kind = PRECOND_BLOCK_JACOBI, .block_size = 9}, "not 9");
    expect_refusal(banded(4, 1, 0, 1), symmetric_amg, "zeros");
    expect_refusal(sparse(2, (const double[]){1, 0, 0, -1}), symmetric_amg, "both signs");
    assert_int_equal(
        precond_refresh(set_up(a, symmetric_amg)->p, set_up(banded(5, -1, 2, -1), symmetric_amg)->resident),
        RITZ_BAD_INPUT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(is_exact_where_nothing_is_dropped),     TEST(ilu_matches_the_pattern),
        TEST(is_definite_for_symmetric_matrices),    TEST(repairs_pivots),
        TEST(takes_blocks_and_any_magnitude),        TEST(refreshes_to_what_a_new_set_up_gives),
        TEST(amg_is_fast_on_scalar_problems),        TEST(amg_takes_rigid_body_modes),
        TEST(amg_reduces_the_error_of_a_convection), TEST(refuses_what_does_not_suit)};
    test_backend();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
