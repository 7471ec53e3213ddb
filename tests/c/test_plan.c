/* The planner, as a table of facts and the strategies that follow from them. */
#include <string.h>

#include "eigen/plan/plan.h"
#include "support.h"

/* What a row of the table says. The rest is that of an even mesh on a machine with room to spare. */
typedef struct {
    const char *name;
    plan_facts facts;
    ritz_method method;
    strategy strategies[MOST_STRATEGIES + 1];
    plan_need need;
    const char *refusal;
} row;

#define SPARSE(n, k) .storage = STORED_SPARSE, .order = (n), .entries = 80 * (int64_t)(n), .goal.count = (k)
#define FULL(n, k) .storage = STORED_DENSE, .order = (n), .entries = (int64_t)(n) * (n), .goal.count = (k)
#define CALLBACK(n, k) .order = (n), .goal.count = (k)
#define FACTOR(work)                                                                                         \
    .factor = {.is_measured = true, .fits = true, .cost = {.flops = (work), .entries = (work) / 2000}}
#define GENERAL .structure = STRUCTURE_GENERAL, .has_host_entries = true
#define GPU .machine.tuning = &cuda_tuning
#define PENCIL .mass = MASS_STORED

// clang-format off
static const row table[] = {
    {"small", {SPARSE(200, 6)}, RITZ_METHOD_DENSE, {DENSE, SEARCH}},
    {"a fifth of the spectrum", {SPARSE(5000, 1000)}, RITZ_METHOD_DENSE, {DENSE, SEARCH}},
    {"a fifth, in little memory", {SPARSE(5000, 1000), .free_bytes = 3e8, .separator = 50, FACTOR(1e9)},
     RITZ_METHOD_SHIFT_INVERT, {SLICES, SEARCH}},
    {"a fifth of the modes", {SPARSE(5000, 1000), PENCIL, .separator = 50, FACTOR(1e9)},
     RITZ_METHOD_SHIFT_INVERT, {SLICES, SEARCH}},
    {"a sheet in too little memory", {SPARSE(90000, 20), PENCIL, .separator = 300, .largest_row = 50,
     .factor = {.is_measured = true, .cost = {.flops = 1e9, .entries = 5e6}}}, RITZ_METHOD_SHIFT_INVERT, {SEARCH}},
    {"all values", {FULL(900, 900), .goal.which = RITZ_ALL, .values_only = true},
     RITZ_METHOD_DENSE, {DENSE_VALUES, DENSE, SEARCH}},
    {"low modes", {SPARSE(2000, 30)}, .need = NEEDS_FACTOR_COST},
    {"low modes, weighed", {SPARSE(20000, 30), .separator = 300, FACTOR(1e10)}, RITZ_METHOD_SHIFT_INVERT, {SEARCH}},
    {"an uneven mesh", {SPARSE(1000000, 20), GPU, PENCIL, .largest_row = 50}, .need = NEEDS_FACTOR_COST},
    {"an uneven mesh, weighed", {SPARSE(1000000, 20), GPU, PENCIL, .largest_row = 50, FACTOR(1e13)},
     RITZ_METHOD_SHIFT_INVERT, {SEARCH}},
    {"a tree", {SPARSE(200000, 8), .separator = 1}, .need = NEEDS_FACTOR_COST},
    {"a small world", {SPARSE(200000, 8), .separator = 40000, .is_small_world = true},
     RITZ_METHOD_LANCZOS, {SEARCH}},
    {"on a GPU", {SPARSE(200000, 8), GPU, .separator = 40000, .is_small_world = true},
     RITZ_METHOD_CHEBYSHEV, {FILTER, SEARCH}},
    {"the high end of a flat grid", {SPARSE(250000, 8), .goal.which = RITZ_LARGEST, .is_grid = true,
     .separator = 500, FACTOR(2e9)}, RITZ_METHOD_SHIFT_INVERT, {SEARCH}},
    {"with a rescue", {SPARSE(3000, 30), .separator = 50, FACTOR(1e8)}, RITZ_METHOD_SHIFT_INVERT, {SEARCH, DENSE_RESCUE}},
    {"a dear factor", {SPARSE(20000, 30), .separator = 900, FACTOR(1e14)}, RITZ_METHOD_CHEBYSHEV, {FILTER, SEARCH}},
    {"a factor that does not fit", {SPARSE(20000, 30), .separator = 900, .factor.is_measured = true},
     RITZ_METHOD_CHEBYSHEV, {FILTER, SEARCH}},
    {"a grid too large to factorize", {.storage = STORED_SPARSE, .order = 8000000, .entries = 56000000, .goal.count = 4, .separator = 40000},
        RITZ_METHOD_LOBPCG, {LOBPCG, SEARCH}},
    {"a small body", {SPARSE(12000, 300), GPU, PENCIL, .separator = 500}, .need = NEEDS_FACTOR_COST},
    {"a small body, weighed", {SPARSE(12000, 300), GPU, PENCIL, .separator = 500, FACTOR(2e9)},
     RITZ_METHOD_SHIFT_INVERT, {SEARCH}},
    {"a chain", {SPARSE(6000, 4), GPU, .separator = 1}, .need = NEEDS_FACTOR_COST},
    {"a sheet", {SPARSE(44100, 6), GPU, .separator = 210}, .need = NEEDS_FACTOR_COST},
    {"a large body", {SPARSE(1000000, 300), GPU}, .need = NEEDS_SEPARATOR},
    {"a bulky one", {SPARSE(1000000, 300), GPU, .separator = 6000}, RITZ_METHOD_CHEBYSHEV, {FILTER, SEARCH}},
    {"a thin one", {SPARSE(1000000, 300), GPU, .separator = 600, FACTOR(1e11)},
     RITZ_METHOD_SHIFT_INVERT, {SEARCH}},
    {"the high end", {SPARSE(20000, 30), .goal.which = RITZ_LARGEST}, RITZ_METHOD_LANCZOS, {PLAIN_LANCZOS, SEARCH}},
{"much of it", {SPARSE(20000, 300), .goal.which = RITZ_LARGEST}, RITZ_METHOD_LANCZOS, {SEARCH}},
    {"a ground state", {SPARSE(20000, 1), .is_indefinite = true}, RITZ_METHOD_LANCZOS, {PLAIN_LANCZOS, SEARCH}},
    {"a preconditioner", {SPARSE(20000, 30), .has_preconditioner = true}, RITZ_METHOD_LOBPCG, {LOBPCG, SEARCH}},
    {"a dense end", {FULL(9000, 64), .is_indefinite = true}, RITZ_METHOD_LANCZOS, {PLAIN_LANCZOS, SEARCH}},
{"an end of a dense matrix in the cache", {FULL(1000, 40), .is_indefinite = true}, RITZ_METHOD_LANCZOS, {PLAIN_LANCZOS, DENSE, SEARCH, DENSE_RESCUE}},
{"its interior", {FULL(1000, 2), .goal.which = RITZ_NEAREST}, RITZ_METHOD_DENSE, {DENSE, SEARCH}},
    {"on a GPU", {FULL(9000, 64), GPU, .is_indefinite = true}, RITZ_METHOD_CHEBYSHEV, {FILTER, SEARCH}},
    {"a singular mass", {SPARSE(3000, 6), .mass = MASS_DIAGONAL, .mass_is_singular = true},
     RITZ_METHOD_SHIFT_INVERT, {SEARCH}},
    {"an interval", {SPARSE(20000, 40), .goal.which = RITZ_INTERVAL}, RITZ_METHOD_SHIFT_INVERT, {INTERVAL}},
    {"an empty one", {SPARSE(5000, 0), .goal.which = RITZ_INTERVAL}, RITZ_METHOD_SHIFT_INVERT, {INTERVAL}},
    {"a callback", {CALLBACK(100, 6)}, RITZ_METHOD_LANCZOS, {PLAIN_LANCZOS, SEARCH}},
    {"a given inverse", {CALLBACK(100, 6), .goal.which = RITZ_NEAREST, .has_shifted_inverse = true},
     RITZ_METHOD_SHIFT_INVERT, {SEARCH}},
    {"small, across ranks", {SPARSE(200, 6), .machine.ranks = 2, FACTOR(1e5)}, RITZ_METHOD_SHIFT_INVERT, {SEARCH}},
    {"a filter inside", {SPARSE(900, 6), .goal.which = RITZ_NEAREST, .method = RITZ_METHOD_CHEBYSHEV},
     .refusal = "only the smallest or the largest"},
    {"general", {SPARSE(900, 6), GENERAL}, RITZ_METHOD_ARNOLDI, {GENERAL_ARNOLDI, GENERAL_EDGE, GENERAL_RESCUE}},
    {"general, near a shift", {SPARSE(9000, 6), GENERAL, .goal.which = RITZ_NEAREST},
     RITZ_METHOD_ARNOLDI, {GENERAL_ARNOLDI}},
    {"general, a fifth", {SPARSE(900, 200), GENERAL}, RITZ_METHOD_DENSE, {GENERAL_DENSE}},
    {"general, a callback near a shift", {CALLBACK(900, 6), .structure = STRUCTURE_GENERAL, .may_form = true,
     .goal.which = RITZ_NEAREST}, .refusal = "shifted inverse"},
};
// clang-format on

static plan_facts completed(plan_facts f)
{
    f.machine.tuning = f.machine.tuning ? f.machine.tuning : &cpu_tuning;
    f.free_bytes = f.free_bytes > 0 ? f.free_bytes : INFINITY;
    f.machine.threads = 8;
    f.may_factorize = f.has_entries = f.storage != STORED_NOWHERE;
    f.tolerance = 1e-8;
    f.local_rows = f.order;
    f.chunk_width = 32;
    f.largest_row = f.largest_row > 0 ? f.largest_row : 2;
    f.typical_row = f.lowest_diagonal = f.highest_diagonal = 1;
    return f;
}

static bool holds(const row *r, const plan *p)
{
    if (r->refusal || p->refusal)
        return r->refusal && p->refusal && strstr(p->refusal, r->refusal);
    if (r->need || p->need)
        return r->need == p->need;
    return p->method == r->method && memcmp(p->strategies, r->strategies, sizeof r->strategies) == 0;
}

static void each_row_gets_its_plan(void **state)
{
    for (const row *r = table; r < table + LENGTH(table); r++) {
        const plan_facts facts = completed(r->facts);
        const plan p = plan_choose(&facts);
        if (!holds(r, &p))
            fail_msg("%s: method %d, because %s", r->name, p.method, p.reason);
    }
}

static void the_device_and_the_grading_choose_the_dense_solver(void **state)
{
    plan_facts f = completed((plan_facts){FULL(500, 500), .goal.which = RITZ_ALL});
    assert_int_equal(plan_choose(&f).dense_method, RITZ_METHOD_DENSE);
    f.machine.tuning = &cuda_tuning;
    assert_int_equal(plan_choose(&f).dense_method, RITZ_METHOD_TWO_STAGE);
    f.lowest_diagonal = 1e-20;
    assert_int_equal(plan_choose(&f).dense_method, RITZ_METHOD_JACOBI);
}

static void a_structure_is_counted_whatever_the_method(void **state)
{
    const plan_facts bare =
        completed((plan_facts){SPARSE(1000000, 20), GPU, .separator = 6000, FACTOR(1e14)});
    plan_facts pencil = bare;
    pencil.mass = MASS_DIAGONAL;
    assert_int_equal(plan_choose(&pencil).method, RITZ_METHOD_CHEBYSHEV);
    assert_true(plan_choose(&pencil).counts && !plan_choose(&bare).counts);
    pencil.factor.fits = false;
    assert_false(plan_choose(&pencil).counts);
}

static void a_card_that_is_slow_in_float64_filters(void **state)
{
    const tuning consumer = tuning_of_gpu(8e13 / 64, 8e13, 1e12);
    plan_facts f = completed((plan_facts){SPARSE(1000000, 300), GPU, .separator = 6000, FACTOR(3e12)});
    assert_int_equal(plan_choose(&f).method, RITZ_METHOD_SHIFT_INVERT);
    f.machine.tuning = &consumer;
    assert_int_equal(plan_choose(&f).method, RITZ_METHOD_CHEBYSHEV);
}

static void a_slow_method_gives_way(void **state)
{
    plan_facts f = completed((plan_facts){SPARSE(200000, 8), .separator = 40000, .is_small_world = true});
    const plan p = plan_choose(&f);
    assert_int_equal(plan_review(&f, &p, p.expected.filter), GO_ON);
    assert_int_equal(plan_review(&f, &p, 100 * p.expected.ordering), MEASURE_FACTOR);
    f = completed((plan_facts){SPARSE(200000, 8), FACTOR(1e9)});
    assert_int_equal(plan_review(&f, &p, 2 * plan_expect(&f).shift_invert), TURN_TO_INVERSE);
    assert_int_equal(plan_review(&f, &p, plan_expect(&f).shift_invert / 2), GO_ON);
}

static void the_basis_shrinks_to_the_memory(void **state)
{
    plan_facts f = completed((plan_facts){SPARSE(1000000, 300), GPU});
    const int roomy = plan_lanczos(&f, true, 300, 0, 0).capacity;
    f.free_bytes = 14e9;
    const int tight = plan_lanczos(&f, true, 300, 0, 0).capacity;
    assert_true(tight > 400 && tight < roomy && plan_bytes(&f, RITZ_METHOD_SHIFT_INVERT) < f.free_bytes);
    f.free_bytes = 8e9;
    const lanczos_shape narrow = plan_lanczos(&f, true, 300, 0, 0);
    assert_true(narrow.is_short && narrow.width == 16 && narrow.capacity > 400);
    assert_true(plan_bytes(&f, RITZ_METHOD_SHIFT_INVERT) < f.free_bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(each_row_gets_its_plan),
                                       TEST(a_structure_is_counted_whatever_the_method),
                                       TEST(a_card_that_is_slow_in_float64_filters),
                                       TEST(a_slow_method_gives_way),
                                       TEST(the_basis_shrinks_to_the_memory),
                                       TEST(the_device_and_the_grading_choose_the_dense_solver)};
    test_backend();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
