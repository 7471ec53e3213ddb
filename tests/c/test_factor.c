/* Every engine, on the Laplacian of a cube, whose spectrum is known. */
#include "factor/factor.h"
#include "factor/ordering/ordering.h"
#include "factor/ordering/tree.h"
#include "matrix/assemble.h"
#include "matrix/model.h"
#include "support.h"

enum { SIDE = 12, ORDER = SIDE * SIDE * SIDE, WIDTH = 37 }; /* more than one panel on any backend */

static const ritz_factor kinds[] = {RITZ_FACTOR_MULTIFRONTAL, RITZ_FACTOR_MUMPS, RITZ_FACTOR_DENSE};

typedef struct {
    row_space space;
    resident_matrix *matrix;
    factor *factor;
} fixture;

static void set_up(ritz_factor kind, fixture *f)
{
    matrix *laplacian = NULL, *identity = NULL;
    resident_matrix *mass = NULL;
    f->space = row_space_whole(test_backend(), ORDER);
    OK(model_poisson(&test_memory, SIDE, &laplacian));
    OK(matrix_create_diagonal(&test_memory, ORDER, NULL, &identity));
    OK(resident_create(&test_memory, test_backend(), laplacian, &f->matrix));
    OK(resident_create(&test_memory, test_backend(), identity, &mass));
    OK(factor_create(&test_memory, f->matrix, mass, STRUCTURE_SYMMETRIC, kind, &f->factor));
}

static double angle(int wave)
{
    return M_PI * (wave + 1) / (SIDE + 1);
}

static int64_t values_below(double shift)
{
    int64_t count = 0;
    for (int i = 0; i < ORDER; i++)
        count += 6 - 2 * (cos(angle(i % SIDE)) + cos(angle(i / SIDE % SIDE)) + cos(angle(i / SIDE / SIDE))) <
                 shift;
    return count;
}

static void expect_solves(const fixture *f, double shift, int width, double tolerance)
{
    const twin x = twin_create(f->space.global, width, 0), b = twin_create(f->space.global, width, 0);
    OK(resident_multiply(f->matrix, PRODUCT_PLAIN, x.device, b.device));
    OK(KERNEL(test_backend(), add, -shift, x.device, 1, b.device));
    OK(KERNEL(test_backend(), fill, NAN, NAN, x.device));
    OK(operator_apply(factor_inverse(f->factor), (block){&f->space, b.device.data, width, width},
                      (block){&f->space, x.device.data, width, width}));
    twin_expect(x, tolerance);
}

static void inertia_and_solves_at_any_shift(void **state)
{
    static const double shifts[] = {-1, 0.1, 0.3, 2.345, 5.99, 13};
    for (int k = 0; k < LENGTH(kinds); k++) {
        fixture f;
        set_up(kinds[k], &f);
        for (int s = 0; s < LENGTH(shifts); s++) {
            bool definite = false;
            inertia counts;
            OK(factor_definite(f.factor, 1, -shifts[s], &definite));
            assert_int_equal(definite, values_below(shifts[s]) == 0);
            OK(factor_compute(f.factor, 1, -shifts[s], &counts));
            assert_false(counts.singular);
            assert_int_equal(counts.negative, values_below(shifts[s]));
            expect_solves(&f, shifts[s], WIDTH, 1e-8);
        }
    }
}

/* The CPU plays a device with a bus, and all but a little of its memory is promised to a solver. */
static void a_factor_waits_on_the_host_where_memory_is_short(void **state)
{
    backend b = *test_backend();
    tuning own = *b.tuning;
    own.bus_bytes_a_second = 1e10;
    own.wave_entries = 3e4;
    own.small_front = own.largest_small_front = 16;
    b.tuning = &own;
    matrix *laplacian = NULL;
    fixture f = {.space = row_space_whole(&b, ORDER)};
    double free_bytes = 0;
    factor_cost cost;
    inertia counts;
    LOCAL_SCOPE(memory);
    OK(model_poisson(&memory, SIDE, &laplacian));
    OK(resident_create(&memory, &b, laplacian, &f.matrix));
    OK(factor_create(&memory, f.matrix, NULL, STRUCTURE_SYMMETRIC, RITZ_FACTOR_MULTIFRONTAL, &f.factor));
    OK(backend_available(&b, &free_bytes));
    factor_expect(f.factor, 2 * free_bytes, 1);
    OK(factor_estimate(f.factor, &cost));
    assert_true(cost.host_bytes == 8 * cost.entries && !cost.runs_on_host);
    OK(factor_inertia(f.factor, 1, -1.3, false, &counts));
    assert_int_equal(counts.negative, values_below(1.3));
    for (int width = 1; width < 40; width += 19) {
        OK(factor_compute(f.factor, 1, -0.01 * width, &counts));
        assert_string_equal(factor_name(f.factor), "multifrontal");
        expect_solves(&f, 0.01 * width, width, 1e-10);
    }
}

/* Two cliques that share a third give fronts of several groups of steps, with a border and without. */
static void wide_fronts_take_their_steps_in_groups(void **state)
{
    enum { OWN = 830, SHARED = 400, ROWS = 2 * OWN + SHARED };
    backend b = *test_backend();
    tuning own = *b.tuning;
    own.wide_front_pivots = 100;
    b.tuning = &own;
    LOCAL_SCOPE(memory);
    triplets t;
    matrix *a = NULL;
    fixture f = {.space = row_space_whole(&b, ROWS)};
    inertia counts;
    OK(triplets_create(&memory, ROWS, ROWS, (int64_t)ROWS * ROWS, &t));
    for (int i = 0; i < ROWS; i++)
        for (int j = i < OWN || i >= 2 * OWN ? 0 : OWN; j <= i; j++)
            triplets_add(&t, i, j, i > j ? draw_real() : i % 7 == 0 ? -300 : 300);
    OK(assemble(&memory, &t, MIRROR_SYMMETRIC, &a));
    OK(resident_create(&memory, &b, a, &f.matrix));
    OK(factor_create(&memory, f.matrix, NULL, STRUCTURE_SYMMETRIC, RITZ_FACTOR_MULTIFRONTAL, &f.factor));
    OK(factor_inertia(f.factor, 1, -1, false, &counts));
    assert_true(!counts.doubtful && counts.negative == (ROWS + 6) / 7);
    OK(factor_compute(f.factor, 1, -2, &counts));
    assert_string_equal(factor_name(f.factor), "multifrontal");
    expect_solves(&f, 2, 5, 1e-11);
}

static void a_zero_matrix_is_singular(void **state)
{
    for (int k = 0; k < LENGTH(kinds); k++) {
        fixture f;
        inertia counts;
        set_up(kinds[k], &f);
        OK(factor_compute(f.factor, 0, 0, &counts));
        assert_true(counts.singular);
    }
}

static void lifting_proves_a_count_and_no_wrong_one(void **state)
{
    fixture f;
    set_up(RITZ_FACTOR_DENSE, &f);
    const twin lowest = twin_create(ORDER, 1, 0);
    for (int i = 0; i < ORDER; i++)
        lowest.host.data[i] =
            sin(angle(i % SIDE)) * sin(angle(i / SIDE % SIDE)) * sin(angle(i / SIDE / SIDE));
    twin_upload(lowest);
    for (int tenths = 3; tenths <= 5; tenths += 2) {
        bool definite = false;
        OK(factor_lifted_definite(f.factor, 1, -0.1 * tenths, (block){&f.space, lowest.device.data, 1, 1},
                                  &definite));
        assert_int_equal(values_below(0.1 * tenths), tenths == 3 ? 1 : 4);
        assert_int_equal(definite, tenths == 3);
    }
}

/* Symmetric, with blocks of up to three equal rows, lone rows, and a diagonal that is partly zero. */
static matrix *random_indefinite(int64_t nodes, int64_t per_node, int64_t block_size)
{
    const int64_t n = nodes * block_size;
    triplets t;
    matrix *a = NULL;
    OK(triplets_create(&test_memory, n, n, n * block_size * (per_node + 1), &t));
    for (int64_t node = 0; node < nodes; node++) {
        for (int64_t link = 0; link <= per_node * (node % 11 != 0); link++) {
            const int64_t other = link == 0       ? node
                                  : draw_below(4) ? most(0, node - 1 - draw_below(30))
                                                  : draw_below(nodes);
            for (int64_t e = 0; e < block_size * block_size; e++)
                triplets_add(&t, node * block_size + e / block_size, other * block_size + e % block_size,
                             link == 0 && node % 11 == 5 ? 0 : draw_real());
        }
    }
    OK(assemble(&test_memory, &t, MIRROR_SYMMETRIC, &a));
    return a;
}

static void the_multifrontal_inertia_agrees_with_mumps(void **state)
{
    int trusted = 0;
    for (int trial = 0; trial < 24; trial++) {
        const matrix *a =
            random_indefinite(1 + draw_below(trial < 6 ? 20 : 700), 1 + trial % 4, 1 + trial % 3);
        const double shift = draw_real();
        matrix *identity = NULL;
        resident_matrix *mass = NULL;
        factor *peer = NULL;
        fixture f = {.space = row_space_whole(test_backend(), a->rows)};
        inertia ours, theirs;
        OK(matrix_create_diagonal(&test_memory, a->rows, NULL, &identity));
        OK(resident_create(&test_memory, test_backend(), a, &f.matrix));
        OK(resident_create(&test_memory, test_backend(), identity, &mass));
        OK(factor_create(&test_memory, f.matrix, mass, STRUCTURE_SYMMETRIC, RITZ_FACTOR_MULTIFRONTAL,
                         &f.factor));
        OK(factor_create(&test_memory, f.matrix, mass, STRUCTURE_SYMMETRIC, RITZ_FACTOR_MUMPS, &peer));
        OK(factor_prefetch(f.factor));
        OK(factor_inertia(f.factor, 1, -shift, false, &ours));
        OK(factor_inertia(peer, 1, -shift, true, &theirs));
        assert_true(ours.doubtful || ours.negative == theirs.negative);
        trusted += !ours.doubtful;
        OK(factor_compute(f.factor, 1, -shift, &ours));
        assert_int_equal(ours.negative, theirs.negative);
        expect_solves(&f, shift, 1 + trial * 2, 1e-6);
    }
    assert_true(trusted >= 20);
}

/* A diagonal that is all but zero leaves whole blocks of pivots singular. */
static void growth_is_a_doubt_that_mumps_settles(void **state)
{
    fixture f;
    inertia counts;
    set_up(RITZ_FACTOR_MULTIFRONTAL, &f);
    OK(factor_inertia(f.factor, 1, -6 + 1e-13, false, &counts));
    assert_true(counts.doubtful);
    OK(factor_compute(f.factor, 1, -6 + 1e-13, &counts));
    assert_false(counts.doubtful);
    assert_int_equal(counts.negative, ORDER / 2);
    assert_string_equal(factor_name(f.factor), "MUMPS");
}

static double flops_of(const matrix *a, ordering_kind kind, int32_t *core_vertices)
{
    row_graph g;
    graph_core core;
    assembly_tree of_core, tree;
    front_vertices vertices;
    OK(graph_build(&test_memory, &(combination){a, a, 1, 0, NULL}, &g));
    OK(core_find(&test_memory, &g, &core));
    OK(ordering_find(&test_memory, &core, kind, NULL, 16, &of_core));
    OK(ordering_find_fronts(&test_memory, &core, &of_core, 16, &tree, &vertices));
    for (int32_t v = 0; v < g.vertices; v++) { /* every edge runs along a path to a root */
        for (int32_t e = g.offsets[v]; e < g.offsets[v + 1]; e++) {
            int32_t node = tree.node_of[v];
            while (node >= 0 && node < tree.node_of[g.neighbours[e]])
                node = tree.nodes[node].parent;
            assert_int_equal(node, most(tree.node_of[v], tree.node_of[g.neighbours[e]]));
        }
    }
    *core_vertices = core.graph.vertices;
    return tree.flops;
}

static void both_dissections_order_any_graph_and_suit_a_mesh(void **state)
{
    matrix *plate = NULL;
    int32_t core = 0;
    OK(model_solid_stiffness(&test_memory, (int64_t[]){50, 50, 2}, &plate));
    assert_true(flops_of(plate, BY_LEVELS, &core) < 4 * flops_of(plate, BY_METIS, &core));
    for (int trial = 0; trial < 24; trial++)
        assert_true(flops_of(random_indefinite(1 + draw_below(2500), trial % 4, 1 + trial % 3),
                             trial < 12 ? BY_LEVELS : BY_METIS, &core) > 0);
}

/* Squares of (span + 1)² nodes, each with two rows that lie far apart. A hub is tied to every row. */
static matrix *square_mesh(int cells, int span, bool has_hub)
{
    const int across = cells * span + 1, nodes = across * across, local = (span + 1) * (span + 1),
              rows = 2 * nodes + has_hub;
    triplets t;
    matrix *a = NULL;
    OK(triplets_create(&test_memory, rows, rows, 4 * cells * cells * local * local + 2 * rows, &t));
    for (int cell = 0; cell < cells * cells; cell++) {
        const int corner = span * (cell / cells * across + cell % cells);
        for (int i = 0; i < 2 * local; i++)
            for (int j = 0; j < 2 * local; j++)
                triplets_add(
                    &t, i / local * nodes + corner + i % local / (span + 1) * across + i % (span + 1),
                    j / local * nodes + corner + j % local / (span + 1) * across + j % (span + 1), 1);
    }
    for (int i = 0; has_hub && i < rows; i++) {
        triplets_add(&t, i, rows - 1, 1);
        triplets_add(&t, rows - 1, i, 1);
    }
    OK(assemble(&test_memory, &t, MIRROR_NONE, &a));
    return a;
}

static void the_core_of_a_mesh_is_its_inner_corners(void **state)
{
    int32_t core = 0;
    const double plain = flops_of(square_mesh(40, 2, false), BY_METIS, &core);
    assert_int_equal(core, 39 * 39);
    /* George's dissection of a grid of side m takes 10 m³ multiplications. */
    assert_true(plain < 2 * 20 * pow(2 * 81, 3));
    assert_true(flops_of(square_mesh(40, 2, true), BY_METIS, &core) < 1.5 * plain);
    assert_int_equal(core, 39 * 39 + 1);
}

/* A cube of points, each tied to a chain of its own. */
static matrix *cube_with_chains(int edge, int length)
{
    const int points = edge * edge * edge, rows = points * (1 + length);
    triplets t;
    matrix *a = NULL;
    OK(triplets_create(&test_memory, rows, rows, 4 * (int64_t)rows, &t));
    for (int i = 0; i < rows; i++) {
        for (int step = 1; i < points && step < points; step *= edge)
            if (i / step % edge > 0)
                triplets_add(&t, i, i - step, 1);
        if (i >= points)
            triplets_add(&t, i, i % points, 1);
        if (i >= 2 * points)
            triplets_add(&t, i, i - points, 1);
    }
    OK(assemble(&test_memory, &t, MIRROR_SYMMETRIC, &a));
    return a;
}

static void private_unknowns_stay_out_of_the_separators(void **state)
{
    int32_t core = 0;
    assert_true(flops_of(cube_with_chains(16, 12), BY_METIS, &core) <
                2 * flops_of(cube_with_chains(16, 0), BY_METIS, &core));
}

static void a_tree_has_no_core(void **state)
{
    enum { VERTICES = 5000 };
    triplets t;
    matrix *a = NULL;
    int32_t core = -1;
    OK(triplets_create(&test_memory, VERTICES, VERTICES, 2 * (int64_t)VERTICES, &t));
    for (int v = 1; v < VERTICES; v++) {
        const int64_t parent = draw_below(v);
        triplets_add(&t, v, parent, 1);
        triplets_add(&t, parent, v, 1);
    }
    OK(assemble(&test_memory, &t, MIRROR_NONE, &a));
    assert_true(flops_of(a, BY_METIS, &core) < 600.0 * VERTICES);
    assert_int_equal(core, 0);
}

static void lu_solves_blocks_at_any_shift(void **state)
{
    enum { N = 150, COLUMNS = 3 };
    const row_space space = row_space_whole(test_backend(), N);
    const matrix *host = random_sparse(N, N, 6);
    for (int k = 1; k < LENGTH(kinds); k++) {
        resident_matrix *a = NULL;
        factor *f = NULL;
        inertia counts;
        OK(resident_create(&test_memory, test_backend(), host, &a));
        OK(factor_create(&test_memory, a, NULL, STRUCTURE_GENERAL, kinds[k], &f));
        OK(factor_compute(f, 1, 0, &counts));
        assert_true(counts.singular); /* it has empty rows */
        OK(factor_compute(f, 2, 30, &counts));
        assert_false(counts.singular);
        const twin x = twin_create(N, COLUMNS, 0), y = twin_create(N, COLUMNS, 0);
        const block given = {&space, y.device.data, COLUMNS, COLUMNS},
                    solved = {&space, x.device.data, COLUMNS, COLUMNS};
        twin_upload(x);
        OK(resident_multiply(a, PRODUCT_PLAIN, x.device, y.device));
        OK(block_add(30, solved, 2, given));
        OK(block_add(0, given, 0, solved));
        OK(operator_apply(factor_inverse(f), given, solved));
        twin_expect(x, 1e-12);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(inertia_and_solves_at_any_shift),
                                       TEST(a_factor_waits_on_the_host_where_memory_is_short),
                                       TEST(wide_fronts_take_their_steps_in_groups),
                                       TEST(a_zero_matrix_is_singular),
                                       TEST(both_dissections_order_any_graph_and_suit_a_mesh),
                                       TEST(the_core_of_a_mesh_is_its_inner_corners),
                                       TEST(private_unknowns_stay_out_of_the_separators),
                                       TEST(a_tree_has_no_core),
                                       TEST(the_multifrontal_inertia_agrees_with_mumps),
                                       TEST(growth_is_a_doubt_that_mumps_settles),
                                       TEST(lu_solves_blocks_at_any_shift),
                                       TEST(lifting_proves_a_count_and_no_wrong_one)};
    test_backend();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
