#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "matrix/assemble.h"

enum { EXIT_SKIPPED = 77 };

scope test_memory;

static scope backend_scope;
static uint64_t draws;

void assert_ok(ritz_status status, const char *file, int line)
{
    if (status == RITZ_OK)
        return;
    print_error("%s\n", status_message());
    _fail(file, line);
}

const char *test_device(void)
{
    const char *name = getenv("RITZ_TEST_DEVICE");
    return name ? name : "cpu";
}

backend *test_backend(void)
{
    static backend cpu, *chosen;
    if (!chosen && strcmp(test_device(), "cpu") == 0) {
        cpu = backend_cpu(NULL);
        chosen = &cpu;
    }
    if (!chosen && backend_open_cuda(&backend_scope, 0, INFINITY, NULL, &chosen) != RITZ_OK) {
        printf("skipped: %s\n", status_message());
        exit(EXIT_SKIPPED);
    }
    return chosen;
}

int test_teardown(void **state)
{
    (void)state;
    scope_close(&test_memory);
    return 0;
}

double draw_real(void)
{
    return 2 * random_uniform(1, draws++) - 1;
}

int64_t draw_below(int64_t limit)
{
    return (int64_t)(random_bits(1, draws++) % (uint64_t)limit);
}

static size_t bytes_of(view v)
{
    return (size_t)(v.rows * v.stride) * sizeof *v.data;
}

twin twin_create(int64_t rows, int64_t columns, int64_t padding)
{
    const int64_t stride = columns + padding;
    const twin t = {{NEW(&test_memory, double, rows * stride), rows, columns, stride},
                     {NEW_ON(test_backend(), &test_memory, double, rows *stride), rows, columns, stride}};
    OK(test_memory.status);
    for (int64_t p = 0; p < rows * stride; p++)
        t.host.data[p] = draw_real();
    twin_upload(t);
    return t;
}

void twin_upload(twin t)
{
    OK(backend_upload(test_backend(), t.host.data, t.device.data, bytes_of(t.host)));
}

view twin_download(twin t)
{
    view copy = t.host;
    copy.data = NEW(&test_memory, double, copy.rows * copy.stride);
    OK(test_memory.status);
    OK(backend_download(test_backend(), t.device.data, copy.data, bytes_of(copy)));
    return copy;
}

void twin_expect(twin t, double tolerance)
{
    const view got = twin_download(t);
    for (int64_t i = 0; i < got.rows; i++)
        for (int64_t j = 0; j < got.stride; j++)
            if (!(fabs(*at(got, i, j) - *at(t.host, i, j)) <= (j < got.columns ? tolerance : 0)))
                fail_msg("entry (%d, %d) of %d x %d is %.17g, not %.17g", (int)i, (int)j, (int)got.rows,
                         (int)got.columns, *at(got, i, j), *at(t.host, i, j));
}

matrix *random_sparse(int64_t rows, int64_t columns, int64_t per_row)
{
    triplets t;
    matrix *a = NULL;
    OK(triplets_create(&test_memory, rows, columns, 2 * rows * per_row + columns, &t));
    for (int64_t i = 0; i < rows && columns > 0; i++) {
        const int64_t count = i % 7 == 3 ? 0 : draw_below(2 * per_row + 1);
        for (int64_t p = 0; p < (i == 12 ? columns : count); p++) {
            const int64_t j = i == 12 ? p : draw_below(columns);
            triplets_add(&t, i, j, draw_real());
        }
    }
    OK(assemble(&test_memory, &t, MIRROR_NONE, &a));
    return a;
}
