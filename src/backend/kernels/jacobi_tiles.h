/* How both backends store a matrix for Jacobi, and what they do to it entry by entry.
 *
 * A tile is 32 × 32 and contiguous. It is made of patches of 8 × 8, the unit of the tensor cores. Patches in
 * a tile, and entries in a patch, go row by row. */
#ifndef RITZ_BACKEND_KERNELS_JACOBI_TILES_H
#define RITZ_BACKEND_KERNELS_JACOBI_TILES_H

#include "backend/kernels/jacobi.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
typedef __half coarse_number;
#else
typedef float coarse_number;
#endif

/* Turns this small nearly commute, so all can be made at once. */
#define SMALL_ANGLE 0x1p-12

SHARED_FUNCTION int place_in_patches(int i, int j, int patches_across)
{
    return (i / PATCH_SIDE * patches_across + j / PATCH_SIDE) * PATCH + i % PATCH_SIDE * PATCH_SIDE +
           j % PATCH_SIDE;
}

SHARED_FUNCTION int place_in_tile(int i, int j)
{
    return place_in_patches(i % JACOBI_BLOCK, j % JACOBI_BLOCK, TILE_PATCHES);
}

/* Where the tile of two blocks starts. If down > across it lies there transposed. */
SHARED_FUNCTION int64_t entry_tile(int down, int across)
{
    const int64_t low = down < across ? down : across, high = down < across ? across : down;
    return (high * (high + 1) / 2 + low) * JACOBI_TILE;
}

SHARED_FUNCTION int64_t vector_tile(const jacobi_matrix *m, int down, int across)
{
    return across * m->padded * JACOBI_BLOCK + (int64_t)down * JACOBI_TILE;
}

SHARED_FUNCTION int64_t entry_place(int i, int j)
{
    const int down = i / JACOBI_BLOCK, across = j / JACOBI_BLOCK;
    return entry_tile(down, across) + (down <= across ? place_in_tile(i, j) : place_in_tile(j, i));
}

SHARED_FUNCTION int64_t vector_place(const jacobi_matrix *m, int i, int j)
{
    return vector_tile(m, i / JACOBI_BLOCK, j / JACOBI_BLOCK) + place_in_tile(i, j);
}

/* The row of the matrix that is row `i` of a pair. */
SHARED_FUNCTION int row_of_pair(jacobi_partners blocks, int i)
{
    return (i < JACOBI_BLOCK ? blocks.low : blocks.high) * JACOBI_BLOCK + i % JACOBI_BLOCK;
}

SHARED_FUNCTION double read_number(bool coarse, const void *array, int64_t place)
{
    return coarse ? (double)(float)((const coarse_number *)array)[place] : ((const double *)array)[place];
}

SHARED_FUNCTION void write_number(bool coarse, void *array, int64_t place, double value)
{
    if (coarse)
        ((coarse_number *)array)[place] = (coarse_number)(float)value;
    else
        ((double *)array)[place] = value;
}

/* In a sort that keeps the order of equal numbers. */
SHARED_FUNCTION bool comes_before(bool by_size, const double *diagonal, int i, int j)
{
    const double first = jacobi_key(by_size, diagonal[i]), second = jacobi_key(by_size, diagonal[j]);
    return (first < second) | ((first == second) & (i < j));
}

/* How many rows of a pair are not padding. They come first. */
SHARED_FUNCTION int real_rows(const jacobi_matrix *m, jacobi_partners blocks)
{
    int count = 0;
    for (int i = 0; i < JACOBI_PAIR; i += JACOBI_BLOCK) {
        const int left = (int)m->order - row_of_pair(blocks, i);
        count += left < 0 ? 0 : left < JACOBI_BLOCK ? left : JACOBI_BLOCK;
    }
    return count;
}

/* A power of two that brings `largest` near 1, and has an inverse. */
SHARED_FUNCTION double unit_for(double largest)
{
    return ldexp(1.0, -ilogb(fmin(fmax(largest, 0x1p-1000), 0x1p1000)));
}

/* The angle that clears an entry, to first order; 0 unless it is under the limit. */
SHARED_FUNCTION double small_angle(double entry, double gap, double limit)
{
    return fabs(entry) < limit * fabs(gap) ? entry / gap : 0;
}

SHARED_FUNCTION void weigh_entry(const jacobi_matrix *m, double unit, int i, int j, jacobi_row *row)
{
    const double entry = read_number(m->coarse, m->entries, entry_place(i, j)), scaled = unit * entry;
    const double own = m->diagonal[i], other = m->diagonal[j],
                 angle = small_angle(entry, own - other, SMALL_ANGLE);
    row->squares += scaled * scaled;
    row->stubborn += angle == 0 ? scaled * scaled : 0;
    row->angles += angle * angle;
    row->drift += angle * entry;
    /* With a margin, so that whatever is counted here is sure to be turned. */
    row->restless += fabs(entry) / 2 > m->threshold.absolute &&
                     fabs(entry) / 2 > m->threshold.relative * sqrt(fabs(own)) * sqrt(fabs(other));
}

SHARED_FUNCTION void pack_entry(const jacobi_matrix *m, const jacobi_transfer *t, int i, int j)
{
    if (i / JACOBI_BLOCK > j / JACOBI_BLOCK)
        return;
    double value = 0;
    if (i < m->order && j < m->order) {
        const int p = t->picks[i], q = t->picks[j];
        value = t->dense.data[p < q ? p * t->dense.stride + q : q * t->dense.stride + p];
        value = t->scale * (i == j ? value - t->shift : value);
    }
    if (i == j)
        m->diagonal[i] = value;
    write_number(m->coarse, m->entries, entry_place(i, j), i == j ? 0 : value);
}

/* For each i and j below the padded order. */
SHARED_FUNCTION void transfer_entry(const jacobi_matrix *m, const jacobi_transfer *t, int i, int j)
{
    const bool is_real = i < m->order && j < m->order;
    const view dense = t->dense;
    if (t->direction == JACOBI_PACK_ENTRIES)
        pack_entry(m, t, i, j);
    else if (t->direction == JACOBI_PACK_VECTORS)
        write_number(m->coarse, m->vectors, vector_place(m, i, j),
                     !is_real     ? 0
                     : dense.data ? dense.data[i * dense.stride + t->picks[j]]
                                  : i == t->picks[j]);
    else if (is_real && t->direction == JACOBI_UNPACK_VECTORS)
        dense.data[i * dense.stride + j] = read_number(m->coarse, m->vectors, vector_place(m, i, j));
    else if (is_real && t->direction == JACOBI_UNPACK_ENTRIES)
        dense.data[i * dense.stride + j] = read_number(m->coarse, m->entries, entry_place(i, j));
    else if (is_real)
        dense.data[i * dense.stride + j] = small_angle(
            dense.data[i * dense.stride + j], m->diagonal[j] - m->diagonal[i], t->scale * SMALL_ANGLE);
}

#endif
