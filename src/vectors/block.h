/* Blocks: n × width vectors on a backend, row-major. Coefficients are small matrices on the host. */
#ifndef RITZ_VECTORS_BLOCK_H
#define RITZ_VECTORS_BLOCK_H

#include "vectors/row_space.h"

/* A handle, passed by value. It is packed if its stride is its width, and operators take only those. */
typedef struct {
    const row_space *space;
    scalar *data;
    int width, stride;
} block;

/* Packed. Fails like NEW. */
block block_create(scope *s, const row_space *space, int width);

static inline view block_view(block x)
{
    return (view){x.data, x.space->local, x.width, x.stride};
}

static inline block block_columns(block x, int first, int count)
{
    return (block){x.space, x.data + first, count, x.stride};
}

/* The storage of a packed block as a packed block of another width. The contents are lost. */
static inline block block_reshape(block x, int width)
{
    return (block){x.space, x.data, width, width};
}

static inline void block_swap(block *x, block *y)
{
    const block held = *x;
    *x = *y;
    *y = held;
}

/* How many vectors to take at a time from a wide block: enough for full speed, in bounded memory. */
int block_chunk_width(const row_space *space);

ritz_status block_random(uint64_t seed, double low, double high, block y);
ritz_status block_copy(block x, block y);
/* y = αx + βy */
ritz_status block_add(scalar alpha, block x, scalar beta, block y);
/* y = x diag(alpha) + βy */
ritz_status block_add_scaled_columns(block x, const double *alpha, double beta, block y);
/* The same with factors that may have a phase. */
ritz_status block_add_turned_columns(block x, const scalar *alpha, double beta, block y);
ritz_status block_entrywise(entry_operation operation, block x, block y);
/* Column j of y is column picks[j] of x. */
ritz_status block_gather(block x, const int32_t *picks, block y);
/* y = α x c + βy, with c packed */
ritz_status block_combine(scalar alpha, block x, const scalar *c, scalar beta, block y);
/* c = xᵀy, packed */
ritz_status block_inner(block x, block y, scalar *c);
/* The real part of the diagonal of xᵀy. */
ritz_status block_dots(block x, block y, double *dots);

/* Real numbers on the host as scalars; the array itself if they are. Fails like NEW. */
const scalar *scalars_from_real(scope *s, const double *numbers, int64_t count);

/* Between a packed block and its local rows on the host. */
ritz_status block_upload(const scalar *host, block y);
ritz_status block_upload_real(const double *host, block y);
ritz_status block_download(block x, scalar *host);

#endif
