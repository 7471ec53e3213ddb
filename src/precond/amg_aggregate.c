/* Which unknowns of a level stand together for one node of the next. */
#include "backend/kernels/precond.h"
#include "precond/amg.h"

/* Couplings between blocks are sums of squares, and so are their limits. */
static const double scalar_share = 0.25, block_share = 0.01;
static const double scalar_floor = 1e-5, block_floor = 1e-10;

/* The squared Frobenius norm of each block. */
static ritz_status couple_nodes(scope *s, backend *b, const level *l, csr_view *couplings)
{
    LOCAL_SCOPE(temporary);
    csr_view spread, gather, half;
    const csr_view squares = csr_like(&temporary, b, l->a);
    TRY(csr_selection(&temporary, b, l->a.rows, l->a.rows / l->block, NULL, l->block, &spread));
    TRY(csr_transpose(&temporary, b, &spread, &gather));
    TRY(RUN_STEP(b, precond, square_entries, l->a.entries, l->a.values, csr_values(squares)));
    TRY(csr_product(&temporary, b, &gather, &squares, &half));
    return csr_product(s, b, &half, &spread, couplings);
}

static ritz_status find_strong(scope *s, backend *b, const level *l, uint32_t *claims, csr_view *graph)
{
    LOCAL_SCOPE(temporary);
    count_strong_arguments strong = {
        .a = l->a, .mode = l->modes.data, .share = scalar_share, .floor = scalar_floor, .claims = claims};
    if (l->block > 1) {
        strong.mode = NULL;
        strong.share = block_share;
        strong.floor = block_floor;
        TRY(couple_nodes(&temporary, b, l, &strong.a));
    }
    const int64_t nodes = strong.a.rows;
    strong.lengths = NEW_ON(b, s, int64_t, nodes + 1);
    TRY(s->status);
    *graph = (csr_view){.rows = nodes, .columns = nodes, .offsets = strong.lengths};
    TRY(KERNEL_OF(b, precond, count_strong, nodes, &strong));
    TRY(KERNEL_OF(b, algebra, lengths_to_offsets, nodes, strong.lengths, &graph->entries));
    graph->indices = NEW_ON(b, s, int32_t, graph->entries);
    TRY(s->status);
    strong.graph = *graph;
    return KERNEL_OF(b, precond, list_strong, nodes, &strong);
}

/* A maximal independent set at distance two. The highest open claim is settled in every round. */
static ritz_status choose_roots_in_rounds(backend *b, const csr_view *graph, uint32_t *claims)
{
    LOCAL_SCOPE(temporary);
    spread_claims_arguments round = {.graph = *graph, .claims = claims};
    round.nearby = NEW_ON(b, &temporary, uint32_t, graph->rows);
    round.open = NEW_ON(b, &temporary, int32_t, 1);
    TRY(temporary.status);
    TRY(KERNEL_OF(b, algebra, set_bytes, round.nearby, 1, (size_t)graph->rows * sizeof *claims));
    for (int32_t open = 1; open;) {
        TRY(KERNEL_OF(b, algebra, set_bytes, round.open, 0, sizeof open));
        TRY(KERNEL_OF(b, precond, spread_claims, graph->rows, &round));
        TRY(KERNEL_OF(b, precond, settle_claims, graph->rows, &round));
        TRY(counters_read(b, round.open, 1, &open));
    }
    return RITZ_OK;
}

/* The same in the order of the nodes, for a CPU. One pass of one thread costs less than the rounds, and the
 * regular aggregates that it finds in a mesh make every later loop easier to predict. */
static ritz_status choose_roots_in_order(const csr_view *graph, uint32_t *claims)
{
    LOCAL_SCOPE(temporary);
    bool *near_root = NEW_ZEROS(&temporary, bool, graph->rows);
    TRY(temporary.status);
    for (int64_t i = 0; i < graph->rows; i++) {
        bool is_free = claims[i] != CLAIM_NONE;
        for (int64_t p = graph->offsets[i]; is_free && p < graph->offsets[i + 1]; p++)
            is_free = !near_root[graph->indices[p]];
        claims[i] = is_free ? CLAIM_ROOT : CLAIM_NONE;
        for (int64_t p = graph->offsets[i]; is_free && p < graph->offsets[i + 1]; p++)
            near_root[graph->indices[p]] = find_entry(graph, graph->indices[p], i) >= 0;
    }
    return RITZ_OK;
}

static ritz_status lay_out_tentative(scope *s, backend *b, const level *l, const join_root_arguments *joined,
                                     csr_view *tentative)
{
    const int64_t nodes = joined->graph.rows, modes = l->modes.columns;
    int64_t members = 0, *offsets = NEW_ON(b, s, int64_t, l->a.rows + 1);
    TRY(KERNEL_OF(b, algebra, lengths_to_offsets, nodes, joined->numbers, &members));
    *tentative = (csr_view){.rows = l->a.rows,
                            .columns = joined->none * modes,
                            .entries = members * l->block * modes,
                            .offsets = offsets};
    TRY(csr_allocate(s, b, tentative));
    return RUN_STEP(b, precond, tentative_pattern, nodes, joined->owner, joined->numbers, l->block,
                    (int)modes, offsets, csr_indices(*tentative));
}

/* A node with no strong coupling joins no aggregate: the smoother alone takes care of it. */
ritz_status aggregation_create(scope *s, backend *b, const level *l, bool parallel_roots, aggregation *g)
{
    LOCAL_SCOPE(temporary);
    const int64_t nodes = l->a.rows / l->block;
    uint32_t *claims = NEW_ON(b, &temporary, uint32_t, nodes);
    join_root_arguments join = {.claims = claims, .numbers = NEW_ON(b, &temporary, int64_t, nodes + 1)};
    join.core = NEW_ON(b, &temporary, int32_t, nodes);
    join.owner = NEW_ON(b, &temporary, int32_t, nodes);
    TRY(temporary.status);
    TRY(find_strong(s, b, l, claims, &g->graph));
    TRY(b->tuning->suits_chains && !parallel_roots ? choose_roots_in_order(&g->graph, claims)
                                                   : choose_roots_in_rounds(b, &g->graph, claims));
    join.graph = g->graph;
    TRY(KERNEL_OF(b, precond, mark_roots, nodes, &join));
    TRY(KERNEL_OF(b, algebra, lengths_to_offsets, nodes, join.numbers, &g->count));
    join.none = (int32_t)g->count;
    TRY(KERNEL_OF(b, precond, join_root, nodes, &join));
    TRY(KERNEL_OF(b, precond, join_neighbours, nodes, &join));
    int64_t *starts = NEW_ON(b, s, int64_t, g->count + 2), *members = NEW_ON(b, s, int64_t, nodes);
    TRY(s->status);
    g->starts = starts;
    g->members = members;
    TRY(KERNEL_OF(b, algebra, group, nodes, join.owner, g->count + 1, starts, members));
    return lay_out_tentative(s, b, l, &join, &g->tentative);
}
