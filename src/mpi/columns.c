/* For work in which each rank has all rows: whole copies of a matrix, and the way back for its vectors. */
#include <string.h>

#include "mpi/spread.h"

int64_t spread_row(const matrix *a, int64_t i, int32_t *indices, scalar *values)
{
    const matrix_row own = matrix_row_at(a, i), outside = matrix_coupling_at(a, i);
    const int64_t first = matrix_first_row(a);
    int64_t count = 0, next = 0;
    for (; next < outside.count && a->share->ghosts[row_column(outside, next)] < first; next++, count++) {
        indices[count] = a->share->ghosts[row_column(outside, next)];
        values[count] = outside.values[next];
    }
    for (int64_t p = 0; p < own.count; p++, count++) {
        indices[count] = (int32_t)(first + row_column(own, p));
        values[count] = own.values[p];
    }
    for (; next < outside.count; next++, count++) {
        indices[count] = a->share->ghosts[row_column(outside, next)];
        values[count] = outside.values[next];
    }
    return count;
}

ritz_status spread_replicate(scope *s, const matrix *a, matrix **result)
{
    LOCAL_SCOPE(temporary);
    ranks *r = matrix_ranks(a);
    int64_t *starts = NULL;
    TRY(ranks_line_up(&temporary, r, matrix_entries(a) + matrix_entries(a->coupling), &starts));
    TRY(matrix_create_sparse(s, a->share->order, a->share->order, starts[r->team.size], result));
    matrix *whole = *result;
    for (int64_t i = 0, end = starts[r->team.rank]; i < a->rows; i++) {
        end += spread_row(a, i, whole->indices + end, whole->values + end);
        whole->offsets[matrix_first_row(a) + i + 1] = end;
    }
    whole->offsets[0] = 0;
    whole->symmetric = a->symmetric;
    whole->name = a->name;
    TRY(ranks_fill_in(r, a->share->starts, sizeof *whole->offsets, whole->offsets + 1));
    TRY(ranks_fill_in(r, starts, sizeof *whole->indices, whole->indices));
    return ranks_fill_in(r, starts, sizeof *whole->values, whole->values);
}

ritz_status spread_turn_columns(const matrix *a, const int64_t *firsts, const scalar *columns, scalar *rows)
{
    LOCAL_SCOPE(temporary);
    ranks *r = matrix_ranks(a);
    const int64_t total = firsts[r->team.size], own = firsts[r->team.rank + 1] - firsts[r->team.rank];
    scalar *incoming = NEW(&temporary, scalar, a->rows * total);
    routes ways;
    TRY(routes_create(&temporary, r, &ways));
    for (int k = 0; k <= r->team.size; k++) {
        ways.outgoing[k] = a->share->starts[k] * own;
        ways.incoming[k] = a->rows * firsts[k];
    }
    TRY(ranks_deliver(r, &ways, sizeof *columns, columns, incoming));
    r->traffic.messages += own > 0 ? r->team.size - 1 : 0;
    r->traffic.message_bytes += (a->share->order - a->rows) * own * (int64_t)sizeof *columns;
    for (int k = 0; k < r->team.size; k++) {
        const int64_t width = firsts[k + 1] - firsts[k];
        for (int64_t i = 0; i < a->rows; i++)
            memcpy(rows + i * total + firsts[k], incoming + ways.incoming[k] + i * width,
                   (size_t)width * sizeof *rows);
    }
    return RITZ_OK;
}
