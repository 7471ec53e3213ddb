#include <omp.h>

#include "backend/cpu/cpu.h"
#include "backend/kernels/krylov.h"
#include "base/arithmetic.h"
#include "base/random.h"
#include "base/scope.h"

enum { GATHER_TILE = 16, DOUBLES_PER_LINE = 8 };

static bool is_large(view y)
{
    return y.rows * y.columns >= PARALLEL_WORK;
}

static void fill_run(scalar value, scalar *y, int64_t count)
{
#pragma omp simd
    for (int64_t j = 0; j < count; j++)
        y[j] = value;
}

ritz_status cpu_fill(device *d, scalar value, scalar diagonal, view y)
{
    enum { RUN = 4096 };
    const int64_t height = y.stride == y.columns ? most(1, RUN / most(y.columns, 1)) : 1;
    PARALLEL_FOR_IF(is_large(y), (int64_t i = 0; i < y.rows; i += height),
                    fill_run(value, y.data + i * y.stride, least(height, y.rows - i) * y.columns));
    for (int64_t i = 0; i < least(y.rows, y.columns); i++)
        y.data[i * y.stride + i] = diagonal;
    return RITZ_OK;
}

static inline void draw_row(uint64_t seed, int64_t row, double low, double high, int64_t count, double *to)
{
    for (int64_t j = 0; j < count; j++)
        to[j] = low + (high - low) * random_uniform(seed, (uint64_t)(row * count + j));
}

ritz_status cpu_random(device *d, uint64_t seed, int64_t first_row, double low, double high, view whole)
{
    const real_view y = view_parts(whole);
    PARALLEL_FOR_IF(is_large(whole), (int64_t i = 0; i < y.rows; i++),
                    draw_row(seed, first_row + i, low, high, y.columns, y.data + i * y.stride));
    return RITZ_OK;
}

/* Packed blocks are cut into runs of one length, since their rows may be too short for a loop. */
typedef struct {
    int64_t count, length, last_length, x_step, y_step;
} runs;

static runs runs_of(view x, view y)
{
    enum { RUN = 1024 };
    const int64_t entries = y.rows * y.columns;
    if (x.stride != y.columns || y.stride != y.columns)
        return (runs){y.rows, y.columns, y.columns, x.stride, y.stride};
    return (runs){(entries + RUN - 1) / RUN, RUN, (entries - 1) % RUN + 1, RUN, RUN};
}

static inline void add_run(int64_t length, scalar alpha, const scalar *from, scalar beta, scalar *to)
{
    for (int64_t j = 0; j < length; j++)
        to[j] = beta == 0 ? alpha * from[j] : alpha * from[j] + beta * to[j];
}

ritz_status cpu_add(device *d, scalar alpha, view x, scalar beta, view y)
{
    const runs r = runs_of(x, y);
    PARALLEL_FOR_IF(is_large(y), (int64_t i = 0; i < r.count; i++),
                    add_run(i + 1 < r.count ? r.length : r.last_length, alpha, x.data + i * r.x_step, beta,
                            y.data + i * r.y_step));
    return RITZ_OK;
}

ritz_status cpu_add_scaled_columns(device *d, view x, const scalar *alpha, scalar beta, view y)
{
    if (y.columns == 1)
        return cpu_add(d, *alpha, x, beta, y);
#pragma omp parallel for if (is_large(y))
    for (int64_t i = 0; i < y.rows; i++) {
        const scalar *from = x.data + i * x.stride;
        scalar *to = y.data + i * y.stride;
        for (int64_t j = 0; j < y.columns; j++)
            to[j] = beta == 0 ? alpha[j] * from[j] : alpha[j] * from[j] + beta * to[j];
    }
    return RITZ_OK;
}

static inline void change_run(entry_operation operation, int64_t length, const scalar *from, scalar *to)
{
    for (int64_t j = 0; j < length; j++)
        to[j] = operation == ENTRY_ABSOLUTE ? scalar_abs(from[j]) : from[j] * to[j];
}

ritz_status cpu_entrywise(device *d, entry_operation operation, view x, view y)
{
    const runs r = runs_of(x, y);
    PARALLEL_FOR_IF(is_large(y), (int64_t i = 0; i < r.count; i++),
                    change_run(operation, i + 1 < r.count ? r.length : r.last_length, x.data + i * r.x_step,
                               y.data + i * r.y_step));
    return RITZ_OK;
}

/* The inner loop runs along the long side. */
static void flip_strip(view x, view y, int64_t first, int64_t end)
{
    const bool is_tall = y.rows > y.columns;
    const int64_t from_step = is_tall ? 1 : x.stride, to_step = is_tall ? y.stride : 1;
    for (int64_t line = 0; line < least(y.rows, y.columns); line++) {
        const scalar *from = x.data + line * (is_tall ? x.stride : 1);
        scalar *to = y.data + line * (is_tall ? 1 : y.stride);
        for (int64_t p = first; p < end; p++)
            to[p * to_step] = from[p * from_step];
    }
}

static void flip_thin(view x, view y)
{
    enum { STRIP = 256 };
    const int64_t length = most(y.rows, y.columns);
    PARALLEL_FOR_IF(is_large(y), (int64_t first = 0; first < length; first += STRIP),
                    flip_strip(x, y, first, least(first + STRIP, length)));
}

ritz_status cpu_gather(device *d, orientation op, view x, const int32_t *picks, view y)
{
    if (op == FLIPPED && !picks && least(y.rows, y.columns) <= GATHER_TILE) {
        flip_thin(x, y);
        return RITZ_OK;
    }
    const int64_t row_step = op == AS_IS ? x.stride : 1, column_step = op == AS_IS ? 1 : x.stride;
#pragma omp parallel for collapse(2) if (is_large(y))
    for (int64_t top = 0; top < y.rows; top += GATHER_TILE)
        for (int64_t left = 0; left < y.columns; left += GATHER_TILE)
            for (int64_t i = top; i < least(top + GATHER_TILE, y.rows); i++)
                for (int64_t j = left; j < least(left + GATHER_TILE, y.columns); j++) {
                    const scalar entry = x.data[i * row_step + (picks ? picks[j] : j) * column_step];
                    y.data[i * y.stride + j] = op == TRANSPOSED ? scalar_conj(entry) : entry;
                }
    return RITZ_OK;
}

ritz_status cpu_column_dots(device *d, view x, view y, scalar *dots)
{
    LOCAL_SCOPE(temporary);
    if (y.columns == 1 && x.stride == 1 && y.stride == 1) {
        scalar both[2];
        TRY(cpu_krylov_kernels.project(d, (view){x.data, 1, x.rows, x.rows}, NULL, y.data, both));
        *dots = both[0];
        return RITZ_OK;
    }
    const int parts = is_large(y) ? omp_get_max_threads() : 1;
    const int64_t pitch = round_up(y.columns, DOUBLES_PER_LINE);
    scalar *partial = NEW_ZEROS(&temporary, scalar, parts * pitch);
    TRY(temporary.status);
#pragma omp parallel for if (parts > 1)
    for (int part = 0; part < parts; part++) {
        scalar *restrict sums = partial + part * pitch;
        for (int64_t i = y.rows * part / parts, end = y.rows * (part + 1) / parts; i < end; i++)
            for (int64_t j = 0; j < y.columns; j++)
                sums[j] += scalar_conj(x.data[i * x.stride + j]) * y.data[i * y.stride + j];
    }
    for (int64_t j = 0; j < y.columns; j++) {
        dots[j] = 0;
        for (int part = 0; part < parts; part++)
            dots[j] += partial[part * pitch + j];
    }
    return RITZ_OK;
}
