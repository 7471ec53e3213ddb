/* Prefix sums and a stable sort, by CUB. */
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "backend/cuda/sparse/algebra.cuh"

ritz_status cuda_set_bytes(device *d, void *memory, int byte, size_t count)
{
    TRY(cudaMemsetAsync(memory, byte, count, d->stream));
    return RITZ_OK;
}

ritz_status cuda_lengths_to_offsets(device *d, int64_t count, int64_t *offsets, int64_t *total)
{
    workspace scratch{d};
    size_t bytes = 0;
    TRY(cuda_set_bytes(d, offsets + count, 0, sizeof *offsets));
    TRY(cub::DeviceScan::ExclusiveSum(nullptr, bytes, offsets, offsets, count + 1, d->stream));
    TRY(cuda_allocate(d, bytes, &scratch.memory));
    TRY(cub::DeviceScan::ExclusiveSum(scratch.memory, bytes, offsets, offsets, count + 1, d->stream));
    return cuda_download(d, offsets + count, total, sizeof *total);
}

__global__ static void number(int64_t count, int64_t *positions)
{
    for (int64_t p = thread_index(); p < count; p += thread_count())
        positions[p] = p;
}

__global__ static void find_starts(int64_t count, const int32_t *sorted, int64_t groups, int64_t *offsets)
{
    for (int64_t g = thread_index(); g <= groups; g += thread_count())
        offsets[g] = index_search(sorted, 0, count, g);
}

ritz_status cuda_group(device *d, int64_t count, const int32_t *keys, int64_t groups, int64_t *offsets,
                       int64_t *positions)
{
    workspace sorted{d}, numbers{d}, scratch{d};
    TRY(cuda_allocate(d, count * sizeof *keys, &sorted.memory));
    TRY(cuda_allocate(d, count * sizeof *positions, &numbers.memory));
    number<<<blocks_for(d, count), THREADS, 0, d->stream>>>(count, (int64_t *)numbers.memory);
    int bits = 1;
    while (((int64_t)1 << bits) < groups)
        bits++;
    size_t bytes = 0;
    const auto sort = [&] {
        return cub::DeviceRadixSort::SortPairs(scratch.memory, bytes, (const uint32_t *)keys,
                                               (uint32_t *)sorted.memory, (const int64_t *)numbers.memory,
                                               positions, count, 0, bits, d->stream);
    };
    TRY(sort());
    TRY(cuda_allocate(d, bytes, &scratch.memory));
    TRY(sort());
    find_starts<<<blocks_for(d, groups + 1), THREADS, 0, d->stream>>>(count, (const int32_t *)sorted.memory,
                                                                      groups, offsets);
    return LAUNCHED();
}
