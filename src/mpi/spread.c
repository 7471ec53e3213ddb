/* Splits a rank's rows into their diagonal block and their coupling. */
#include "mpi/spread.h"

#include <string.h>

#include "mpi/halo.h"

static const share_calls calls = {.fetch = halo_fetch,
                                  .restore = spread_restore,
                                  .renumber = spread_renumber,
                                  .align = spread_align,
                                  .gather = spread_gather,
                                  .replicate = spread_replicate,
                                  .turn_columns = spread_turn_columns,
                                  .diagonalize = spread_diagonalize,
                                  .connect = halo_connect,
#if RITZ_WITH_HYPRE
                                  .multigrid = spread_multigrid,
#endif
#ifndef SCALAR_IS_COMPLEX
                                  .promote = complex_spread_promote,

                                  .mumps_create = spread_mumps_create,
                                  .mumps_null_rows = spread_mumps_null_rows
#endif
};

/* A bit for each column of the whole, and for each word of those the number of bits set before it. */
typedef struct {
    uint64_t *words;
    int32_t *before;
    int64_t count, entries;
} ghost_set;

static bool is_own(row_range range, int64_t column)
{
    return column >= range.first && column < range.end;
}

static int32_t ghost_number(const ghost_set *g, int32_t column)
{
    return g->before[column / 64] + __builtin_popcountll(g->words[column / 64] & ((1ULL << column % 64) - 1));
}

static ritz_status find_ghosts(scope *s, const matrix *rows, row_range range, ghost_set *g)
{
    const int64_t words = rows->columns / 64 + 1, listed = rows->kind == MATRIX_SPARSE ? matrix_entries(rows)
                                                           : rows->rows > 0            ? rows->columns
                                                                                       : 0;
    *g = (ghost_set){.words = NEW_ZEROS(s, uint64_t, words)};
    g->before = NEW(s, int32_t, words);
    TRY(s->status);
    for (int64_t p = 0; p < listed; p++) {
        const int64_t column = rows->kind == MATRIX_SPARSE ? rows->indices[p] : p;
        if (!is_own(range, column)) {
            g->words[column / 64] |= 1ULL << column % 64;
            g->entries++;
        }
    }
    for (int64_t w = 0; w < words; w++) {
        g->before[w] = (int32_t)g->count;
        g->count += __builtin_popcountll(g->words[w]);
    }
    return RITZ_OK;
}

static void list_ghosts(const ghost_set *g, int32_t *ghosts)
{
    for (int64_t w = 0, count = 0; count < g->count; w++)
        for (uint64_t bits = g->words[w]; bits; bits &= bits - 1)
            ghosts[count++] = (int32_t)(64 * w + __builtin_ctzll(bits));
}

static ritz_status split_sparse(scope *s, const matrix *rows, row_range range, const ghost_set *g,
                                matrix *parts[2])
{
    TRY(matrix_create_sparse(s, rows->rows, rows->rows, matrix_entries(rows) - g->entries, &parts[0]));
    TRY(matrix_create_sparse(s, rows->rows, g->count, g->entries, &parts[1]));
    int64_t next[2] = {0, 0};
    parts[0]->offsets[0] = parts[1]->offsets[0] = 0;
    for (int64_t i = 0; i < rows->rows; i++) {
        for (int64_t p = rows->offsets[i]; p < rows->offsets[i + 1]; p++) {
            const int32_t column = rows->indices[p];
            const int part = !is_own(range, column);
            parts[part]->indices[next[part]] = part ? ghost_number(g, column) : column - (int32_t)range.first;
            parts[part]->values[next[part]++] = rows->values[p];
        }
        parts[0]->offsets[i + 1] = next[0];
        parts[1]->offsets[i + 1] = next[1];
    }
    return RITZ_OK;
}

static ritz_status split_dense(scope *s, const matrix *rows, row_range range, int64_t ghosts,
                               matrix *parts[2])
{
    TRY(matrix_create_dense(s, rows->rows, rows->rows, &parts[0]));
    TRY(matrix_create_dense(s, rows->rows, ghosts, &parts[1]));
    for (int64_t i = 0; i < rows->rows; i++) {
        const scalar *row = rows->values + i * rows->columns;
        scalar *outside = parts[1]->values + i * ghosts;
        memcpy(parts[0]->values + i * rows->rows, row + range.first, (size_t)rows->rows * sizeof *row);
        memcpy(outside, row, (size_t)range.first * sizeof *row);
        memcpy(outside + range.first, row + range.end, (size_t)(rows->columns - range.end) * sizeof *row);
    }
    return RITZ_OK;
}

static ritz_status create_share(scope *s, ranks *r, const int64_t *starts, matrix_share **share)
{
    int64_t *kept = NEW(s, int64_t, r->team.size + 1);
    *share = NEW(s, matrix_share, 1);
    TRY(s->status);
    memcpy(kept, starts, (size_t)(r->team.size + 1) * sizeof *kept);
    **share =
        (matrix_share){.team = &r->team, .calls = &calls, .order = starts[r->team.size], .starts = kept};
    return RITZ_OK;
}

ritz_status spread_callback(scope *s, ranks *r, const int64_t *starts, matrix *a)
{
    return create_share(s, r, starts, (matrix_share **)&a->share);
}

ritz_status spread_rows(scope *s, ranks *r, const int64_t *starts, const matrix *rows, const symmetry *known,
                        matrix **result)
{
    LOCAL_SCOPE(temporary);
    const row_range range = own_rows(r, starts);
    matrix_share *share = NULL;
    matrix *parts[2] = {NULL, NULL};
    ghost_set g;
    TRY(matrix_check_finite_rows(rows, range.first));
    TRY(create_share(s, r, starts, &share));
    TRY(find_ghosts(&temporary, rows, range, &g));
    int32_t *ghosts = NEW(s, int32_t, g.count);
    TRY(s->status);
    list_ghosts(&g, ghosts);
    TRY(rows->kind == MATRIX_SPARSE ? split_sparse(s, rows, range, &g, parts)
                                    : split_dense(s, rows, range, g.count, parts));
    matrix *a = parts[0];
    a->coupling = parts[1];
    a->share = share;
    share->ghosts = ghosts;
    share->entries = matrix_entries(rows);
    TRY(team_count(&r->team, &share->entries));
    TRY(halo_create(s, r, starts, g.count, ghosts, &share->halo));
    if (known)
        share->symmetry = *known;
    else
        TRY(spread_find_symmetry(a, rows, &share->symmetry));
    a->symmetric = share->symmetry.is_mirror_image;
    *result = a;
    return RITZ_OK;
}

ritz_status SCALAR_NAME(spread_own_rows)(scope *s, ranks *r, const int64_t *starts, const matrix *rows,
                                         matrix **a)
{
    return spread_rows(s, r, starts, rows, NULL, a);
}

ritz_status spread_entries(scope *s, ranks *r, const int64_t *starts, const triplets *t, mirror_rule mirror,
                           matrix_kind kind, const symmetry *known, matrix **a)
{
    LOCAL_SCOPE(temporary);
    int64_t *balanced = NULL;
    matrix *rows = NULL;
    if (!starts)
        TRY(partition_balance(&temporary, r, t, mirror, &balanced));
    starts = starts ? starts : balanced;
    TRY(route_assemble(&temporary, r, starts, t, mirror, kind, &rows));
    return spread_rows(s, r, starts, rows, mirror == MIRROR_SYMMETRIC ? &exactly_symmetric : known, a);
}
