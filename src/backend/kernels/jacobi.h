/* Kernels of block Jacobi. The matrix has an even number of blocks each way. In a round every block has one
 * partner, so the pairs can all turn at once. */
#ifndef RITZ_BACKEND_KERNELS_JACOBI_H
#define RITZ_BACKEND_KERNELS_JACOBI_H

#include <float.h>
#include <math.h>

#include "backend/kernels.h"

enum {
    JACOBI_BLOCK = 32,
    JACOBI_PAIR = 2 * JACOBI_BLOCK,
    JACOBI_TILE = JACOBI_BLOCK * JACOBI_BLOCK,
    PATCH_SIDE = 8,
    PATCH = PATCH_SIDE * PATCH_SIDE,
    TILE_PATCHES = JACOBI_BLOCK / PATCH_SIDE,
    JACOBI_REPLAYED_ROUNDS = 16, /* a GPU takes this many at a time from a graph */
    JACOBI_THOROUGH_SWEEPS = 2,  /* at most */
    JACOBI_BATCH_SWEEPS = 60     /* likewise */
};

typedef struct {
    int32_t low, high;
    int32_t is_thorough; /* whether the rows within each block meet too */
} jacobi_partners;

/* No rotation is made for b in [a b; b d] if |b| ≤ relative · √|ad| or |b| ≤ absolute. The first is what
 * keeps a graded matrix's small values. */
typedef struct {
    double relative, absolute;
} jacobi_threshold;

/* In the tiles of jacobi_tiles.h. The padding is zero, so no rotation touches it. */
typedef struct {
    int64_t order, padded;
    bool coarse;   /* the tiles hold the backend's low precision */
    void *entries; /* the upper triangle of tiles, with zeros on the diagonal */
    void *vectors; /* one a column; null if none are wanted */
    double *diagonal;
    jacobi_threshold threshold;
    bool sorts_by_size;
} jacobi_matrix;

/* The diagonal is kept in the ascending order of this. A graded one goes by size, largest first: by value,
 * its small entries would lie between the large ones of either sign. */
SHARED_FUNCTION double jacobi_key(bool by_size, double diagonal)
{
    return by_size ? -fabs(diagonal) : diagonal;
}

typedef enum {
    JACOBI_PACK_ENTRIES,   /* of scale · (dense − shift), with rows and columns in the order of `picks` */
    JACOBI_PACK_VECTORS,   /* those columns of dense; of the identity, if it has no data */
    JACOBI_UNPACK_VECTORS, /* into dense */
    JACOBI_UNPACK_ENTRIES, /* into dense, with zeros on the diagonal */
    /* Entry (i, j) of dense becomes its small angle, with `scale` times the usual limit. V + V · dense then
       makes all those turns. */
    JACOBI_TAKE_ANGLES
} jacobi_direction;

typedef struct {
    jacobi_direction direction;
    view dense;
    const int32_t *picks;
    double shift, scale;
} jacobi_transfer;

/* Sums over one row, without the diagonal. Entries are multiplied by `unit` before they are squared. */
typedef struct {
    double squares;
    double stubborn; /* the squares of the entries that no small angle clears */
    double angles;   /* the squares of the small angles */
    double drift;    /* what those turns add to the diagonal entry */
    double restless; /* how many entries are well over the threshold */
} jacobi_row;

/* Packed arrays, for an order up to the tuning table's `largest_batched_order`. Only the lower triangles are
 * read. */
typedef struct {
    int64_t count;
    int order;
    const double *matrices;
    double *values;  /* ascending */
    double *vectors; /* one a column; may be null */
    /* The larger of ‖AV − VΛ‖_F / ‖A‖_F and ‖VᵀV − I‖_F / √n. It is −1 if an entry or a value is not finite.
     */
    double *errors;
} jacobi_batch;

typedef struct jacobi_sweeper jacobi_sweeper;

struct jacobi_kernels {
    double coarse_rounding;
    ritz_status (*transfer)(device *d, const jacobi_matrix *m, const jacobi_transfer *t);
    ritz_status (*measure)(device *d, const jacobi_matrix *m, double unit, jacobi_row *rows);
    /* What rounds on one matrix need. `close` is due even if this fails, unless the sweeper is null. */
    ritz_status (*open)(device *d, const jacobi_matrix *m, jacobi_sweeper **sweeper);
    void (*close)(void *d, void *sweeper);
    /* In each round, every row of a pair's low block meets every row of its high one in a plain rotation. A
     * thorough pair then sweeps over all its rows until they rest. A pair that has turned is sorted by its
     * diagonal, and the rest of the matrix and the vectors follow. `pairs` lists the rounds one after the
     * other, on the host. */
    ritz_status (*rounds)(device *d, jacobi_sweeper *sweeper, const jacobi_partners *pairs, int count);
    ritz_status (*batch)(device *d, const jacobi_batch *batch);
};

#endif
