/* The dense eigensolver's kernels, for each instruction set that this processor has. */
#include <string.h>

#include "backend/cpu/simd/simd.h"
#include "support.h"

static view random_symmetric(int n, int padded)
{
    const view a = view_packed(NEW_ZEROS(&test_memory, double, (int64_t)padded * padded), padded, padded);
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            *at(a, i, j) = *at(a, j, i) = draw_real() / (2 * n);
    return a;
}

static void expect_pairs(view a, const double *values, view x)
{
    for (int64_t c = 0; c < x.columns; c++) {
        assert_true(c == 0 || values[c] >= values[c - 1]);
        for (int64_t i = 0; i < x.rows; i++) {
            double missed = -values[c] * *at(x, i, c), shared = -(i == c);
            for (int64_t k = 0; k < x.rows; k++) {
                missed += *at(a, i, k) * *at(x, k, c);
                shared += i < x.columns ? *at(x, k, i) * *at(x, k, c) : 0;
            }
            assert_true(fabs(missed) < 2e-15 && fabs(shared) < 4e-15);
        }
    }
}

static reflections prepare(view v, const double *taus)
{
    double *overlaps = NEW_ZEROS(&test_memory, double, v.rows * UNDONE_AT_ONCE);
    for (int64_t j = v.rows - 1; j >= 0; j--) {
        memset(at(v, j, 0), 0, (size_t)(j + 1) * sizeof(double));
        for (int64_t k = 0; k < UNDONE_AT_ONCE && j + k < v.rows; k++)
            for (int64_t i = 0; i < v.rows; i++)
                overlaps[j * UNDONE_AT_ONCE + k] += *at(v, j, i) * *at(v, j + k, i);
    }
    return (reflections){v, taus, overlaps};
}

static void solve_part(const simd_table *simd, int n, int first, int count)
{
    const int padded = (int)round_up(n, MOST_LANES);
    const view a = random_symmetric(n, padded),
               v = view_packed(NEW(&test_memory, double, (int64_t)padded * padded), padded, padded);
    const view x = view_packed(NEW(&test_memory, double, (int64_t)n * count), n, count);
    double *d = NEW(&test_memory, double, n),
                    *e = NEW(&test_memory, double, n), *taus = NEW(&test_memory, double, n);
    double *values = NEW(&test_memory, double, n),
                         *work = NEW(&test_memory, double, (int64_t)UNDONE_STRIP * padded);
    memcpy(v.data, a.data, (size_t)padded * (size_t)padded * sizeof(double));
    simd->reflect(n, v, d, e, taus, work);
    const unit_tridiagonal t = {n, d, e};
    simd->bisect(&t, first, count, values);
    simd->twist(&t, values, x, work);
    assert_true(simd->part_neighbours(x, count - 1) < 1e-9);
    const reflections q = prepare(view_part(v, 0, n, 0, n), taus);
    simd->undo_reflections(&q, x, work);
    expect_pairs(a, values, x);
}

static void one_matrix(void **state)
{
    const simd_table *tables[SIMD_VARIANTS];
    for (int variant = simd_supported(tables); variant-- > 0;) {
        for (int n = 1; n < 60; n += 1 + n / 12) {
            const int count = 1 + (int)draw_below(n);
            solve_part(tables[variant], n, 0, n);
            solve_part(tables[variant], n, (int)draw_below(n - count + 1), count);
            solve_part(tables[variant], n, n - 1, 1);
        }
    }
}

static void many_matrices(void **state)
{
    enum { COUNT = 11 };
    const simd_table *tables[SIMD_VARIANTS];
    for (int variant = simd_supported(tables); variant-- > 0;) {
        for (int64_t n = 1; n <= LARGEST_IN_LANES; n++) {
            double *a = NEW(&test_memory, double, COUNT * n * n), errors[COUNT];
            const jacobi_batch batch = {COUNT,
                                        (int)n,
                                        a,
                                        NEW(&test_memory, double, COUNT * n),
                                            NEW(&test_memory, double, COUNT * n * n),
                                                errors};
            for (int64_t m = 0; m < COUNT; m++)
                memcpy(a + m * n * n, random_symmetric((int)n, (int)n).data, (size_t)(n * n) * sizeof *a);
            a[0] = NAN;
            tables[variant]->jacobi_lanes(&batch, 0, COUNT);
            assert_true(errors[0] == -1);
            for (int64_t m = 1; m < COUNT; m++) {
                assert_true(errors[m] >= 0 && errors[m] < 4e-15);
                expect_pairs(view_packed(a + m * n * n, n, n), batch.values + m * n,
                             view_packed(batch.vectors + m * n * n, n, n));
            }
        }
    }
}

/* Z T Zᵀ must still be H. A cyclic shift defeats the usual shifts, and is left whole for LAPACK. */
static void expect_similar(const simd_table *simd, int64_t n, bool is_cyclic)
{
    double *h = NEW_ZEROS(&test_memory, double, 3 * n * n), *t = h + n * n, *z = t + n * n;
    for (int64_t j = 0; j < n; j++) {
        z[j * n + j] = 1;
        for (int64_t i = 0; i < least(j + 2, n); i++)
            t[j * n + i] = h[j * n + i] = is_cyclic ? i == (j + 1) % n : draw_real();
    }
    simd->francis((int)n, t, z);
    for (int64_t j = 0; j < n; j++) {
        assert_true(is_cyclic || j + 2 >= n || t[j * (n + 1) + 1] == 0 || t[(j + 1) * (n + 1) + 1] == 0);
        for (int64_t i = 0; i < n; i++) {
            double missed = 0;
            for (int64_t k = 0; k < n; k++)
                missed += h[k * n + i] * z[j * n + k] - z[k * n + i] * t[j * n + k];
            assert_true(fabs(missed) < 1e-13 && (i <= j + 1 || t[j * n + i] == 0));
        }
    }
}

static void hessenberg_matrices(void **state)
{
    const simd_table *tables[SIMD_VARIANTS];
    for (int variant = simd_supported(tables); variant-- > 0;)
        for (int n = 1; n < 60; n += 1 + n / 8)
            for (int is_cyclic = 0; is_cyclic < 2; is_cyclic++)
                expect_similar(tables[variant], n, is_cyclic);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(one_matrix), TEST(many_matrices), TEST(hessenberg_matrices)};
    test_backend();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
