/* Passes over single vectors. */
#include "backend/cpu/simd/lanes.h"
#include "backend/kernels/krylov_sweeps.h"

enum { GROUP = 4 };

/* The copies tell the compiler that no store changes a pointer or a scalar. */
SWEEP_FUNCTION sweep_terms sweep_range(krylov_sweep sweep, krylov_vectors v, krylov_scalars s, int64_t begin,
                                       int64_t end)
{
    scalar first = 0, second = 0;
#pragma omp simd reduction(+ : first, second)
    for (int64_t i = begin; i < end; i++) {
        const sweep_terms terms = sweep_entry(sweep, &v, &s, i);
        first += terms.first;
        second += terms.second;
    }
    return terms_of(first, second);
}

INLINE sweep_terms sweep_part(krylov_sweep sweep, const krylov_vectors *v, const krylov_scalars *s, int part,
                              int parts)
{
    const int64_t begin = v->count * part / parts, end = v->count * (part + 1) / parts;
    krylov_vectors plain = *v;
    plain.diagonal = NULL; /* as a constant, or each entry would take a masked load */
#define SWEEP_CASE(name)                                                                                     \
    case name:                                                                                               \
        return v->diagonal ? sweep_range(name, *v, *s, begin, end) : sweep_range(name, plain, *s, begin, end);
    switch (sweep) {
        EACH_SWEEP(SWEEP_CASE)
    }
    return terms_of(0, 0);
}

void VARIANT(sweep)(krylov_sweep sweep, const krylov_vectors *v, int part, int parts, krylov_state *state)
{
    const sweep_terms sums = sweep_part(sweep, v, &state->scalars, part, parts);
    state->parts[0][part] = sums.first;
    state->parts[1][part] = sums.second;
}

/* Several vectors at a time, so that w is read and written less often. */
void VARIANT(subtract_rows)(view v, const scalar *parts, scalar *restrict w)
{
    int64_t j = 0;
    for (const int64_t s = v.stride; j + GROUP <= v.rows; j += GROUP) {
        const scalar *a = v.data + j * s, *c = parts + j;
        for (int64_t i = 0; i < v.columns; i++)
            w[i] -= (c[0] * a[i] + c[1] * a[i + s]) + (c[2] * a[i + 2 * s] + c[3] * a[i + 3 * s]);
    }
    for (; j < v.rows; j++)
        for (int64_t i = 0; i < v.columns; i++)
            w[i] -= parts[j] * v.data[j * v.stride + i];
}

static scalar dot(int64_t count, const scalar *x, const scalar *y)
{
    scalar sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++)
        sum += scalar_conj(x[i]) * y[i];
    return sum;
}

void VARIANT(add_dots)(view v, const scalar *w, scalar *dots)
{
    int64_t j = 0;
    for (const int64_t s = v.stride; j + GROUP <= v.rows; j += GROUP) {
        const scalar *a = v.data + j * s;
        scalar first = 0, second = 0, third = 0, fourth = 0;
#pragma omp simd reduction(+ : first, second, third, fourth)
        for (int64_t i = 0; i < v.columns; i++) {
            first += scalar_conj(a[i]) * w[i];
            second += scalar_conj(a[i + s]) * w[i];
            third += scalar_conj(a[i + 2 * s]) * w[i];
            fourth += scalar_conj(a[i + 3 * s]) * w[i];
        }
        dots[j] += first;
        dots[j + 1] += second;
        dots[j + 2] += third;
        dots[j + 3] += fourth;
    }
    for (; j < v.rows; j++)
        dots[j] += dot(v.columns, v.data + j * v.stride, w);
    dots[v.rows] += dot(v.columns, w, w);
}
