#include "vectors/block.h"

#include "base/arithmetic.h"

block block_create(scope *s, const row_space *space, int width)
{
    return (block){space, NEW_ON(space->backend, s, scalar, space->local * width), width, width};
}

int block_chunk_width(const row_space *space)
{
    const tuning *t = space->backend->tuning;
    const int64_t rows = space->global / (space->group ? space->group->size : 1); /* the same for all */
    return (int)least(t->widest_chunk, most(8, t->chunk_entries / most(rows, 1) / 8 * 8));
}

ritz_status block_random(uint64_t seed, double low, double high, block y)
{
    return KERNEL(y.space->backend, random, seed, y.space->offset, low, high, block_view(y));
}

ritz_status block_copy(block x, block y)
{
    return block_add(1, x, 0, y);
}

ritz_status block_add(scalar alpha, block x, scalar beta, block y)
{
    return KERNEL(y.space->backend, add, alpha, block_view(x), beta, block_view(y));
}

const scalar *scalars_from_real(scope *s, const double *numbers, int64_t count)
{
    if (SCALAR_PARTS == 1)
        return (const scalar *)numbers;
    scalar *widened = NEW(s, scalar, count);
    for (int64_t i = 0; widened && i < count; i++)
        widened[i] = numbers[i];
    return widened;
}

ritz_status block_add_scaled_columns(block x, const double *alpha, double beta, block y)
{
    LOCAL_SCOPE(temporary);
    const scalar *factors = scalars_from_real(&temporary, alpha, x.width);
    TRY(temporary.status);
    return block_add_turned_columns(x, factors, beta, y);
}

ritz_status block_add_turned_columns(block x, const scalar *alpha, double beta, block y)
{
    LOCAL_SCOPE(temporary);
    backend *b = y.space->backend;
    const scalar *factors = backend_borrow(b, &temporary, alpha, x.width, sizeof *alpha);
    TRY(temporary.status);
    return KERNEL(b, add_scaled_columns, block_view(x), factors, beta, block_view(y));
}

ritz_status block_entrywise(entry_operation operation, block x, block y)
{
    return KERNEL(y.space->backend, entrywise, operation, block_view(x), block_view(y));
}

ritz_status block_gather(block x, const int32_t *picks, block y)
{
    LOCAL_SCOPE(temporary);
    backend *b = y.space->backend;
    const int32_t *columns = backend_borrow(b, &temporary, picks, y.width, sizeof *picks);
    TRY(temporary.status);
    return KERNEL(b, gather, AS_IS, block_view(x), columns, block_view(y));
}

ritz_status block_combine(scalar alpha, block x, const scalar *c, scalar beta, block y)
{
    LOCAL_SCOPE(temporary);
    backend *b = y.space->backend;
    const scalar *coefficients = backend_borrow(b, &temporary, c, (int64_t)x.width * y.width, sizeof *c);
    TRY(temporary.status);
    return KERNEL(b, gemm, alpha, AS_IS, block_view(x), AS_IS, view_packed(coefficients, x.width, y.width),
                  beta, block_view(y));
}

static ritz_status sum_on_host(const row_space *space, const scalar *partial, scalar *host, int64_t count)
{
    if (partial != host)
        TRY(backend_download(space->backend, partial, host, (size_t)count * sizeof *host));
    return space->sum(space->group, (double *)host, SCALAR_PARTS * count);
}

ritz_status block_inner(block x, block y, scalar *c)
{
    LOCAL_SCOPE(temporary);
    backend *b = y.space->backend;
    const int64_t count = (int64_t)x.width * y.width;
    scalar *partial = backend_staging(b, &temporary, c, count);
    TRY(temporary.status);
    TRY(KERNEL(b, gemm, 1, TRANSPOSED, block_view(x), AS_IS, block_view(y), 0,
               view_packed(partial, x.width, y.width)));
    return sum_on_host(y.space, partial, c, count);
}

ritz_status block_dots(block x, block y, double *dots)
{
    LOCAL_SCOPE(temporary);
    backend *b = y.space->backend;
    scalar *sums = NEW(&temporary, scalar, x.width), *partial = backend_staging(b, &temporary, sums, x.width);
    TRY(temporary.status);
    TRY(KERNEL(b, column_dots, block_view(x), block_view(y), partial));
    TRY(sum_on_host(y.space, partial, sums, x.width));
    for (int c = 0; c < x.width; c++)
        dots[c] = scalar_real(sums[c]);
    return RITZ_OK;
}

ritz_status block_upload(const scalar *host, block y)
{
    return backend_upload(y.space->backend, host, y.data, (size_t)(y.space->local * y.width) * sizeof *host);
}

ritz_status block_upload_real(const double *host, block y)
{
    LOCAL_SCOPE(temporary);
    const scalar *widened = scalars_from_real(&temporary, host, y.space->local * y.width);
    TRY(temporary.status);
    return block_upload(widened, y);
}

ritz_status block_download(block x, scalar *host)
{
    return backend_download(x.space->backend, x.data, host,
                            (size_t)(x.space->local * x.width) * sizeof *host);
}
