#include "dense/schur.h"

#include <string.h>

#include <lapacke.h>

#include "backend/cpu/simd/simd.h"
#include "base/arithmetic.h"

enum { WORK_COLUMNS = 72, LARGEST_BY_FRANCIS = 256 };

static int work_size(const schur *f)
{
    return WORK_COLUMNS * (f->capacity + WORK_COLUMNS);
}

ritz_status schur_create(scope *s, int capacity, schur *f)
{
    *f = (schur){.capacity = capacity};
    f->t = NEW(s, scalar, (int64_t)capacity * capacity);
    f->z = NEW(s, scalar, (int64_t)capacity * capacity);
    f->real = NEW(s, double, capacity);
    f->imaginary = NEW(s, double, capacity);
    f->work = NEW(s, scalar, work_size(f));
    return s->status;
}

/* LAPACK keeps each 2 × 2 block of a real form with equal diagonal entries, and the other two of opposite
 * signs. */
static void read_values(schur *f)
{
    const int64_t n = f->size;
    for (int64_t i = 0; i < n; i++) {
        const scalar *corner = f->t + i * (n + 1);
        f->real[i] = scalar_real(corner[0]);
        f->imaginary[i] = scalar_imaginary(corner[0]);
        if (SCALAR_PARTS == 1 && i + 1 < n && corner[1] != 0) {
            f->imaginary[i] = sqrt(scalar_abs(corner[1])) * sqrt(scalar_abs(corner[n]));
            f->imaginary[i + 1] = -f->imaginary[i];
            f->real[++i] = scalar_real(corner[0]);
        }
    }
}

#ifndef SCALAR_IS_COMPLEX
static bool suits_lanes(const schur *f)
{
    double squares = 0;
    for (int64_t i = 0; i < (int64_t)f->size * f->size; i++)
        squares += f->t[i] * f->t[i];
    return f->size <= LARGEST_BY_FRANCIS && squares > 1e-100 && squares < 1e100;
}

/* LAPACK finishes what the iteration in lanes leaves. */
static lapack_int decompose_in_lanes(schur *f)
{
    const int n = f->size;
    double *taus = f->real;
    LAPACKE_dgehrd_work(LAPACK_COL_MAJOR, n, 1, n, f->t, n, taus, f->work, work_size(f));
    memcpy(f->z, f->t, (size_t)n * (size_t)n * sizeof *f->z);
    LAPACKE_dorghr_work(LAPACK_COL_MAJOR, n, 1, n, f->z, n, taus, f->work, work_size(f));
    for (int64_t j = 0; j + 2 < n; j++)
        memset(f->t + j * n + j + 2, 0, (size_t)(n - j - 2) * sizeof *f->t);
    simd_best()->francis(n, f->t, f->z);
    return LAPACKE_dhseqr_work(LAPACK_COL_MAJOR, 'S', 'V', n, 1, n, f->t, n, f->real, f->imaginary, f->z, n,
                               f->work, work_size(f));
}
#endif

static lapack_int decompose(schur *f)
{
    const int n = f->size;
    lapack_int selected = 0;
#ifdef SCALAR_IS_COMPLEX
    return LAPACKE_zgees_work(LAPACK_COL_MAJOR, 'V', 'N', NULL, n, f->t, n, &selected, f->work, f->z, n,
                              f->work + n, work_size(f) - n, f->real, NULL);
#else
    return suits_lanes(f) ? decompose_in_lanes(f)
                          : LAPACKE_dgees_work(LAPACK_COL_MAJOR, 'V', 'N', NULL, n, f->t, n, &selected,
                                               f->real, f->imaginary, f->z, n, f->work, work_size(f), NULL);
#endif
}

ritz_status schur_compute(schur *f, const scalar *h, int pitch, int size)
{
    f->size = size;
    if (size == 0)
        return RITZ_OK;
    for (int64_t j = 0; j < size; j++)
        memcpy(f->t + j * size, h + j * pitch, (size_t)size * sizeof *h);
    const lapack_int info = decompose(f);
    read_values(f);
    return info == 0 ? RITZ_OK
                     : FAIL(RITZ_LIBRARY_ERROR, "LAPACK's QR iteration failed with code %d", (int)info);
}

/* LAPACK refuses a swap only of values that are too close to tell apart, and their order does not matter. */
void schur_sort(schur *f, int count, schur_key key, const void *context)
{
    for (int place = 0; place < least(count, f->size); place = schur_whole_pairs(f, place + 1)) {
        int best = place;
        double best_key = INFINITY;
        for (int i = place; i < f->size; i = schur_whole_pairs(f, i + 1)) {
            const double candidate = key(context, schur_value(f, i));
            best = candidate < best_key ? i : best;
            best_key = fmin(candidate, best_key);
        }
        if (best == place)
            continue;
        lapack_int from = best + 1, to = place + 1;
        REAL_OR_COMPLEX(
            LAPACKE_dtrexc_work(LAPACK_COL_MAJOR, 'V', f->size, f->t, f->size, f->z, f->size, &from, &to,
                                f->work),
            LAPACKE_ztrexc_work(LAPACK_COL_MAJOR, 'V', f->size, f->t, f->size, f->z, f->size, from, to));
        read_values(f);
    }
}

void schur_leading_vectors(const schur *f, int count, scalar *rows)
{
    for (int64_t i = 0; i < f->size; i++)
        for (int64_t j = 0; j < count; j++)
            rows[i * count + j] = f->z[j * f->size + i];
}

ritz_status schur_leading_spectrum(scope *s, const schur *f, int count, dense_spectrum *result)
{
    TRY(dense_spectrum_create(s, count, true, result));
    memcpy(result->real, f->real, (size_t)count * sizeof *f->real);
    memcpy(result->imaginary, f->imaginary, (size_t)count * sizeof *f->imaginary);
    return dense_spectrum_of_triangle(count, f->t, f->size, result);
}
