#include "io/numbering.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/random.h"

enum { FIRST_SLOTS = 64 };

span numbering_key(const numbering *n, int64_t number)
{
    const int64_t *ends = n->ends->items;
    const char *bytes = n->bytes->items;
    return (span){bytes + (number > 0 ? ends[number - 1] : 0), bytes + ends[number]};
}

static uint64_t hash(span key)
{
    uint64_t sum = 0;
    for (; key.at < key.end; key.at += least(key.end - key.at, sizeof sum)) {
        uint64_t word = 0;
        memcpy(&word, key.at, (size_t)least(key.end - key.at, sizeof word));
        sum = random_mix(sum + word + 1);
    }
    return sum;
}

/* The slot that holds the key, or the empty one where it belongs. */
static int32_t *slot_of(const numbering *n, span key)
{
    const uint64_t mask = (uint64_t)n->slots->count - 1;
    for (uint64_t place = hash(key);; place++) {
        int32_t *slot = ITEMS(n->slots, int32_t) + (place & mask);
        if (*slot < 0)
            return slot;
        const span held = numbering_key(n, *slot);
        if (held.end - held.at == key.end - key.at &&
            memcmp(held.at, key.at, (size_t)(key.end - key.at)) == 0)
            return slot;
    }
}

static ritz_status widen(numbering *n, int64_t slots)
{
    n->slots->count = 0;
    TRY(list_reserve(n->slots, slots));
    n->slots->count = slots;
    memset(n->slots->items, -1, (size_t)slots * sizeof(int32_t));
    for (int32_t number = 0; number < numbering_count(n); number++)
        *slot_of(n, numbering_key(n, number)) = number;
    return RITZ_OK;
}

ritz_status numbering_create(scope *s, numbering *n)
{
    *n = (numbering){NEW_LIST(s, char), NEW_LIST(s, int64_t), NEW_LIST(s, int32_t)};
    TRY(s->status);
    return widen(n, FIRST_SLOTS);
}

ritz_status numbering_find(numbering *n, span key, int32_t *number)
{
    int32_t *slot = slot_of(n, key);
    *number = *slot;
    if (*slot >= 0)
        return RITZ_OK;
    TRY(matrix_check_shape(numbering_count(n) + 1, numbering_count(n) + 1));
    *number = *slot = (int32_t)numbering_count(n);
    TRY(list_append(n->bytes, key.at, key.end - key.at));
    TRY(list_append(n->ends, &n->bytes->count, 1));
    return 2 * numbering_count(n) > n->slots->count ? widen(n, 2 * n->slots->count) : RITZ_OK;
}

ritz_status numbering_find_label(numbering *n, ritz_label label, int32_t *number)
{
    return numbering_find(n, (span){(const char *)&label, (const char *)(&label + 1)}, number);
}

static void renumber(list *numbers, const int32_t *ranks)
{
    for (int64_t p = 0; numbers && p < numbers->count; p++)
        ITEMS(numbers, int32_t)[p] = ranks[ITEMS(numbers, int32_t)[p]];
}

ritz_status numbering_sort_labels(scope *s, const numbering *n, list *numbers, list *more_numbers,
                                  ritz_label **labels)
{
    LOCAL_SCOPE(temporary);
    const int64_t count = numbering_count(n);
    ritz_label *sorted = *labels = NEW(s, ritz_label, count);
    int32_t *ranks = NEW(&temporary, int32_t, count);
    TRY(s->status);
    TRY(temporary.status);
    memcpy(sorted, n->bytes->items, (size_t)count * sizeof *sorted);
    qsort(sorted, (size_t)count, sizeof *sorted, label_compare);
    for (int32_t i = 0; i < count; i++)
        ranks[*slot_of(n, (span){(const char *)(sorted + i), (const char *)(sorted + i + 1)})] = i;
    renumber(numbers, ranks);
    renumber(more_numbers, ranks);
    return RITZ_OK;
}
