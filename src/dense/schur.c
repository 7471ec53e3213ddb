#include "dense/schur.h"

#include <string.h>

#include <lapacke.h>

#include "base/arithmetic.h"

enum { WORK_COLUMNS = 72 };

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

ritz_status schur_compute(schur *f, const scalar *h, int pitch, int size)
{
    f->size = size;
    if (size == 0)
        return RITZ_OK;
    for (int64_t j = 0; j < size; j++)
        memcpy(f->t + j * size, h + j * pitch, (size_t)size * sizeof *h);
    lapack_int selected = 0;
    const lapack_int info = REAL_OR_COMPLEX(
        LAPACKE_dgees_work(LAPACK_COL_MAJOR, 'V', 'N', NULL, size, f->t, size, &selected, f->real,
                           f->imaginary, f->z, size, f->work, work_size(f), NULL),
        LAPACKE_zgees_work(LAPACK_COL_MAJOR, 'V', 'N', NULL, size, f->t, size, &selected, f->work, f->z, size,
                           f->work + size, work_size(f) - size, f->real, NULL));
    read_values(f);
    return info == 0 ? RITZ_OK : FAIL(RITZ_LIBRARY_ERROR, "LAPACK's gees failed with code %d", (int)info);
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
