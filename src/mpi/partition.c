#include <string.h>

#include "base/arithmetic.h"
#include "mpi/spread.h"

enum { MOST_RUNS = 1 << 16 };

int partition_owner(const ranks *r, const int64_t *starts, int64_t row)
{
    int low = 0, high = r->team.size - 1;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (starts[middle + 1] <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool partition_equals(const ranks *r, const int64_t *starts, const int64_t *other)
{
    return memcmp(starts, other, (size_t)(r->team.size + 1) * sizeof *starts) == 0;
}

ritz_status partition_on_root(scope *s, const ranks *r, int64_t order, int64_t **starts)
{
    *starts = NEW_ZEROS(s, int64_t, r->team.size + 1);
    TRY(s->status);
    for (int k = 1; k <= r->team.size; k++)
        (*starts)[k] = order;
    return RITZ_OK;
}

ritz_status row_histogram_create(scope *s, int64_t order, row_histogram *c)
{
    const int64_t node = (order % 2 == 0 ? 2 : 1) * (order % 3 == 0 ? 3 : 1);
    const int64_t step = round_up(1 + order / MOST_RUNS, node), runs = round_up(order, step) / step;
    *c = (row_histogram){order, step, runs, NEW_ZEROS(s, double, runs)};
    return s->status;
}

ritz_status row_histogram_cut(scope *s, ranks *r, const row_histogram *c, int64_t **starts)
{
    TRY(partition_on_root(s, r, c->order, starts));
    TRY(team_sum(&r->team, c->entries, c->runs));
    double total = (double)(c->runs * c->step), before = 0;
    for (int64_t run = 0; run < c->runs; run++)
        total += c->entries[run];
    for (int64_t run = 0, next = 1; run < c->runs; run++) {
        const double weight = c->entries[run] + (double)c->step;
        while (run > 0 && next < r->team.size && (before + weight / 2) * r->team.size > total * (double)next)
            (*starts)[next++] = run * c->step;
        before += weight;
    }
    return RITZ_OK;
}

ritz_status partition_balance(scope *s, ranks *r, const triplets *t, mirror_rule mirror, int64_t **starts)
{
    LOCAL_SCOPE(temporary);
    row_histogram c;
    TRY(row_histogram_create(&temporary, t->rows, &c));
    for (int64_t p = 0; p < t->count; p++) {
        c.entries[t->row[p] / (int32_t)c.step]++;
        if (mirror && t->row[p] != t->column[p])
            c.entries[t->column[p] / (int32_t)c.step]++;
    }
    return row_histogram_cut(s, r, &c, starts);
}
