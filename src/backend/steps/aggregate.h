/* Steps that gather the nodes of a graph into aggregates, around roots that lie more than two edges apart. */
#ifndef RITZ_BACKEND_STEPS_AGGREGATE_H
#define RITZ_BACKEND_STEPS_AGGREGATE_H

#include "backend/steps/triangle.h"

/* A node's claim to be a root is one of these, or its rank + 1 while that is open. */
#define CLAIM_NONE 0U
#define CLAIM_ROOT 0xffffffffU

enum { MOST_VOTERS = 24 };

/* A node depends strongly on the neighbours whose couplings pass the floor, and a share of its strongest.
 * That need not be mutual: a node of soft material follows the stiff ones beside it, and cannot tie them to
 * each other. `mode`, unless null, weighs the columns, and so undoes their scaling. */
typedef struct {
    csr_view a;
    const double *mode;
    double share, floor;
    int64_t *lengths;
    csr_view graph; /* the strong couplings and the diagonal */
    uint32_t *claims;
} count_strong_arguments, list_strong_arguments;

STEP double strength(const count_strong_arguments *s, int64_t i, int64_t p)
{
    const int32_t j = s->a.indices[p];
    const double size = fabs(s->a.values[p]);
    return j == i || size < s->floor ? -1 : s->mode ? size * s->mode[j] : size;
}

STEP double least_strength(const count_strong_arguments *s, int64_t i)
{
    double strongest = 0;
    EACH_ENTRY (p, s->a, i)
        strongest = greater(strongest, strength(s, i, p));
    return s->share * strongest;
}

STEP void count_strong_step(const count_strong_arguments *s, int64_t i)
{
    const double limit = least_strength(s, i);
    int64_t length = 1;
    EACH_ENTRY (p, s->a, i)
        length += strength(s, i, p) >= limit;
    s->lengths[i] = length;
}

STEP void list_strong_step(const list_strong_arguments *s, int64_t i)
{
    const double limit = least_strength(s, i);
    int32_t *row = (int32_t *)s->graph.indices + s->graph.offsets[i];
    int64_t length = 0, below = 0;
    EACH_ENTRY (p, s->a, i) {
        const int32_t j = s->a.indices[p];
        if (strength(s, i, p) >= limit) {
            row[length++ + (j > i)] = j;
            below += j < i;
        }
    }
    row[below] = (int32_t)i;
    s->claims[i] = length > 0 ? vertex_rank(i) + 1 : CLAIM_NONE;
}

/* A round carries the highest claims one edge, then another. A node that meets a root gives up, and one that
 * meets only itself becomes a root. */
typedef struct {
    csr_view graph;
    uint32_t *claims, *nearby;
    int32_t *open;
} spread_claims_arguments, settle_claims_arguments;

STEP bool is_settled(uint32_t claim)
{
    return claim == CLAIM_NONE || claim == CLAIM_ROOT;
}

STEP uint32_t highest_in_row(const csr_view *a, const uint32_t *claims, int64_t i)
{
    uint32_t highest = CLAIM_NONE;
    EACH_ENTRY (p, *a, i)
        highest = claims[a->indices[p]] > highest ? claims[a->indices[p]] : highest;
    return highest;
}

STEP void spread_claims_step(const spread_claims_arguments *s, int64_t i)
{
    if (!is_settled(s->nearby[i]))
        s->nearby[i] = highest_in_row(&s->graph, s->claims, i);
}

STEP void settle_claims_step(const settle_claims_arguments *s, int64_t i)
{
    if (is_settled(s->claims[i]))
        return;
    const uint32_t highest =
        s->nearby[i] == CLAIM_ROOT ? CLAIM_ROOT : highest_in_row(&s->graph, s->nearby, i);
    if (highest == s->claims[i] || highest == CLAIM_ROOT)
        s->claims[i] = highest == CLAIM_ROOT ? CLAIM_NONE : CLAIM_ROOT;
    else
        shared_raise(s->open, 1);
}

/* Roots are numbered in the order of the nodes, which keeps neighbours near each other in memory. */
typedef struct {
    csr_view graph;
    const uint32_t *claims;
    int64_t *numbers;
    int32_t none;          /* the number of aggregates */
    int32_t *core, *owner; /* each node's aggregate, after the first and the second ring have joined */
} mark_roots_arguments, join_root_arguments, join_neighbours_arguments;

STEP void mark_roots_step(const mark_roots_arguments *s, int64_t i)
{
    s->numbers[i] = s->claims[i] == CLAIM_ROOT;
}

STEP void join_root_step(const join_root_arguments *s, int64_t i)
{
    int64_t root = -1;
    EACH_ENTRY (p, s->graph, i)
        root = s->claims[s->graph.indices[p]] == CLAIM_ROOT ? s->graph.indices[p] : root;
    s->core[i] = root < 0 ? s->none : (int32_t)s->numbers[s->claims[i] == CLAIM_ROOT ? i : root];
}

/* Joins the aggregate that most neighbours are in. `numbers` becomes 1 for each node that has one. */
STEP void join_neighbours_step(const join_neighbours_arguments *s, int64_t i)
{
    int32_t votes[MOST_VOTERS], chosen = s->core[i];
    int voters = 0, most_votes = 0;
    const int64_t end = chosen == s->none ? s->graph.offsets[i + 1] : 0;
    for (int64_t p = s->graph.offsets[i]; p < end && voters < MOST_VOTERS; p++) {
        const int32_t vote = votes[voters] = s->core[s->graph.indices[p]];
        if (vote == s->none)
            continue;
        int count = 0;
        voters++;
        for (int v = 0; v < voters; v++)
            count += votes[v] == vote;
        chosen = count > most_votes ? vote : chosen;
        most_votes = count > most_votes ? count : most_votes;
    }
    s->owner[i] = chosen;
    s->numbers[i] = chosen != s->none;
}

#endif
