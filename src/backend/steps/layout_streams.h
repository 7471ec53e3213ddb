/* Steps that lay a matrix out by slices, as a stream, and by columns. */
#ifndef RITZ_BACKEND_STEPS_LAYOUT_STREAMS_H
#define RITZ_BACKEND_STEPS_LAYOUT_STREAMS_H

#include "backend/steps/layout_rows.h"

/* ---- Slices: `parameter` is the length of all of them, or negative ---- */

STEP void sort_row(const layout_conversion *c, int64_t row)
{
    const csr_view *a = &c->to.csr;
    const int64_t first = row / SORTING_WINDOW * SORTING_WINDOW, length = length_of(a, row);
    const int64_t end = first + SORTING_WINDOW < a->rows ? first + SORTING_WINDOW : a->rows;
    int64_t position = first;
    for (int64_t other = first; other < end; other++)
        position += length_of(a, other) + (other < row) > length;
    c->to.slices.order[position] = (int32_t)row;
}

STEP void measure_slice(const layout_conversion *c, int64_t slice)
{
    const slice_layout *s = &c->to.slices;
    int64_t longest = 0;
    for (int64_t at = slice * s->height; at < (slice + 1) * s->height && at < c->to.csr.rows; at++) {
        const int64_t length = length_of(&c->to.csr, s->order ? s->order[at] : at);
        longest = length > longest ? length : longest;
    }
    s->offsets[slice] = c->parameter < 0 ? longest : c->parameter;
}

/* Positions past the last row repeat its number, with no entries. */
STEP void fill_slice(const layout_conversion *c, int64_t position)
{
    const csr_view *a = &c->to.csr;
    const slice_layout *s = &c->to.slices;
    const int64_t at = position < a->rows ? position : a->rows - 1, row = s->order ? s->order[at] : at;
    const int64_t slice = position / s->height, end = position < a->rows ? a->offsets[row + 1] : 0;
    int64_t column = row < a->columns ? row : a->columns - 1, p = a->offsets[row];
    for (int64_t step = s->offsets[slice]; step < s->offsets[slice + 1]; step++, p++) {
        const int64_t place = step * s->height + position - slice * s->height;
        column = p < end ? a->indices[p] : column;
        put_value(c, s->values, place, p < end ? a->values[p] : 0);
        if (s->narrow)
            ((int16_t *)s->indices)[place] = (int16_t)(column - row);
        else
            ((int32_t *)s->indices)[place] = (int32_t)column;
    }
}

/* ---- Hot columns: `counts` holds each column's uses, then its new index; `tallies` goes by class ---- */

STEP int64_t class_of(int64_t uses)
{
    return uses < USE_CLASSES ? uses : USE_CLASSES - 1;
}

/* Columns with fewer than `parameter` uses stay cold. */
STEP void rank_column(const layout_conversion *c, int64_t column)
{
    const int64_t uses = class_of(c->counts[column]);
    c->counts[column] = uses < c->parameter ? c->to.hot.count + column : take_ticket(c->tallies + uses);
    if (uses >= c->parameter)
        c->to.hot.columns[c->counts[column]] = (int32_t)column;
}

STEP int32_t index_of(const layout_conversion *c, int64_t p)
{
    return c->to.hot.count ? (int32_t)c->counts[c->to.csr.indices[p]] : c->to.csr.indices[p];
}

/* ---- Streams: `parameter` entries of each row are left out ---- */

STEP void count_items(const layout_conversion *c, int64_t row)
{
    const int64_t length = length_of(&c->to.csr, row) - c->parameter;
    c->to.stream.starts[row] = length > 0 ? length : c->to.format == RITZ_FORMAT_MERGE;
}

/* The last row that starts at or before the item. */
STEP int64_t row_of_item(const int64_t *starts, int64_t rows, int64_t item)
{
    int64_t low = 0, high = rows;
    while (low < high) {
        const int64_t middle = high - (high - low) / 2;
        if (starts[middle] <= item)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

STEP void fill_stream(const layout_conversion *c, int64_t run)
{
    const csr_view *a = &c->to.csr;
    const stream_layout *s = &c->to.stream;
    const int64_t first = run * STREAM_RUN;
    int64_t row = row_of_item(s->starts, a->rows, first);
    if (first % STREAM_TILE == 0)
        s->first_rows[first / STREAM_TILE] = (int32_t)row;
    for (int64_t item = first; item < first + STREAM_RUN && item < s->tiles * STREAM_TILE; item++) {
        while (row < a->rows && s->starts[row + 1] <= item)
            row++;
        const int64_t p = a->offsets[row] + c->parameter + item - s->starts[row];
        const bool present = row < a->rows && p < a->offsets[row + 1];
        const bool last = row < a->rows && item + 1 == s->starts[row + 1];
        s->indices[item] = (present ? index_of(c, p) : 0) | (last ? INT32_MIN : 0);
        put_value(c, s->values, item, present ? a->values[p] : 0);
        if (s->owners)
            s->owners[item] = (int32_t)row;
    }
}

STEP void place_column(const layout_conversion *c, int64_t column)
{
    const csr_view *a = &c->to.csr, *t = &c->to.columns.transposed;
    for (int64_t q = t->offsets[column]; q < t->offsets[column + 1]; q++) {
        const int64_t row = t->indices[q];
        put_value(c, c->to.columns.values, q, t->values[q]);
        if (c->to.columns.places)
            c->to.columns.places[q] = index_search(a->indices, a->offsets[row], a->offsets[row + 1], column);
    }
}

#endif
