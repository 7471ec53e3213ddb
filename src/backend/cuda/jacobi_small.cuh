/* Plain rotations on a matrix in shared memory, by one thread block: a pair's diagonal block, or a member of
 * a batch.
 *
 * Rows 2k and 2k + 1 are always partners, and after each round the rows move one seat on, as in a
 * round-robin. So every address is known before the sweep, and the vectors can stay in registers. After SIDE
 * − 1 rounds all rows have met, and each is back in its seat. */
#ifndef RITZ_BACKEND_CUDA_JACOBI_SMALL_CUH
#define RITZ_BACKEND_CUDA_JACOBI_SMALL_CUH

#include "backend/cuda/cuda.cuh"
#include "backend/jacobi_tiles.h"

/* Rutishauser's form. A cosine that rounds to 1 would lengthen the vectors a little with every small turn. */
template <typename T> struct alignas(2 * sizeof(T)) angle {
    T sine, half_tangent;

    __device__ void turn(T &x, T &y) const
    {
        const T first = x, second = y;
        x = first - sine * (second + half_tangent * first);
        y = second + sine * (first - half_tangent * second);
    }
};

/* The power of two that brings a normal number between 1 and 2. */
__device__ static inline double inverse_power(double x)
{
    return __hiloint2double(0x7fe00000 - (__double2hiint(x) & 0x7ff00000), 0);
}

__device__ static inline float inverse_power(float x)
{
    return __int_as_float(0x7f000000 - (__float_as_int(x) & 0x7f800000));
}

template <typename T> __device__ static inline bool needs_turn(T a, T b, T d, jacobi_threshold threshold)
{
    const T unit = inverse_power(b), scaled = unit * b, share = unit * (T)threshold.relative;
    return fabs(b) > (T)threshold.absolute && !(scaled * scaled <= fabs((share * a) * (share * d)));
}

/* Clears b in [a b; b d] by the smaller angle. Scaling keeps the squares in range. */
template <typename T>
__device__ static inline angle<T> clear_entry(T &a, T &b, T &d, jacobi_threshold threshold)
{
    const T half_gap = d / 2 - a / 2, unit = inverse_power(fmax(fabs(half_gap), fabs(b)));
    const T along = unit * fabs(half_gap), across = copysign(unit, half_gap) * b;
    const T half_inverse = rsqrt(along * along + across * across) / 2;
    const T cosine_squared = T(0.5) + along * half_inverse, secant = rsqrt(cosine_squared);
    const T sine = across * half_inverse * secant, moved = sine * secant * b;
    if (!needs_turn(a, b, d, threshold))
        return {0, 0};
    a -= moved;
    d += moved;
    b = 0;
    return {sine, sine / (1 + cosine_squared * secant)};
}

template <int SIDE> struct small_shape {
    static constexpr int pairs = SIDE / 2, threads = SIDE * SIDE / 16 < WARP ? WARP : SIDE * SIDE / 16;
    /* Slot dH + k holds the 2 × 2 block where pair k meets pair k + d, round the circle of H pairs. */
    static constexpr int slots = pairs * (pairs / 2 + 1), used_slots = pairs * (pairs + 1) / 2;
    static constexpr int slots_per_thread = (used_slots - pairs + threads - 1) / threads;
    /* A row of the vectors is shared by `parts` threads, of which each holds `held` pairs. */
    static constexpr int parts = threads / SIDE, held = pairs / parts;
};

/* One triangle. The four entries of the slots lie in four arrays, so that a warp reads without conflicts. */
template <typename T, int SIDE> struct small_matrix {
    using shape = small_shape<SIDE>;
    T entries[4 * shape::slots];
    angle<T> angles[shape::pairs];
    /* In the order of the threads that read them, and twice, since they still do as the next are made. */
    angle<T> vector_angles[2][shape::held][shape::parts];

    __device__ static int place(int i, int j)
    {
        constexpr int H = shape::pairs;
        const int distance = (j / 2 - i / 2) & (H - 1);
        const bool flipped = distance > H / 2 || (distance % (H / 2) == 0 && i > j);
        const int row = flipped ? j : i, column = flipped ? i : j;
        return (2 * (row & 1) + (column & 1)) * shape::slots + ((column / 2 - row / 2) & (H - 1)) * H +
               row / 2;
    }

    __device__ T &at(int i, int j)
    {
        return entries[place(i, j)];
    }

    /* Row 0 stays. The other even seats move up, and the odd ones down. */
    __device__ static int next_seat(int i)
    {
        return i == 0 ? 0 : i == 1 ? 2 : i % 2 ? i - 2 : i == SIDE - 2 ? SIDE - 1 : i + 2;
    }

    /* Where an entry of a slot goes for the next round. */
    __device__ static int next_place(int slot, int corner)
    {
        const int k = slot % shape::pairs, l = (k + slot / shape::pairs) % shape::pairs;
        return place(next_seat(2 * k + corner / 2), next_seat(2 * l + corner % 2));
    }
};

/* This thread's part of one row of the matrix whose columns are the vectors. */
template <typename T, int SIDE> struct vector_part {
    using shape = small_shape<SIDE>;
    static constexpr int held = shape::held;
    T even[held], odd[held];

    __device__ static int row()
    {
        return (int)threadIdx.x / shape::parts;
    }

    __device__ static int part()
    {
        return (int)threadIdx.x % shape::parts;
    }

    __device__ static int even_column(int c)
    {
        return 2 * (part() * held + c);
    }

    __device__ vector_part()
    {
#pragma unroll
        for (int c = 0; c < held; c++) {
            even[c] = even_column(c) == row();
            odd[c] = even_column(c) + 1 == row();
        }
    }

    __device__ void turn_and_move(const angle<T> (&angles)[held][shape::parts])
    {
#pragma unroll
        for (int c = 0; c < held; c++) {
            const angle<T> own = angles[c][part()];
            own.turn(even[c], odd[c]);
        }
        const bool is_first = part() == 0, is_last = part() == shape::parts - 1;
        const T fixed = even[0], from_above = __shfl_down_sync(FULL_WARP, odd[0], 1);
        even[0] = is_first ? odd[0] : even[0];
        const T leaving = even[held - 1], from_below = __shfl_up_sync(FULL_WARP, leaving, 1);
#pragma unroll
        for (int c = 1; c < held; c++) {
            even[held - c] = even[held - c - 1];
            odd[c - 1] = odd[c];
        }
        even[0] = is_first ? fixed : from_below;
        odd[held - 1] = is_last ? leaving : from_above;
    }
};

/* Whether any entry is over the threshold. */
template <typename T, int SIDE>
__device__ static bool is_restless(small_matrix<T, SIDE> &s, jacobi_threshold threshold)
{
    using shape = small_shape<SIDE>;
    bool found = false;
    for (int slot = threadIdx.x; slot < shape::used_slots; slot += shape::threads) {
        const int k = slot % shape::pairs, l = (k + slot / shape::pairs) % shape::pairs;
#pragma unroll
        for (int corner = 0; corner < 4; corner++)
            if (k != l || corner == 1)
                found |= needs_turn(s.entries[corner / 2 * 3 * shape::slots + k],
                                    s.entries[corner * shape::slots + slot],
                                    s.entries[corner % 2 * 3 * shape::slots + l], threshold);
    }
    return __syncthreads_or(found);
}

/* A slot off the diagonal, as its thread holds it through a round. */
template <typename T, int SIDE> struct held_slot {
    using shape = small_shape<SIDE>;
    int slot, targets[4];
    T x[4];

    __device__ void start(int index)
    {
        slot = index;
#pragma unroll
        for (int corner = 0; corner < 4; corner++)
            targets[corner] = small_matrix<T, SIDE>::next_place(slot, corner);
    }

    __device__ void read(const small_matrix<T, SIDE> &s)
    {
#pragma unroll
        for (int corner = 0; corner < 4; corner++)
            x[corner] = slot < shape::used_slots ? s.entries[corner * shape::slots + slot] : 0;
    }

    __device__ void turn(const small_matrix<T, SIDE> &s, angle<T> rows)
    {
        const angle<T> columns = s.angles[(slot + slot / shape::pairs) % shape::pairs];
        rows.turn(x[0], x[2]);
        rows.turn(x[1], x[3]);
        columns.turn(x[0], x[1]);
        columns.turn(x[2], x[3]);
    }

    __device__ void write(small_matrix<T, SIDE> &s) const
    {
#pragma unroll
        for (int corner = 0; corner < 4; corner++)
            if (slot < shape::used_slots)
                s.entries[targets[corner]] = x[corner];
    }
};

/* Each round has a phase in which one thread a pair finds its angle, and one in which all threads update. */
template <typename T, int SIDE>
__device__ static void small_sweep(small_matrix<T, SIDE> &s, vector_part<T, SIDE> &vectors,
                                   jacobi_threshold threshold)
{
    using shape = small_shape<SIDE>;
    const int k = threadIdx.x % shape::pairs;
    const bool finds_angle = threadIdx.x < shape::pairs;
    const int targets[3] = {s.next_place(k, 0), s.next_place(k, 1), s.next_place(k, 3)};
    held_slot<T, SIDE> slots[shape::slots_per_thread];
#pragma unroll
    for (int i = 0; i < shape::slots_per_thread; i++)
        slots[i].start(shape::pairs + i * shape::threads + threadIdx.x);
#pragma unroll 1
    for (int round = 0; round < SIDE - 1; round++) {
        T a = 0, b = 0, d = 0;
#pragma unroll
        for (auto &slot : slots)
            slot.read(s);
        if (finds_angle) {
            a = s.entries[k], b = s.entries[shape::slots + k], d = s.entries[3 * shape::slots + k];
            const angle<T> found = clear_entry(a, b, d, threshold);
            s.angles[k] = found;
            s.vector_angles[round % 2][k % shape::held][k / shape::held] = found;
        }
        if (round > 0)
            vectors.turn_and_move(s.vector_angles[1 - round % 2]);
        __syncthreads();
        const angle<T> rows = s.angles[k];
#pragma unroll
        for (auto &slot : slots)
            slot.turn(s, rows);
#pragma unroll
        for (auto &slot : slots)
            slot.write(s);
        if (finds_angle)
            s.entries[targets[0]] = a, s.entries[targets[1]] = b, s.entries[targets[2]] = d;
        __syncthreads();
    }
    vectors.turn_and_move(s.vector_angles[(SIDE - 2) % 2]);
}

/* Where each row goes when the first `count` are sorted by their diagonal, and where each comes from. */
template <int SIDE> struct small_order {
    double diagonal[SIDE];
    int ranks[SIDE], origins[SIDE];

    template <typename T> __device__ void sort(small_matrix<T, SIDE> &s, int count)
    {
        const int i = threadIdx.x;
        if (i < SIDE) {
            diagonal[i] = s.at(i, i);
            ranks[i] = origins[i] = i;
        }
        __syncthreads();
        if (i < count)
            origins[ranks[i] = rank_among(diagonal, count, i)] = i;
        __syncthreads();
    }
};

ritz_status cuda_jacobi_batch(device *d, const jacobi_batch *batch);

#endif
