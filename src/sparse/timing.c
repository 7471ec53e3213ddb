#include "sparse/timing.h"

#include "base/arithmetic.h"
#include "base/sort.h"

enum { BATCHES = 7, TRIAD_BYTES = 1 << 29 };
static const double shortest_batch = 2e-3;

static ritz_status time_batch(backend *b, timed_work work, const void *state, int repeats, double *seconds)
{
    TRY(backend_synchronize(b));
    const double start = clock_seconds();
    for (int repeat = 0; repeat < repeats; repeat++)
        TRY(work(state));
    TRY(backend_synchronize(b));
    *seconds = (clock_seconds() - start) / repeats;
    return RITZ_OK;
}

ritz_status time_work(backend *b, timed_work work, const void *state, double *seconds)
{
    double times[BATCHES];
    int32_t order[BATCHES];
    int repeats = 1;
    TRY(work(state));
    TRY(time_batch(b, work, state, repeats, times));
    while (times[0] * repeats < shortest_batch) {
        repeats *= 2;
        TRY(time_batch(b, work, state, repeats, times));
    }
    for (int batch = 1; batch < BATCHES; batch++)
        TRY(time_batch(b, work, state, repeats, times + batch));
    sort_positions(BATCHES, times, order);
    *seconds = times[order[BATCHES / 2]];
    return RITZ_OK;
}

typedef struct {
    const resident_matrix *a;
    const recurrence *r;
} product_work;

static ritz_status run_product(const void *state)
{
    const product_work *p = state;
    return resident_recur(p->a, p->r);
}

ritz_status time_product(const resident_matrix *a, const recurrence *r, double *seconds)
{
    return time_work(a->backend, run_product, &(product_work){a, r}, seconds);
}

typedef struct {
    backend *backend;
    view x, y;
} triad_work;

static ritz_status run_triad(const void *state)
{
    const triad_work *t = state;
    return KERNEL_OF(t->backend, sparse, triad, t->x.rows, t->x.data, 0.5, t->y.data);
}

ritz_status time_triad(backend *b, double *bandwidth)
{
    LOCAL_SCOPE(temporary);
    double available = 0, seconds = 0;
    TRY(backend_available(b, &available));
    const int64_t count = round_up(1 + least(TRIAD_BYTES, (int64_t)(available / 4)) / 8, 2);
    const triad_work t = {b, view_create(b, &temporary, count, 1), view_create(b, &temporary, count, 1)};
    TRY(temporary.status);
    TRY(KERNEL(b, fill, 1, 1, t.x));
    TRY(KERNEL(b, fill, 2, 2, t.y));
    TRY(time_work(b, run_triad, &t, &seconds));
    *bandwidth = 3 * sizeof(double) * (double)count / seconds;
    return RITZ_OK;
}
