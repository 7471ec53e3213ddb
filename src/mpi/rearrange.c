/* New shared matrices from old ones, by way of their entries. */
#include "base/arithmetic.h"
#include "mpi/spread.h"

ritz_status spread_list(scope *s, const matrix *a, triplets *t)
{
    const int64_t first = matrix_first_row(a);
    TRY(triplets_create(s, 0, 0, matrix_entries(a) + (a->coupling ? matrix_entries(a->coupling) : 0), t));
    t->rows = t->columns = matrix_total_rows(a);
    for (int64_t i = 0; i < a->rows; i++) {
        const matrix_row row = matrix_row_at(a, i), coupling = matrix_coupling_at(a, i);
        for (int64_t p = 0; p < row.count; p++)
            triplets_add(t, first + i, first + row_column(row, p), row.values[p]);
        for (int64_t p = 0; p < coupling.count; p++)
            triplets_add(t, first + i, a->share->ghosts[row_column(coupling, p)], coupling.values[p]);
    }
    return RITZ_OK;
}

matrix spread_as_whole(const matrix *a)
{
    matrix whole = *a;
    whole.share = NULL;
    whole.coupling = NULL;
    return whole;
}

ritz_status spread_gather(scope *s, const matrix *a, matrix **whole)
{
    LOCAL_SCOPE(temporary);
    ranks *r = matrix_ranks(a);
    int64_t *starts = NULL;
    triplets t;
    TRY(partition_on_root(&temporary, r, a->share->order, &starts));
    if (partition_equals(r, starts, a->share->starts)) {
        *whole = NEW(s, matrix, 1);
        TRY(s->status);
        **whole = spread_as_whole(a);
        return RITZ_OK;
    }
    if (a->kind == MATRIX_CALLBACK)
        return FAIL(RITZ_BAD_INPUT, "this method runs on one rank, and a callback cannot be moved there");
    TRY(spread_list(&temporary, a, &t));
    TRY(route_assemble(s, r, starts, &t, MIRROR_NONE, a->kind, whole));
    (*whole)->symmetric = a->symmetric;
    (*whole)->name = a->name;
    return RITZ_OK;
}

ritz_status spread_move(scope *s, const matrix *a, const int32_t *places, const int64_t *starts,
                        const symmetry *known, matrix **moved)
{
    LOCAL_SCOPE(temporary);
    if (a->kind == MATRIX_CALLBACK)
        return FAIL(RITZ_BAD_INPUT, "each rank must hold the same rows of a callback as of the first matrix");
    triplets t;
    TRY(spread_list(&temporary, a, &t));
    const int64_t listed = t.count;
    t.count = places ? 0 : listed;
    for (int64_t p = 0; places && p < listed; p++)
        if (places[t.row[p]] >= 0 && places[t.column[p]] >= 0)
            triplets_add(&t, places[t.row[p]], places[t.column[p]], t.value[p]);
    TRY(spread_entries(s, matrix_ranks(a), starts, &t, MIRROR_NONE, a->kind, known, moved));
    (*moved)->name = a->name;
    return RITZ_OK;
}

ritz_status spread_restore(scope *s, const matrix *a, double weight, matrix **restored)
{
    LOCAL_SCOPE(temporary);
    triplets t;
    TRY(spread_list(&temporary, a, &t));
    for (int64_t p = 0; p < t.count; p++)
        t.value[p] *= t.row[p] == t.column[p] ? 1 : weight;
    TRY(spread_entries(s, matrix_ranks(a), a->share->starts, &t, MIRROR_SYMMETRIC, a->kind, NULL, restored));
    ((matrix_share *)(*restored)->share)->original = a->share->original;
    return RITZ_OK;
}

/* Each rank gets as many rows as it keeps, and the last one any new ones. So places that ascend move no row.
 */
ritz_status spread_renumber(scope *s, const matrix *a, int64_t order, const int32_t *places, matrix **result)
{
    LOCAL_SCOPE(temporary);
    ranks *r = matrix_ranks(a);
    int64_t kept = 0, *starts = NULL;
    for (int64_t i = 0; i < a->rows; i++)
        kept += places[matrix_first_row(a) + i] >= 0;
    TRY(ranks_line_up(&temporary, r, kept, &starts));
    starts[r->team.size] = order;
    return spread_move(s, a, places, starts, NULL, result);
}

ritz_status spread_align(scope *s, const matrix *model, const matrix **a)
{
    if (partition_equals(matrix_ranks(model), model->share->starts, (*a)->share->starts))
        return RITZ_OK;
    matrix *moved = NULL;
    TRY(spread_move(s, *a, NULL, model->share->starts, &(*a)->share->symmetry, &moved));
    *a = moved;
    return RITZ_OK;
}

ritz_status SCALAR_NAME(spread_deal)(scope *s, ranks *r, const matrix *about, scope *read,
                                     const matrix *whole, matrix **a)
{
    LOCAL_SCOPE(temporary);
    triplets t = {.rows = about->rows, .columns = about->rows};
    if (ranks_is_root(r))
        TRY(spread_list(&temporary, whole, &t));
    scope_close(read);
    return spread_entries(s, r, NULL, &t, MIRROR_NONE, about->kind,
                          about->symmetric ? &exactly_symmetric : NULL, a);
}

#ifdef SCALAR_IS_COMPLEX
ritz_status complex_spread_promote(scope *s, const matrix *a, matrix **promoted)
{
    return spread_move(s, a, NULL, a->share->starts, &a->share->symmetry, promoted);
}
#endif
