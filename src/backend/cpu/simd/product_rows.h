/* CSR and BSR. The block size is a constant in every kernel, so that a block row's sums live in registers. */
#ifndef RITZ_BACKEND_CPU_SIMD_PRODUCT_ROWS_H
#define RITZ_BACKEND_CPU_SIMD_PRODUCT_ROWS_H

#include "backend/cpu/simd/product.h"

enum { MOST_ROWS = 6, MOST_SUMS = 24, AHEAD_BYTES = 1024 };

/* With `scattered` columns a badly guessed end of a row would stop the loads of x, so they are asked for
 * early. */
INLINE void csr_times_vector(const row_layout *a, const update *u, int64_t first, int64_t end, bool scattered)
{
    const stored *values = a->values;
    const int32_t *indices = a->indices;
    for (int64_t row = first, p = a->offsets[first]; row < end; row++) {
        element even = 0, odd = 0;
        const int64_t stop = a->offsets[row + 1];
        for (; p + 2 <= stop; p += 2) {
            if (scattered) {
                __builtin_prefetch(u->source + indices[p + INDEX_LOOKAHEAD - 1]);
                __builtin_prefetch(u->source + indices[p + INDEX_LOOKAHEAD]);
            }
            even += values[p] * u->source[indices[p]];
            odd += values[p + 1] * u->source[indices[p + 1]];
        }
        if (p < stop) {
            if (scattered)
                __builtin_prefetch(u->source + indices[p + INDEX_LOOKAHEAD - 1]);
            even += values[p] * u->source[indices[p]];
            p++;
        }
        finish(u, row, 0, even + odd);
    }
}

INLINE void blocks_times_vector(const row_layout *a, const update *u, int64_t first, int64_t end, int size)
{
    for (int64_t row = first; row < end; row++) {
        element sums[MOST_ROWS] = {0};
        for (int64_t p = a->offsets[row]; p < a->offsets[row + 1]; p++) {
            const stored *block = (const stored *)a->values + p * size * size;
            const element *x = u->source + (int64_t)a->indices[p] * size;
            __builtin_prefetch((const char *)block + AHEAD_BYTES);
            UNROLL
            for (int i = 0; i < size; i++) {
                element sum = block[i * size] * x[0];
                UNROLL
                for (int k = 1; k < size; k++)
                    sum += block[i * size + k] * x[k];
                sums[i] += sum;
            }
        }
        UNROLL
        for (int i = 0; i < size; i++)
            finish_padded(u, row * size + i, 0, sums[i]);
    }
}

INLINE void add_block(const row_layout *a, const update *u, int64_t p, int64_t j, vector *sums, int size,
                      int vectors, int count)
{
    const stored *block = (const stored *)a->values + p * size * size;
    const element *x = u->source + (int64_t)a->indices[p] * size * u->width + j;
    UNROLL
    for (int k = 0; k < size; k++, x += u->width) {
        UNROLL
        for (int v = 0; v < vectors; v++) {
            const vector part = fetch(x + v * SPAN, count);
            UNROLL
            for (int i = 0; i < size; i++)
                sums[i * vectors + v] += (element)block[i * size + k] * part;
        }
    }
}

static __attribute__((noinline, cold)) void finish_carefully(update u, int64_t row, int rows, int64_t j,
                                                             int columns)
{
    for (int64_t i = row; i < row + rows; i++)
        for (int64_t k = j; k < j + columns; k++)
            finish_padded(&u, i, k, NAN);
}

/* `vectors` vectors of `count` columns each. Small tiles keep two chains of sums, since each addition waits
 * for the one before. */
INLINE void multiply_tile(const row_layout *a, const update *u, int64_t row, int64_t j, int size, int vectors,
                          int count)
{
    const int tile = size * vectors, chains = tile <= 4 ? 2 : 1;
    vector sums[MOST_SUMS], total = {0};
    UNROLL
    for (int k = 0; k < chains * tile; k++)
        sums[k] = total;
    int64_t p = a->offsets[row];
    const int64_t end = a->offsets[row + 1];
    for (; chains > 1 && p + 2 <= end; p += 2) {
        add_block(a, u, p, j, sums, size, vectors, count);
        add_block(a, u, p + 1, j, sums + tile, size, vectors, count);
    }
    for (; p < end; p++)
        add_block(a, u, p, j, sums, size, vectors, count);
    vector results[MOST_SUMS];
    UNROLL
    for (int k = 0; k < tile; k++)
        total += results[k] = chains > 1 ? sums[k] + sums[tile + k] : sums[k];
    if (size > 1 && has_nan(total)) {
        finish_carefully(*u, row * size, size, j, vectors * count);
        return;
    }
#pragma GCC unroll 1
    for (int k = 0; k < tile; k++) {
        const int64_t column = j + k % vectors * SPAN;
        finish_vector(u, (row * size + k / vectors) * u->width + column, column, results[k], count);
    }
}

INLINE void rows_times_block(const row_layout *a, const update *u, int64_t first, int64_t end, int size)
{
    for (int64_t row = first; row < end; row++) {
        int64_t j = 0;
        UNROLL
        for (int power = 3; power >= 0; power--) {
            const int vectors = 1 << power;
            for (; size * vectors <= 12 && j + vectors * SPAN <= u->width; j += vectors * SPAN)
                multiply_tile(a, u, row, j, size, vectors, SPAN);
        }
        if (j < u->width)
            multiply_tile(a, u, row, j, size, 1, (int)(u->width - j) & (SPAN - 1));
    }
}

INLINE void multiply_blocks(const row_layout *a, const update *u, int64_t first, int64_t end, int size)
{
    if (u->width == 1)
        blocks_times_vector(a, u, first, end, size);
    else
        rows_times_block(a, u, first, end, size);
}

static __attribute__((noinline)) void multiply_csr(row_layout a, update u, int64_t first, int64_t end)
{
    if (u.width > 1)
        rows_times_block(&a, &u, first, end, 1);
    else if (u.source != u.x)
        csr_times_vector(&a, &u, first, end, true);
    else
        csr_times_vector(&a, &u, first, end, false);
}

static __attribute__((noinline)) void multiply_bsr(row_layout a, update u, int64_t first, int64_t end)
{
    if (a.size == 2)
        multiply_blocks(&a, &u, first, end, 2);
    else if (a.size == 3)
        multiply_blocks(&a, &u, first, end, 3);
    else if (a.size == 4)
        multiply_blocks(&a, &u, first, end, 4);
    else
        multiply_blocks(&a, &u, first, end, 6);
}

#endif
