/* Is a square matrix symmetric, to the rounding of an export? */
#ifndef RITZ_MATRIX_SYMMETRY_H
#define RITZ_MATRIX_SYMMETRY_H

#include "matrix/matrix.h"

typedef enum { SYMMETRY_EXACT, SYMMETRY_ROUNDED, SYMMETRY_ONE_TRIANGLE, SYMMETRY_NONE } symmetry_kind;

typedef struct {
    symmetry_kind kind;
    int64_t row, column;       /* the first entry that differs from its mirror image by more than rounding */
    bool is_mirror_image;      /* exact, with stored zeros in the same places too */
    double value[2], image[2]; /* the parts of that entry, and of its mirror image */
} symmetry;

#define SYMMETRIC_WORD REAL_OR_COMPLEX("symmetric", "Hermitian")

symmetry symmetry_examine(const matrix *a);

/* "entry (i, j) is …, and (j, i) is …", for a message. */
typedef struct {
    char text[280];
} symmetry_words;

symmetry_words symmetry_describe(const symmetry *found);

/* For the rows of a matrix from `first_row` on. Over all rows of its own mirror image, these add up to 0. */
uint64_t symmetry_hash(const matrix *a, int64_t first_row);

/* Off the diagonal, weight · (A + Aᵀ): 1 mirrors a triangle, and ½ averages two. */
ritz_status symmetry_restore(scope *s, const matrix *a, double weight, matrix **restored);

#endif
