/* A step is the body of a parallel loop, written once: OpenMP runs it on the CPU, and a thread for each item
 * on the GPU. Step NAME is a struct NAME_arguments and a function NAME_step, listed in its group's table.
 * Items run in any order, and no result may depend on it. */
#ifndef RITZ_BACKEND_STEPS_STEP_H
#define RITZ_BACKEND_STEPS_STEP_H

#include <math.h>

#include "backend/kernels.h"

/* Errors of ε‖A‖ are no worse than the rounding of the entries, where no row is smaller than ‖A‖ over this.
 */
enum { EVEN_ROWS = 1000 };

/* The sum of a graded row is made by its entries in far larger columns, while its values go by its diagonal.
 * A diagonal entry that is too small for any grading says nothing. */
static inline double graded_size(double sum, double diagonal, double largest_sum)
{
    const double ungraded_ratio = 64, share = sum * (sum / largest_sum);
    const double graded = ungraded_ratio * (fabs(diagonal) > share ? fabs(diagonal) : share);
    return diagonal == 0 || sum < graded ? sum : graded;
}

#ifdef __CUDACC__
#define STEP __device__ static inline
#else
#define STEP static inline
#endif

#define DECLARE_STEP(name) ritz_status (*name)(device * d, int64_t items, const name##_arguments *arguments);

#define EACH_ENTRY(p, a, i) for (int64_t p = (a).offsets[i], p##_end = (a).offsets[(i) + 1]; p < p##_end; p++)

/* For a word that other items write meanwhile. */
STEP int32_t shared_read(const int32_t *word)
{
#ifdef __CUDACC__
    return *(const volatile int32_t *)word;
#else
    return __atomic_load_n(word, __ATOMIC_RELAXED);
#endif
}

STEP void shared_write(int32_t *word, int32_t value)
{
#ifdef __CUDACC__
    *(volatile int32_t *)word = value;
#else
    __atomic_store_n(word, value, __ATOMIC_RELAXED);
#endif
}

STEP void shared_count(int32_t *word)
{
#ifdef __CUDACC__
    atomicAdd(word, 1);
#else
    __atomic_fetch_add(word, 1, __ATOMIC_RELAXED);
#endif
}

STEP void shared_add(uint64_t *word, uint64_t value)
{
#ifdef __CUDACC__
    atomicAdd((unsigned long long *)word, (unsigned long long)value);
#else
    __atomic_fetch_add(word, value, __ATOMIC_RELAXED);
#endif
}

/* Whether the word still held `expected`, and so was replaced. */
STEP bool shared_replace(int32_t *word, int32_t expected, int32_t value)
{
#ifdef __CUDACC__
    return atomicCAS(word, expected, value) == expected;
#else
    return __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
#endif
}

/* Most items find the word high enough, and leave it alone. A stale reading only costs an atomic. */
STEP void shared_raise(int32_t *word, int32_t value)
{
#ifdef __CUDACC__
    if (__ldca(word) < value && shared_read(word) < value)
        atomicMax(word, value);
#else
    int32_t seen = shared_read(word);
    while (seen < value &&
           !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
}

/* A subgroup is a run of items that share one long sum: a warp on the GPU, and one item alone on the CPU.
 * Every member gets the same bits. */
#ifdef __CUDACC__
enum { SUBGROUP = 32 };
#define SUBGROUP_PARTNER(x, distance) __shfl_xor_sync(0xffffffffU, (x), (distance))
#else
enum { SUBGROUP = 1 };
#define SUBGROUP_PARTNER(x, distance) (x)
#endif

/* After it the members see what the others have written. */
STEP void subgroup_wait(void)
{
#ifdef __CUDACC__
    __syncwarp();
#endif
}

STEP double subgroup_sum(double x)
{
    for (int distance = SUBGROUP / 2; distance > 0; distance /= 2)
        x += SUBGROUP_PARTNER(x, distance);
    return x;
}

STEP double subgroup_product(double x)
{
    for (int distance = SUBGROUP / 2; distance > 0; distance /= 2)
        x *= SUBGROUP_PARTNER(x, distance);
    return x;
}

/* Unlike fmax, the compiler inlines this. */
STEP double greater(double a, double b)
{
    return a > b ? a : b;
}

STEP double subgroup_greatest(double x)
{
    for (int distance = SUBGROUP / 2; distance > 0; distance /= 2)
        x = greater(x, SUBGROUP_PARTNER(x, distance));
    return x;
}

/* Hands the places from `next` on to the members that want one, in their order. All members must call it. */
STEP int64_t subgroup_take_place(bool wants, int64_t *next)
{
    const int64_t first = *next;
#ifdef __CUDACC__
    const unsigned takers = __ballot_sync(0xffffffffU, wants);
    *next += __popc(takers);
    return first + __popc(takers & ((1U << threadIdx.x % SUBGROUP) - 1));
#else
    *next += wants;
    return first;
#endif
}

/* These four take a dense matrix too, which has no offsets or indices. */
STEP int64_t row_begin(const csr_view *a, int64_t i)
{
    return a->offsets ? a->offsets[i] : i * a->columns;
}

STEP int64_t column_at(const csr_view *a, int64_t i, int64_t p)
{
    return a->offsets ? a->indices[p] : p - i * a->columns;
}

/* A member's share of row i. */
#define EACH_OWN_ENTRY(p, a, i, item)                                                                        \
    for (int64_t p = row_begin(a, i) + (item) % SUBGROUP, p##_end = row_begin(a, (i) + 1); p < p##_end;      \
         p += SUBGROUP)

/* The same in step with the others, so `p` may lie past `p_end`. */
#define EACH_TURN(p, a, i, item)                                                                             \
    for (int64_t p = row_begin(a, i) + (item) % SUBGROUP, p##_end = row_begin(a, (i) + 1);                   \
         p - (item) % SUBGROUP < p##_end; p += SUBGROUP)

/* A sparse matrix that a step writes in two runs: without values it only sets the rows' lengths. */
typedef struct {
    int64_t *offsets;
    int32_t *indices;
    scalar *values;
} csr_draft;

/* The place of entry (i, j), or −1. */
STEP int64_t find_entry(const csr_view *a, int64_t i, int64_t j)
{
    const int64_t end = a->offsets[i + 1], p = index_search(a->indices, a->offsets[i], end, j);
    return p < end && a->indices[p] == j ? p : -1;
}

STEP scalar entry_at(const csr_view *a, int64_t i, int64_t j)
{
    const int64_t p = find_entry(a, i, j);
    return p < 0 ? 0 : a->values[p];
}

STEP double largest_in_row(const csr_view *a, int64_t i)
{
    double largest = 0;
    EACH_ENTRY (p, *a, i)
        largest = greater(largest, scalar_abs(a->values[p]));
    return largest;
}

#endif
