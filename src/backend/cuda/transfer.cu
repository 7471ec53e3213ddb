#include "backend/cuda/cuda.cuh"
#include "backend/kernels/transfer.h"

static int count_devices()
{
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

static ritz_status allocate(device *, ritz_memory place, size_t bytes, void **memory)
{
    TRY(place == RITZ_HOST_MEMORY ? cudaMallocHost(memory, bytes) : cudaMalloc(memory, bytes));
    return RITZ_OK;
}

static void release(device *d, void *memory)
{
    cudaPointerAttributes about = {};
    cudaStreamSynchronize(d->stream);
    cudaPointerGetAttributes(&about, memory);
    if (about.type == cudaMemoryTypeHost)
        cudaFreeHost(memory);
    else
        cudaFree(memory);
}

static ritz_status copy(device *d, const void *from, void *to, size_t bytes)
{
    TRY(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, d->stream));
    return RITZ_OK;
}

const struct transfer_kernels cuda_transfer_kernels = {count_devices, allocate, release, copy};
