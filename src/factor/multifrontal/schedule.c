#include "factor/multifrontal/schedule.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/sort.h"

enum { ALIGNED_ENTRIES = 8 };

static int64_t update_entries(int64_t border)
{
    return round_up(border * border, ALIGNED_ENTRIES);
}

static int64_t panel_entries(int64_t pivots, int64_t size)
{
    return round_up(pivots * front_stride((int)size), ALIGNED_ENTRIES);
}

/* Gives each node a stage: later than its children's, and equal within a wave. */
static void assign_stages(const assembly_tree *t, double batch_entries, double *below, double *stages)
{
    for (int32_t i = 0; i < t->count; i++) {
        const tree_node *n = &t->nodes[i];
        below[i] += (double)(update_entries(n->border) + 2 * panel_entries(n->pivots, n->pivots + n->border));
        if (n->parent >= 0)
            below[n->parent] += below[i];
    }
    double batch_top = 0, in_batch = INFINITY, earliest = 0;
    for (int32_t i = t->count - 1; i >= 0; i--) {
        const int32_t parent = t->nodes[i].parent;
        if (parent >= 0 && below[parent] <= batch_entries) {
            stages[i] = stages[parent] - 1;
        } else {
            in_batch += below[i];
            if (in_batch > batch_entries) {
                batch_top = earliest - 1;
                in_batch = below[i];
            }
            stages[i] = batch_top;
        }
        earliest = fmin(earliest, stages[i]);
    }
}

static void add_front(schedule *plan, const tree_node *node, bool starts_wave)
{
    const front f = {.panel = plan->panel_entries,
                     .first_pivot = (int32_t)plan->order,
                     .first_row = (int32_t)plan->rows,
                     .pivots = node->pivots,
                     .size = node->pivots + node->border};
    if (starts_wave)
        plan->waves[plan->wave_count++] =
            (wave){.first = plan->front_count, .first_row = f.first_row, .most_pivots = f.pivots};
    plan->fronts[plan->front_count++] = f;
    plan->panel_entries += panel_entries(f.pivots, f.size);
    plan->order += f.pivots;
    plan->rows += f.size;
    wave *w = &plan->waves[plan->wave_count - 1];
    w->count++;
    w->end_row = (int32_t)plan->rows;
    w->largest = (int32_t)most(w->largest, f.size);
}

/* A stretch of the workspace that is in use until the wave that holds front `last_reader` has run. */
typedef struct {
    int64_t start, end;
    int32_t last_reader;
} lease;

typedef struct {
    lease *leases; /* ascending */
    int count;
    int64_t extent;
} ledger;

static int64_t take_first_gap(ledger *l, int64_t entries, int32_t last_reader)
{
    int at = 0;
    int64_t start = 0;
    for (; at < l->count && l->leases[at].start - start < entries; at++)
        start = l->leases[at].end;
    memmove(l->leases + at + 1, l->leases + at, (size_t)(l->count++ - at) * sizeof *l->leases);
    l->leases[at] = (lease){start, start + entries, last_reader};
    l->extent = most(l->extent, start + entries);
    return start;
}

static void place_wave(schedule *plan, const wave *w, ledger *l)
{
    int kept = 0;
    for (int i = 0; i < l->count; i++)
        if (l->leases[i].last_reader >= w->first)
            l->leases[kept++] = l->leases[i];
    l->count = kept;
    int64_t updates = 0, work = 0;
    int32_t last_reader = w->first;
    for (int32_t i = w->first; i < w->first + w->count; i++) {
        front *f = &plan->fronts[i];
        f->update = updates;
        f->work = work;
        updates += update_entries(f->size - f->pivots);
        work += 2 * panel_entries(f->pivots, f->size);
        last_reader = (int32_t)most(last_reader, plan->parent[i]);
    }
    updates = take_first_gap(l, updates, last_reader);
    work = take_first_gap(l, work, w->first);
    for (int32_t i = w->first; i < w->first + w->count; i++) {
        plan->fronts[i].update += updates;
        plan->fronts[i].work += work;
    }
}

ritz_status schedule_build(scope *s, const assembly_tree *t, double batch_entries, schedule *plan)
{
    LOCAL_SCOPE(temporary);
    double *keys = NEW_ZEROS(&temporary, double, t->count), *stages = NEW(&temporary, double, t->count);
    int32_t *sequence = NEW(&temporary, int32_t, t->count);
    ledger l = {.leases = NEW(&temporary, lease, t->count + 2)};
    *plan = (schedule){.fronts = NEW(s, front, t->count),
                                     .waves = NEW(s, wave, t->count),
                                                  .parent = NEW(s, int32_t, t->count),
                                                                .front_of = NEW(s, int32_t, t->count)};
    TRY(temporary.status);
    TRY(s->status);
    assign_stages(t, batch_entries, keys, stages);
    for (int32_t i = 0; i < t->count; i++)
        keys[i] = stages[i] - 0x1p-21 * fmin(t->nodes[i].pivots, 0x1p20);
    sort_positions(t->count, keys, sequence);
    for (int32_t i = 0; i < t->count; i++) {
        plan->front_of[sequence[i]] = i;
        add_front(plan, &t->nodes[sequence[i]], i == 0 || stages[sequence[i]] != stages[sequence[i - 1]]);
    }
    for (int32_t i = 0; i < t->count; i++)
        plan->parent[plan->front_of[i]] = t->nodes[i].parent < 0 ? -1 : plan->front_of[t->nodes[i].parent];
    for (int32_t i = 0; i < plan->wave_count; i++)
        place_wave(plan, &plan->waves[i], &l);
    plan->workspace_entries = l.extent;
    return RITZ_OK;
}
