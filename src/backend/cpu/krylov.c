#include <omp.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/simd/simd.h"
#include "backend/kernels/krylov_sweeps.h"
#include "base/arithmetic.h"
#include "base/scope.h"

/* A tile of every vector of a basis stays in the second-level cache between its two uses. */
enum { TILE = 512, GROUP = 4, DOUBLES_PER_LINE = 8 };

static int parts_for(int64_t work)
{
    return work >= PARALLEL_WORK ? (int)least(omp_get_max_threads(), KRYLOV_MOST_PARTS) : 1;
}

static ritz_status cpu_sweep(device *d, krylov_sweep sweep, const krylov_vectors *v, bool steps_scalars,
                             krylov_state *state)
{
    krylov_scalars *s = &state->scalars;
    if (s->outcome != KRYLOV_RUNNING)
        return RITZ_OK;
    const int parts = parts_for(v->count);
    PARALLEL_FOR_IF(parts > 1, (int part = 0; part < parts; part++),
                    simd_best()->sweep(sweep, v, part, parts, state));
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

static void project_part(view v, const scalar *parts, scalar *w, int64_t first, int64_t end, scalar *dots)
{
    for (int64_t i = first; i < end; i += TILE) {
        if (parts)
            simd_best()->subtract_rows(tile_at(v, i, end), parts, w + i);
        simd_best()->add_dots(tile_at(v, i, end), w + i, dots);
    }
}

static ritz_status cpu_project(device *d, view v, const scalar *parts, scalar *w, scalar *dots)
{
    LOCAL_SCOPE(temporary);
    const int shares = parts_for(v.columns * (v.rows + 1) / GROUP);
    const int64_t pitch = round_up(v.rows + 1, DOUBLES_PER_LINE);
    scalar *partial = NEW_ZEROS(&temporary, scalar, shares * pitch);
    TRY(temporary.status);
    PARALLEL_FOR_IF(shares > 1, (int share = 0; share < shares; share++),
                    project_part(v, parts, w, v.columns * share / shares, v.columns * (share + 1) / shares,
                                 partial + share * pitch));
    for (int share = 1; share < shares; share++)
        for (int64_t j = 0; j <= v.rows; j++)
            partial[j] += partial[share * pitch + j];
    memcpy(dots, partial, (size_t)(v.rows + 1) * sizeof *dots);
    return RITZ_OK;
}

static void normalize_tile(view tile, const scalar *parts, double factor, scalar *w)
{
    simd_best()->subtract_rows(tile, parts, w);
    for (int64_t k = 0; k < tile.columns; k++)
        w[k] *= factor;
}

static ritz_status cpu_normalize(device *d, view v, scalar *first, const scalar *second, scalar *w)
{
    const double norm = norm_after_projection(v.rows, second), factor = norm == 0 ? 0 : 1 / norm;
    PARALLEL_FOR_IF(v.columns * (v.rows + 1) / GROUP >= PARALLEL_WORK,
                    (int64_t i = 0; i < v.columns; i += TILE),
                    normalize_tile(tile_at(v, i, v.columns), second, factor, w + i));
    for (int64_t j = 0; j < v.rows; j++)
        first[j] += second[j];
    first[v.rows] = norm;
    return RITZ_OK;
}

const struct krylov_kernels cpu_krylov_kernels = {
    .sweep = cpu_sweep, .combine = cpu_combine, .project = cpu_project, .normalize = cpu_normalize};
