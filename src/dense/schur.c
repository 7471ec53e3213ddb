#include "dense/schur.h"

#include <string.h>

#include <lapacke.h>

#include "backend/cpu/threads.h"
#include "base/arithmetic.h"

enum { WORK_COLUMNS = 72 };

static int work_size(const schur *f)
{
    return WORK_COLUMNS * (f->capacity + WORK_COLUMNS);
}

ritz_status schur_create(scope *s, int capacity, schur *f)
{
    *f = (schur){.capacity = capacity};
    f->t = NEW(s, double, (int64_t)capacity * capacity);
    f->z = NEW(s, double, (int64_t)capacity * capacity);
    f->real = NEW(s, double, capacity);
    f->imaginary = NEW(s, double, capacity);
    f->work = NEW(s, double, work_size(f));
    return s->status;
}

ritz_status schur_compute(schur *f, const double *h, int pitch, int size)
{
    f->size = size;
    if (size == 0)
        return RITZ_OK;
    for (int64_t j = 0; j < size; j++)
        memcpy(f->t + j * size, h + j * pitch, (size_t)size * sizeof *h);
    lapack_int selected = 0;
    const lapack_int info =
        LAPACKE_dgees_work(LAPACK_COL_MAJOR, 'V', 'N', NULL, size, f->t, size, &selected, f->real,
                           f->imaginary, f->z, size, f->work, work_size(f), NULL);
    return info == 0 ? RITZ_OK : FAIL(RITZ_LIBRARY_ERROR, "LAPACK's dgees failed with code %d", (int)info);
}

/* LAPACK keeps each 2 × 2 block with equal diagonal entries, and the other two of opposite signs. */
static void read_values(schur *f)
{
    const int64_t n = f->size;
    for (int64_t i = 0; i < n; i++) {
        const double *corner = f->t + i * (n + 1);
        f->real[i] = corner[0];
        f->imaginary[i] = 0;
        if (i + 1 < n && corner[1] != 0) {
            f->imaginary[i] = sqrt(fabs(corner[1])) * sqrt(fabs(corner[n]));
            f->imaginary[i + 1] = -f->imaginary[i];
            f->real[++i] = corner[0];
        }
    }
}

/* LAPACK refuses a swap only of values that are too close to tell apart, and their order does not matter. */
void schur_sort(schur *f, schur_key key, const void *context)
{
    for (int place = 0; place < f->size; place = schur_whole_pairs(f, place + 1)) {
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
        LAPACKE_dtrexc_work(LAPACK_COL_MAJOR, 'V', f->size, f->t, f->size, f->z, f->size, &from, &to,
                            f->work);
        read_values(f);
    }
}

void schur_leading_vectors(const schur *f, int count, double *rows)
{
    for (int64_t i = 0; i < f->size; i++)
        for (int64_t j = 0; j < count; j++)
            rows[i * count + j] = f->z[j * f->size + i];
}

/* ‖x‖‖y‖ / |yᴴx|, for the unit vectors that LAPACK returns. Its own figure is of the balanced matrix. */
static void find_conditions(int64_t n, const double *left, const dense_spectrum *r)
{
    for (int64_t j = 0; j < n; j++) {
        const bool is_pair = r->imaginary[j] > 0;
        const double *x = r->vectors + j * n, *y = left + j * n;
        double complex product = 0;
        for (int64_t i = 0; i < n; i++)
            product += is_pair ? (y[i] - y[i + n] * I) * (x[i] + x[i + n] * I) : y[i] * x[i];
        r->conditions[j] = 1 / larger(cabs(product), DBL_EPSILON);
        if (is_pair) {
            r->conditions[j + 1] = r->conditions[j];
            j++;
        }
    }
}

ritz_status dense_spectrum_create(scope *s, int64_t order, bool with_vectors, dense_spectrum *result)
{
    *result = (dense_spectrum){.vectors = with_vectors ? NEW(s, double, order * order) : NULL};
    result->real = NEW(s, double, order);
    result->imaginary = NEW(s, double, order);
    result->conditions = NEW(s, double, order);
    return s->status;
}

ritz_status dense_spectrum_compute(int n, double *a, bool balances, const dense_spectrum *r)
{
    LOCAL_SCOPE(temporary);
    WITH_BLAS_THREADS(2 * pow(n, 3));
    const char job = r->vectors ? 'V' : 'N';
    double *left = NEW(&temporary, double, r->vectors ? (int64_t)n * n : 1),
                       *scales = NEW(&temporary, double, n);
    double wanted = 0, norm = 0, *work = &wanted;
    lapack_int low = 0, high = 0, size = -1, info = 0;
    TRY(temporary.status);
    for (int pass = 0; pass < 2 && info == 0;
         pass++) { /* the first only asks for the size of the work space */
        info = LAPACKE_dgeevx_work(LAPACK_COL_MAJOR, balances ? 'B' : 'P', job, job, 'N', n, a, n, r->real,
                                   r->imaginary, left, n, r->vectors, n, &low, &high, scales, &norm, NULL,
                                   NULL, work, size, NULL);
        size = (lapack_int)wanted;
        work = pass == 0 ? NEW(&temporary, double, size) : NULL;
        TRY(temporary.status);
    }
    if (info != 0)
        return FAIL(RITZ_LIBRARY_ERROR, "LAPACK's dgeevx failed with code %d", (int)info);
    if (r->vectors)
        find_conditions(n, left, r);
    return RITZ_OK;
}

double dense_spectrum_condition(const dense_spectrum *spectrum, int count, double complex value)
{
    double nearest = INFINITY, condition = 1;
    for (int i = 0; i < count; i++) {
        const double distance = cabs(spectrum->real[i] + spectrum->imaginary[i] * I - value);
        condition = distance < nearest ? spectrum->conditions[i] : condition;
        nearest = fmin(distance, nearest);
    }
    return condition;
}

ritz_status schur_leading_spectrum(scope *s, const schur *f, int count, dense_spectrum *result)
{
    const int64_t n = count;
    double *leading = NEW(s, double, n * n);
    TRY(dense_spectrum_create(s, n, true, result));
    for (int64_t c = 0; c < n; c++)
        memcpy(leading + c * n, f->t + c * f->size, (size_t)n * sizeof *leading);
    return dense_spectrum_compute(count, leading, false, result);
}
