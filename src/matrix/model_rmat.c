/* The adjacency matrix of an R-MAT graph: undirected, unweighted, with shuffled labels. */
#include "base/random.h"
#include "matrix/assemble.h"
#include "matrix/model.h"

enum { EDGE_SEED = 2, LABEL_SEED = 3, EDGES_PER_VERTEX = 16 };

ritz_status model_rmat_edges(scope *s, int64_t scale, int part, int parts, triplets *t)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = (int64_t)1 << scale, first = EDGES_PER_VERTEX * n * part / parts;
    const int64_t count = EDGES_PER_VERTEX * n * (part + 1) / parts - first;
    TRY(triplets_create(s, n, n, count, t));
    int32_t *labels = NEW(&temporary, int32_t, n);
    TRY(temporary.status);
    random_permutation(LABEL_SEED, n, labels);
    t->count = count;
#pragma omp parallel for
    for (int64_t edge = 0; edge < count; edge++) {
        int64_t from = 0, to = 0;
        for (int64_t level = 0; level < scale; level++) {
            const double draw = random_uniform(EDGE_SEED, (uint64_t)((first + edge) * scale + level));
            const int quadrant = (draw > 0.57) + (draw > 0.76) + (draw > 0.95);
            from = 2 * from + quadrant / 2;
            to = 2 * to + quadrant % 2;
        }
        t->row[edge] = labels[from];
        t->column[edge] = labels[to];
        t->value[edge] = 1;
    }
    return RITZ_OK;
}

ritz_status model_rmat(scope *s, int64_t scale, matrix **result)
{
    LOCAL_SCOPE(temporary);
    triplets t;
    TRY(model_rmat_edges(&temporary, scale, 0, 1, &t));
    TRY(assemble(s, &t, MIRROR_SYMMETRIC, result));
    for (int64_t p = 0, entries = matrix_entries(*result); p < entries; p++)
        (*result)->values[p] = 1; /* an edge drawn twice counts once */
    return RITZ_OK;
}
