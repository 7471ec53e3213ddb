#include <lapacke.h>

#include "analysis/svd/triplets.h"
#include "backend/cpu/blas.h"
#include "backend/cpu/threads.h"
#include "base/arithmetic.h"
#include "base/memory.h"

enum { FORMED_COLUMNS = 256 };

/* The matrix, the long vectors, the short ones and LAPACK's work space. */
double triplets_dense_bytes(int64_t rows, int64_t columns)
{
    return sizeof(scalar) * (2 * (double)rows * (double)columns + 6 * pow((double)least(rows, columns), 2));
}

/* The matrix or its transpose, whichever is tall, from products with columns of the identity. */
static ritz_status form_tall(const rectangle *a, orientation op, const row_space *short_side, block tall)
{
    LOCAL_SCOPE(temporary);
    backend *b = short_side->backend;
    if (a->dense.data) {
        TRY(KERNEL(b, gather, op, a->dense, NULL, block_view(tall)));
        return block_add(ldexp(1, -a->exponent), tall, 0, tall);
    }
    const int chunk = (int)least(tall.width, FORMED_COLUMNS);
    const block units = block_create(&temporary, short_side, chunk),
                images = block_create(&temporary, tall.space, chunk);
    TRY(temporary.status);
    for (int first = 0; first < tall.width; first += chunk) {
        const int width = (int)least(chunk, tall.width - first);
        const view x = block_view(block_reshape(units, width));
        TRY(KERNEL(b, fill, 0, 0, x));
        TRY(KERNEL(b, fill, 0, 1, view_rows(x, first, width)));
        TRY(rectangle_multiply(a, op, block_reshape(units, width), block_reshape(images, width)));
        TRY(block_copy(block_reshape(images, width), block_columns(tall, first, width)));
    }
    return RITZ_OK;
}

static ritz_status fetch_tall(const rectangle *a, orientation op, block on_long, block on_short,
                              scalar *entries)
{
    LOCAL_SCOPE(temporary);
    backend *b = a->rows.backend;
    const int width = (int)on_short.space->global;
    const block tall = {on_long.space, backend_staging(b, &temporary, entries, on_long.space->global * width),
                        width, width};
    TRY(temporary.status);
    TRY(form_tall(a, op, on_short.space, tall));
    return tall.data == entries ? RITZ_OK : block_download(tall, entries);
}

/* LAPACK sees the wide transpose. Its Vᵀ is then the long vectors as columns, and its U the short ones as
 * rows. */
static ritz_status decompose(view tall, scalar *long_vectors, scalar *short_vectors)
{
    LOCAL_SCOPE(temporary);
    const lapack_int m = (lapack_int)tall.columns, n = (lapack_int)tall.rows;
    double *values = NEW(&temporary, double, m);
    TRY(temporary.status);
    WITH_BLAS_THREADS(8.0 * m * m * n);
    const lapack_int code = SCALAR_LAPACK(gesdd)(LAPACK_COL_MAJOR, 'S', m, n, tall.data, m, values,
                                                 short_vectors, m, long_vectors, m);
    if (code == LAPACK_WORK_MEMORY_ERROR)
        return FAIL(RITZ_NO_MEMORY, "out of memory for LAPACK's work space");
    return code == 0 ? RITZ_OK : FAIL(RITZ_LIBRARY_ERROR, "LAPACK's gesdd failed with code %d", (int)code);
}

ritz_status triplets_from_dense(const rectangle *a, bool smallest, singular_triplets *t)
{
    LOCAL_SCOPE(temporary);
    backend *b = a->rows.backend;
    const bool is_tall = a->rows.global >= a->columns.global;
    const block on_long = is_tall ? t->left : t->right, on_short = is_tall ? t->right : t->left;
    const int64_t m = on_long.space->global, n = on_short.space->global;
    if (4 * (double)n * (double)n > INT32_MAX / 2 || (double)m * (double)n > INT32_MAX)
        return FAIL(RITZ_BAD_INPUT,
                    "a whole decomposition takes up to 2^31 entries and 16,383 singular values");
    TRY(memory_require(triplets_dense_bytes(m, n), "a whole decomposition"));
    scalar *entries = NEW(&temporary, scalar, lapack_room(n, m)),
                          *long_vectors = NEW(&temporary, scalar, lapack_room(n, m)),
                                              *short_vectors = NEW(&temporary, scalar, lapack_room(n, n));
    int32_t *order = NEW(&temporary, int32_t, on_long.width);
    TRY(temporary.status);
    for (int c = 0; c < on_long.width; c++)
        order[c] = smallest ? (int32_t)n - 1 - c : c;
    TRY(fetch_tall(a, is_tall ? AS_IS : TRANSPOSED, on_long, on_short, entries));
    TRY(decompose(view_packed(entries, m, n), long_vectors, short_vectors));
    const int32_t *picks = backend_borrow(b, &temporary, order, on_long.width, sizeof *picks);
    const view u = view_packed(backend_borrow(b, &temporary, long_vectors, m * n, sizeof *entries), m, n);
    const view v = view_packed(backend_borrow(b, &temporary, short_vectors, n * n, sizeof *entries), n, n);
    TRY(temporary.status);
    TRY(KERNEL(b, gather, AS_IS, u, picks, block_view(on_long)));
    t->rounding = sqrt((double)n) * rectangle_noise(a);
    t->completeness = RITZ_COMPLETENESS_FULL;
    t->method = "dense";
    return KERNEL(b, gather, TRANSPOSED, v, picks, block_view(on_short));
}
