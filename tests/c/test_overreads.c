/* Ends each array at a page that cannot be read. The sanitizers do not see what BLAS reads. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "support.h"

enum { GUARD_BYTES = 1 << 20, MOST_LIVE = 4096 };

static struct {
    void *memory, *mapping;
    size_t bytes;
} live[MOST_LIVE];
static int live_count;

static size_t rounded_up(size_t bytes, size_t unit)
{
    return (bytes + unit - 1) / unit * unit;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
void __real_free(void *memory);

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    const size_t readable = rounded_up(size, (size_t)getpagesize());
    char *mapping = mmap(NULL, readable + GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(mapping != MAP_FAILED && live_count < MOST_LIVE);
    assert_int_equal(mprotect(mapping, readable, PROT_READ | PROT_WRITE), 0);
    live[live_count].memory = *memory = mapping + readable - rounded_up(size, MEMORY_ALIGNMENT);
    live[live_count].mapping = mapping;
    live[live_count++].bytes = readable + GUARD_BYTES;
    return 0;
}

void __wrap_free(void *memory)
{
    for (int i = live_count - 1; i >= 0; i--) {
        if (live[i].memory == memory) {
            munmap(live[i].mapping, live[i].bytes);
            live[i] = live[--live_count];
            return;
        }
    }
    __real_free(memory);
}
// NOLINTEND(bugprone-reserved-identifier)

static ritz_context *context;

/* Each remainder of four, below and above LAPACK's block sizes. */
static const int orders[] = {4, 5, 6, 7, 140, 141, 142, 143};

static ritz_matrix *random_complex(int64_t rows, int64_t columns, bool is_hermitian)
{
    double *a = NEW(&test_memory, double, 2 * rows * columns);
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = 0; j < columns; j++) {
            const bool mirrors = is_hermitian && j < i;
            a[2 * (i * columns + j)] = mirrors ? a[2 * (j * columns + i)] : draw_real();
            a[2 * (i * columns + j) + 1] = mirrors                  ? -a[2 * (j * columns + i) + 1]
                                           : is_hermitian && i == j ? 0
                                                                    : draw_real();
        }
    }
    ritz_matrix *made = NULL;
    OK(ritz_complex_matrix_from_dense(context, rows, columns, a, RITZ_HOST_MEMORY, &made));
    return made;
}

static void solve(const ritz_matrix *a, const ritz_matrix *b, ritz_which which, ritz_method method)
{
    ritz_eig_options options = ritz_eig_defaults();
    options.count = 2;
    options.which = which;
    options.method = method;
    ritz_eig_result *result = NULL;
    OK(ritz_eig(context, a, b, &options, &result));
    assert_true(result->count >= 2);
    ritz_eig_result_free(result);
}

static void in_complex_eigenproblems(void **state)
{
    for (int c = 0; c < LENGTH(orders); c++) {
        ritz_matrix *hermitian = random_complex(orders[c], orders[c], true),
                    *general = random_complex(orders[c], orders[c], false);
        solve(hermitian, NULL, RITZ_ALL, RITZ_METHOD_AUTO);
        solve(hermitian, NULL, RITZ_NEAREST, RITZ_METHOD_SHIFT_INVERT);
        solve(general, NULL, RITZ_ALL, RITZ_METHOD_AUTO);
        solve(general, hermitian, RITZ_ALL, RITZ_METHOD_AUTO);
        ritz_matrix_free(general);
        ritz_matrix_free(hermitian);
    }
}

static void in_complex_singular_values(void **state)
{
    ritz_svd_options options = ritz_svd_defaults();
    options.which = RITZ_ALL;
    for (int c = 0; c < LENGTH(orders); c++) {
        for (int extra = 0; extra <= 3 * orders[c]; extra = 6 * extra + 1) {
            ritz_matrix *a = random_complex(orders[c] + extra, orders[c], false);
            ritz_svd_result *result = NULL;
            OK(ritz_svd(context, a, &options, &result));
            assert_int_equal(result->count, orders[c]);
            ritz_svd_result_free(result);
            ritz_matrix_free(a);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(in_complex_eigenproblems), TEST(in_complex_singular_values)};
    const ritz_context_options options = {.device = test_device(), .threads = 1};
    test_backend();
    if (ritz_context_create(&options, &context) != RITZ_OK)
        return EXIT_FAILURE;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ritz_context_free(context);
    return failures;
}
