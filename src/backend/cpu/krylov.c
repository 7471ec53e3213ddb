#include <omp.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/kernels/krylov_sweeps.h"
#include "base/arithmetic.h"
#include "base/scope.h"

/* A tile of every vector of a basis stays in the second-level cache between its two uses. */
enum { TILE = 512, GROUP = 4, DOUBLES_PER_LINE = 8 };

static int parts_for(int64_t work)
{
    return work >= PARALLEL_WORK ? (int)least(omp_get_max_threads(), KRYLOV_MOST_PARTS) : 1;
}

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

static sweep_terms sweep_part(krylov_sweep sweep, const krylov_vectors *v, const krylov_scalars *s, int part,
                              int parts)
{
    const int64_t begin = v->count * part / parts, end = v->count * (part + 1) / parts;
#define SWEEP_CASE(name)                                                                                     \
    case name:                                                                                               \
        return sweep_range(name, *v, *s, begin, end);
    switch (sweep) {
        EACH_SWEEP(SWEEP_CASE)
    }
    return terms_of(0, 0);
}

static ritz_status cpu_sweep(device *d, krylov_sweep sweep, const krylov_vectors *v, bool steps_scalars,
                             krylov_state *state)
{
    krylov_scalars *s = &state->scalars;
    if (s->outcome != KRYLOV_RUNNING)
        return RITZ_OK;
    const int parts = parts_for(v->count);
#pragma omp parallel for if (parts > 1)
    for (int part = 0; part < parts; part++) {
        const sweep_terms sums = sweep_part(sweep, v, s, part, parts);
        state->parts[0][part] = sums.first;
        state->parts[1][part] = sums.second;
    }
    for (int k = 0; k < KRYLOV_SUMS; k++) {
        s->sums[k] = 0;
        for (int part = 0; part < parts; part++)
            s->sums[k] += state->parts[k][part];
    }
    if (steps_scalars)
        sweep_scalars(sweep, s);
    return RITZ_OK;
}

static ritz_status cpu_combine(device *d, int64_t count, double alpha, const scalar *x, double beta,
                               const scalar *y, double gamma, scalar *z)
{
#pragma omp parallel for simd if (parallel : count >= PARALLEL_WORK)
    for (int64_t i = 0; i < count; i++)
        z[i] = alpha * x[i] + (y ? beta * y[i] : 0) + (gamma != 0 ? gamma * z[i] : 0);
    return RITZ_OK;
}

static view tile_at(view v, int64_t first, int64_t end)
{
    return (view){v.data + first, v.rows, least(TILE, end - first), v.stride};
}

/* Several vectors at a time, so that w is read and written less often. */
static void subtract_tile(view v, const scalar *parts, scalar *restrict w)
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

static void add_dots_of_tile(view v, const scalar *w, scalar *dots)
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

static ritz_status cpu_project(device *d, view v, const scalar *parts, scalar *w, scalar *dots)
{
    LOCAL_SCOPE(temporary);
    const int shares = parts_for(v.columns * (v.rows + 1) / GROUP);
    const int64_t pitch = round_up(v.rows + 1, DOUBLES_PER_LINE);
    scalar *partial = NEW_ZEROS(&temporary, scalar, shares * pitch);
    TRY(temporary.status);
#pragma omp parallel for if (shares > 1)
    for (int share = 0; share < shares; share++) {
        for (int64_t i = v.columns * share / shares, end = v.columns * (share + 1) / shares; i < end;
             i += TILE) {
            if (parts)
                subtract_tile(tile_at(v, i, end), parts, w + i);
            add_dots_of_tile(tile_at(v, i, end), w + i, partial + share * pitch);
        }
    }
    for (int share = 1; share < shares; share++)
        for (int64_t j = 0; j <= v.rows; j++)
            partial[j] += partial[share * pitch + j];
    memcpy(dots, partial, (size_t)(v.rows + 1) * sizeof *dots);
    return RITZ_OK;
}

static ritz_status cpu_normalize(device *d, view v, scalar *first, const scalar *second, scalar *w)
{
    const double norm = norm_after_projection(v.rows, second), factor = norm == 0 ? 0 : 1 / norm;
#pragma omp parallel for if (v.columns * (v.rows + 1) / GROUP >= PARALLEL_WORK)
    for (int64_t i = 0; i < v.columns; i += TILE) {
        const view tile = tile_at(v, i, v.columns);
        subtract_tile(tile, second, w + i);
        for (int64_t k = 0; k < tile.columns; k++)
            w[i + k] *= factor;
    }
    for (int64_t j = 0; j < v.rows; j++)
        first[j] += second[j];
    first[v.rows] = norm;
    return RITZ_OK;
}

const struct krylov_kernels cpu_krylov_kernels = {
    .sweep = cpu_sweep, .combine = cpu_combine, .project = cpu_project, .normalize = cpu_normalize};
