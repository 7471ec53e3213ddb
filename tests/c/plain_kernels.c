/* The block kernels as plain loops, for any scalar. */
#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "backend/backend.h"
#include "base/random.h"

#define EACH(i, j, v)                                                                                        \
    for (int64_t i = 0; i < (v).rows; i++)                                                                   \
        for (int64_t j = 0; j < (v).columns; j++)

static scalar entry(orientation op, view v, int64_t i, int64_t j)
{
    return op == AS_IS ? *view_at(v, i, j) : conj(*view_at(v, j, i));
}

static void update(view y, int64_t i, int64_t j, scalar value, scalar beta)
{
    *view_at(y, i, j) = beta == 0 ? value : value + beta * *view_at(y, i, j);
}

static ritz_status copy(device *d, const void *from, void *to, size_t bytes)
{
    memcpy(to, from, bytes);
    return RITZ_OK;
}

static ritz_status draw(device *d, uint64_t seed, int64_t first_row, double low, double high, view y)
{
    EACH(i, j, y)
    {
        const uint64_t place = 2 * (uint64_t)(i * y.columns + j);
        update(y, i, j,
               low * (1 + I) +
                   (high - low) * (random_uniform(seed, place) + random_uniform(seed, place + 1) * I),
               0);
    }
    return RITZ_OK;
}

static ritz_status add(device *d, scalar alpha, view x, scalar beta, view y)
{
    EACH(i, j, y) update(y, i, j, alpha * *view_at(x, i, j), beta);
    return RITZ_OK;
}

static ritz_status gather(device *d, orientation op, view x, const int32_t *picks, view y)
{
    EACH(i, j, y) update(y, i, j, entry(op, x, i, picks ? picks[j] : j), 0);
    return RITZ_OK;
}

static ritz_status column_dots(device *d, view x, view y, scalar *dots)
{
    EACH(i, j, y) dots[j] = (i > 0 ? dots[j] : 0) + conj(*view_at(x, i, j)) * *view_at(y, i, j);
    return RITZ_OK;
}

static ritz_status gemm(device *d, scalar alpha, orientation op_a, view a, orientation op_b, view b,
                        scalar beta, view c)
{
    EACH(i, j, c)
    {
        scalar sum = 0;
        for (int64_t k = 0; k < (op_a == AS_IS ? a.columns : a.rows); k++)
            sum += entry(op_a, a, i, k) * entry(op_b, b, k, j);
        update(c, i, j, alpha * sum, beta);
    }
    return RITZ_OK;
}

static ritz_status symmetric_eigen(device *d, view a, bool with_vectors, double *values)
{
    return LAPACKE_zheev(LAPACK_COL_MAJOR, 'V', 'L', (int)a.rows, a.data, (int)a.stride, values) == 0
               ? RITZ_OK
               : RITZ_LIBRARY_ERROR;
}

static ritz_status fill(device *d, scalar value, scalar diagonal, view y)
{
    EACH(i, j, y) update(y, i, j, i == j ? diagonal : value, 0);
    return RITZ_OK;
}

static ritz_status add_scaled_columns(device *d, view x, const scalar *alpha, scalar beta, view y)
{
    EACH(i, j, y) update(y, i, j, alpha[j] * *view_at(x, i, j), beta);
    return RITZ_OK;
}

static ritz_status entrywise(device *d, entry_operation operation, view x, view y)
{
    EACH(i, j, y)
    update(y, i, j,
           operation == ENTRY_ABSOLUTE ? cabs(*view_at(x, i, j)) : *view_at(x, i, j) * *view_at(y, i, j), 0);
    return RITZ_OK;
}

static ritz_status cholesky(device *d, view a, bool *definite)
{
    *definite = LAPACKE_zpotrf(LAPACK_ROW_MAJOR, 'U', (int)a.rows, a.data, (int)a.stride) == 0;
    return RITZ_OK;
}

static ritz_status trsm(device *d, side from, orientation op, view u, view b)
{
    const scalar one = 1;
    cblas_ztrsm(CblasRowMajor, from == FROM_LEFT ? CblasLeft : CblasRight, CblasUpper,
                op == AS_IS ? CblasNoTrans : CblasConjTrans, CblasNonUnit, (int)b.rows, (int)b.columns, &one,
                u.data, (int)u.stride, b.data, (int)b.stride);
    return RITZ_OK;
}

static ritz_status available(device *d, double *bytes)
{
    *bytes = 1e9;
    return RITZ_OK;
}

static ritz_status synchronize(device *d)
{
    return RITZ_OK;
}

static const struct block_kernels block_kernels = {.fill = fill,
                                                   .random = draw,
                                                   .add = add,
                                                   .add_scaled_columns = add_scaled_columns,
                                                   .entrywise = entrywise,
                                                   .gather = gather,
                                                   .column_dots = column_dots,
                                                   .gemm = gemm,
                                                   .trsm = trsm,
                                                   .cholesky = cholesky,
                                                   .symmetric_eigen = symmetric_eigen};

const kernel_table cpu_kernels = {.is_host = true,
                                  .synchronize = synchronize,
                                  .available = available,
                                  .upload = copy,
                                  .download = copy,
                                  .block = &block_kernels};
