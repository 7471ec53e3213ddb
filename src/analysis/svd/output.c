#include "analysis/svd/output.h"

#include "base/arithmetic.h"

ritz_status singular_signs(block x, scalar *signs)
{
    LOCAL_SCOPE(temporary);
    const int64_t k = x.width, p = x.space->local;
    scalar *v = NEW(&temporary, scalar, p * k);
    double *tops = NEW_ZEROS(&temporary, double, k);
    TRY(temporary.status);
    TRY(block_download(x, v));
    for (int64_t i = 0; i < p; i++)
        for (int64_t c = 0; c < k; c++)
            tops[c] = larger(tops[c], scalar_abs(v[i * k + c]));
    for (int64_t i = p - 1; i >= 0; i--)
        for (int64_t c = 0; c < k; c++)
            if (scalar_abs(v[i * k + c]) >= (1 - 1e-6) * tops[c])
                signs[c] = scalar_conj(scalar_sign(v[i * k + c]));
    return RITZ_OK;
}

ritz_status singular_deliver(block x, double *given, ritz_memory memory, scope *owned, const double **visible)
{
    scalar *array = given ? (scalar *)given : NEW(owned, scalar, x.space->local * x.width);
    TRY(owned->status);
    *visible = (const double *)array;
    if (given && memory == RITZ_DEVICE_MEMORY)
        return block_copy(x, (block){x.space, array, x.width, x.width});
    return block_download(x, array);
}
