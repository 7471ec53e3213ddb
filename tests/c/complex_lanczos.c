/* Lanczos, compiled for complex numbers, on a backend of plain loops. */
#include <lapacke.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "base/random.h"
#include "eigen/solvers/lanczos.h"

#define EACH(i, j, v)                                                                                        \
    for (int64_t i = 0; i < (v).rows; i++)                                                                   \
        for (int64_t j = 0; j < (v).columns; j++)

static scalar entry(orientation op, view v, int64_t i, int64_t j)
{
    return op == AS_IS ? *view_at(v, i, j) : conj(*view_at(v, j, i));
}

static void update(view y, int64_t i, int64_t j, scalar value, scalar beta)
{
    *view_at(y, i, j) = beta == 0 ? value : value + beta * *view_at(y, i, j);
}

static ritz_status copy(device *d, const void *from, void *to, size_t bytes)
{
    memcpy(to, from, bytes);
    return RITZ_OK;
}

static ritz_status draw(device *d, uint64_t seed, int64_t first_row, double low, double high, view y)
{
    EACH(i, j, y)
    {
        const uint64_t place = 2 * (uint64_t)(i * y.columns + j);
        update(y, i, j,
               low * (1 + I) +
                   (high - low) * (random_uniform(seed, place) + random_uniform(seed, place + 1) * I),
               0);
    }
    return RITZ_OK;
}

static ritz_status add(device *d, scalar alpha, view x, scalar beta, view y)
{
    EACH(i, j, y) update(y, i, j, alpha * *view_at(x, i, j), beta);
    return RITZ_OK;
}

static ritz_status gather(device *d, orientation op, view x, const int32_t *picks, view y)
{
    EACH(i, j, y) update(y, i, j, entry(op, x, i, picks[j]), 0);
    return RITZ_OK;
}

static ritz_status column_dots(device *d, view x, view y, scalar *dots)
{
    EACH(i, j, y) dots[j] = (i > 0 ? dots[j] : 0) + conj(*view_at(x, i, j)) * *view_at(y, i, j);
    return RITZ_OK;
}

static ritz_status gemm(device *d, scalar alpha, orientation op_a, view a, orientation op_b, view b,
                        scalar beta, view c)
{
    EACH(i, j, c)
    {
        scalar sum = 0;
        for (int64_t k = 0; k < (op_a == AS_IS ? a.columns : a.rows); k++)
            sum += entry(op_a, a, i, k) * entry(op_b, b, k, j);
        update(c, i, j, alpha * sum, beta);
    }
    return RITZ_OK;
}

static ritz_status symmetric_eigen(device *d, view a, bool with_vectors, double *values)
{
    return LAPACKE_zheev(LAPACK_COL_MAJOR, 'V', 'L', (int)a.rows, a.data, (int)a.stride, values) == 0
               ? RITZ_OK
               : RITZ_LIBRARY_ERROR;
}

static const struct block_kernels block_kernels = {.random = draw,
                                                   .add = add,
                                                   .gather = gather,
                                                   .column_dots = column_dots,
                                                   .gemm = gemm,
                                                   .symmetric_eigen = symmetric_eigen};
const kernel_table cpu_kernels = {.is_host = true, .upload = copy, .download = copy, .block = &block_kernels};

ritz_status resident_recur(const resident_matrix *a, const recurrence *r)
{
    return FAIL(RITZ_LIBRARY_ERROR, "this backend has no sparse products");
}

enum { SITES = 90, WANTED = 5 };
static const double flux = 0.37;

/* Hopping round a ring, with a phase on each step. */
static ritz_status hop(void *state, product_mode mode, block x, block y)
{
    const view from = block_view(x), to = block_view(y);
    EACH(i, j, to)
    update(to, i, j,
           cexp(flux * I) * *view_at(from, (i + 1) % SITES, j) +
               cexp(-flux * I) * *view_at(from, (i + SITES - 1) % SITES, j),
           0);
    return RITZ_OK;
}

static ritz_status test(void *state, const lanczos *l, lanczos_progress *p)
{
    for (p->converged = 0; p->converged < WANTED && l->residuals[p->converged] < 1e-11;)
        p->converged++;
    p->is_done = p->converged == WANTED || l->monitor->stop != RITZ_OK;
    return RITZ_OK;
}

static void a_ring_in_a_magnetic_field(void **state)
{
    LOCAL_SCOPE(memory);
    profile timings = {0};
    backend b = backend_cpu(&timings);
    const row_space space = row_space_whole(&b, SITES);
    const transform t = {.space = &space, .stiffness = &(linear_operator){hop, NULL}, .sign = 1};
    monitor m = {.profile = &timings, .max_iterations = 2000};
    const basis none = {0};
    const lanczos_start start = {.width = 2, .capacity = 30, .locked = &none};
    lanczos l;
    assert_int_equal(lanczos_create(&memory, &m, &t, start, &l), RITZ_OK);
    assert_int_equal(lanczos_run(&l, WANTED, test, NULL), RITZ_OK);
    assert_true(l.restarts > 0);
    const block x = block_create(&memory, &space, WANTED), y = block_create(&memory, &space, WANTED);
    assert_int_equal(lanczos_vectors(&l, x), RITZ_OK);
    hop(NULL, PRODUCT_PLAIN, x, y);
    for (int c = 0; c < WANTED; c++) {
        int below = 0, equal = 0;
        for (int wave = 0; wave < SITES; wave++) {
            const double excess = 2 * cos(2 * M_PI * wave / SITES + flux) - l.thetas[c];
            below += excess <= -1e-12;
            equal += fabs(excess) < 1e-12;
        }
        assert_true(below == c && equal == 1);
        for (int i = 0; i < SITES; i++)
            assert_true(cabs(y.data[i * WANTED + c] - l.thetas[c] * x.data[i * WANTED + c]) < 1e-10);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_ring_in_a_magnetic_field)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
