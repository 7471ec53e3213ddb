#include "dense/tridiagonal.h"

#include "backend/kernels/tridiagonal.h"
#include "base/arithmetic.h"

struct divided_spectrum {
    merge last;
};

enum { MOST_CUTS = 63, LARGEST_SMALL_NODE = 256, FEWEST_MIXED_COLUMNS = 1024 };

ritz_status tridiagonal_bisect(backend *b, const tridiagonal *t, double *values)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = t->order;
    double *squares = NEW(&temporary, double, n);
    TRY(temporary.status);
    for (int64_t i = 0; i < n; i++)
        squares[i] = i > 0 ? t->off_diagonal[i - 1] * t->off_diagonal[i - 1] : 0;
    /* A count is one long chain of divisions, so a GPU needs many of them at once. */
    const int cuts = (int)least(MOST_CUTS, 1 + b->tuning->busy_threads / n);
    const view low = view_create(b, &temporary, n, 1), high = view_create(b, &temporary, n, 1);
    const bisection brackets = {.order = n,
                                .cuts = cuts,
                                .diagonal = backend_borrow(b, &temporary, t->diagonal, n, sizeof(double)),
                                .squares = backend_borrow(b, &temporary, squares, n, sizeof(double)),
                                .low = low.data,
                                .high = high.data,
                                .counts = NEW_ON(b, &temporary, int32_t, n * cuts)};
    TRY(temporary.status);
    TRY(KERNEL(b, fill, -1, -1, low));
    TRY(KERNEL(b, fill, 1, 1, high));
    const int rounds = (int)ceil(log(32 / DBL_EPSILON) / log(cuts + 1));
    for (int round = 0; round < rounds; round++) {
        TRY(KERNEL_OF(b, tridiagonal, count_below, n * cuts, &brackets));
        TRY(KERNEL_OF(b, tridiagonal, narrow_brackets, n, &brackets));
    }
    TRY(KERNEL(b, add, 0.5, low, 0.5, high));
    return backend_download(b, high.data, values, (size_t)n * sizeof *values);
}

static int64_t largest_node(int64_t order, int level)
{
    return ((order - 1) >> level) + 1;
}

static ritz_status merge_values(backend *b, const merge *m)
{
    const int64_t members = m->order * backend_groups(b)->tridiagonal->subgroup;
    TRY(KERNEL_OF(b, tridiagonal, order_poles, m->order, m));
    TRY(KERNEL_OF(b, tridiagonal, deflate, (int64_t)1 << m->level, m));
    TRY(KERNEL_OF(b, tridiagonal, solve_secular, members, m));
    TRY(KERNEL_OF(b, tridiagonal, recompute_weights, members, m));
    return KERNEL_OF(b, tridiagonal, place_values, members, m);
}

static ritz_status mix_half(backend *b, const merge *m, int64_t first, int64_t end)
{
    return KERNEL(b, gemm, 1, AS_IS, view_part(m->halves, first, end - first, 0, end - first), AS_IS,
                  view_rows(m->mixing, first, end - first), 0, view_rows(m->vectors, first, end - first));
}

static ritz_status mix(backend *b, const merge *m)
{
    const int64_t nodes = (int64_t)1 << m->level, columns = m->mixing.columns;
    TRY(KERNEL_OF(b, tridiagonal, fill_mixing, m->order * columns, m));
    TRY(KERNEL_OF(b, tridiagonal, undo_deflation, nodes * columns, m));
    if (largest_node(m->order, m->level) <= LARGEST_SMALL_NODE)
        return KERNEL_OF(b, tridiagonal, mix_small_nodes, m->order * columns, m);
    for (int64_t index = 0; index < nodes; index++) {
        const merge_node node = node_at(m, index);
        TRY(mix_half(b, m, node.first, node.middle));
        TRY(mix_half(b, m, node.middle, node.end));
    }
    return RITZ_OK;
}

/* A quarter of the order at a time, to bound the memory. */
static ritz_status merge_vectors(backend *b, merge m, view vectors)
{
    LOCAL_SCOPE(temporary);
    const int64_t chunk = least(vectors.columns, most(FEWEST_MIXED_COLUMNS, round_up(m.order, 512) / 4));
    const view mixing = view_create(b, &temporary, m.order, chunk);
    TRY(temporary.status);
    for (m.first_column = 0; m.first_column < vectors.columns; m.first_column += chunk) {
        const int64_t columns = least(chunk, vectors.columns - m.first_column);
        m.mixing = view_part(mixing, 0, m.order, 0, columns);
        m.vectors = view_part(vectors, 0, m.order, m.first_column, columns);
        TRY(mix(b, &m));
    }
    return RITZ_OK;
}

/* Every link is torn out, which leaves nodes of one row. */
static ritz_status create_leaves(scope *s, backend *b, const tridiagonal *t, merge *m)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = t->order;
    double *torn = NEW(&temporary, double, n);
    *m = (merge){.order = n,
                 .off_diagonal = backend_borrow(b, s, t->off_diagonal, n, sizeof(double)),
                 .values = NEW_ON(b, s, double, n),
                     .sorted = NEW_ON(b, s, pole, n),
                         .poles = NEW_ON(b, s, pole, n),
                                         .turns = NEW_ON(b, s, pole_turn, n),
                                                         .deflations = NEW_ON(b, s, deflation, n),
                                                             .roots = NEW_ON(b, s, secular_root, n),
                                                                             .ranked =
                                                                                 NEW_ON(b, s, int32_t, n)};
    TRY(temporary.status);
    TRY(s->status);
    for (int64_t i = 0; i < n; i++)
        torn[i] = t->diagonal[i] - fabs(t->off_diagonal[i]) - (i > 0 ? fabs(t->off_diagonal[i - 1]) : 0);
    while (largest_node(n, m->level + 1) > 1)
        m->level++;
    return backend_upload(b, torn, m->values, (size_t)n * sizeof *torn);
}

ritz_status tridiagonal_divide(scope *s, backend *b, const tridiagonal *t, double *values,
                               const divided_spectrum **divided)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = t->order;
    merge m;
    TRY(create_leaves(s, b, t, &m));
    /* The vectors of even and of odd levels. Rows of even length suit the GEMM. */
    const view levels[] = {view_create(b, &temporary, n, round_up(largest_node(n, 2), 2)),
                           view_create(b, s, n, round_up(largest_node(n, 1), 2))};
    TRY(temporary.status);
    TRY(s->status);
    m.halves = view_part(levels[(m.level + 1) % 2], 0, n, 0, 1);
    TRY(KERNEL(b, fill, 1, 1, m.halves));
    for (; m.level > 0; m.level--) {
        const view vectors = view_part(levels[m.level % 2], 0, n, 0, largest_node(n, m.level));
        TRY(merge_values(b, &m));
        TRY(merge_vectors(b, m, vectors));
        m.halves = vectors;
    }
    TRY(merge_values(b, &m));
    divided_spectrum *kept = NEW(s, divided_spectrum, 1);
    TRY(s->status);
    kept->last = m;
    *divided = kept;
    return backend_download(b, m.values, values, (size_t)n * sizeof *values);
}

ritz_status tridiagonal_vectors(backend *b, const divided_spectrum *divided, const int32_t *picks, view x)
{
    merge m = divided->last;
    m.picks = picks;
    return merge_vectors(b, m, x);
}
