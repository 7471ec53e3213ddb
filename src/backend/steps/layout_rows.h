/* Steps that survey a matrix, and lay it out by diagonals, blocks and groups. */
#ifndef RITZ_BACKEND_STEPS_LAYOUT_ROWS_H
#define RITZ_BACKEND_STEPS_LAYOUT_ROWS_H

#include "backend/kernels/sparse.h"

#ifdef __CUDACC__
#define STEP __device__ static inline

STEP int64_t take_ticket(int64_t *counter)
{
    return (int64_t)atomicAdd((unsigned long long *)counter, 1);
}

STEP void raise_to(int64_t *highest, int64_t value)
{
    if (value > *highest)
        atomicMax((long long *)highest, value);
}
#else
#define STEP static inline

STEP int64_t take_ticket(int64_t *counter)
{
    return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

STEP void raise_to(int64_t *highest, int64_t value)
{
    int64_t seen = __atomic_load_n(highest, __ATOMIC_RELAXED);
    while (value > seen &&
           !__atomic_compare_exchange_n(highest, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}
#endif

enum { LARGEST_BLOCK = 6 };

STEP int64_t length_of(const csr_view *a, int64_t row)
{
    return a->offsets[row + 1] - a->offsets[row];
}

STEP void put_value(const layout_conversion *c, void *values, int64_t place, double value)
{
    if (c->to.value_type == FLOAT32)
        ((float *)values)[place] = (float)value;
    else
        ((double *)values)[place] = value;
}

/* ---- Surveys: `tallies` holds the extremes ---- */

STEP void measure_row(const layout_conversion *c, int64_t row)
{
    const csr_view *a = &c->to.csr;
    if (length_of(a, row) == 0)
        return;
    raise_to(c->tallies + EXTREME_LENGTH, length_of(a, row));
    raise_to(c->tallies + EXTREME_BELOW, row - a->indices[a->offsets[row]]);
    raise_to(c->tallies + EXTREME_ABOVE, a->indices[a->offsets[row + 1] - 1] - row);
}

STEP void check_symmetry(const layout_conversion *c, int64_t row)
{
    const csr_view *a = &c->to.csr;
    for (int64_t p = a->offsets[row]; p < a->offsets[row + 1]; p++) {
        const int64_t end = a->offsets[a->indices[p] + 1],
                      q = index_search(a->indices, a->offsets[a->indices[p]], end, row);
        if (q == end || a->indices[q] != row || a->values[q] != a->values[p]) {
            raise_to(c->tallies + EXTREME_ASYMMETRY, 1);
            return;
        }
    }
}

/* ---- Diagonals: `counts` marks each one, then numbers them; `parameter` is the main one's place there ----
 */

STEP void mark_diagonals(const layout_conversion *c, int64_t row)
{
    const csr_view *a = &c->to.csr;
    for (int64_t p = a->offsets[row], end = a->offsets[row + 1]; p < end; p++)
        raise_to(c->counts + c->parameter + a->indices[p] - row, 1);
}

/* Negative for one that is not stored. */
STEP int64_t diagonal_number(const layout_conversion *c, int64_t place)
{
    return c->counts[place] - (c->to.diagonals.mirrored ? c->counts[c->parameter] : 0);
}

STEP void list_diagonal(const layout_conversion *c, int64_t place)
{
    if (c->counts[place + 1] > c->counts[place] && diagonal_number(c, place) >= 0)
        c->to.diagonals.distances[diagonal_number(c, place)] = (int32_t)(place - c->parameter);
}

STEP void fill_diagonals(const layout_conversion *c, int64_t row)
{
    const csr_view *a = &c->to.csr;
    const diagonal_layout *d = &c->to.diagonals;
    int64_t p = a->offsets[row];
    const int64_t end = a->offsets[row + 1];
    if (d->mirrored)
        p = index_search(a->indices, p, end, row);
    for (int64_t k = 0; k < d->count; k++) {
        const bool present = p < end && a->indices[p] - row == d->distances[k];
        put_value(c, d->values, diagonal_place(d, row, k), present ? a->values[p++] : 0);
    }
}

/* ---- Blocks ---- */

/* Merges the rows of a block row, and returns its number of blocks. */
STEP int64_t walk_blocks(const layout_conversion *c, int64_t block_row, bool fills)
{
    const csr_view *a = &c->to.csr;
    const row_layout *b = &c->to.rows;
    const int64_t *ends = a->offsets + block_row * b->size + 1;
    int64_t next[LARGEST_BLOCK];
    for (int i = 0; i < b->size; i++)
        next[i] = ends[i - 1];
    for (int64_t count = 0;; count++) {
        int32_t column = INT32_MAX;
        for (int i = 0; i < b->size; i++)
            if (next[i] < ends[i] && a->indices[next[i]] < column)
                column = a->indices[next[i]];
        if (column == INT32_MAX)
            return count;
        const int32_t index = column / b->size;
        const int64_t block = fills ? b->offsets[block_row] + count : 0;
        if (fills)
            b->indices[block] = index;
        for (int i = 0; i < b->size; i++) {
            int64_t p = next[i];
            for (int j = 0; j < b->size; j++) {
                const bool present = p < ends[i] && a->indices[p] == index * b->size + j;
                if (fills)
                    put_value(c, b->values, (block * b->size + i) * b->size + j, present ? a->values[p] : 0);
                p += present;
            }
            next[i] = p;
        }
    }
}

/* `counts` takes the blocks of every block row whose number is a multiple of `parameter`, and `tallies`, if
 * there are any, its entries. */
STEP void count_blocks(const layout_conversion *c, int64_t sample)
{
    const int64_t block_row = sample * c->parameter,
                  *offsets = c->to.csr.offsets + block_row * c->to.rows.size;
    c->counts[sample] = walk_blocks(c, block_row, false);
    if (c->tallies)
        c->tallies[sample] = offsets[c->to.rows.size] - offsets[0];
}

STEP void list_long_row(const layout_conversion *c, int64_t row)
{
    if (length_of(&c->to.csr, row) > c->to.rows.longer_than)
        c->to.rows.long_rows[take_ticket(c->tallies)] = (int32_t)row;
}

/* ---- Groups of block rows ---- */

/* On a grid a group is 2 × 2 points, and a tile is `parameter` groups long. Tiles go along the lines, across
 * a band, through the planes, and then to the next band. */
STEP int64_t group_member(const layout_conversion *c, int64_t group, int member)
{
    const row_layout *b = &c->to.rows;
    const int64_t line = b->grid.line, plane = b->grid.plane, along = c->parameter;
    int64_t row = group * GROUP_ROWS + member;
    if (line > 0) {
        const int64_t tiles = (line + 2 * along - 1) / (2 * along), planes = (b->count + plane - 1) / plane;
        const int64_t tile = group / GROUP_TILE, strip = tile / tiles, inside = group % GROUP_TILE;
        const int64_t across = strip / GROUP_BAND / planes * GROUP_BAND + strip % GROUP_BAND;
        const int64_t x = 2 * (tile % tiles * along + inside % along) + member % 2;
        const int64_t y = 2 * (across * (GROUP_TILE / along) + inside / along) + member / 2;
        if (x >= line || x + y * line >= plane)
            return -1;
        row = x + y * line + strip / GROUP_BAND % planes * plane;
    }
    return row < b->count ? row : -1;
}

STEP void copy_block(const layout_conversion *c, int64_t from, int64_t to)
{
    const bool single = c->to.value_type == FLOAT32;
    const int count = c->to.rows.size * c->to.rows.size,
              padded = padded_block(c->to.rows.size, single ? 4 : 8);
    for (int k = 0; k < padded; k++) {
        const int64_t p = from * count + k % count;
        put_value(c, c->to.groups.values, to * padded + k,
                  single ? ((const float *)c->to.rows.values)[p] : ((const double *)c->to.rows.values)[p]);
    }
}

/* Merges the members' rows, to count the columns and the blocks or to fill them in. */
STEP void walk_group(const layout_conversion *c, int64_t group, bool fills)
{
    const row_layout *b = &c->to.rows;
    const group_layout *g = &c->to.groups;
    int64_t next[GROUP_ROWS], end[GROUP_ROWS];
    int64_t place = fills ? g->offsets[group] : 0, block = fills ? g->block_offsets[group] : 0;
    for (int m = 0; m < GROUP_ROWS; m++) {
        const int64_t row = group_member(c, group, m);
        g->members[group * GROUP_ROWS + m] = (int32_t)row;
        next[m] = row < 0 ? 0 : b->offsets[row];
        end[m] = row < 0 ? 0 : b->offsets[row + 1];
    }
    for (;; place++) {
        int32_t column = INT32_MAX;
        for (int m = 0; m < GROUP_ROWS; m++)
            if (next[m] < end[m] && b->indices[next[m]] < column)
                column = b->indices[next[m]];
        if (column == INT32_MAX)
            break;
        uint32_t word = (uint32_t)column << GROUP_ROWS;
        for (int m = 0; m < GROUP_ROWS; m++) {
            if (next[m] == end[m] || b->indices[next[m]] != column)
                continue;
            if (fills)
                copy_block(c, next[m], block);
            word |= 1U << m;
            next[m]++;
            block++;
        }
        if (fills)
            g->columns[place] = word;
    }
    if (!fills) {
        g->offsets[group] = place;
        g->block_offsets[group] = block;
    }
}

#endif
