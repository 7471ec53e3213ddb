/* Every engine, on the Laplacian of a cube, whose spectrum is known. */
#include "factor/factor.h"
#include "matrix/model.h"
#include "support.h"

enum { SIDE = 12, ORDER = SIDE * SIDE * SIDE, WIDTH = 5 }; /* more than one panel on any backend */

static const ritz_factor kinds[] = {RITZ_FACTOR_AUTO, RITZ_FACTOR_MUMPS, RITZ_FACTOR_DENSE};

typedef struct {
    row_space space;
    resident_matrix *laplacian;
    factor *factor;
} fixture;

static void set_up(ritz_factor kind, fixture *f)
{
    matrix *laplacian = NULL, *identity = NULL;
    resident_matrix *mass = NULL;
    f->space = row_space_whole(test_backend(), ORDER);
    OK(model_poisson(&test_memory, SIDE, &laplacian));
    OK(matrix_create_diagonal(&test_memory, ORDER, NULL, &identity));
    OK(resident_create(&test_memory, test_backend(), laplacian, &f->laplacian));
    OK(resident_create(&test_memory, test_backend(), identity, &mass));
    OK(factor_create(&test_memory, f->laplacian, mass, kind, &f->factor));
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

static void expect_solves(const fixture *f, double shift)
{
    const twin x = twin_create(ORDER, WIDTH, 0), b = twin_create(ORDER, WIDTH, 0);
    OK(resident_multiply(f->laplacian, PRODUCT_PLAIN, x.device, b.device));
    OK(KERNEL(test_backend(), add, -shift, x.device, 1, b.device));
    OK(KERNEL(test_backend(), fill, NAN, NAN, x.device));
    OK(operator_apply(factor_inverse(f->factor), (block){&f->space, b.device.data, WIDTH, WIDTH},
                      (block){&f->space, x.device.data, WIDTH, WIDTH}));
    twin_expect(x, 1e-8);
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
            OK(factor_indefinite(f.factor, 1, -shifts[s], &counts));
            assert_false(counts.singular);
            assert_int_equal(counts.negative, values_below(shifts[s]));
            expect_solves(&f, shifts[s]);
        }
    }
}

static void a_zero_matrix_is_singular(void **state)
{
    for (int k = 0; k < LENGTH(kinds); k++) {
        fixture f;
        inertia counts;
        set_up(kinds[k], &f);
        OK(factor_indefinite(f.factor, 0, 0, &counts));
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

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(inertia_and_solves_at_any_shift), TEST(a_zero_matrix_is_singular),
                                       TEST(lifting_proves_a_count_and_no_wrong_one)};
    test_backend();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
