/* Many symmetric matrices side by side. A thread block reduces one to tridiagonal form, and one thread then
 * runs the QL iteration and lists its rotations. Those are applied by a thread for each row, and the
 * reflectors by a warp for each vector. */
#include <float.h>

#include <algorithm>

#include "backend/cuda/cuda.cuh"
#include "backend/steps/batch_reduce.h"

enum {
    MOST_THREADS = 1024,
    SWEEPS_A_VALUE = 6,
    CHECK_PROBES = 4,
    CHECK_SEED = 12,
    LARGEST_OF_FULL_WARPS = 192
};

/* What passes from one kernel to the next. A matrix is scaled so that its largest entry lies near 1. */
struct stages {
    int n;
    scalar *reflectors;   /* in rows, with τ on the diagonal */
    double *tridiagonals; /* the diagonal, and then the entries below it */
    int *exponents, *ranks;
    double2 *rotations;
    int2 *sweeps;         /* each from its last row up to its first; a zero ends them */
    double *real_vectors; /* one a row */

    __host__ __device__ int64_t rotation_room() const
    {
        return 3 * n * (n + 8) / 2;
    }
    __host__ __device__ int64_t sweep_room() const
    {
        return SWEEPS_A_VALUE * n + 32;
    }
};

extern __shared__ __align__(16) char shared_room[];

/* The same in every thread. */
template <bool takes_largest = false> __device__ static double over_block(double value)
{
    __shared__ double shares[MOST_THREADS / WARP];
    value = takes_largest ? subgroup_greatest(value) : subgroup_sum(value);
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        shares[threadIdx.x / WARP] = value;
    __syncthreads();
    value = threadIdx.x % WARP < blockDim.x / WARP ? shares[threadIdx.x % WARP] : 0;
    return takes_largest ? subgroup_greatest(value) : subgroup_sum(value);
}

/* Both triangles. One that is not finite becomes zeros, and gets its error. */
__device__ static void load_member(const eigen_batch &batch, const stages &s, scalar *w)
{
    const int n = s.n;
    const scalar *a = batch.matrices + (int64_t)blockIdx.x * n * n;
    double largest = 0;
    for (int e = threadIdx.x; e < n * n; e += blockDim.x) {
        const double size = e % n <= e / n ? scalar_abs_bound(lower_entry(a, n, e / n, e % n)) : 0;
        largest = fmax(largest, isnan(size) ? INFINITY : size);
    }
    largest = over_block<true>(largest);
    const int exponent = isfinite(largest) && largest > 0 ? ilogb(largest) : 0;
    for (int e = threadIdx.x; e < n * n; e += blockDim.x)
        w[e] = isfinite(largest) ? scalar_ldexp(lower_entry(a, n, e / n, e % n), -exponent) : scalar_of(0, 0);
    if (threadIdx.x == 0) {
        s.exponents[blockIdx.x] = exponent;
        batch.errors[blockIdx.x] = isfinite(largest) ? 0 : -1;
    }
}

/* Takes v pᴴ + p vᴴ off the rows and columns from `first` on, and returns this thread's entry of their
 * product with `next`. */
__device__ static scalar update_and_multiply(scalar *w, int n, int first, const scalar *v, const scalar *p,
                                             const scalar *next, scalar *partial)
{
    const int own = threadIdx.x, width = (n - first + WARP - 1) / WARP * WARP, groups = blockDim.x / width,
              j = first + own % width;
    scalar sum = 0;
    if (own / width < groups && j < n) {
        const scalar v_j = scalar_conj(v[j]), p_j = scalar_conj(p[j]);
#pragma unroll 4
        for (int i = first + own / width; i < n; i += groups) {
            const scalar entry = w[i * n + j] - v[i] * p_j - p[i] * v_j;
            w[i * n + j] = entry;
            sum += scalar_conj(entry) * next[i];
        }
    }
    partial[own] = sum;
    __syncthreads();
    for (int group = 1; group < groups && own < width; group++)
        sum += partial[group * width + own];
    return sum;
}

__global__ static void __launch_bounds__(MOST_THREADS)
    reduce_members(eigen_batch batch, stages s, bool is_in_shared)
{
    __shared__ scalar leading;
    const int n = s.n, own = threadIdx.x;
    scalar *v = (scalar *)shared_room, *p = v + n, *next = p + n, *partial = next + n;
    scalar *reflectors = s.reflectors + (int64_t)blockIdx.x * n * n,
           *w = is_in_shared ? partial + blockDim.x : reflectors;
    double *diagonal = s.tridiagonals + (int64_t)blockIdx.x * 2 * n;
    load_member(batch, s, w);
    if (own < n)
        v[own] = p[own] = 0;
    for (int k = 0; k < n; k++) {
        __syncthreads();
        const int j = k + own;
        const scalar entry =
            j < n ? scalar_conj(w[k * n + j] - v[k] * scalar_conj(p[j]) - p[k] * scalar_conj(v[j]))
                  : scalar_of(0, 0);
        if (own == 1)
            leading = entry;
        const double squares = over_block(own > 0 ? scalar_abs_squared(entry) : 0);
        const double beta = squares < 1e-280 ? 0 : -copysign(sqrt(squares), scalar_real(leading));
        const scalar tau = beta == 0 ? scalar_of(0, 0) : (beta - leading) / beta;
        if (j < n)
            reflectors[k * n + j] = next[j] = own == 0 || beta == 0 ? tau
                                              : own == 1            ? scalar_of(1, 0)
                                                                    : entry / (leading - beta);
        if (own == 0) {
            diagonal[k] = scalar_real(entry);
            diagonal[n + k] = beta;
        }
        if (k + 1 == n)
            break;
        __syncthreads();
        const scalar product = update_and_multiply(w, n, k + 1, v, p, next, partial);
        const double along = over_block(j + 1 < n ? scalar_real(scalar_conj(product) * next[j + 1]) : 0) *
                             scalar_abs_squared(tau) / 2;
        if (j + 1 < n) {
            v[j + 1] = next[j + 1];
            p[j + 1] = tau * product - along * next[j + 1];
        }
    }
}

/* One implicit QL step on the rows first … last, with Wilkinson's shift. */
__device__ static void sweep(double *d, double *e, int first, int last, double2 *rotations)
{
    const double slope = (d[first + 1] - d[first]) / (2 * e[first]);
    double g = d[last] - d[first] + e[first] / (slope + copysign(sqrt(slope * slope + 1), slope));
    double sine = 1, cosine = 1, p = 0, below = d[last];
    for (int i = last - 1; i >= first; i--) {
        const double f = sine * e[i], b = cosine * e[i], own = d[i], squared = f * f + g * g,
                     inverse = rsqrt(fmax(squared, 1e-300));
        e[i + 1] = squared * inverse;
        sine = squared > 1e-300 ? f * inverse : 0;
        cosine = squared > 1e-300 ? g * inverse : 1;
        const double r = (own - (below - p)) * sine + 2 * cosine * b;
        d[i + 1] = below - p + sine * r;
        p = sine * r;
        g = cosine * r - b;
        below = own;
        if (rotations)
            *rotations++ = make_double2(cosine, sine);
    }
    d[first] -= p;
    e[first] = g;
    e[last] = 0;
}

/* Where the block that starts at `first` ends. */
__device__ static int find_split(const double *d, const double *e, int first, int n)
{
    for (int base = first; base < n; base += WARP) {
        const int i = base + threadIdx.x;
        const unsigned splits = __ballot_sync(
            FULL_WARP, i >= n - 1 || fabs(e[i]) <= DBL_EPSILON / 4 * (0.25 + fabs(d[i]) + fabs(d[i + 1])));
        if (splits)
            return base + __ffs(splits) - 1;
    }
    return n - 1;
}

/* A block is one warp. A matrix that runs out of room is left as it is, for the check to refuse. */
__global__ static void diagonalize_members(eigen_batch batch, stages s)
{
    const int n = s.n;
    double *d = (double *)shared_room, *e = d + n;
    for (int i = threadIdx.x; i < 2 * n; i += WARP)
        d[i] = s.tridiagonals[(int64_t)blockIdx.x * 2 * n + i];
    __syncwarp();
    int2 *sweeps = s.sweeps + blockIdx.x * s.sweep_room();
    int made = 0, listed = 0, first = 0;
    while (first < n && made + 1 < s.sweep_room() && listed + n <= s.rotation_room()) {
        const int last = find_split(d, e, first, n);
        __syncwarp();
        if (threadIdx.x == 0 && last > first) {
            sweep(d, e, first, last,
                  batch.vectors ? s.rotations + blockIdx.x * s.rotation_room() + listed : nullptr);
            sweeps[made] = make_int2(last, first);
        }
        __syncwarp();
        made += last > first;
        listed += last - first;
        first += last == first;
    }
    if (threadIdx.x == 0) {
        sweeps[made] = make_int2(0, 0);
        batch.errors[blockIdx.x] = first < n ? -1 : batch.errors[blockIdx.x];
    }
    for (int j = threadIdx.x; j < n; j += WARP) {
        int rank = 0;
        for (int i = 0; i < n; i++)
            rank += d[i] < d[j] || (d[i] == d[j] && i < j);
        s.ranks[(int64_t)blockIdx.x * n + j] = rank;
        batch.values[(int64_t)blockIdx.x * n + rank] = ldexp(d[j], s.exponents[blockIdx.x]);
    }
}

/* Each thread turns one row of the identity. */
__global__ static void rotate_rows(stages s, int blocks_a_member)
{
    const int64_t member = blockIdx.x / blocks_a_member;
    const int n = s.n, lanes = blockDim.x, row = blockIdx.x % blocks_a_member * lanes + threadIdx.x;
    double *z = (double *)shared_room + threadIdx.x;
    const double2 *__restrict__ rotations = s.rotations + member * s.rotation_room();
    for (int j = 0; j < n; j++)
        z[j * lanes] = j == row;
    for (int made = 0; made < s.sweep_room(); made++) {
        const int2 rows = s.sweeps[member * s.sweep_room() + made];
        if (rows.x == 0)
            break;
        double carried = z[rows.x * lanes];
        for (int top = rows.x - 1; top >= rows.y; top -= 8) {
            double2 turns[8];
            double entries[8];
#pragma unroll
            for (int k = 0; k < 8; k++) {
                turns[k] = __ldg(rotations + min(k, top - rows.y));
                entries[k] = z[max(top - k, rows.y) * lanes];
            }
#pragma unroll
            for (int k = 0; k < 8; k++) {
                if (top - k >= rows.y) {
                    z[(top - k + 1) * lanes] = turns[k].y * entries[k] + turns[k].x * carried;
                    carried = turns[k].x * entries[k] - turns[k].y * carried;
                }
            }
            rotations += min(8, top - rows.y + 1);
        }
        z[rows.y * lanes] = carried;
    }
    for (int j = 0; j < n && row < n; j++)
        s.real_vectors[(member * n + s.ranks[member * n + j]) * n + row] = z[j * lanes];
}

/* A warp holds one vector in its registers. The phase is that of a matrix solved alone. */
template <int HELD> __global__ static void restore_vectors(eigen_batch batch, stages s)
{
    const int64_t vector = thread_index() / WARP, member = vector / s.n;
    const int n = s.n, lane = threadIdx.x % WARP;
    if (member >= batch.count)
        return;
    scalar x[HELD], v[HELD], sum = 0;
#pragma unroll
    for (int h = 0; h < HELD; h++)
        x[h] = h * WARP + lane < n ? s.real_vectors[vector * n + h * WARP + lane] : 0;
    for (int k = n - 2; k >= 0; k--) {
        const scalar *reflector = s.reflectors + (member * n + k) * n;
        scalar along = 0;
#pragma unroll
        for (int h = 0; h < HELD; h++) {
            v[h] = h * WARP + lane > k && h * WARP + lane < n ? reflector[h * WARP + lane] : scalar_of(0, 0);
            along += scalar_conj(v[h]) * x[h];
        }
        along = reflector[k] * sum_over_warp(along);
#pragma unroll
        for (int h = 0; h < HELD; h++)
            x[h] -= along * v[h];
    }
#pragma unroll
    for (int h = 0; h < HELD; h++)
        sum += random_sign_weight(h * WARP + lane) * x[h];
    sum = scalar_conj(scalar_sign(sum_over_warp(sum)));
#pragma unroll
    for (int h = 0; h < HELD; h++)
        if (h * WARP + lane < n)
            batch.vectors[(member * n + h * WARP + lane) * n + vector % n] = sum * x[h];
}

/* For a random w, adds this thread's share of ‖AXw − XΛw‖² and of ‖XᴴXw − w‖². */
__device__ static void probe_member(const scalar *a, const scalar *x, const double *values, int n,
                                    int exponent, int probe, double *missed, double *overlap)
{
    scalar *y = (scalar *)shared_room, *z = y + n;
    double *w = (double *)(z + n), *scaled = w + n;
    const int lane = threadIdx.x % WARP;
    const double half = ldexp(1.0, -exponent / 2), rest = ldexp(1.0, exponent / 2 - exponent);
    __syncthreads();
    for (int j = threadIdx.x; j < n; j += blockDim.x) {
        w[j] = sqrt(12.0) * (random_uniform(CHECK_SEED, probe * n + j) - 0.5);
        scaled[j] = w[j] * (values[j] * half * rest);
    }
    __syncthreads();
    for (int i = threadIdx.x / WARP; i < n; i += blockDim.x / WARP) {
        scalar plain = 0, weighted = 0;
        for (int j = lane; j < n; j += WARP) {
            plain += w[j] * x[i * n + j];
            weighted += scaled[j] * x[i * n + j];
        }
        plain = sum_over_warp(plain);
        weighted = sum_over_warp(weighted);
        if (lane == 0) {
            y[i] = plain;
            z[i] = weighted;
        }
    }
    __syncthreads();
    for (int j = threadIdx.x; j < n; j += blockDim.x) {
        scalar residual = -z[j], shared = -w[j];
        for (int i = 0; i < n; i++) {
            residual += lower_entry(a, n, j, i) * half * rest * y[i];
            shared += scalar_conj(x[i * n + j]) * y[i];
        }
        *missed += scalar_abs_squared(residual) / (double)CHECK_PROBES;
        *overlap += scalar_abs_squared(shared) / (double)CHECK_PROBES;
    }
}

/* The values must keep the trace and the Frobenius norm, and any vectors pass the probes. */
__global__ static void check_members(eigen_batch batch, stages s)
{
    const int n = s.n, exponent = s.exponents[blockIdx.x];
    const int64_t start = (int64_t)blockIdx.x * n * n;
    const double *values = batch.values + (int64_t)blockIdx.x * n;
    double squares = 0, value_squares = 0, trace = 0, missed = 0, overlap = 0;
    for (int e = threadIdx.x; e < n * n; e += blockDim.x)
        if (e % n <= e / n)
            squares += (1 + (e % n < e / n)) *
                       scalar_abs_squared(
                           scalar_ldexp(lower_entry(batch.matrices + start, n, e / n, e % n), -exponent));
    for (int j = threadIdx.x; j < n; j += blockDim.x) {
        const double value = ldexp(values[j], -exponent);
        value_squares += value * value;
        trace += value - ldexp(scalar_real(batch.matrices[start + j * (n + 1)]), -exponent);
    }
    for (int probe = 0; probe < CHECK_PROBES && batch.vectors; probe++)
        probe_member(batch.matrices + start, batch.vectors + start, values, n, exponent, probe, &missed,
                     &overlap);
    const double norm = sqrt(over_block(squares));
    const double moved = fabs(norm - sqrt(over_block(value_squares))) +
                         fabs(over_block(trace)) / sqrt((double)n) + sqrt(over_block(missed));
    const double error = moved / fmax(norm, 1.0) + sqrt(over_block(overlap) / n);
    if (threadIdx.x == 0 && batch.errors[blockIdx.x] >= 0)
        batch.errors[blockIdx.x] = isfinite(error) ? error : -1;
}

static ritz_status reduce(device *d, const eigen_batch &batch, const stages &s)
{
    const int n = s.n, threads = n <= 64 ? 128 : n <= 128 ? 256 : n <= 160 ? 512 : MOST_THREADS;
    const size_t vectors = (3 * n + threads) * sizeof(scalar), with_matrix = vectors + n * n * sizeof(scalar);
    int most_shared = 0;
    TRY(cudaDeviceGetAttribute(&most_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, d->index));
    most_shared -= 1024; /* for the kernel's own variables */
    const bool is_in_shared = with_matrix <= (size_t)most_shared;
    TRY(cudaFuncSetAttribute(reduce_members, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared));
    TRY(cudaFuncSetAttribute(rotate_rows, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared));
    reduce_members<<<(unsigned)batch.count, threads, is_in_shared ? with_matrix : vectors, d->stream>>>(
        batch, s, is_in_shared);
    diagonalize_members<<<(unsigned)batch.count, WARP, 2 * n * sizeof(double), d->stream>>>(batch, s);
    return LAUNCHED();
}

template <int HELD> static void restore(device *d, const eigen_batch &batch, const stages &s)
{
    if constexpr (HELD * WARP < LARGEST_REDUCED_BATCH)
        if (s.n > HELD * WARP)
            return restore<HELD + (HELD < 4 ? 1 : HELD < 8 ? 2 : 4)>(d, batch, s);
    restore_vectors<HELD>
        <<<(unsigned)groups_of(batch.count * s.n * WARP, THREADS), THREADS, 0, d->stream>>>(batch, s);
}

ritz_status cuda_symmetric_eigen_batch(device *d, const eigen_batch *batch)
{
    const int n = batch->order;
    const int64_t count = batch->count, turned = batch->vectors ? count : 0;
    stages s = {n};
    const size_t sizes[] = {
        count * n * n * sizeof(scalar),        count * 2 * n * sizeof(double),
        count * (n + 1) * sizeof(int),         turned * s.rotation_room() * sizeof(double2),
        count * s.sweep_room() * sizeof(int2), turned * n * n * sizeof(double)};
    workspace rooms[] = {{d}, {d}, {d}, {d}, {d}, {d}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        TRY(cuda_allocate(d, std::max<size_t>(sizes[i], 1), &rooms[i].memory));
    s = {n,
         (scalar *)rooms[0].memory,
         (double *)rooms[1].memory,
         (int *)rooms[2].memory,
         (int *)rooms[2].memory + count,
         (double2 *)rooms[3].memory,
         (int2 *)rooms[4].memory,
         (double *)rooms[5].memory};
    TRY(reduce(d, *batch, s));
    if (batch->vectors) {
        const int lanes = n <= LARGEST_OF_FULL_WARPS ? WARP : WARP / 2,
                  blocks_a_member = (int)groups_of(n, lanes);
        rotate_rows<<<(unsigned)(count * blocks_a_member), lanes, n * lanes * sizeof(double), d->stream>>>(
            s, blocks_a_member);
        restore<1>(d, *batch, s);
    }
    check_members<<<(unsigned)count, n <= 128 ? 128 : THREADS, 2 * n *(sizeof(scalar) + sizeof(double)),
                    d->stream>>>(*batch, s);
    return LAUNCHED();
}
