/* Each rank prints its own rows, and rank 0 passes them on to the file a piece at a time. So the file may be
 * compressed or a pipe, needs no shared disk, and appears whole or not at all. */
#include <stdio.h>

#include "base/arithmetic.h"
#include "base/number.h"
#include "io/format.h"
#include "io/io.h"
#include "io/matrices/npy.h"
#include "io/pairs.h"
#include "mpi/spread.h"

enum { PIECE_BYTES = 1 << 20 };

typedef struct {
    ranks *ranks;
    const matrix *rows;
    int64_t total_rows;
    const ritz_headings *headings;
    span ending;
    sink *out;
    char *piece;
    int64_t filled;
} writer;

/* An empty piece ends the rank's turn. */
static ritz_status send_piece(writer *w)
{
    ranks_send(w->ranks, 0, &w->filled, sizeof w->filled);
    TRY(ranks_wait(w->ranks));
    if (w->filled > 0)
        ranks_send(w->ranks, 0, w->piece, w->filled);
    w->filled = 0;
    return ranks_wait(w->ranks);
}

static ritz_status collect(void *user, const void *bytes, int64_t count)
{
    writer *w = user;
    for (int64_t done = 0; done < count;) {
        const int64_t taken = least(count - done, PIECE_BYTES - w->filled);
        memcpy(w->piece + w->filled, (const char *)bytes + done, (size_t)taken);
        w->filled += taken;
        done += taken;
        if (w->filled == PIECE_BYTES)
            TRY(send_piece(w));
    }
    return RITZ_OK;
}

static ritz_status pass_on(writer *w, int from)
{
    for (;;) {
        int64_t count = 0;
        ranks_receive(w->ranks, from, &count, sizeof count);
        TRY(ranks_wait(w->ranks));
        if (count == 0)
            return RITZ_OK;
        ranks_receive(w->ranks, from, w->piece, count);
        TRY(ranks_wait(w->ranks));
        TRY(sink_write(w->out, w->piece, count));
    }
}

static ritz_status end_turn(writer *w)
{
    if (!ranks_is_root(w->ranks)) {
        if (w->filled > 0)
            TRY(send_piece(w));
        return send_piece(w);
    }
    for (int from = 1; from < w->ranks->team.size; from++)
        TRY(pass_on(w, from));
    return RITZ_OK;
}

/* The format lists an array by columns. */
static ritz_status write_market(writer *w)
{
    const matrix *a = w->rows;
    const int parts = part_count(a->is_complex);
    if (ranks_is_root(w->ranks))
        TRY(matrix_market_write_header(w->out, &(matrix){.kind = MATRIX_DENSE,
                                                         .rows = w->total_rows,
                                                         .columns = a->columns,
                                                         .is_complex = a->is_complex}));
    for (int64_t j = 0; j < a->columns; j++) {
        for (int64_t i = 0; i < a->rows; i++) {
            char text[2 * (NUMBER_BYTES + 1)], *end = text;
            for (int part = 0; part < parts; part++) {
                end = number_print(end, a->values[(i * a->columns + j) * parts + part]);
                *end++ = part + 1 < parts ? ' ' : '\n';
            }
            TRY(sink_write(w->out, text, end - text));
        }
        TRY(end_turn(w));
    }
    return RITZ_OK;
}

static ritz_status write_npy(writer *w)
{
    if (ranks_is_root(w->ranks))
        TRY(npy_write_header(w->out, w->total_rows, w->rows->columns, w->rows->is_complex));
    TRY(sink_write(w->out, w->rows->values,
                   matrix_entries(w->rows) * part_count(w->rows->is_complex) * (int64_t)sizeof(double)));
    return end_turn(w);
}

static ritz_status write_table(writer *w)
{
    ritz_headings own = w->headings ? *w->headings : (ritz_headings){0};
    own.columns = ranks_is_root(w->ranks) ? own.columns : NULL;
    TRY(csv_write(w->out, w->rows, &own, span_is(w->ending, "csv") ? ',' : '\t'));
    return end_turn(w);
}

/* An archive is put together in memory. */
static ritz_status write_gathered(const writer *w, const char *path)
{
    LOCAL_SCOPE(temporary);
    const int64_t width = w->rows->columns * part_count(w->rows->is_complex);
    int64_t *starts = NULL, *on_root = NULL;
    matrix *whole = NULL;
    int32_t *numbers = NEW(&temporary, int32_t, w->rows->rows);
    TRY(ranks_line_up(&temporary, w->ranks, w->rows->rows, &starts));
    TRY(partition_on_root(&temporary, w->ranks, w->total_rows, &on_root));
    TRY(pairs_create_dense(&temporary, ranks_is_root(w->ranks) ? w->total_rows : 0, w->rows->columns,
                           w->rows->is_complex, &whole));
    for (int64_t i = 0; i < w->rows->rows; i++)
        numbers[i] = (int32_t)(starts[w->ranks->team.rank] + i);
    TRY(route_vectors(w->ranks, on_root, w->rows->rows, numbers, width, (strided){w->rows->values, width, 1},
                      (strided){whole->values, width, 1}));
    return ranks_is_root(w->ranks) ? io_write(whole, NULL, path) : RITZ_OK;
}

static ritz_status write_in_turn(writer *w, const char *path, bool is_compressed)
{
    LOCAL_SCOPE(temporary);
    const bool is_root = ranks_is_root(w->ranks);
    w->piece = NEW(&temporary, char, PIECE_BYTES);
    TRY(temporary.status);
    TRY(is_root ? sink_open(&temporary, path, is_compressed, &w->out)
                : sink_divert(&temporary, collect, w, &w->out));
    TRY(span_is(w->ending, "mtx")   ? write_market(w)
        : span_is(w->ending, "npy") ? write_npy(w)
                                    : write_table(w));
    return is_root ? sink_commit(w->out) : RITZ_OK;
}

ritz_status spread_write(ranks *r, const matrix *rows, const ritz_headings *headings, const char *path)
{
    const file_name name = name_split(path);
    writer w = {
        .ranks = r, .rows = rows, .total_rows = rows->rows, .headings = headings, .ending = name.ending};
    if (ranks_is_root(r))
        TRY(io_check_output(path));
    TRY(team_count(&r->team, &w.total_rows));
    TRY(matrix_check_shape(w.total_rows, rows->columns));
    return span_is(name.ending, "npz") ? write_gathered(&w, path)
                                       : name_file(path, write_in_turn(&w, path, name.is_compressed));
}
