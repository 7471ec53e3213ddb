/* Matrices on the host. */
#ifndef RITZ_MATRIX_MATRIX_H
#define RITZ_MATRIX_MATRIX_H

#include "base/scalar.h"
#include "base/scope.h"

typedef enum { MATRIX_SPARSE, MATRIX_DENSE, MATRIX_CALLBACK } matrix_kind;

typedef struct ritz_matrix {
    matrix_kind kind;
    int64_t rows, columns;
    bool is_complex;          /* code that is compiled for real numbers sees each entry as two values */
    bool symmetric;           /* known to be so, bit for bit; both triangles are stored */
    const char *name;         /* the file or model, for messages; may be null */
    const ritz_label *labels; /* of each row; may be null */
    bool is_open_ended;       /* its file gives no size, so rows of zeros at the end may be missing */
    int printed_digits;       /* of every number in its file; 0 if they vary, or it was not text */
    int64_t *offsets;         /* sparse: CSR with ascending, distinct indices in each row */
    int32_t *indices;
    scalar *values;                              /* dense: row-major */
    ritz_apply_callback apply, apply_transposed; /* only a user's own callback has the second */
    void *user;
    ritz_memory callback_memory;
    const struct matrix_share *share;   /* null unless these are some rows of a larger matrix; see share.h */
    const struct ritz_matrix *coupling; /* of a shared matrix that is stored */
    const struct resident_matrix *borrowed; /* the arrays behind a callback that the library answers */
    struct row_summary *summary;            /* not null if the values are missing; see sparse/summary.h */
    const scalar *diagonal;                 /* of a row summary */
    int64_t borrowed_entries;
    scope owned; /* holds everything, this struct too, once the matrix is the user's */
} matrix;

typedef struct {
    int64_t first, end;
} row_range;

/* One row of a sparse or a dense matrix. */
typedef struct {
    int64_t count;
    const int32_t *indices; /* null if dense */
    const scalar *values;
} matrix_row;

/* The name of a matrix for a message. */
static inline const char *name_or(const matrix *a, const char *role)
{
    return a->name ? a->name : role;
}

static inline matrix_row matrix_row_at(const matrix *a, int64_t i)
{
    if (a->kind == MATRIX_DENSE)
        return (matrix_row){a->columns, NULL, a->values + i * a->columns};
    return (matrix_row){a->offsets[i + 1] - a->offsets[i], a->indices + a->offsets[i],
                        a->values + a->offsets[i]};
}

/* A borrowed matrix has them, although it is of the callback's kind. */
static inline bool matrix_has_entries(const matrix *a)
{
    return a->kind != MATRIX_CALLBACK || a->borrowed;
}

static inline int64_t row_column(matrix_row row, int64_t position)
{
    return row.indices ? row.indices[position] : position;
}

typedef struct {
    ritz_label label; /* first, for label_compare */
    int64_t row;
} labelled_row;

/* Null if the scope fails. */
labelled_row *labels_sorted(scope *s, int64_t order, const ritz_label *labels);
/* For qsort and bsearch: by node, then by direction. */
int label_compare(const void *left, const void *right);

ritz_status matrix_check_shape(int64_t rows, int64_t columns);

/* The caller fills the arrays. */
ritz_status matrix_create_sparse(scope *s, int64_t rows, int64_t columns, int64_t entries, matrix **a);
ritz_status matrix_create_dense(scope *s, int64_t rows, int64_t columns, matrix **a);
/* A null diagonal gives the identity. */
ritz_status matrix_create_diagonal(scope *s, int64_t order, const double *diagonal, matrix **a);

int64_t matrix_entries(const matrix *a);
bool matrix_same_pattern(const matrix *a, const matrix *b);
/* Where an entry stands among the values, or -1. */
int64_t matrix_position(const matrix *a, int64_t i, int64_t j);
scalar matrix_entry(const matrix *a, int64_t i, int64_t j);

/* Of a symmetric matrix, where it is real. */
static inline double matrix_diagonal(const matrix *a, int64_t i)
{
    return scalar_real(matrix_entry(a, i, i));
}

/* Writes all of a row, zeros too. */
void matrix_expand_row(const matrix *a, int64_t i, scalar *values);

/* Moves each row and column to its place in a new matrix, or drops it if that is -1. Null row places keep the
 * rows as they are. */
ritz_status matrix_renumber(scope *s, const matrix *a, int64_t rows, const int32_t *row_places,
                            int64_t columns, const int32_t *column_places, matrix **result);
/* 2^exponent · A, sharing the index arrays of A. */
ritz_status matrix_scale(scope *s, const matrix *a, int exponent, matrix **scaled);
/* A + D, as a sparse matrix. */
ritz_status matrix_add_diagonal(scope *s, const matrix *a, const double *diagonal, matrix **sum);
/* A + βB, as a sparse matrix. */
ritz_status matrix_add(scope *s, const matrix *a, scalar beta, const matrix *b, matrix **sum);

/* Names the first entry that is NaN or infinite. */
ritz_status matrix_check_finite(const matrix *a);
/* The same for the rows of a larger matrix, from `first_row` on. */
ritz_status matrix_check_finite_rows(const matrix *a, int64_t first_row);

#endif
