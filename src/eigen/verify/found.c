#include "eigen/verify/found.h"

#include <string.h>

#include "base/sort.h"

ritz_status found_create(scope *s, monitor *m, const eigenproblem *p, found_set *found)
{
    *found = (found_set){.problem = p, .monitor = m, .memory = s, .general_memory = scope_child(s)};
    TRY(s->status);
    return basis_create(s, p->space, 0, &found->locked);
}

ritz_status found_reserve(found_set *found, int count, block *candidates)
{
    const int needed = found->locked.size + count;
    if (needed > found->locked.storage.width) {
        const int capacity = needed <= found->problem->goal.count || found->locked.size == 0
                                 ? (int)most(needed, found->problem->goal.count)
                                 : (int)least(found->problem->space->global, needed + needed / 4);
        pair *pairs = NEW(found->memory, pair, capacity);
        TRY(found->memory->status);
        TRY(basis_reserve(&found->locked, capacity));
        if (found->locked.size > 0)
            memcpy(pairs, found->pairs, (size_t)found->locked.size * sizeof *pairs);
        found->pairs = pairs;
    }
    *candidates = block_columns(found->locked.storage, found->locked.size, count);
    return RITZ_OK;
}

double found_key(const found_set *found, int i)
{
    const pair *p = &found->pairs[i];
    const double key = goal_key(&found->problem->goal, p->value);
    if (found->problem->goal.which != RITZ_INTERVAL)
        return key;
    return key > 4 * p->bound + ROUNDING * p->scale ? INFINITY
           : found->problem->goal.side < 0          ? -p->value
                                                    : p->value;
}

ritz_status found_rank(const found_set *found, scope *s, int32_t **order)
{
    double *keys = NEW(s, double, found->locked.size);
    *order = NEW(s, int32_t, found->locked.size);
    TRY(s->status);
    for (int i = 0; i < found->locked.size; i++)
        keys[i] = found_key(found, i);
    sort_positions(found->locked.size, keys, *order);
    return RITZ_OK;
}

double found_distance(const found_set *found, double point)
{
    double distance = INFINITY;
    for (int i = 0; i < found->locked.size; i++)
        distance = smaller(distance, fabs(found->pairs[i].value - point));
    return distance;
}
