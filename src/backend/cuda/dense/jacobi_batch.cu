/* One thread block solves one matrix of a batch, and checks its answer. */
#include "backend/cuda/dense/jacobi_small.cuh"

/* The same sum, or maximum, in every thread of the block. */
template <bool takes_largest> __device__ static double over_block(double value, double *shares)
{
    const auto join = [](double x, double y) { return takes_largest ? fmax(x, y) : x + y; };
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value = join(value, __shfl_xor_sync(FULL_WARP, value, distance));
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        shares[threadIdx.x / WARP] = value;
    __syncthreads();
    value = shares[0];
    for (unsigned warp = 1; warp < blockDim.x / WARP; warp++)
        value = join(value, shares[warp]);
    return value;
}

template <int SIDE> struct member_memory {
    union {
        small_matrix<double, SIDE> matrix;
        double vectors[SIDE][SIDE + 1]; /* sorted, once the sweeps are over */
    };
    small_order<SIDE> order;
    double shares[THREADS / WARP];
};

/* Infinite if any entry is not finite. */
template <int SIDE> __device__ static double largest_entry(const double *given, int n, double *shares)
{
    double largest = 0;
    for (int e = threadIdx.x; e < n * SIDE; e += small_shape<SIDE>::threads) {
        const double entry = e % SIDE <= e / SIDE ? given[e / SIDE * n + e % SIDE] : 0;
        largest = fmax(largest, isnan(entry) ? INFINITY : fabs(entry));
    }
    return over_block<true>(largest, shares);
}

/* Each thread takes part of one row of AV − VΛ and of VᵀV − I. The padding adds nothing to either. */
template <int SIDE>
__device__ static double error_of(member_memory<SIDE> &m, const double *given, int n, double unit)
{
    constexpr int parts = small_shape<SIDE>::parts, width = SIDE / parts;
    const int i = threadIdx.x / parts, first = threadIdx.x % parts;
    double missed[width] = {}, shared[width] = {}, norm = 0, residual = 0, overlap = 0;
#pragma unroll 4
    for (int k = 0; k < (i < n ? n : 0); k++) {
        const double entry = unit * given[k < i ? i * n + k : k * n + i], own = m.vectors[k][i];
        norm += entry * entry;
#pragma unroll
        for (int c = 0; c < width; c++) {
            missed[c] += entry * m.vectors[k][first + c * parts];
            shared[c] += own * m.vectors[k][first + c * parts];
        }
    }
#pragma unroll
    for (int c = 0; c < width; c++) {
        const int j = first + c * parts;
        missed[c] -= m.order.diagonal[m.order.origins[j]] * m.vectors[i][j];
        shared[c] -= i == j && i < n;
        residual += missed[c] * missed[c];
        overlap += shared[c] * shared[c];
    }
    norm = over_block<false>(norm, m.shares) / parts + DBL_MIN;
    residual = over_block<false>(residual, m.shares) / norm;
    overlap = over_block<false>(overlap, m.shares) / n;
    return sqrt(residual > overlap ? residual : overlap);
}

template <int SIDE>
__global__ static void __launch_bounds__(small_shape<SIDE>::threads, 512 / small_shape<SIDE>::threads)
    solve_members(jacobi_batch batch)
{
    __shared__ member_memory<SIDE> m;
    const int n = batch.order, own = threadIdx.x;
    const int64_t first_row = (int64_t)blockIdx.x * n;
    const double *given = batch.matrices + first_row * n;
    const double largest = largest_entry<SIDE>(given, n, m.shares), unit = unit_for(largest);
    if (isinf(largest)) {
        if (own == 0)
            batch.errors[blockIdx.x] = -1;
        return;
    }
    for (int e = own; e < SIDE * SIDE; e += small_shape<SIDE>::threads)
        if (const int i = e / SIDE, j = e % SIDE; j <= i)
            m.matrix.at(i, j) = i < n ? unit * given[i * n + j] : 0;
    __syncthreads();
    const jacobi_threshold threshold = {DBL_EPSILON, DBL_MIN};
    vector_part<double, SIDE> vectors;
    for (int sweeps = 0; sweeps < JACOBI_BATCH_SWEEPS && is_restless<ALL_ROWS>(m.matrix, threshold); sweeps++)
        small_sweep<ALL_ROWS>(m.matrix, vectors, threshold);
    m.order.sort(m.matrix, false, n);
#pragma unroll
    for (int c = 0; c < vectors.held; c++) {
        m.vectors[vectors.row()][m.order.ranks[vectors.column(c)]] = vectors.even[c];
        m.vectors[vectors.row()][m.order.ranks[vectors.column(c) + SIDE / 2]] = vectors.odd[c];
    }
    const double value = own < n ? m.order.diagonal[m.order.origins[own]] / unit : 0;
    const bool overflows = __syncthreads_or(isinf(value));
    const double error = error_of(m, given, n, unit);
    if (own == 0)
        batch.errors[blockIdx.x] = overflows ? -1 : error;
    if (own < n)
        batch.values[first_row + own] = value;
    for (int e = own; e < n * SIDE && batch.vectors; e += small_shape<SIDE>::threads)
        if (e % SIDE < n)
            batch.vectors[(first_row + e / SIDE) * n + e % SIDE] = m.vectors[e / SIDE][e % SIDE];
}

template <int SIDE> static ritz_status launch(device *d, const jacobi_batch *batch)
{
    if constexpr (SIDE < JACOBI_PAIR)
        if (batch->order > SIDE)
            return launch<2 * SIDE>(d, batch);
    solve_members<SIDE><<<(unsigned)batch->count, small_shape<SIDE>::threads, 0, d->stream>>>(*batch);
    return LAUNCHED();
}

ritz_status cuda_jacobi_batch(device *d, const jacobi_batch *batch)
{
    return launch<8>(d, batch);
}
