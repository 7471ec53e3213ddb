/* A front's border holds the later neighbours of its own vertices, and what is left of its children's
 * borders. */
#include "factor/ordering/borders.h"

#include <omp.h>
#include <stdlib.h>

#include "base/arithmetic.h"

enum { WORD_BITS = 64, VERTICES_PER_THREAD = 2048 };

/* One thread's set of steps. Those of a border lie in a few stretches, so it sorts words and not steps. */
typedef struct {
    uint64_t *words;
    int32_t *used, used_count;
    scope *memory; /* for the borders */
} step_set;

static void add_step(step_set *set, int32_t step)
{
    uint64_t *word = &set->words[step / WORD_BITS];
    if (*word == 0)
        set->used[set->used_count++] = step / WORD_BITS;
    *word |= UINT64_C(1) << step % WORD_BITS;
}

static int compare_words(const void *left, const void *right)
{
    return *(const int32_t *)left - *(const int32_t *)right;
}

/* Empties the set. The border is empty too if there is no memory for it. */
static step_list take_steps(step_set *set)
{
    int32_t count = 0;
    qsort(set->used, (size_t)set->used_count, sizeof *set->used, compare_words);
    for (int32_t i = 0; i < set->used_count; i++)
        count += __builtin_popcountll(set->words[set->used[i]]);
    step_list b = {.steps = NEW(set->memory, int32_t, count)};
    for (int32_t i = 0; i < set->used_count; i++)
        for (uint64_t *word = &set->words[set->used[i]]; *word != 0 && b.steps; *word &= *word - 1)
            b.steps[b.count++] = set->used[i] * WORD_BITS + __builtin_ctzll(*word);
    set->used_count = 0;
    return b;
}

static void find_border(const row_graph *g, const int32_t *step_of, int32_t node, step_set *set,
                        const front_vertices *v, tree_node *sizes)
{
    const int32_t end = v->own.starts[node + 1];
    sizes->pivots = sizes->border = 0;
    for (const int32_t *u = v->own.items + v->own.starts[node]; u < v->own.items + end; u++) {
        sizes->pivots += graph_weight(g, *u);
        for (int32_t e = g->offsets[*u]; e < g->offsets[*u + 1]; e++)
            if (step_of[g->neighbours[e]] >= end)
                add_step(set, step_of[g->neighbours[e]]);
    }
    for (int32_t k = v->children.starts[node]; k < v->children.starts[node + 1]; k++) {
        const step_list below = v->borders[v->children.items[k]];
        for (int32_t i = below.count - 1; i >= 0 && below.steps[i] >= end; i--)
            add_step(set, below.steps[i]);
    }
    const step_list b = v->borders[node] = take_steps(set);
    for (int32_t i = 0; i < b.count; i++)
        sizes->border += graph_weight(g, v->own.items[b.steps[i]]);
}

ritz_status borders_find(scope *s, const row_graph *g, assembly_tree *t, front_vertices *v)
{
    LOCAL_SCOPE(temporary);
    const int threads = (int)least(omp_get_max_threads(), 1 + g->vertices / VERTICES_PER_THREAD);
    step_set *sets = NEW(&temporary, step_set, threads);
    int32_t *step_of = NEW(&temporary, int32_t, g->vertices);
    buckets levels;
    TRY(tree_levels(&temporary, t, &levels));
    for (int i = 0; i < threads; i++) {
        sets[i] = (step_set){.words = NEW_ZEROS(&temporary, uint64_t, g->vertices / WORD_BITS + 1)};
        sets[i].used = NEW(&temporary, int32_t, g->vertices / WORD_BITS + 1);
        sets[i].memory = scope_child(s);
    }
    v->borders = NEW_ZEROS(s, step_list, t->count);
    TRY(temporary.status);
    TRY(sort_into_buckets(s, g->vertices, t->node_of, t->count, &v->own));
    TRY(tree_children(s, t, &v->children));
    for (int32_t step = 0; step < g->vertices; step++)
        step_of[v->own.items[step]] = step;
#pragma omp parallel num_threads(threads)
    {
        step_set set = sets[omp_get_thread_num()];
        for (int32_t level = levels.count - 1; level >= 0; level--) {
#pragma omp for schedule(guided)
            for (int32_t i = levels.starts[level]; i < levels.starts[level + 1]; i++)
                if (set.memory->status == RITZ_OK)
                    find_border(g, step_of, levels.items[i], &set, v, &t->nodes[levels.items[i]]);
        }
    }
    for (int i = 0; i < threads; i++)
        if (sets[i].memory->status != RITZ_OK)
            return FAIL(RITZ_NO_MEMORY, "out of memory for the rows of the fronts");
    tree_count_costs(t);
    return RITZ_OK;
}
