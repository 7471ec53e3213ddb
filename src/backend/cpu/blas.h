/* BLAS over `scalar`, for row-major arrays. */
#ifndef RITZ_BACKEND_CPU_BLAS_H
#define RITZ_BACKEND_CPU_BLAS_H

#include <cblas.h>

#include "backend/kernels.h"

/* It takes a complex factor by its address. */
#define BLAS_FACTOR(variable) REAL_OR_COMPLEX(variable, &(variable))

static inline enum CBLAS_TRANSPOSE blas_transposition(orientation op)
{
    return op == AS_IS ? CblasNoTrans : op == TRANSPOSED && SCALAR_PARTS == 2 ? CblasConjTrans : CblasTrans;
}

static inline int blas_leading(view v)
{
    return v.stride > 0 ? (int)v.stride : 1;
}

/* The room for a column-major array that LAPACK works on. Its rows reach zgemv as strided vectors, and
 * OpenBLAS 0.3.21 reads one stride past their end. */
static inline int64_t lapack_room(int64_t rows, int64_t columns)
{
    return rows * (columns + 1);
}

/* c = α op(a) op(b) + βc. Of a and b it takes only the places and the strides. */
static inline void blas_gemm(scalar alpha, orientation op_a, view a, orientation op_b, view b, int64_t depth,
                             scalar beta, view c)
{
    REAL_OR_COMPLEX(cblas_dgemm, cblas_zgemm)
    (CblasRowMajor, blas_transposition(op_a), blas_transposition(op_b), (int)c.rows, (int)c.columns,
     (int)depth, BLAS_FACTOR(alpha), a.data, blas_leading(a), b.data, blas_leading(b), BLAS_FACTOR(beta),
     c.data, blas_leading(c));
}

#endif
