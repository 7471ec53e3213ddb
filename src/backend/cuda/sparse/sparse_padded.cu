/* Slices, diagonals and CSC: a thread takes one row, and neighbouring threads read neighbouring values. */
#include "backend/cuda/sparse/sparse.cuh"

enum { BATCH = 4 }; /* loads that a thread has in flight together */

template <typename V, typename T, typename I> __global__ static void slices(slice_layout a, update<T> u)
{
    const int64_t position = own_item();
    const int j = own_column();
    if (position >= u.csr.rows || j >= u.width)
        return;
    const int64_t slice = (uint64_t)position / DEVICE_SLICE, first = __ldg(a.offsets + slice);
    const int steps = (int)(__ldg(a.offsets + slice + 1) - first);
    const int64_t row = a.order ? __ldg(a.order + position) : position;
    const int64_t place = first * DEVICE_SLICE + (uint64_t)position % DEVICE_SLICE;
    const V *values = (const V *)a.values + place;
    const I *indices = (const I *)a.indices + place;
    const T *x = u.x + j + (sizeof(I) == sizeof(int16_t) ? row * u.width : 0);
    T sum = 0;
    for (int step = 0; step < steps;
         step += BATCH, values += BATCH * DEVICE_SLICE, indices += BATCH * DEVICE_SLICE) {
        V value[BATCH] = {};
        int index[BATCH] = {};
        T factor[BATCH] = {};
#pragma unroll
        for (int k = 0; k < BATCH; k++) {
            if (step + k < steps) {
                index[k] = __ldcs(indices + k * DEVICE_SLICE);
                value[k] = __ldcs(values + k * DEVICE_SLICE);
            }
        }
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            if (step + k < steps)
                factor[k] = __ldg(x + (int64_t)index[k] * u.width);
#pragma unroll
        for (int k = 0; k < BATCH; k++)
            sum += value[k] * factor[k];
    }
    finish_padded<V>(u, row, j, pack<T, 1>{sum});
}

template <typename V, typename T>
static ritz_status multiply_slices(device *d, const sparse_layout *a, update<T> u)
{
    const column_launch launch = launch_by_columns(a->csr.rows, u.width);
    const auto kernel = a->slices.narrow ? slices<V, T, int16_t> : slices<V, T, int32_t>;
    kernel<<<launch.blocks, launch.threads, 0, d->stream>>>(a->slices, u);
    return LAUNCHED();
}

ritz_status cuda_multiply_slices(device *d, const sparse_layout *a, const recurrence *r)
{
    return IN_PRECISION(multiply_slices, d, a, r);
}

/* A mirrored value was read a little earlier by the row above, so it comes from the cache. Places off the
 * matrix's edge are read at the nearest place on it: a branch would keep the loads from overlapping. */
template <typename V, typename T, bool mirrored, bool wide>
__global__ static void diagonals(diagonal_layout a, update<T> u)
{
    if (!wide)
        u.width = 1;
    const int j = wide ? own_column() : 0;
    if (own_item() >= u.csr.rows || j >= u.width)
        return;
    const int row = (int)own_item(), room = (int)u.csr.columns - 1 - row, count = (int)a.count;
    const V *values = (const V *)a.values, *own = values + diagonal_place(&a, row, 0);
    const T *x = u.x + j;
    T sum = 0;
#pragma unroll(mirrored ? 1 : BATCH)
    for (int k = 0; k < count; k++) {
        const int distance = __ldg(a.distances + k);
        const int column = row + (mirrored ? min(distance, room) : max(-row, min(distance, room)));
        const V *at = own + (int64_t)k * DIAGONAL_TILE;
        sum += (mirrored ? __ldg(at) : __ldcs(at)) * __ldg(x + (int64_t)column * u.width);
        if (mirrored) {
            const int above = max(row - distance, 0);
            const V value = __ldg(values + diagonal_place(&a, above, k));
            sum += (distance > 0 && distance <= row ? value : 0) * __ldg(x + (int64_t)above * u.width);
        }
    }
    finish_padded<V>(u, row, j, pack<T, 1>{sum});
}

template <typename V, typename T>
static ritz_status multiply_diagonals(device *d, const sparse_layout *a, update<T> u)
{
    const column_launch launch = launch_by_columns(a->csr.rows, u.width);
    const bool mirrored = a->diagonals.mirrored;
    const auto kernel = u.width > 1
                            ? (mirrored ? diagonals<V, T, true, true> : diagonals<V, T, false, true>)
                            : (mirrored ? diagonals<V, T, true, false> : diagonals<V, T, false, false>);
    kernel<<<launch.blocks, launch.threads, 0, d->stream>>>(a->diagonals, u);
    return LAUNCHED();
}

ritz_status cuda_multiply_diagonals(device *d, const sparse_layout *a, const recurrence *r)
{
    return IN_PRECISION(multiply_diagonals, d, a, r);
}

template <typename V, typename T>
__global__ static void scatter_terms(column_layout a, update<T> u, int j, T *terms)
{
    const int64_t column = own_item();
    if (column >= a.transposed.rows)
        return;
    const T factor = u.x[column * u.width + j];
    for (int64_t q = a.transposed.offsets[column] + threadIdx.x; q < a.transposed.offsets[column + 1];
         q += blockDim.x)
        terms[__ldcs(a.places + q)] = __ldcs((const V *)a.values + q) * factor;
}

template <typename T> __global__ static void sum_terms(update<T> u, int j, const T *terms)
{
    const int64_t row = own_item();
    T sum = 0;
    if (row < u.csr.rows)
        for (int64_t p = u.csr.offsets[row] + threadIdx.x; p < u.csr.offsets[row + 1]; p += blockDim.x)
            sum += terms[p];
    for (int distance = blockDim.x / 2; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(FULL_WARP, sum, distance);
    if (row < u.csr.rows && threadIdx.x == 0)
        finish(u, row, j, pack<T, 1>{sum});
}

template <typename V, typename T>
static ritz_status multiply_columns(device *d, const sparse_layout *a, update<T> u)
{
    const csr_view *c = &a->csr;
    const column_launch down = launch_by_columns(c->columns, lanes_for(c->entries / c->columns, WARP)),
                        across = launch_by_columns(c->rows, lanes_for(c->entries / c->rows, WARP));
    workspace terms = {d};
    TRY(cuda_allocate(d, c->entries * sizeof(T), &terms.memory));
    for (int j = 0; j < u.width; j++) {
        scatter_terms<V><<<down.blocks, down.threads, 0, d->stream>>>(a->columns, u, j, (T *)terms.memory);
        sum_terms<<<across.blocks, across.threads, 0, d->stream>>>(u, j, (const T *)terms.memory);
    }
    return LAUNCHED();
}

ritz_status cuda_multiply_columns(device *d, const sparse_layout *a, const recurrence *r)
{
    return IN_PRECISION(multiply_columns, d, a, r);
}
