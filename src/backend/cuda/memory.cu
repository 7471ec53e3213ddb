#include <string.h>

#include "backend/cuda/cuda.cuh"

static const size_t HALF_BYTES = 16 << 20, COPY_BYTES = 256 << 10, ALIGNMENT = 256;

ritz_status cuda_open_memory(device *d)
{
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, d->index};
    TRY(cudaMemPoolCreate(&d->pool, &properties));
    /* Freed memory stays with the context: mapping a gigabyte again takes longer than factorizing in it. */
    uint64_t kept = UINT64_MAX;
    TRY(cudaMemPoolSetAttribute(d->pool, cudaMemPoolAttrReleaseThreshold, &kept));
    TRY(cudaMallocHost(&d->stage.memory, STAGING_HALVES * HALF_BYTES));
    for (int half = 0; half < STAGING_HALVES; half++)
        TRY(cudaEventCreateWithFlags(&d->stage.finished[half], cudaEventDisableTiming));
    return RITZ_OK;
}

void cuda_close_memory(device *d)
{
    for (int half = 0; half < STAGING_HALVES; half++)
        if (d->stage.finished[half])
            cudaEventDestroy(d->stage.finished[half]);
    cudaFreeHost(d->stage.memory);
    if (d->pool)
        cudaMemPoolDestroy(d->pool);
}

static ritz_status pool_figure(device *d, cudaMemPoolAttr which, double *bytes)
{
    uint64_t figure = 0;
    TRY(cudaMemPoolGetAttribute(d->pool, which, &figure));
    *bytes = (double)figure;
    return RITZ_OK;
}

ritz_status cuda_available(device *d, double *bytes)
{
    size_t unused = 0, total = 0;
    double reserved = 0, used = 0;
    TRY(cudaMemGetInfo(&unused, &total));
    TRY(pool_figure(d, cudaMemPoolAttrReservedMemCurrent, &reserved));
    TRY(pool_figure(d, cudaMemPoolAttrUsedMemCurrent, &used));
    *bytes = fmin((double)unused + reserved, d->most_bytes) - used;
    return RITZ_OK;
}

ritz_status cuda_peak(device *d, double *bytes)
{
    return pool_figure(d, cudaMemPoolAttrUsedMemHigh, bytes);
}

/* What the pool has kept counts too. It can give that back only once the stream has reached the frees. */
static ritz_status keep_within_limit(device *d, double bytes)
{
    double reserved = 0, used = 0;
    TRY(pool_figure(d, cudaMemPoolAttrUsedMemCurrent, &used));
    if (used + bytes > d->most_bytes) {
        cuda_set_message("cuda:%d needs %.3g GB of memory, which is past the limit of %.3g GB", d->index,
                         (used + bytes) / 1e9, d->most_bytes / 1e9);
        return RITZ_NO_MEMORY;
    }
    TRY(pool_figure(d, cudaMemPoolAttrReservedMemCurrent, &reserved));
    if (reserved > d->most_bytes) {
        TRY(cudaStreamSynchronize(d->stream));
        TRY(cudaMemPoolTrimTo(d->pool, 0));
    }
    return RITZ_OK;
}

ritz_status cuda_allocate(device *d, size_t bytes, void **memory)
{
    if (isfinite(d->most_bytes))
        TRY(keep_within_limit(d, (double)bytes));
    const ritz_status status =
        cuda_check(cudaMallocFromPoolAsync(memory, bytes ? bytes : 1, d->pool, d->stream), __func__);
    if (status == RITZ_NO_MEMORY)
        cuda_set_message("cuda:%d is out of memory for an array of %.3g GB", d->index, (double)bytes / 1e9);
    return status;
}

void cuda_release(device *d, void *memory)
{
    if (memory)
        cudaFreeAsync(memory, d->stream);
}

/* One core copies slower than the bus carries. */
static void copy_on_host(char *to, const char *from, size_t bytes)
{
#pragma omp parallel for if (bytes > 4 * COPY_BYTES)
    for (size_t done = 0; done < bytes; done += COPY_BYTES)
        memcpy(to + done, from + done, bytes - done < COPY_BYTES ? bytes - done : COPY_BYTES);
}

static size_t next_piece(size_t bytes, size_t done)
{
    return bytes - done < HALF_BYTES ? bytes - done : HALF_BYTES;
}

static ritz_status reserve_staging(device *d, size_t bytes, char **memory)
{
    staging *s = &d->stage;
    if (s->used + bytes > HALF_BYTES) {
        TRY(cudaEventRecord(s->finished[s->half], d->stream));
        s->half = (s->half + 1) % STAGING_HALVES;
        s->used = 0;
        TRY(cudaEventSynchronize(s->finished[s->half]));
    }
    *memory = s->memory + s->half * HALF_BYTES + s->used;
    s->used += (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return RITZ_OK;
}

ritz_status cuda_upload(device *d, const void *host, void *memory, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += HALF_BYTES) {
        const size_t piece = next_piece(bytes, done);
        char *staged = nullptr;
        TRY(reserve_staging(d, piece, &staged));
        copy_on_host(staged, (const char *)host + done, piece);
        TRY(cudaMemcpyAsync((char *)memory + done, staged, piece, cudaMemcpyHostToDevice, d->stream));
    }
    return RITZ_OK;
}

/* Uploads still in the staging memory come earlier in the stream, so they have left it when a piece lands. */
static ritz_status request_piece(device *d, const char *memory, size_t bytes, size_t done)
{
    const size_t half = done / HALF_BYTES % STAGING_HALVES;
    TRY(cudaMemcpyAsync(d->stage.memory + half * HALF_BYTES, memory + done, next_piece(bytes, done),
                        cudaMemcpyDeviceToHost, d->stream));
    TRY(cudaEventRecord(d->stage.finished[half], d->stream));
    return RITZ_OK;
}

ritz_status cuda_download(device *d, const void *memory, void *host, size_t bytes)
{
    if (bytes == 0)
        return RITZ_OK;
    TRY(request_piece(d, (const char *)memory, bytes, 0));
    for (size_t done = 0; done < bytes; done += HALF_BYTES) {
        const size_t half = done / HALF_BYTES % STAGING_HALVES;
        if (done + HALF_BYTES < bytes)
            TRY(request_piece(d, (const char *)memory, bytes, done + HALF_BYTES));
        TRY(cudaEventSynchronize(d->stage.finished[half]));
        copy_on_host((char *)host + done, d->stage.memory + half * HALF_BYTES, next_piece(bytes, done));
    }
    d->stage.used = 0;
    return RITZ_OK;
}
