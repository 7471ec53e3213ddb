/* LAPACK is column-major, so it sees the conjugate matrix, and the upper triangle as the lower one. */
#include "backend/cpu/dense/one_stage.h"

#include <lapacke.h>
#include <omp.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/simd/simd.h"
#include "backend/cpu/threads.h"
#include "base/arithmetic.h"
#include "base/sort.h"

/* Up to the first, half of a real matrix fits the cache; up to the second, a strip of its vectors does. */
enum { LARGEST_CACHED = 3000, LARGEST_STRIP = 4000, LARGEST_UNSHARED = 800, LAPACK_BLOCK = 64 };

static bool is_reflected_in_cache(int64_t order)
{
    return SCALAR_PARTS == 1 &&
           order <= (omp_get_max_threads() > 2 && !omp_in_parallel() ? LARGEST_UNSHARED : LARGEST_CACHED);
}

static int exponent_of(view a)
{
    const real_view parts = view_parts(a);
    double largest = DBL_MIN;
    for (int64_t i = 0; i < a.rows; i++) {
#pragma omp simd reduction(max : largest)
        for (int64_t j = SCALAR_PARTS * i; j < parts.columns; j++)
            largest = larger(largest, fabs(parts.data[i * parts.stride + j]));
    }
    return (int)least(ilogb(largest), DBL_MAX_EXP - 2);
}

/* Any padding gets zeros, and the squares of lanes on the diagonal get their lower triangles. */
static void copy_upper(double unit, view a, view to)
{
    for (int64_t i = 0; i < to.rows; i++) {
        scalar *row = view_at(to, i, 0);
        const int64_t first = i - i % MOST_LANES, end = i < a.rows ? a.rows : first;
        for (int64_t j = first; j < least(i, end); j++)
            row[j] = scalar_conj(*view_at(to, j, i));
        for (int64_t j = i; j < end; j++)
            row[j] = unit * *view_at(a, i, j);
        for (int64_t j = end; j < to.columns; j++)
            row[j] = 0;
    }
}

static ritz_status reflect_by_lapack(const one_stage *r)
{
    LOCAL_SCOPE(temporary);
    const host_tridiagonal *t = &r->tridiagonal;
    scalar *work = NEW(&temporary, scalar, (int64_t)t->order * LAPACK_BLOCK);
    TRY(temporary.status);
    WITH_BLAS_THREADS(2 * pow(t->order, 3));
    REAL_OR_COMPLEX(LAPACKE_dsytrd_work, LAPACKE_zhetrd_work)
    (LAPACK_COL_MAJOR, 'L', t->order, r->reflectors.data, (int)r->reflectors.stride, t->diagonal,
     t->off_diagonal, r->taus, work, t->order * LAPACK_BLOCK);
    t->off_diagonal[t->order - 1] = 0;
    r->taus[t->order - 1] = 0;
    return RITZ_OK;
}

ritz_status one_stage_reduce(scope *s, view a, bool may_overwrite, one_stage *r)
{
    const bool is_cached = is_reflected_in_cache(a.rows), is_copied = is_cached || !may_overwrite;
    const int64_t n = a.rows, padded = round_up(n, MOST_LANES), rows = is_cached ? padded : n;
    const int64_t stride =
        padded + (padded % 64 == 0 ? MOST_LANES : 0); /* or the rows would crowd the cache's sets */
    scalar *room = NEW(s, scalar, 8 * padded + is_copied * rows * stride);
    TRY(s->status);
    const view to = is_copied ? (view){room + 8 * padded, rows, rows, stride} : a;
    *r = (one_stage){
        .reflectors = {to.data, n, n, to.stride},
        .taus = room,
        .tridiagonal = {(int)n, (double *)(room + padded), (double *)(room + 2 * padded), exponent_of(a)},
        .values = (double *)(room + 3 * padded)};
    copy_upper(ldexp(1, -r->tridiagonal.exponent), a, to);
    if (!is_cached)
        TRY(reflect_by_lapack(r));
#ifndef SCALAR_IS_COMPLEX
    else
        simd_best()->reflect((int)n, to, r->tridiagonal.diagonal, r->tridiagonal.off_diagonal, r->taus,
                             room + 4 * padded);
#endif
    host_tridiagonal_scale(&r->tridiagonal);
    return RITZ_OK;
}

static void unscale_values(const one_stage *r, int count, double *values)
{
    const int exponent = r->tridiagonal.exponent;
    const double half = ldexp(1, exponent / 2), rest = ldexp(1, exponent - exponent / 2);
    for (int i = 0; i < count; i++)
        values[i] = r->values[i] * half * rest;
}

ritz_status one_stage_values(one_stage *r, int first, int count, double *values)
{
    r->first = first;
    TRY(host_tridiagonal_values(&r->tridiagonal, first, count, r->values));
    unscale_values(r, count, values);
    return RITZ_OK;
}

#ifndef SCALAR_IS_COMPLEX
static void prepare_reflections(view v, double *overlaps)
{
    for (int64_t j = v.rows - 1; j >= 0; j--) {
        double *row = view_at(v, j, 0);
        for (int64_t i = most(0, j + 1 - 2L * UNDONE_AT_ONCE); i <= least(j + 1, v.rows - 1); i++)
            row[i] = i > j;
        for (int k = 0; k < UNDONE_AT_ONCE; k++) {
            double sum = 0;
            if (k > 0 && j % UNDONE_AT_ONCE + k < UNDONE_AT_ONCE) {
#pragma omp simd reduction(+ : sum)
                for (int64_t i = j + k + 1; i < v.rows; i++)
                    sum += row[i] * row[k * v.stride + i];
            }
            overlaps[j * UNDONE_AT_ONCE + k] = sum;
        }
    }
}

static ritz_status undo_in_strips(const one_stage *r, view x)
{
    LOCAL_SCOPE(temporary);
    const int parts = x.rows * x.rows * x.columns > 256L * PARALLEL_WORK ? omp_get_max_threads() : 1;
    const int64_t room = x.rows * UNDONE_STRIP;
    double *work = NEW(&temporary, double, parts * room + x.rows * UNDONE_AT_ONCE);
    TRY(temporary.status);
    const reflections q = {r->reflectors, r->taus, work + parts * room};
    prepare_reflections(r->reflectors, work + parts * room);
    PARALLEL_FOR_IF(parts > 1, (int64_t left = 0; left < x.columns; left += UNDONE_STRIP),
                    simd_best()->undo_reflections(
                        &q, (view){x.data + left, x.rows, least(UNDONE_STRIP, x.columns - left), x.stride},
                        work + (parts > 1 ? omp_get_thread_num() : 0) * room));
    return RITZ_OK;
}
#endif

static ritz_status undo_reflections(const one_stage *r, view x)
{
#ifndef SCALAR_IS_COMPLEX
    if (x.rows <= LARGEST_STRIP)
        return undo_in_strips(r, x);
#endif
    LOCAL_SCOPE(temporary);
    const lapack_int room = ((lapack_int)x.columns + LAPACK_BLOCK + 1) * LAPACK_BLOCK;
    scalar *work = NEW(&temporary, scalar, room);
    TRY(temporary.status);
    WITH_BLAS_THREADS(2 * (double)(x.rows * x.rows) * (double)x.columns);
    REAL_OR_COMPLEX(LAPACKE_dormtr_work, LAPACKE_zunmtr_work)
    (LAPACK_COL_MAJOR, 'R', 'L', REAL_OR_COMPLEX('T', 'C'), (int)x.columns, (int)x.rows, r->reflectors.data,
     (int)r->reflectors.stride, r->taus, x.data, (int)x.stride, work, room);
    return RITZ_OK;
}

/* Where the vectors of the tridiagonal matrix go. Those of a complex matrix are later spread out in place. */
static real_view room_for_real(view x)
{
    return (real_view){(double *)x.data, x.rows, x.columns, SCALAR_PARTS * x.stride};
}

static ritz_status restore_vectors(const one_stage *r, view x)
{
    for (int64_t i = 0; i < x.rows && SCALAR_PARTS == 2; i++) {
        double *row = (double *)view_at(x, i, 0);
        for (int64_t j = x.columns - 1; j >= 0; j--) {
            row[2 * j] = row[j];
            row[2 * j + 1] = 0;
        }
    }
    return undo_reflections(r, x);
}

ritz_status one_stage_vectors(const one_stage *r, const int32_t *picks, view x)
{
    LOCAL_SCOPE(temporary);
    const int64_t count = x.columns;
    double *keys = NEW(&temporary, double, count);
    int32_t *ranks = NEW(&temporary, int32_t, 3 * count), *order = ranks + count, *places = order + count;
    bool ascends = true;
    TRY(temporary.status);
    for (int32_t j = 0; j < count; j++) {
        keys[j] = picks ? picks[j] : r->first + j;
        ascends &= j == 0 || keys[j] > keys[j - 1];
        order[j] = j;
    }
    if (!ascends)
        sort_positions(count, keys, order);
    for (int32_t j = 0; j < count; j++) {
        ranks[j] = picks ? picks[order[j]] : r->first + j;
        keys[j] = r->values[ranks[j] - r->first];
        places[order[j]] = j;
    }
    TRY(host_tridiagonal_vectors(&r->tridiagonal, keys, ranks, room_for_real(x)));
    TRY(restore_vectors(r, x));
    if (ascends)
        return RITZ_OK;
    scalar *row = NEW(&temporary, scalar, count);
    TRY(temporary.status);
    for (int64_t i = 0; i < x.rows; i++) {
        memcpy(row, view_at(x, i, 0), (size_t)count * sizeof *row);
        for (int64_t j = 0; j < count; j++)
            *view_at(x, i, j) = row[places[j]];
    }
    return RITZ_OK;
}

ritz_status one_stage_graded_pairs(one_stage *r, graded_method method, double *values, view x)
{
    TRY(host_tridiagonal_graded_pairs(&r->tridiagonal, method, r->values, room_for_real(x)));
    unscale_values(r, r->tridiagonal.order, values);
    return restore_vectors(r, x);
}

ritz_status cpu_symmetric_eigen(device *d, view a, bool with_vectors, double *values)
{
    LOCAL_SCOPE(temporary);
    one_stage r;
    if (a.rows == 0)
        return RITZ_OK;
    TRY(one_stage_reduce(&temporary, a, true, &r));
    TRY(one_stage_values(&r, 0, (int)a.rows, values));
    if (!with_vectors)
        return RITZ_OK;
    const view x = {NEW(&temporary, scalar, a.rows * a.rows), a.rows, a.rows, a.rows};
    TRY(temporary.status);
    TRY(one_stage_vectors(&r, NULL, x));
    return cpu_gather(d, TRANSPOSED, x, NULL, a);
}
