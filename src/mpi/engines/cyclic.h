/* A square matrix in ScaLAPACK's block-cyclic layout, on a grid of all ranks. */
#ifndef RITZ_MPI_ENGINES_CYCLIC_H
#define RITZ_MPI_ENGINES_CYCLIC_H

#include "mpi/spread.h"

typedef struct {
    ranks *ranks;
    int order, block;
    int height, width, row,
        column;                    /* of the grid, and this rank's place in it. Ranks count along its rows. */
    int local_rows, local_columns; /* of this rank's array, which is column-major */
} cyclic_layout;

cyclic_layout cyclic_layout_of(const matrix *a);
/* From a shared Hermitian matrix. */
ritz_status cyclic_deal(const cyclic_layout *g, const matrix *a, scalar *local);
/* The first `count` columns, in the rows that this rank has of `model`. `spare` is as large as `local`. */
ritz_status cyclic_collect(const cyclic_layout *g, const matrix *model, int64_t count, const scalar *local,
                           scalar *spare, scalar *rows);

#endif
