/* The library's GPU SpMV against the naive one. */
#include <stdio.h>

#include "backend/block.h"
#include "backend/resident.h"
#include "base/arithmetic.h"
#include "base/random.h"
#include "matrix/model.h"
#include "spmv_naive.h"

enum { REPEATS = 20 };

static ritz_status multiply(const resident_matrix *a, bool naive, block x, block y)
{
    if (!naive)
        return resident_multiply(a, PRODUCT_PLAIN, block_view(x), block_view(y));
    return spmv_naive(&a->sparse, x.data, y.data) ? RITZ_OK
                                                  : FAIL(RITZ_DEVICE_ERROR, "the naive kernel did not start");
}

static ritz_status time_product(const resident_matrix *a, bool naive, block x, block y, double *seconds)
{
    const backend *b = a->backend;
    for (int pass = 0; pass < 2; pass++) { /* the first warms up */
        TRY(b->kernels->synchronize(b->device));
        const double start = clock_seconds();
        for (int repeat = 0; repeat < REPEATS; repeat++)
            TRY(multiply(a, naive, x, y));
        TRY(b->kernels->synchronize(b->device));
        *seconds = (clock_seconds() - start) / REPEATS;
    }
    return RITZ_OK;
}

static ritz_status compare(backend *b, const char *model)
{
    LOCAL_SCOPE(memory);
    matrix *host = NULL;
    resident_matrix *a = NULL;
    TRY(model_build(model, &memory, &host, NULL, NULL));
    for (int64_t p = matrix_entries(host) - 1; p >= 0; p--)
        host->values[p] = random_uniform(1, (uint64_t)p);
    TRY(resident_create(&memory, b, host, &a));
    const row_space space = row_space_whole(b, host->rows);
    const block x = block_create(&memory, &space, 1), y = block_create(&memory, &space, 1),
                z = block_create(&memory, &space, 1);
    TRY(memory.status);
    double naive = 0, ours = 0, size = 0, difference = 0;
    TRY(block_random(2, -1, 1, x));
    TRY(time_product(a, true, x, y, &naive));
    TRY(time_product(a, false, x, z, &ours));
    TRY(block_add(-1, y, 1, z));
    TRY(block_dots(y, y, &size));
    TRY(block_dots(z, z, &difference));
    if (!(sqrt(difference / size) < 1e-13))
        return FAIL(RITZ_DEVICE_ERROR, "%s: the two products differ", model);
    printf("  %-18s naive %7.3f ms  Ritz %7.3f ms  %.1fx\n", model, 1e3 * naive, 1e3 * ours, naive / ours);
    return RITZ_OK;
}

static ritz_status run(void)
{
    static const char *const models[] = {"solid:100x60x56", "poisson:256", "rmat:22"};
    LOCAL_SCOPE(memory);
    backend *b = NULL;
    TRY(backend_open_cuda(&memory, 0, NULL, &b));
    puts("GPU SpMV against one thread for each row");
    for (int i = 0; i < LENGTH(models); i++)
        TRY(compare(b, models[i]));
    return RITZ_OK;
}

int main(void)
{
    const ritz_status status = run();
    if (status != RITZ_OK)
        fprintf(stderr, "%s\n", status_message());
    return status != RITZ_OK;
}
