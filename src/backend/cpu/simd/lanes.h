/* The vector type of the instruction set being compiled for, and the names of its kernels. */
#ifndef RITZ_BACKEND_CPU_SIMD_LANES_H
#define RITZ_BACKEND_CPU_SIMD_LANES_H

#include <string.h>

#include "backend/cpu/simd/simd.h"

#define PASTE(a, b) a##_##b
#define PASTE_EXPANDED(a, b) PASTE(a, b)
#define VARIANT(name) PASTE_EXPANDED(name, SIMD_VARIANT)

/* Tile sizes are arguments of inlined functions: constants there, so that their arrays live in registers. */
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

#if defined(__AVX512F__)
#include <immintrin.h>
#define VARIANT_NAME "AVX-512"
enum { LANES = 8, REGISTERS = 32 };
#elif defined(__AVX2__)
#include <immintrin.h>
#define VARIANT_NAME "AVX2"
enum { LANES = 4, REGISTERS = 16 };
#else
#define VARIANT_NAME "portable"
enum { LANES = 2, REGISTERS = 16 };
#endif

typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));

/* Reads `count` numbers, and gives zeros in the other lanes. */
INLINE lanes load(const double *from, int count)
{
    lanes v = {0};
    if (count >= LANES) {
        memcpy(&v, from, sizeof v);
        return v;
    }
#if defined(__AVX512F__)
    v = _mm512_maskz_loadu_pd((__mmask8)((1U << count) - 1), from);
#elif defined(__AVX2__)
    v = _mm256_maskload_pd(from,
                           _mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_setr_epi64x(0, 1, 2, 3)));
#else
    v[0] = *from;
#endif
    return v;
}

INLINE void store(lanes v, double *to, int count)
{
    if (count >= LANES) {
        memcpy(to, &v, sizeof v);
        return;
    }
#if defined(__AVX512F__)
    _mm512_mask_storeu_pd(to, (__mmask8)((1U << count) - 1), v);
#else
    for (int lane = 0; lane < count; lane++)
        to[lane] = v[lane];
#endif
}

/* To an aligned place. The line is not read first, and other threads see it only after the second call. */
INLINE void store_past_cache(lanes v, double *to)
{
#if defined(__AVX512F__)
    _mm512_stream_pd(to, v);
#elif defined(__AVX2__)
    _mm256_stream_pd(to, v);
#else
    store(v, to, LANES);
#endif
}

INLINE void finish_stores_past_cache(void)
{
#if defined(__AVX512F__) || defined(__AVX2__)
    _mm_sfence();
#endif
}

/* What a comparison gives: all bits of a lane are set where it holds. */
typedef int64_t lane_mask __attribute__((vector_size(sizeof(lanes))));

INLINE lanes every_lane(double x)
{
    return x - (lanes){0};
}

INLINE lanes choose(lane_mask where, lanes then, lanes otherwise)
{
    return (lanes)((where & (lane_mask)then) | (~where & (lane_mask)otherwise));
}

INLINE lanes magnitude(lanes v)
{
    return (lanes)((lane_mask)v & INT64_MAX);
}

INLINE lanes greatest(lanes a, lanes b)
{
    return choose(a > b, a, b);
}

INLINE lanes root(lanes v)
{
#if defined(__AVX512F__)
    return _mm512_sqrt_pd(v);
#elif defined(__AVX2__)
    return _mm256_sqrt_pd(v);
#else
    return (lanes){sqrt(v[0]), sqrt(v[1])};
#endif
}

/* The power of two that takes a normal number below 2¹⁰²³ to between 1 and 2. */
INLINE lanes unit_of(lanes v)
{
    const int64_t exponent_bits = INT64_C(0x7ff) << 52;
    return (lanes)((INT64_C(0x7fe) << 52) - ((lane_mask)v & exponent_bits));
}

INLINE double lane_sum(lanes v)
{
#if defined(__AVX512F__)
    return _mm512_reduce_add_pd(v);
#elif defined(__AVX2__)
    return (v[0] + v[2]) + (v[1] + v[3]);
#else
    return v[0] + v[1];
#endif
}

INLINE bool any_lane(lane_mask where)
{
#if defined(__AVX512F__)
    return _mm512_test_epi64_mask((__m512i)where, (__m512i)where) != 0;
#elif defined(__AVX2__)
    return !_mm256_testz_si256((__m256i)where, (__m256i)where);
#else
    return (where[0] | where[1]) != 0;
#endif
}

/* Complex numbers lie in pairs of lanes. This multiplies each by sign · i. */
INLINE lanes times_i(lanes v, double sign)
{
#if defined(__AVX512F__)
    return sign * (lanes){-1, 1, -1, 1, -1, 1, -1, 1} * __builtin_shufflevector(v, v, 1, 0, 3, 2, 5, 4, 7, 6);
#elif defined(__AVX2__)
    return sign * (lanes){-1, 1, -1, 1} * __builtin_shufflevector(v, v, 1, 0, 3, 2);
#else
    return sign * (lanes){-v[1], v[0]};
#endif
}

INLINE lanes times_scalar(scalar factor, lanes v)
{
    return REAL_OR_COMPLEX(factor * v, scalar_real(factor) * v + times_i(v, scalar_imaginary(factor)));
}

typedef float single_lanes __attribute__((vector_size(sizeof(lanes))));

INLINE single_lanes load_singles(const float *from, int count)
{
    single_lanes v = {0};
    if (count >= 2 * LANES) {
        memcpy(&v, from, sizeof v);
        return v;
    }
#if defined(__AVX512F__)
    v = _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
#elif defined(__AVX2__)
    v = _mm256_maskload_ps(
        from, _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)));
#else
    for (int lane = 0; lane < count; lane++)
        v[lane] = from[lane];
#endif
    return v;
}

void VARIANT(product_double)(const sparse_layout *a, const recurrence *r, const void *source, int part,
                             int parts);
void VARIANT(product_mixed)(const sparse_layout *a, const recurrence *r, const void *source, int part,
                            int parts);
void VARIANT(product_single)(const sparse_layout *a, const recurrence *r, const void *source, int part,
                             int parts);
void VARIANT(csr_recur)(const sparse_layout *a, const recurrence *r, const void *source, int part, int parts);
void VARIANT(csr_multiply)(const csr_view *a, product_mode mode, int64_t first, int64_t end, view x, view y);
void VARIANT(csr_multiply_compensated)(const csr_view *a, int64_t first, int64_t end, view x, view y);
void VARIANT(thin_combine)(scalar alpha, view a, view b, scalar beta, view c);
void VARIANT(thin_inner)(view a, view b, scalar *c);
void VARIANT(thin_dots)(view a, view b, scalar *c);
void VARIANT(sweep)(krylov_sweep sweep, const krylov_vectors *v, int part, int parts, krylov_state *state);
void VARIANT(subtract_rows)(view v, const scalar *parts, scalar *w);
void VARIANT(add_dots)(view v, const scalar *w, scalar *dots);
#ifndef SCALAR_IS_COMPLEX
void VARIANT(narrow_combine)(view a, view b, double beta, view c);
void VARIANT(symmetric_product)(view a, const double *x, int part, int parts, double *y);
row_sizes_found VARIANT(measure_row)(const double *row, int64_t count);
void VARIANT(reflect)(int order, view a, double *diagonal, double *off_diagonal, double *taus, double *work);
void VARIANT(undo_reflections)(const reflections *q, view x, double *work);
void VARIANT(francis)(int order, double *h, double *z);
void VARIANT(bisect)(const unit_tridiagonal *t, int first, int count, double *values);
void VARIANT(twist)(const unit_tridiagonal *t, const double *values, view z, double *work);
double VARIANT(part_neighbours)(view z, int reach);
void VARIANT(jacobi_lanes)(const jacobi_batch *batch, int64_t first, int count);
#endif

#endif
