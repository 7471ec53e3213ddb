/* Kernels on blocks of vectors and on dense matrices. */
#ifndef RITZ_BACKEND_KERNELS_BLOCK_H
#define RITZ_BACKEND_KERNELS_BLOCK_H

#include "backend/kernels.h"

typedef enum { FROM_LEFT, FROM_RIGHT } side;

typedef enum {
    ENTRY_ABSOLUTE, /* y = |x| */
    ENTRY_PRODUCT   /* y = x y */
} entry_operation;

/* Packed symmetric matrices, of which only the lower triangles are read. The rest is as in jacobi_batch, but
 * for that the errors are estimates. */
typedef struct {
    int64_t count;
    int order;
    const scalar *matrices;
    double *values;
    scalar *vectors;
    double *errors;
} eigen_batch;

enum { LARGEST_REDUCED_BATCH = 512 };

struct block_kernels {
    /* vector */
    ritz_status (*fill)(device *d, scalar value, scalar diagonal, view y);
    /* Entry (i, j) of the real view is drawn at position (first_row + i) · columns + j. */
    ritz_status (*random)(device *d, uint64_t seed, int64_t first_row, double low, double high, view y);
    /* y = αx + βy. A zero β does not read y. */
    ritz_status (*add)(device *d, scalar alpha, view x, scalar beta, view y);
    /* y = x diag(alpha) + βy. Likewise, and x may be y. */
    ritz_status (*add_scaled_columns)(device *d, view x, const scalar *alpha, scalar beta, view y);
    ritz_status (*entrywise)(device *d, entry_operation operation, view x, view y);
    /* Column j of y is column picks[j] of op(x). Null picks take column j. */
    ritz_status (*gather)(device *d, orientation op, view x, const int32_t *picks, view y);
    ritz_status (*column_dots)(device *d, view x, view y, scalar *dots);

    /* dense: a symmetric or triangular matrix is read from its upper triangle */
    ritz_status (*gemm)(device *d, scalar alpha, orientation op_a, view a, orientation op_b, view b,
                        scalar beta, view c);
    /* y = A x for packed x and y, where A has both triangles. */
    ritz_status (*symmetric_product)(device *d, view a, view x, view y);
    /* c += α op(a) op(a)ᵀ */
    ritz_status (*syrk)(device *d, double alpha, orientation op, view a, view c);
    /* b ← op(u)⁻¹ b, or b op(u)⁻¹ */
    ritz_status (*trsm)(device *d, side from, orientation op, view u, view b);
    /* a = uᵀu, in place. The lower triangle may be overwritten. `definite` is on the host. */
    ritz_status (*cholesky)(device *d, view a, bool *definite);
    /* In place, with pivots picked within the rows, so that no row's scale misleads it. `singular` is on the
     * host. */
    ritz_status (*lu)(device *d, view a, int64_t *pivots, bool *singular);
    /* Each row of x is a right-hand side, and becomes its solution. */
    ritz_status (*lu_solve)(device *d, view lu, const int64_t *pivots, view x);
    /* Ascending values go to the host. With vectors, row i of `a` becomes the i-th of them. */
    ritz_status (*symmetric_eigen)(device *d, view a, bool with_vectors, double *values);
    /* Side by side, by way of tridiagonal matrices. A CPU has none, as each of its threads takes a matrix. */
    ritz_status (*symmetric_eigen_batch)(device *d, const eigen_batch *batch);
};

#endif
