#include "eigen/solvers/rayleigh_ritz.h"

#include <string.h>

#include "base/arithmetic.h"

enum { MOST_ATTEMPTS = 3 };

/* The upper triangles of XᵀKX and XᵀMX, on the host. */
static ritz_status project(const linear_operator *const ops[2], int chunk, block x, block kept_image,
                           scalar *const products[2])
{
    LOCAL_SCOPE(temporary);
    const block packed = block_create(&temporary, x.space, chunk),
                image = block_create(&temporary, x.space, chunk);
    scalar *part = NEW(&temporary, scalar, (int64_t)x.width * chunk);
    TRY(temporary.status);
    for (int first = 0; first < x.width; first += chunk) {
        const int width = (int)least(chunk, x.width - first);
        const block in = block_reshape(packed, width);
        TRY(block_copy(block_columns(x, first, width), in));
        for (int k = 0; k < 2; k++) {
            const block out = k == 0 && kept_image.data ? kept_image : block_reshape(image, width);
            if (ops[k])
                TRY(operator_apply(ops[k], in, out));
            TRY(block_inner(block_columns(x, 0, first + width), ops[k] ? out : in, part));
            for (int64_t i = 0; i < first + width; i++)
                memcpy(products[k] + i * x.width + first, part + i * width, (size_t)width * sizeof *part);
        }
    }
    return RITZ_OK;
}

/* Makes both symmetric, with a unit diagonal in the second. Returns whether all is finite. */
static bool normalize(int64_t p, double sign, scalar *const products[2], double *scale)
{
    bool finite = true;
    for (int64_t i = 0; i < p; i++)
        scale[i] = 1 / sqrt(scalar_real(products[1][i * p + i]));
    for (int k = 0; k < 2; k++) {
        for (int64_t i = 0; i < p; i++) {
            for (int64_t j = i; j < p; j++) {
                const scalar entry = (k == 0 ? sign : 1) * scale[i] * scale[j] * products[k][i * p + j];
                products[k][j * p + i] = scalar_conj(entry);
                products[k][i * p + j] = entry;
                finite &= isfinite(scalar_abs(entry));
            }
        }
    }
    return finite;
}

/* Leaves the rotation in the first product. A Gram matrix that is too near singular gets `lift` on its
 * diagonal. */
static ritz_status diagonalize(backend *b, int64_t p, double lift, scalar *const products[2], double *values,
                               bool *definite)
{
    LOCAL_SCOPE(temporary);
    const size_t bytes = (size_t)(p * p) * sizeof(scalar);
    const view h = view_create(b, &temporary, p, p), u = view_create(b, &temporary, p, p),
               c = view_create(b, &temporary, p, p);
    TRY(temporary.status);
    for (int64_t i = 0; i < p; i++)
        products[1][i * p + i] = 1 + lift;
    TRY(backend_upload(b, products[1], u.data, bytes));
    TRY(KERNEL(b, cholesky, u, definite));
    if (!*definite)
        return RITZ_OK;
    TRY(backend_upload(b, products[0], h.data, bytes));
    TRY(KERNEL(b, trsm, FROM_LEFT, TRANSPOSED, u, h));
    TRY(KERNEL(b, trsm, FROM_RIGHT, AS_IS, u, h));
    TRY(KERNEL(b, symmetric_eigen, h, true, values));
    TRY(KERNEL(b, gather, TRANSPOSED, h, NULL, c));
    TRY(KERNEL(b, trsm, FROM_LEFT, AS_IS, u, c));
    return backend_download(b, c.data, products[0], bytes);
}

ritz_status rayleigh_ritz_wide(const linear_operator *stiffness, const linear_operator *mass, double sign,
                               int chunk, block x, block image, double *values, bool *independent)
{
    LOCAL_SCOPE(temporary);
    const int64_t p = x.width;
    const linear_operator *const ops[2] = {stiffness, mass};
    scalar *const products[2] = {NEW(&temporary, scalar, p * p), NEW(&temporary, scalar, p * p)};
    double *scale = NEW(&temporary, double, p);
    TRY(temporary.status);
    *independent = false;
    for (int attempt = 0; attempt < MOST_ATTEMPTS && !*independent; attempt++) {
        TRY(project(ops, chunk, x, image, products));
        if (!normalize(p, sign, products, scale))
            return RITZ_OK;
        TRY(diagonalize(x.space->backend, p, 0, products, values, independent));
        bool rotates = *independent;
        if (!rotates) /* this rotation only improves the basis, for the next attempt */
            TRY(diagonalize(x.space->backend, p, 1e3 * DBL_EPSILON * (double)p, products, values, &rotates));
        if (!rotates)
            return RITZ_OK;
        for (int64_t e = 0; e < p * p; e++)
            products[0][e] *= scale[e / p];
        TRY(x.space->broadcast(x.space->group, (double *)products[0], SCALAR_PARTS * p * p));
        TRY(basis_rotate(&(basis){.storage = x, .size = x.width}, x.width, products[0], x.width));
        if (image.data)
            TRY(basis_rotate(&(basis){.storage = image, .size = x.width}, x.width, products[0], x.width));
    }
    for (int64_t i = 0; i < p; i++)
        values[i] *= sign;
    return x.space->broadcast(x.space->group, values, p);
}
