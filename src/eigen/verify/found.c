#include "eigen/verify/found.h"

#include <string.h>

#include "base/sort.h"

ritz_status found_create(scope *s, monitor *m, const eigenproblem *p, found_set *found)
{
    *found = (found_set){.problem = p, .monitor = m, .memory = s};
    return basis_create(s, p->space, 0, &found->locked);
}

static int capacity_for(const found_set *found, int needed)
{
    const int wanted = found->problem->goal.count;
    if (needed < wanted / 8) /* such as rigid-body modes, after which a basis needs the room */
        return needed;
    return (int)(needed <= wanted || found->locked.size == 0
                     ? most(needed, wanted)
                     : least(found->problem->space->global, needed + needed / 4));
}

ritz_status found_reserve(found_set *found, int count, block *candidates)
{
    const int needed = found->locked.size + count;
    if (needed > found->locked.storage.width) {
        const int capacity = capacity_for(found, needed);
        pair *pairs = NEW_ZEROS(found->memory, pair, capacity);
        TRY(found->memory->status);
        TRY(basis_reserve(&found->locked, found->lacks_vectors ? 0 : capacity));
        if (found->locked.size > 0)
            memcpy(pairs, found->pairs, (size_t)found->locked.size * sizeof *pairs);
        found->pairs = pairs;
    }
    *candidates = block_columns(found->locked.storage, found->locked.size, found->lacks_vectors ? 0 : count);
    return RITZ_OK;
}

ritz_status found_take(found_set *found, const found_set *from, const int32_t *picks, int count)
{
    LOCAL_SCOPE(temporary);
    block vectors = block_create(&temporary, found->problem->space, from->lacks_vectors ? 0 : count), room;
    pair *pairs = NEW(&temporary, pair, count);
    TRY(temporary.status);
    for (int i = 0; i < count; i++)
        pairs[i] = from->pairs[picks[i]];
    found->locked.size = 0;
    found->lacks_vectors = from->lacks_vectors;
    if (count == 0)
        return RITZ_OK;
    if (vectors.width > 0)
        TRY(block_gather(from->locked.storage, picks, vectors));
    TRY(found_reserve(found, count, &room));
    memcpy(found->pairs, pairs, (size_t)count * sizeof *pairs);
    found->locked.size = count;
    return vectors.width > 0 ? block_copy(vectors, room) : RITZ_OK;
}

ritz_status found_keep(found_set *found, const int32_t *picks, int count, int *first_moved)
{
    LOCAL_SCOPE(temporary);
    bool *is_kept = NEW_ZEROS(&temporary, bool, found->locked.size + 1);
    int32_t *moved = NEW(&temporary, int32_t, count);
    TRY(temporary.status);
    for (int i = 0; i < count; i++)
        is_kept[picks[i]] = true;
    int first = 0, moving = 0;
    while (is_kept[first])
        first++;
    for (int i = first; i < found->locked.size; i++) {
        if (is_kept[i]) {
            found->pairs[first + moving] = found->pairs[i];
            moved[moving++] = i;
        }
    }
    *first_moved = first;
    found->locked.size = count;
    if (moving == 0 || found->lacks_vectors)
        return RITZ_OK;
    const block vectors = block_create(&temporary, found->problem->space, moving);
    TRY(temporary.status);
    TRY(block_gather(found->locked.storage, moved, vectors));
    return block_copy(vectors, block_columns(found->locked.storage, first, moving));
}

double found_key(const found_set *found, int i)
{
    const pair *p = &found->pairs[i];
    const double key = goal_complex_key(&found->problem->goal, pair_value(p));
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
