/* From entries in any order to CSR. */
#ifndef RITZ_MATRIX_ASSEMBLE_H
#define RITZ_MATRIX_ASSEMBLE_H

#include "matrix/matrix.h"

typedef struct {
    int64_t rows, columns, count;
    int32_t *row, *column; /* in range */
    scalar *value;
} triplets;

/* Each value is the factor that takes the conjugate of an off-diagonal entry to its mirror image. */
typedef enum { MIRROR_SKEW = -1, MIRROR_NONE = 0, MIRROR_SYMMETRIC = 1 } mirror_rule;

ritz_status triplets_create(scope *s, int64_t rows, int64_t columns, int64_t capacity, triplets *t);

static inline void triplets_add(triplets *t, int64_t row, int64_t column, scalar value)
{
    t->row[t->count] = (int32_t)row;
    t->column[t->count] = (int32_t)column;
    t->value[t->count++] = value;
}

/* Duplicates are summed in the order given, whatever the number of threads. */
ritz_status assemble(scope *s, const triplets *t, mirror_rule mirror, matrix **a);

/* Sorts each row of a CSR matrix and sums its duplicates, in place. */
ritz_status assemble_tidy_rows(matrix *a);

#endif
