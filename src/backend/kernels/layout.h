/* A sparse matrix laid out for products. Each format is made of one or two of the parts below, whose arrays
 * lie on the backend.
 *
 * Padding is zeros. Where it meets an Inf or a NaN of x the row's sum becomes NaN, so a kernel that finds a
 * NaN sums that row again from CSR. That costs one comparison a row, where masking would cost one an entry.
 */
#ifndef RITZ_BACKEND_KERNELS_LAYOUT_H
#define RITZ_BACKEND_KERNELS_LAYOUT_H

#include "backend/kernels.h"

enum {
    HOST_SLICE = 8,
    DEVICE_SLICE = 32,
    SORTING_WINDOW = 256, /* the σ of SELL-C-σ */
    DIAGONAL_TILE = 256,
    STREAM_TILE = 256,
    FILLS_A_GPU = 1 << 20, /* entries; a product with fewer takes as long as its launch */
    GROUP_ROWS = 4,
    GROUP_TILE = 8,        /* groups that lie together on a grid */
    GROUP_ROW_BYTES = 512, /* of x, that a warp takes at a time */
    INDEX_LOOKAHEAD = 48   /* renumbered indices can be read this far past their end */
};

/* Block rows that are the points of a grid, numbered along lines and then planes. Visiting them brick by
 * brick keeps their neighbours' rows of x in the cache. Zeros mean no grid. */
typedef struct {
    int64_t line, plane;
} grid_strides;

/* CSR of size × size row-major blocks. */
typedef struct {
    int size;
    int64_t count, blocks;
    int64_t *offsets;
    int32_t *indices;
    void *values;
    grid_strides grid;
    int64_t long_count, longer_than; /* the rows that get more threads than the rest */
    int32_t *long_rows;
} row_layout;

/* BSR once more, for wide blocks on a GPU. A few neighbouring block rows form a group, which reads each row
 * of x once for all its members. Groups that follow each other are neighbours too. */
typedef struct {
    int64_t count;
    int32_t *members;                 /* GROUP_ROWS block rows each; negative where there is none */
    int64_t *offsets, *block_offsets; /* into `columns` and into `values` */
    uint32_t *columns; /* a block column, shifted left past one bit for each member that has it */
    void *values;      /* by column and then by member, each block padded to 16 bytes */
} group_layout;

/* Slices of `height` rows, each padded to its longest row and stored step by step across the rows. */
typedef struct {
    int height;
    bool narrow; /* indices are int16_t distances from the row; otherwise int32_t columns */
    int64_t count, steps;
    int64_t *offsets; /* in steps */
    int32_t *order;   /* the row at each position; null if they are not sorted by length */
    void *indices, *values;
} slice_layout;

typedef struct {
    bool mirrored; /* only the upper triangle is stored, and each value is read from both of its rows */
    int64_t count;
    int32_t *distances; /* column − row, ascending */
    void *values;
} diagonal_layout;

/* Entries in row order, cut into tiles of equal work whatever the rows' lengths. The sign bit of an index
 * marks the last entry of a row. Without `owners` this is the merge path, worked out ahead: an empty row has
 * one entry of padding, so counting marks gives the row. With them it is COO, and adds to what y holds. */
typedef struct {
    int64_t items, tiles;
    int64_t *starts;     /* of each row */
    int32_t *first_rows; /* of each tile, and the number of rows after the last */
    int32_t *owners, *indices;
    void *values;
} stream_layout;

typedef struct {
    csr_view transposed;
    void *values;
    int64_t
        *places; /* of each entry in CSR: a GPU sorts its terms there, since atomic sums are not repeatable */
} column_layout;

/* The most used columns, most used first. A product packs their rows of x together, so that they share cache
 * lines. Index k < count then means columns[k], and count + j means column j. */
typedef struct {
    int64_t count;
    int32_t *columns;
} hot_columns;

/* For complex CSR: each entry's place in a table of values, or NO_CODE for one that must be read from CSR. */
enum { NO_CODE = 255 };
typedef struct {
    uint8_t *codes;
    const scalar *table;
} value_codes;

typedef enum { BY_ROWS, BY_SLICES, BY_DIAGONALS, BY_STREAM, BY_COLUMNS } layout_traversal;

typedef struct {
    ritz_format format;
    layout_traversal by; /* slices may be followed by a stream */
    float_type value_type;
    csr_view csr;
    row_layout rows;
    group_layout groups;
    slice_layout slices;
    diagonal_layout diagonals;
    stream_layout stream;
    column_layout columns;
    hot_columns hot;
    value_codes coded;
} sparse_layout;

SHARED_FUNCTION int64_t diagonal_place(const diagonal_layout *d, int64_t row, int64_t diagonal)
{
    const uint64_t i = (uint64_t)row;
    return ((int64_t)(i / DIAGONAL_TILE) * d->count + diagonal) * DIAGONAL_TILE +
           (int64_t)(i % DIAGONAL_TILE);
}

SHARED_FUNCTION int padded_block(int size, int value_bytes)
{
    return (size * size * value_bytes + 15) / 16 * 16 / value_bytes;
}

/* Whether rows of x of this size keep most lanes of the groups' warps busy. */
SHARED_FUNCTION bool groups_suit(int64_t row_bytes)
{
    return row_bytes % 16 == 0 &&
           2 * row_bytes > (row_bytes + GROUP_ROW_BYTES - 1) / GROUP_ROW_BYTES * GROUP_ROW_BYTES;
}

#endif
