/* products_PEER MODEL WIDTH...: times Ritz's `auto` and each of the peer's variants, turn by turn, and checks
 * both against plain loops. Prints one JSON object a line. */
#include <stdio.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/random.h"
#include "matrix/model.h"
#include "peer.h"
#include "sparse/timing.h"

enum { CHECKED_ROWS = 2000, X_SEED = 2 };

static ritz_status check_answer(backend *b, const contest *c, const char *who)
{
    LOCAL_SCOPE(temporary);
    const csr_view *a = &c->host;
    double *found = NEW(&temporary, double, c->width);
    TRY(temporary.status);
    for (int64_t sample = 0; sample <= CHECKED_ROWS; sample++) {
        const int64_t i = (a->rows - 1) * sample / CHECKED_ROWS;
        TRY(backend_download(b, c->y + i * c->width, found, (size_t)c->width * sizeof *found));
        for (int j = 0; j < c->width; j++) {
            double sum = 0;
            for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
                sum += a->values[p] *
                       random_uniform(X_SEED, (uint64_t)a->indices[p] * (uint64_t)c->width + (uint64_t)j);
            if (!(fabs(found[j] - sum) <= 1e-12 * sum))
                return FAIL(RITZ_LIBRARY_ERROR, "%s is wrong in row %d: %g for %g", who, (int)i, found[j],
                            sum);
        }
    }
    return RITZ_OK;
}

static ritz_status run_peer(const void *state)
{
    (void)state;
    return peer_multiply() ? RITZ_OK : FAIL(RITZ_LIBRARY_ERROR, "the peer failed");
}

static ritz_status take_turns(const resident_matrix *a, const contest *c, const char *name, double setup)
{
    backend *b = a->backend;
    const view y = view_packed(c->y, c->host.rows, c->width);
    const sparse_layout *ours = resident_layout(a, FLOAT64, c->width);
    double peer_seconds = 0, seconds = 0;
    TRY(KERNEL(b, fill, -1, -1, y));
    TRY(time_work(b, run_peer, NULL, &peer_seconds));
    TRY(check_answer(b, c, name));
    TRY(KERNEL(b, fill, -1, -1, y));
    TRY(time_product(a, &(recurrence){.width = c->width, .alpha = 1, .x = c->x, .y = c->y}, &seconds));
    TRY(check_answer(b, c, "Ritz"));
    printf("{\"width\": %d, \"peer\": \"%s\", \"peer_seconds\": %g, \"format\": \"%s\", \"seconds\": %g, "
           "\"setup\": %g}\n",
           c->width, name, peer_seconds, format_name(ours->format), seconds, setup);
    return RITZ_OK;
}

/* The second conversion is the one timed: the first also loads kernels and maps memory. */
static ritz_status race(resident_matrix a, contest c)
{
    LOCAL_SCOPE(memory);
    backend *b = a.backend;
    double setup = 0;
    for (int pass = 0; pass < 2; pass++) {
        scope_close(&memory);
        const double start = clock_seconds();
        TRY(resident_tune(&memory, &a, &(product_use){.width = c.width, .products = INFINITY}));
        TRY(backend_synchronize(b));
        setup = clock_seconds() - start;
    }
    const view x = view_create(b, &memory, c.host.columns, c.width);
    c.x = x.data;
    c.y = NEW_ON(b, &memory, double, c.host.rows * c.width);
    TRY(memory.status);
    TRY(KERNEL(b, random, X_SEED, 0, 0, 1, x));
    TRY(backend_synchronize(b));
    for (int variant = 0; peer_variant_name(variant); variant++) {
        const ritz_status status =
            peer_prepare(&c, variant) ? take_turns(&a, &c, peer_variant_name(variant), setup) : RITZ_OK;
        peer_release();
        TRY(status);
    }
    return RITZ_OK;
}

/* So that nothing gains from constant coefficients. */
static void draw_symmetric_values(matrix *a)
{
#pragma omp parallel for schedule(dynamic, 1024)
    for (int64_t i = 0; i < a->rows; i++)
        for (int64_t p = a->offsets[i]; p < a->offsets[i + 1]; p++)
            a->values[p] =
                random_uniform(1, (uint64_t)(least(i, a->indices[p]) * a->rows + most(i, a->indices[p])));
}

static ritz_status run(const char *model, int count, char **widths)
{
    LOCAL_SCOPE(memory);
    backend cpu = backend_cpu(NULL), *b = &cpu;
    matrix *host = NULL;
    resident_matrix *a = NULL, *on_host = NULL;
    if (peer_is_on_gpu)
        TRY(backend_open_cuda(&memory, 0, INFINITY, NULL, &b));
    TRY(model_build(model, &memory, &host, NULL, NULL));
    if (host->kind != MATRIX_SPARSE || matrix_entries(host) > INT32_MAX)
        return FAIL(RITZ_BAD_INPUT, "the peers take sparse matrices with 32-bit offsets");
    draw_symmetric_values(host);
    TRY(resident_create(&memory, b, host, &a));
    TRY(resident_create(&memory, &cpu, host, &on_host));
    resident_matrix blocked = *a;
    TRY(resident_tune(&memory, &blocked, &(product_use){.width = 2, .products = INFINITY}));
    const row_layout blocks = resident_layout(&blocked, FLOAT64, 2)->rows;
    for (int i = 0; i < count; i++)
        TRY(race(
            *a, (contest){on_host->sparse, a->sparse, blocks, (int)strtol(widths[i], NULL, 10), NULL, NULL}));
    return RITZ_OK;
}

int main(int argc, char **argv)
{
    const ritz_status status = argc < 3 ? FAIL(RITZ_BAD_INPUT, "usage: %s MODEL WIDTH...", argv[0])
                                        : run(argv[1], argc - 2, argv + 2);
    if (status != RITZ_OK)
        fprintf(stderr, "%s\n", status_message());
    return status != RITZ_OK;
}
