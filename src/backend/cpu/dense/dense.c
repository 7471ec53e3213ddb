/* LAPACK is column-major, so it sees the upper triangle of a row-major matrix as the lower one. */
#include <lapacke.h>
#include <omp.h>

#include "backend/cpu/blas.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/dense/narrow.h"
#include "backend/cpu/simd/simd.h"
#include "backend/cpu/threads.h"
#include "base/arithmetic.h"
#include "base/scope.h"

/* BLAS copies its operands into tiles, which a product this thin cannot pay for. */
enum {
    SMALL_PRODUCT = 1 << 18,
    THIN_COLUMNS = 32,
    THIN_ASPECT = 2,
    FLAT_ROWS = 8,
    FLAT_COLUMNS = 2048,
    FLAT_DEPTH = 8,
    DOUBLES_PER_LINE = 8
};

static int parts_for(view a, view b)
{
    return a.rows * a.columns * b.columns >= 16 * PARALLEL_WORK ? omp_get_max_threads() : 1;
}

/* c = αab + βc */
static ritz_status thin_combine(scalar alpha, view a, view b, scalar beta, view c)
{
    const int parts = parts_for(a, b);
    PARALLEL_FOR_IF(
        parts > 1, (int part = 0; part < parts; part++),
        simd_best()->thin_combine(alpha, row_part(a, part, parts), b, beta, row_part(c, part, parts)));
    return RITZ_OK;
}

/* The same where a row of c would leave most lanes empty. A complex entry of b becomes a real square of
 * order 2. */
static ritz_status narrow_combine(scalar alpha, view a, view b, double beta, view c)
{
    LOCAL_SCOPE(temporary);
    const int64_t width = SCALAR_PARTS * b.columns, pitch = round_up(SCALAR_PARTS * b.rows, MOST_LANES);
    double *rows = NEW_ZEROS(&temporary, double, width * pitch);
    TRY(temporary.status);
    for (int64_t j = 0; j < width; j++) {
        const scalar turn = j % SCALAR_PARTS == 0 ? 1 : scalar_of(0, 1);
        for (int64_t p = 0; p < b.rows; p++)
            ((scalar *)(rows + j * pitch))[p] = turn * scalar_conj(alpha * *view_at(b, p, j / SCALAR_PARTS));
    }
    cpu_narrow_combine(view_parts(a), (real_view){rows, width, pitch, pitch}, beta, view_parts(c));
    return RITZ_OK;
}

static view column_part(view v, int part, int parts)
{
    const int64_t first = v.columns * part / parts;
    return (view){v.data + first, v.rows, v.columns * (part + 1) / parts - first, v.stride};
}

/* c = αaᵀb + βc for tall a and b, or c = αabᵀ + βc for flat ones. */
static ritz_status thin_inner(scalar alpha, bool are_flat, view a, view b, scalar beta, view c)
{
    LOCAL_SCOPE(temporary);
    const int parts = are_flat ? parts_for(c, b) : parts_for(a, b);
    const int64_t size = c.rows * c.columns, pitch = round_up(size, DOUBLES_PER_LINE);
    const bool swaps = !are_flat && SCALAR_PARTS * b.columns <= NARROW_COLUMNS &&
                       a.columns > b.columns; /* to fill the lanes */
    scalar *partial = NEW(&temporary, scalar, (parts + 1) * pitch);
    TRY(temporary.status);
#pragma omp parallel if (parts > 1)
    {
#pragma omp for
        for (int part = 0; part < parts; part++) {
            if (are_flat)
                simd_best()->thin_dots(column_part(a, part, parts), column_part(b, part, parts),
                                       partial + part * pitch);
            else
                simd_best()->thin_inner(row_part(swaps ? b : a, part, parts),
                                        row_part(swaps ? a : b, part, parts), partial + part * pitch);
        }
#pragma omp for
        for (int64_t p = 0; p < size; p++)
            for (int part = 1; part < parts; part++)
                partial[p] += partial[part * pitch + p];
    }
    const view sum = {partial + (swaps ? pitch : 0), c.rows, c.columns, c.columns};
    for (int64_t p = 0; swaps && p < size; p++)
        sum.data[p] = scalar_conj(partial[p % c.columns * c.rows + p / c.columns]);
    return cpu_add(NULL, alpha, sum, beta, c);
}

/* c = αab + βc for flat b and c. A few rows of b at a time keep few streams open. */
static ritz_status flat_combine(scalar alpha, view a, view b, scalar beta, view c)
{
    const int strips = (int)(c.columns / FLAT_COLUMNS);
#pragma omp parallel for if (parts_for(a, b) > 1)
    for (int strip = 0; strip < strips; strip++) {
        const view from = column_part(b, strip, strips), to = column_part(c, strip, strips);
        for (int64_t p = 0; p < b.rows; p += FLAT_DEPTH)
            for (int64_t i = 0; i < c.rows; i += DOT_ROWS)
                simd_best()->thin_combine(
                    alpha, (view){view_at(a, i, p), DOT_ROWS, least(FLAT_DEPTH, b.rows - p), a.stride},
                    (view){view_at(from, p, 0), least(FLAT_DEPTH, b.rows - p), from.columns, from.stride},
                    p == 0 ? beta : 1, (view){view_at(to, i, 0), DOT_ROWS, to.columns, to.stride});
    }
    return RITZ_OK;
}

ritz_status cpu_gemm(device *d, scalar alpha, orientation op_a, view a, orientation op_b, view b, scalar beta,
                     view c)
{
    const bool is_narrow = op_b == AS_IS && SCALAR_PARTS * c.columns <= NARROW_COLUMNS;
    if (is_narrow && op_a == AS_IS && a.columns >= 4 * c.columns && a.rows >= DOT_ROWS &&
        scalar_imaginary(beta) == 0)
        return narrow_combine(alpha, a, b, scalar_real(beta), c);
    if (is_narrow && op_a == TRANSPOSED)
        return thin_inner(alpha, false, a, b, beta, c);
    if (op_a == AS_IS && op_b == AS_IS && a.rows * a.columns * c.columns <= SMALL_PRODUCT)
        return thin_combine(alpha, a, b, beta, c);
    if (op_a == TRANSPOSED && op_b == AS_IS && alpha == 1 && beta == 0 && c.stride == c.columns &&
        a.rows * a.columns * c.columns <= SMALL_PRODUCT) {
        simd_best()->thin_inner(a, b, c.data);
        return RITZ_OK;
    }
    if (op_b == AS_IS && (op_a != FLIPPED || SCALAR_PARTS == 1) && c.columns <= THIN_COLUMNS &&
        a.rows >= THIN_ASPECT * a.columns)
        return op_a == AS_IS ? thin_combine(alpha, a, b, beta, c) : thin_inner(alpha, false, a, b, beta, c);
    if (op_a == AS_IS && op_b != FLIPPED && c.rows % DOT_ROWS == 0 && c.rows <= FLAT_ROWS &&
        b.columns >= FLAT_COLUMNS && b.rows > 0)
        return op_b == AS_IS ? flat_combine(alpha, a, b, beta, c) : thin_inner(alpha, true, a, b, beta, c);
    const int64_t depth = op_a == AS_IS ? a.columns : a.rows;
    const bool shares_rows = threads_blas_is_narrow() && c.rows * c.columns * depth >= 64 * PARALLEL_WORK;
    const int parts = shares_rows ? (int)most(1, least(omp_get_max_threads(), c.rows / 16)) : 1;
#pragma omp parallel for if (parts > 1)
    for (int part = 0; part < parts; part++) {
        const int64_t first = c.rows * part / parts;
        const view own = {.data = a.data + first * (op_a == AS_IS ? a.stride : 1), .stride = a.stride};
        blas_gemm(alpha, op_a, own, op_b, b, depth, beta, row_part(c, part, parts));
    }
    return RITZ_OK;
}

ritz_status cpu_symmetric_product(device *d, view a, view x, view y)
{
    return SCALAR_PARTS == 1 && x.columns == 1
               ? cpu_real_symmetric_product(view_parts(a), view_parts(x).data, view_parts(y).data)
               : cpu_gemm(d, 1, AS_IS, a, AS_IS, x, 0, y);
}

ritz_status cpu_syrk(device *d, double alpha, orientation op, view a, view c)
{
    WITH_BLAS_THREADS((double)(a.rows * a.columns) * (double)c.rows);
    REAL_OR_COMPLEX(cblas_dsyrk, cblas_zherk)
    (CblasRowMajor, CblasUpper, blas_transposition(op), (int)c.rows, (int)(op == AS_IS ? a.columns : a.rows),
     alpha, a.data, blas_leading(a), 1, c.data, blas_leading(c));
    return RITZ_OK;
}

ritz_status cpu_trsm(device *d, side from, orientation op, view u, view b)
{
    WITH_BLAS_THREADS((double)(b.rows * b.columns) * (double)u.rows);
    const scalar one = 1;
    REAL_OR_COMPLEX(cblas_dtrsm, cblas_ztrsm)
    (CblasRowMajor, from == FROM_LEFT ? CblasLeft : CblasRight, CblasUpper, blas_transposition(op),
     CblasNonUnit, (int)b.rows, (int)b.columns, BLAS_FACTOR(one), u.data, blas_leading(u), b.data,
     blas_leading(b));
    return RITZ_OK;
}

ritz_status cpu_cholesky(device *d, view a, bool *definite)
{
    WITH_BLAS_THREADS(pow((double)a.rows, 3) / 3);
    *definite = SCALAR_LAPACK(potrf_work)(LAPACK_COL_MAJOR, 'L', (int)a.rows, a.data, blas_leading(a)) == 0;
    return RITZ_OK;
}

/* A row-major matrix is LAPACK's transpose. Its pivots are narrower than their room. */
ritz_status cpu_lu(device *d, view a, int64_t *pivots, bool *singular)
{
    WITH_BLAS_THREADS(pow((double)a.rows, 3));
    *singular = SCALAR_LAPACK(getrf_work)(LAPACK_COL_MAJOR, (int)a.rows, (int)a.rows, a.data, blas_leading(a),
                                          (lapack_int *)pivots) != 0;
    return RITZ_OK;
}

ritz_status cpu_lu_solve(device *d, view lu, const int64_t *pivots, view x)
{
    WITH_BLAS_THREADS(2 * (double)x.rows * pow((double)lu.rows, 2));
    const lapack_int info =
        SCALAR_LAPACK(getrs_work)(LAPACK_COL_MAJOR, 'T', (int)lu.rows, (int)x.rows, lu.data, blas_leading(lu),
                                  (const lapack_int *)pivots, x.data, blas_leading(x));
    return info == 0 ? RITZ_OK : FAIL(RITZ_LIBRARY_ERROR, "LAPACK's getrs failed with code %d", (int)info);
}
