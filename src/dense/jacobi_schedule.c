/* The diagonal is kept sorted, so only near blocks turn by large angles, and those turns fill in again
 * whatever was cleared beside an entry that was not. With the far blocks first, the large turns mix zeros,
 * and the convergence is quadratic from the second sweep on. A single round-robin of all blocks takes twice
 * as many. */
#include "dense/jacobi_schedule.h"

#include "base/arithmetic.h"

enum { BLOCKS_PER_BAND = 24, UNMATCHED = -1 };

/* For each round, the partner of each block. */
typedef struct {
    int blocks;
    int32_t *partner;
} table;

static void match(table t, int round, int low, int high)
{
    t.partner[(int64_t)round * t.blocks + low] = high;
    t.partner[(int64_t)round * t.blocks + high] = low;
}

static int tournament_rounds(int blocks)
{
    return blocks < 2 ? 0 : (blocks + 1) / 2 + tournament_rounds((blocks + 1) / 2);
}

/* The lower half plays round-robin against the upper half, and then each half does the same within itself. */
static void add_tournament(table t, int round, int first, int count)
{
    if (count < 2)
        return;
    const int half = (count + 1) / 2;
    for (int step = 0; step < half; step++) {
        for (int i = 0; i < half; i++) {
            const int other = half + (2 * half - 1 - i - step) % half;
            if (other < count)
                match(t, round + step, first + i, first + other);
        }
    }
    add_tournament(t, round + half, first, half);
    add_tournament(t, round + half, first + half, count - half);
}

/* Neighbours across a border between halves met early, and so they meet again at the end. These are the
 * thorough rounds. */
static void add_band(table t, int round, int width)
{
    for (int distance = width; distance > 0; distance--, round += 2)
        for (int i = 0; i + distance < t.blocks; i++)
            match(t, round + 1 - i / distance % 2, i, i + distance);
}

/* Blocks without a partner are paired off in order. */
static void list_round(const int32_t *partner, int blocks, bool is_thorough, jacobi_partners *pairs)
{
    int waiting = UNMATCHED;
    for (int i = 0; i < blocks; i++) {
        if (partner[i] > i)
            *pairs++ = (jacobi_partners){i, partner[i], is_thorough};
        if (partner[i] != UNMATCHED)
            continue;
        if (waiting != UNMATCHED)
            *pairs++ = (jacobi_partners){waiting, i, is_thorough};
        waiting = waiting == UNMATCHED ? i : UNMATCHED;
    }
}

ritz_status jacobi_schedule_create(scope *s, int blocks, jacobi_schedule *schedule)
{
    LOCAL_SCOPE(temporary);
    const int width = blocks == 2 ? 0 : blocks / BLOCKS_PER_BAND + 1;
    const int rounds = tournament_rounds(blocks) + 2 * width, pairs = blocks / 2;
    const table t = {blocks, NEW(&temporary, int32_t, (int64_t)rounds * blocks)};
    *schedule = (jacobi_schedule){rounds, pairs, NEW(s, jacobi_partners, (int64_t)rounds * pairs), 2 * width};
    TRY(temporary.status);
    TRY(s->status);
    for (int64_t p = 0; p < (int64_t)rounds * blocks; p++)
        t.partner[p] = UNMATCHED;
    add_tournament(t, 0, 0, blocks);
    add_band(t, rounds - 2 * width, width);
    for (int64_t round = 0; round < rounds; round++)
        list_round(t.partner + round * blocks, blocks, round >= rounds - most(2 * width, 1),
                   schedule->partners + round * pairs);
    return RITZ_OK;
}
