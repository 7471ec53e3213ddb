/* Slices, diagonals, COO and CSC, and the choice among all kernels. */
#ifndef RITZ_BACKEND_CPU_SIMD_PRODUCT_FORMATS_H
#define RITZ_BACKEND_CPU_SIMD_PRODUCT_FORMATS_H

#include "backend/cpu/simd/product_rows.h"

enum { STRIP_VECTORS = 4, STRIP = STRIP_VECTORS * SPAN, PAST_THE_CACHE = 96 << 20 /* bytes of a product */ };

/* A stretch of rows, which a thread has to itself. */
typedef struct {
    int64_t first, end;
} stretch;

INLINE void sum_slice(const slice_layout *a, int64_t slice, const element *x, int64_t width,
                      const int64_t *rows, bool narrow, element *results)
{
    element sums[HOST_SLICE] = {0};
    for (int64_t at = a->offsets[slice] * HOST_SLICE; at < a->offsets[slice + 1] * HOST_SLICE;
         at += HOST_SLICE) {
        const stored *values = (const stored *)a->values + at;
        __builtin_prefetch((const char *)values + AHEAD_BYTES);
        UNROLL
        for (int lane = 0; lane < HOST_SLICE; lane++) {
            const int64_t column = narrow ? rows[lane] + ((const int16_t *)a->indices)[at + lane]
                                          : ((const int32_t *)a->indices)[at + lane];
            sums[lane] += values[lane] * x[column * width];
        }
    }
    memcpy(results, sums, sizeof sums);
}

/* The usual case, in which everything but the kind of index is known to the compiler. */
INLINE void multiply_whole_slice(const slice_layout *a, const update *u, int64_t slice, bool narrow)
{
    static const int64_t lane_numbers[HOST_SLICE] = {0, 1, 2, 3, 4, 5, 6, 7};
    element sums[HOST_SLICE];
    sum_slice(a, slice, u->x + (narrow ? slice * HOST_SLICE : 0), 1, lane_numbers, narrow, sums);
    finish_rows(u, slice * HOST_SLICE, 0, sums, HOST_SLICE);
}

INLINE void multiply_any_slice(const slice_layout *a, const update *u, int64_t slice, int64_t width)
{
    const int count = (int)least(HOST_SLICE, u->csr->rows - slice * HOST_SLICE);
    int64_t rows[HOST_SLICE];
    element sums[HOST_SLICE];
    for (int lane = 0; lane < HOST_SLICE; lane++) {
        const int64_t position = slice * HOST_SLICE + least(lane, count - 1);
        rows[lane] = a->order ? a->order[position] : position;
    }
    for (int64_t j = 0; j < width; j++) {
        if (a->narrow)
            sum_slice(a, slice, u->x + j, width, rows, true, sums);
        else
            sum_slice(a, slice, u->x + j, width, rows, false, sums);
        for (int lane = 0; lane < count; lane++)
            finish_padded(u, rows[lane], j, sums[lane]);
    }
}

static __attribute__((noinline)) void multiply_slices(slice_layout a, update u, int64_t first, int64_t end)
{
    const int64_t whole = a.order ? 0 : u.csr->rows / HOST_SLICE;
    for (int64_t slice = first; slice < end; slice++) {
        if (u.width > 1)
            multiply_any_slice(&a, &u, slice, u.width);
        else if (slice >= whole)
            multiply_any_slice(&a, &u, slice, 1);
        else if (a.narrow)
            multiply_whole_slice(&a, &u, slice, true);
        else
            multiply_whole_slice(&a, &u, slice, false);
    }
}

/* Adds the terms of the tile's rows that take the value of row + `from` and the x of row + `to`. */
INLINE void add_diagonal(const diagonal_layout *a, const update *u, int64_t k, stretch tile, int64_t from,
                         int64_t to, int64_t j, element *restrict sums)
{
    const int64_t end = least(tile.end, u->csr->columns - to);
    for (int64_t row = most(tile.first, -to); row < end;) {
        const int64_t count = least(end - row, DIAGONAL_TILE - (row + from) % DIAGONAL_TILE);
        const stored *values = (const stored *)a->values + diagonal_place(a, row + from, k);
        const element *x = u->x + (row + to) * u->width + j;
        element *part = sums + (row - tile.first);
        if (u->width == 1)
            for (int64_t i = 0; i < count; i++)
                part[i] += values[i] * x[i];
        else
            for (int64_t i = 0; i < count; i++)
                part[i] += values[i] * x[i * u->width];
        row += count;
    }
}

INLINE void add_strip(const stored *values, const element *x, vector *sums)
{
    typedef stored stored_vector __attribute__((vector_size(SPAN * sizeof(stored))));
    UNROLL
    for (int v = 0; v < STRIP_VECTORS; v++) {
        stored_vector part;
        memcpy(&part, values + v * SPAN, sizeof part);
        sums[v] += __builtin_convertvector(part, vector) * fetch(x + v * SPAN, SPAN);
    }
}

INLINE void prefetch_strip(const void *values)
{
    for (size_t line = 0; line < STRIP * sizeof(stored); line += 64)
        __builtin_prefetch((const char *)values + line, 0, 3);
}

INLINE void add_mirrored_strip(const diagonal_layout *a, int64_t above, int64_t k, const element *x,
                               vector *sums)
{
    const stored *values = (const stored *)a->values + diagonal_place(a, above, k);
    const int64_t inside = DIAGONAL_TILE - above % DIAGONAL_TILE;
    stored joined[2 * STRIP];
    if (inside < STRIP) { /* it runs on in the next tile */
        memcpy(joined, values + inside - STRIP, STRIP * sizeof *values);
        memcpy(joined + STRIP, values + inside + (a->count - 1) * DIAGONAL_TILE, STRIP * sizeof *values);
        values = joined + STRIP - inside;
    }
    add_strip(values, x + above, sums);
}

/* What the farthest diagonal reads has not been in the cache yet, or has left it. */
INLINE void prefetch_far_strips(const diagonal_layout *a, const update *u, int64_t row)
{
    const int64_t farthest = a->distances[a->count - 1];
    for (int line = 0; line < STRIP; line += 64 / (int)sizeof(element))
        __builtin_prefetch(u->x + least(row + farthest + line, u->csr->columns - 1), 0, 3);
    if (a->mirrored)
        prefetch_strip((const stored *)a->values + diagonal_place(a, row - farthest, a->count - 1));
}

/* One vector, away from the matrix's edges: the sums of a strip of rows stay in registers. A strip skips
 * through its tile, which the processor cannot foresee, so the next tile is asked for in order. */
INLINE void multiply_inner_tile(const diagonal_layout *a, const update *u, int64_t first, bool streams)
{
    const stored *own = (const stored *)a->values + diagonal_place(a, first, 0);
    const char *ahead = (const char *)(own + a->count * DIAGONAL_TILE);
    for (int64_t row = first; row < first + DIAGONAL_TILE; row += STRIP, own += STRIP) {
        vector sums[STRIP_VECTORS] = {{0}};
        if (streams)
            prefetch_far_strips(a, u, row + DIAGONAL_TILE);
        for (int64_t k = 0; k < a->count; k++, ahead += STRIP * sizeof *own) {
            const int64_t distance = a->distances[k];
            prefetch_strip(ahead);
            add_strip(own + k * DIAGONAL_TILE, u->x + row + distance, sums);
            if (a->mirrored && distance > 0)
                add_mirrored_strip(a, row - distance, k, u->x, sums);
        }
        if (has_nan(sums[0] + sums[1] + sums[2] + sums[3])) {
            finish_carefully(*u, row, STRIP, 0, 1);
            continue;
        }
        UNROLL
        for (int v = 0; v < STRIP_VECTORS; v++) {
            if (streams && u->plain && (uintptr_t)u->y % sizeof(vector) == 0)
                store_past_cache((lanes)(u->alpha * sums[v]), (double *)(u->y + row + v * SPAN));
            else
                finish_vector(u, row + v * SPAN, 0, sums[v], SPAN);
        }
    }
}

static __attribute__((noinline)) void multiply_diagonals(diagonal_layout a, update u, int64_t first,
                                                         int64_t end)
{
    const int64_t above = most(a.distances[a.count - 1], 0), below = a.mirrored ? above : -a.distances[0];
    const bool streams = u.csr->rows * (a.count * sizeof(stored) + 2 * sizeof(element)) > PAST_THE_CACHE;
    for (int64_t t = first; t < end; t++) {
        const stretch tile = {t * DIAGONAL_TILE, least((t + 1) * DIAGONAL_TILE, u.csr->rows)};
        if (u.width == 1 && tile.first >= below &&
            tile.first + DIAGONAL_TILE <= least(u.csr->rows, u.csr->columns - above)) {
            multiply_inner_tile(&a, &u, tile.first, streams);
            continue;
        }
        for (int64_t j = 0; j < u.width; j++) {
            _Alignas(vector) element sums[DIAGONAL_TILE];
            memset(sums, 0, (size_t)(tile.end - tile.first) * sizeof *sums);
            for (int64_t k = 0; k < a.count; k++) {
                const int64_t distance = a.distances[k];
                add_diagonal(&a, &u, k, tile, 0, distance, j, sums);
                if (a.mirrored && distance > 0)
                    add_diagonal(&a, &u, k, tile, -distance, -distance, j, sums);
            }
            finish_rows(&u, tile.first, j, sums, (int)(tile.end - tile.first));
        }
    }
    finish_stores_past_cache();
}

/* All of the recurrence but the product, for the formats that add their terms one by one. */
static void start_rows(update u, stretch rows)
{
    for (int64_t row = rows.first; row < rows.end; row++)
        for (int64_t j = 0; j < u.width; j++)
            finish(&u, row, j, 0);
}

INLINE void add_term(const update *u, int64_t row, int64_t column, element value)
{
    if (u->width == 1)
        u->y[row] += u->alpha * value * u->x[column];
    else
        for (int64_t j = 0; j < u->width; j++)
            u->y[row * u->width + j] += u->alpha * value * u->x[column * u->width + j];
}

static void add_triplets(stream_layout a, update u, stretch rows)
{
    for (int64_t item = a.starts[rows.first], end = a.starts[rows.end]; item < end; item++)
        add_term(&u, a.owners[item], a.indices[item] & INT32_MAX, ((const stored *)a.values)[item]);
}

/* Every thread passes all columns, and takes the entries of its own rows. */
static void add_columns(column_layout a, update u, stretch rows)
{
    const csr_view *t = &a.transposed;
    for (int64_t column = 0; column < t->rows; column++) {
        const int64_t start = t->offsets[column], end = t->offsets[column + 1];
        for (int64_t q = rows.first > 0 ? index_search(t->indices, start, end, rows.first) : start;
             q < end && t->indices[q] < rows.end; q++)
            add_term(&u, t->indices[q], column, ((const stored *)a.values)[q]);
    }
}

static stretch share_of(const int64_t *offsets, int64_t count, int part, int parts)
{
    return (stretch){part_start(offsets, count, part, parts), part_start(offsets, count, part + 1, parts)};
}

INLINE void multiply_part(const sparse_layout *a, const recurrence *r, const void *source, int part,
                          int parts)
{
    update u = {(element)r->alpha,
                (element)r->shift,
                (element)r->beta,
                false,
                r->width,
                r->x,
                source,
                r->forcing,
                r->weights,
                r->y,
                &a->csr};
    u.plain = u.shift == 0 && u.beta == 0 && !u.forcing;
    const int64_t rows = a->csr.rows, tiles = round_up(rows, DIAGONAL_TILE) / DIAGONAL_TILE;
    if (a->by == BY_ROWS) {
        const stretch own = share_of(a->rows.offsets, a->rows.count, part, parts);
        (a->rows.size == 1 ? multiply_csr : multiply_bsr)(a->rows, u, own.first, own.end);
    } else if (a->by == BY_DIAGONALS) {
        multiply_diagonals(a->diagonals, u, tiles * part / parts, tiles * (part + 1) / parts);
    } else if (a->by == BY_SLICES) {
        const stretch own = share_of(a->slices.offsets, a->slices.count, part, parts);
        multiply_slices(a->slices, u, own.first, own.end);
        if (a->stream.items > 0)
            add_triplets(a->stream, u,
                         (stretch){least(own.first * HOST_SLICE, rows), least(own.end * HOST_SLICE, rows)});
    } else {
        const stretch own = share_of(a->csr.offsets, rows, part, parts);
        start_rows(u, own);
        if (a->by == BY_STREAM)
            add_triplets(a->stream, u, own);
        else
            add_columns(a->columns, u, own);
    }
}

#endif
