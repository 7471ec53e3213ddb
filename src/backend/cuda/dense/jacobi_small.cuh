/* Plain rotations on a matrix in shared memory, by one thread block: a pair's diagonal block, or a member of
 * a batch.
 *
 * The first half of the rows sits in the even seats, and the second half in the odd ones. Seats 2k and 2k + 1
 * are always partners, and after each round the rows move on. So every address is known before the sweep, and
 * the vectors can stay in registers. A sweep ends with each row back in its seat. */
#ifndef RITZ_BACKEND_CUDA_DENSE_JACOBI_SMALL_CUH
#define RITZ_BACKEND_CUDA_DENSE_JACOBI_SMALL_CUH

#include "backend/cuda/cuda.cuh"
#include "backend/cuda/dense/jacobi_angle.cuh"
#include "backend/kernels/jacobi_tiles.h"

/* Who meets in a sweep: each row of one half every row of the other, or all rows each other. */
enum meeting { ACROSS_HALVES, ALL_ROWS };

template <int SIDE> struct small_shape {
    static constexpr unsigned pairs = SIDE / 2, threads = SIDE * SIDE / 16 < WARP ? WARP : SIDE * SIDE / 16;
    /* Slot dH + k holds the 2 × 2 block where pair k meets pair k + d, round the circle of H pairs. */
    static constexpr unsigned slots = pairs * (pairs + 1) / 2;
    static constexpr unsigned slots_per_thread = (slots - pairs + threads - 1) / threads;
    /* A row of the vectors is shared by `parts` lanes, `spacing` apart, of which each holds `held` pairs. */
    static constexpr unsigned parts = threads / SIDE, held = pairs / parts, spacing = WARP / parts;
};

/* One triangle. The four corners of the slots lie in four arrays, so that a warp reads without conflicts. */
template <typename T, int SIDE> struct small_matrix {
    using shape = small_shape<SIDE>;
    static constexpr unsigned H = shape::pairs;
    static constexpr unsigned corner_size = (shape::slots + H / 2 + 15) / 16 * 16;
    T entries[4 * corner_size];
    angle<T> angles[H];
    /* Again for the vectors: padded, and twice, since they are still read as the next are found. */
    angle<T> vector_angles[2][shape::parts][shape::held + 1];

    /* The padding after each H slots spreads the writes over the banks. */
    __device__ static unsigned place(unsigned slot, unsigned corner)
    {
        return corner * corner_size + slot + slot / H;
    }

    __device__ static unsigned place_of_seats(unsigned i, unsigned j)
    {
        const unsigned distance = (j / 2 - i / 2) % H;
        const bool flipped = distance > H / 2 || (distance % (H / 2) == 0 && i > j);
        const unsigned row = flipped ? j : i, column = flipped ? i : j;
        return place((column / 2 - row / 2) % H * H + row / 2, row % 2 * 2 + column % 2);
    }

    __device__ T &at(unsigned i, unsigned j)
    {
        return entries[place_of_seats(i % H * 2 + i / H, j % H * 2 + j / H)];
    }

    /* The odd seats move down. For a round-robin, seat 0 stays and the other even ones move up. */
    template <meeting who> __device__ static unsigned next_seat(unsigned i)
    {
        if (who == ACROSS_HALVES)
            return i % 2 ? (i - 2) % SIDE : i;
        return i == 0 ? 0 : i == 1 ? 2 : i % 2 ? i - 2 : i == SIDE - 2 ? SIDE - 1 : i + 2;
    }

    /* Where a corner of a slot goes for the next round. */
    template <meeting who> __device__ static unsigned next_place(unsigned slot, unsigned corner)
    {
        const unsigned k = slot % H, l = (k + slot / H) % H;
        return place_of_seats(next_seat<who>(2 * k + corner / 2), next_seat<who>(2 * l + corner % 2));
    }
};

/* This thread's part of one row of the matrix whose columns are the vectors. */
template <typename T, int SIDE> struct vector_part {
    using shape = small_shape<SIDE>;
    static constexpr int held = shape::held;
    T even[held], odd[held];

    __device__ static unsigned row()
    {
        return threadIdx.x / WARP * shape::spacing + threadIdx.x % shape::spacing;
    }

    __device__ static unsigned part()
    {
        return threadIdx.x % WARP / shape::spacing;
    }

    /* That of even[c]. That of odd[c] is SIDE / 2 further. */
    __device__ static unsigned column(int c)
    {
        return part() * held + c;
    }

    __device__ vector_part()
    {
#pragma unroll
        for (int c = 0; c < held; c++) {
            even[c] = column(c) == row();
            odd[c] = column(c) + SIDE / 2 == row();
        }
    }

    template <meeting who> __device__ void turn_and_move(const angle<T> (&angles)[shape::parts][held + 1])
    {
#pragma unroll
        for (int c = 0; c < held; c++) {
            const angle<T> own = angles[part()][c];
            own.turn(even[c], odd[c]);
        }
        const T lowest = odd[0], from_above = __shfl_sync(FULL_WARP, lowest, threadIdx.x + shape::spacing);
#pragma unroll
        for (int c = 1; c < held; c++)
            odd[c - 1] = odd[c];
        odd[held - 1] = from_above;
        if (who == ACROSS_HALVES)
            return;
        const T fixed = even[0];
        even[0] = part() == 0 ? lowest : even[0];
        const T highest = even[held - 1], from_below = __shfl_up_sync(FULL_WARP, highest, shape::spacing);
#pragma unroll
        for (int c = held - 1; c > 0; c--)
            even[c] = even[c - 1];
        even[0] = part() == 0 ? fixed : from_below;
        odd[held - 1] = part() == shape::parts - 1 ? highest : from_above;
    }
};

/* Whether a sweep would find an entry over the threshold. */
template <meeting who, typename T, int SIDE>
__device__ static bool is_restless(const small_matrix<T, SIDE> &s, jacobi_threshold threshold)
{
    using shape = small_shape<SIDE>;
    bool found = false;
    for (unsigned slot = threadIdx.x; slot < shape::slots; slot += shape::threads) {
        const unsigned k = slot % shape::pairs, l = (k + slot / shape::pairs) % shape::pairs;
#pragma unroll
        for (int corner = 0; corner < 4; corner++)
            if (corner == 1 || (k != l && (corner == 2 || who == ALL_ROWS)))
                found |= needs_turn(s.entries[s.place(k, corner / 2 * 3)], s.entries[s.place(slot, corner)],
                                    s.entries[s.place(l, corner % 2 * 3)], threshold);
    }
    return __syncthreads_or(found);
}

/* A slot as its thread holds it through a round. */
template <meeting who, typename T, int SIDE> struct held_slot {
    using shape = small_shape<SIDE>;
    using matrix = small_matrix<T, SIDE>;
    unsigned slot, targets[2]; /* in bytes, two to a word */
    bool is_own;
    T x[4];

    __device__ void start(unsigned index, bool owns)
    {
        slot = index;
        is_own = owns;
#pragma unroll
        for (int i = 0; i < 2; i++) {
            const unsigned low = matrix::template next_place<who>(slot, 2 * i),
                           high = matrix::template next_place<who>(slot, 2 * i + 1);
            /* Without the shuffle, the compiler saves registers by working these out again in every round. */
            targets[i] = __shfl_sync(FULL_WARP, (low | high << 16) * (unsigned)sizeof(T), threadIdx.x);
        }
    }

    __device__ void read(const matrix &s, int corner)
    {
        x[corner] = s.entries[s.place(slot, corner)];
    }

    __device__ void write(matrix &s, int corner) const
    {
        if (is_own)
            *(T *)((char *)s.entries + (targets[corner / 2] >> corner % 2 * 16 & 0xffff)) = x[corner];
    }

    /* Off the diagonal. */
    __device__ void turn(const matrix &s, angle<T> rows)
    {
        const angle<T> columns = s.angles[(slot + slot / shape::pairs) % shape::pairs];
        rows.turn(x[0], x[2]);
        rows.turn(x[1], x[3]);
        columns.turn(x[0], x[1]);
        columns.turn(x[2], x[3]);
    }

    /* On it. */
    __device__ void find_angle(matrix &s, jacobi_threshold threshold, int round)
    {
        read(s, 0), read(s, 1), read(s, 3);
        const angle<T> found = clear_entry(x[0], x[1], x[3], threshold);
        if (is_own)
            s.angles[slot] = s.vector_angles[round % 2][slot / shape::held][slot % shape::held] = found;
    }
};

/* A round has a phase in which one warp finds the angles, and one in which all update the matrix. The vectors
 * are updated within the first phase of the next round, where most warps would only wait. */
template <meeting who, typename T, int SIDE>
__device__ static void small_sweep(small_matrix<T, SIDE> &s, vector_part<T, SIDE> &vectors,
                                   jacobi_threshold threshold)
{
    using shape = small_shape<SIDE>;
    constexpr int rounds = who == ALL_ROWS ? SIDE - 1 : SIDE / 2;
    const unsigned k = threadIdx.x % shape::pairs;
    const bool finds_angles =
        __shfl_sync(FULL_WARP, threadIdx.x, 0) == 0; /* shown to be the same in a warp */
    held_slot<who, T, SIDE> diagonal, others[shape::slots_per_thread];
    diagonal.start(k, threadIdx.x < shape::pairs);
#pragma unroll
    for (unsigned i = 0; i < shape::slots_per_thread; i++) {
        const unsigned slot = shape::pairs + i * shape::threads + threadIdx.x;
        const bool exists = i + 1 < shape::slots_per_thread || slot < shape::slots;
        others[i].start(exists ? slot : shape::slots - 1, exists);
    }
    if (finds_angles)
        diagonal.find_angle(s, threshold, 0);
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int corner = 0; corner < 4 * shape::slots_per_thread; corner++)
            others[corner / 4].read(s, corner % 4);
        __syncthreads();
        const angle<T> rows = s.angles[k];
#pragma unroll
        for (auto &slot : others)
            slot.turn(s, rows);
        diagonal.write(s, 0), diagonal.write(s, 1), diagonal.write(s, 3);
#pragma unroll
        for (int corner = 0; corner < 4 * shape::slots_per_thread; corner++)
            others[corner / 4].write(s, corner % 4);
        __syncthreads();
        if (finds_angles)
            diagonal.find_angle(s, threshold, round + 1);
        vectors.template turn_and_move<who>(s.vector_angles[round % 2]);
    }
}

/* Where each row goes when the first `count` are sorted by their diagonal, and where each comes from. */
template <int SIDE> struct small_order {
    double diagonal[SIDE];
    int ranks[SIDE], origins[SIDE];

    template <typename T> __device__ void sort(small_matrix<T, SIDE> &s, bool by_size, int count)
    {
        constexpr int parts = small_shape<SIDE>::parts;
        const int i = threadIdx.x / parts, part = threadIdx.x % parts;
        if (part == 0) {
            diagonal[i] = s.at(i, i);
            ranks[i] = origins[i] = i;
        }
        __syncthreads();
        int rank = 0;
#pragma unroll
        for (int j = 0; j < SIDE; j += parts)
            rank += (j + part < count) & comes_before(by_size, diagonal, j + part, i);
        for (int distance = 1; distance < parts; distance *= 2)
            rank += __shfl_xor_sync(FULL_WARP, rank, distance);
        if (part == 0 && i < count)
            origins[ranks[i] = rank] = i;
        __syncthreads();
    }
};

ritz_status cuda_jacobi_batch(device *d, const jacobi_batch *batch);

#endif
