/* The schedule of block Jacobi, and its rounds against plain products. */
#include "backend/kernels/jacobi.h"
#include "dense/jacobi_schedule.h"
#include "support.h"

static void every_two_blocks_meet_and_no_round_has_a_conflict(void **state)
{
    for (int blocks = 2; blocks <= 200; blocks += 2) {
        LOCAL_SCOPE(temporary);
        jacobi_schedule s;
        OK(jacobi_schedule_create(&temporary, blocks, &s));
        bool *met = NEW_ZEROS(&temporary, bool, blocks * blocks);
        int *plays = NEW_ZEROS(&temporary, int, blocks);
        OK(temporary.status);
        assert_true(s.rounds <= 1.1 * blocks + 7);
        for (int p = 0; p < s.rounds * s.pairs; p++) {
            const jacobi_partners pair = s.partners[p];
            assert_true(0 <= pair.low && pair.low < pair.high && pair.high < blocks);
            assert_int_equal(plays[pair.low]++, p / s.pairs);
            assert_int_equal(plays[pair.high]++, p / s.pairs);
            met[pair.low * blocks + pair.high] = true;
        }
        for (int low = 0; low < blocks; low++)
            for (int high = low + 1; high < blocks; high++)
                assert_true(met[low * blocks + high]);
    }
}

/* With rows that are already diagonal, so that some pairs rest while others turn. */
static twin draw_symmetric(int n)
{
    const twin a = twin_create(n, n, 3);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++)
            *at(a.host, i, j) = *at(a.host, j, i) *= j >= n / 4;
    twin_upload(a);
    return a;
}

static jacobi_matrix pack(twin a, bool coarse)
{
    backend *b = test_backend();
    const int64_t n = a.host.rows, padded = round_up(n, JACOBI_PAIR);
    const jacobi_matrix m = {n,
                             padded,
                             coarse,
                             NEW_ON(b, &test_memory, double, padded * (padded + JACOBI_BLOCK) / 2),
                                        NEW_ON(b, &test_memory, double, padded * padded),
                                               NEW_ON(b, &test_memory, double, padded), {0, 1e-20}, n % 2};
    int32_t *picks = NEW(&test_memory, int32_t, n);
    OK(test_memory.status);
    for (int i = 0; i < n; i++)
        picks[i] = (int32_t)n - 1 - i;
    jacobi_transfer t = {JACOBI_PACK_ENTRIES, a.device,
                         backend_borrow(b, &test_memory, picks, n, sizeof *picks), 0, 1};
    OK(KERNEL_OF(b, jacobi, transfer, &m, &t));
    t = (jacobi_transfer){.direction = JACOBI_PACK_VECTORS, .picks = t.picks};
    OK(KERNEL_OF(b, jacobi, transfer, &m, &t));
    return m;
}

static view plain_product(orientation op, view x, view y)
{
    const view z = view_packed(NEW_ZEROS(&test_memory, double, y.rows * y.rows), y.rows, y.rows);
    OK(test_memory.status);
    for (int i = 0; i < z.rows; i++)
        for (int k = 0; k < z.rows; k++)
            for (int j = 0; j < z.rows; j++)
                *at(z, i, j) += *oriented(op, x, i, k) * *at(y, k, j);
    return z;
}

/* Returns the norm off the diagonal. */
static double expect_similar(twin a, const jacobi_matrix *m, double tolerance)
{
    backend *b = test_backend();
    const int64_t n = m->order;
    const twin vectors = twin_create(n, n, 1);
    const jacobi_transfer t = {.direction = JACOBI_UNPACK_VECTORS, .dense = vectors.device};
    jacobi_row *measured = NEW_ON(b, &test_memory, jacobi_row, n), *rows = NEW(&test_memory, jacobi_row, n);
    double *diagonal = NEW(&test_memory, double, n), total = 0;
    OK(test_memory.status);
    OK(KERNEL_OF(b, jacobi, transfer, m, &t));
    OK(KERNEL_OF(b, jacobi, measure, m, 1, measured));
    OK(backend_download(b, measured, rows, (size_t)n * sizeof *rows));
    OK(backend_download(b, m->diagonal, diagonal, (size_t)n * sizeof *diagonal));
    const view v = twin_download(vectors), gram = plain_product(TRANSPOSED, v, v);
    const view turned = plain_product(TRANSPOSED, v, plain_product(AS_IS, a.host, v));
    for (int i = 0; i < n; i++) {
        double squares = 0;
        for (int j = 0; j < n; j++) {
            assert_true(fabs(*at(gram, i, j) - (i == j)) <= tolerance);
            squares += i == j ? 0 : *at(turned, i, j) * *at(turned, i, j);
        }
        assert_true(fabs(*at(turned, i, i) - diagonal[i]) <= tolerance * sqrt((double)n));
        assert_true(fabs(sqrt(squares) - sqrt(rows[i].squares)) <= tolerance * sqrt((double)n));
        total += squares;
    }
    return sqrt(total);
}

static void check_rounds(int n, bool coarse)
{
    backend *b = test_backend();
    const twin a = draw_symmetric(n);
    const jacobi_matrix m = pack(a, coarse);
    const double tolerance = coarse ? 100 * backend_groups(b)->jacobi->coarse_rounding : 100 * DBL_EPSILON;
    const double before = expect_similar(a, &m, tolerance);
    jacobi_schedule s;
    OK(jacobi_schedule_create(&test_memory, (int)(m.padded / JACOBI_BLOCK), &s));
    /* Enough for a GPU to replay some, and to launch the others one by one. */
    const int count = JACOBI_REPLAYED_ROUNDS + 3;
    jacobi_partners *pairs = NEW(&test_memory, jacobi_partners, count * s.pairs);
    OK(test_memory.status);
    for (int p = 0; p < count * s.pairs; p++)
        pairs[p] = s.partners[p % (s.rounds * s.pairs)];
    jacobi_sweeper *sweeper = NULL;
    OK(KERNEL_OF(b, jacobi, open, &m, &sweeper));
    OK(scope_adopt(&test_memory, backend_groups(b)->jacobi->close, b->device, sweeper));
    OK(KERNEL_OF(b, jacobi, rounds, sweeper, pairs, count));
    assert_true(expect_similar(a, &m, tolerance) <= before / 2);
}

static void rounds_are_similarities_that_shrink_the_rest(void **state)
{
    const int orders[] = {1, 31, 64, 65, 161, 256};
    for (int i = 0; i < 2 * LENGTH(orders); i++)
        check_rounds(orders[i / 2], i % 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(every_two_blocks_meet_and_no_round_has_a_conflict),
                                       TEST(rounds_are_similarities_that_shrink_the_rest)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
