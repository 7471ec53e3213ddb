/* Passes over the rows of a dense real matrix, with the lanes along a row. */
#include "backend/cpu/simd/lanes.h"
#include "base/arithmetic.h"

enum { ROWS = REGISTERS / 8 };

INLINE void multiply_rows(view a, int64_t top, int rows, view b, int width, double beta, view c)
{
    lanes sums[ROWS][NARROW_COLUMNS] = {{{0}}};
    for (int64_t p = 0; p < a.columns; p += LANES) {
        UNROLL
        for (int i = 0; i < rows; i++) {
            const lanes entries = load(view_at(a, top + i, p), (int)least(LANES, a.columns - p));
            UNROLL
            for (int j = 0; j < width; j++)
                sums[i][j] += entries * load(view_at(b, j, p), LANES);
        }
    }
    UNROLL
    for (int i = 0; i < rows; i++) {
        UNROLL
        for (int j = 0; j < width; j++)
            *view_at(c, top + i, j) = lane_sum(sums[i][j]) + (beta == 0 ? 0 : beta * *view_at(c, top + i, j));
    }
}

INLINE void multiply(view a, view b, int width, double beta, view c)
{
    int64_t top = 0;
    for (; top + ROWS <= a.rows; top += ROWS)
        multiply_rows(a, top, ROWS, b, width, beta, c);
    for (; top < a.rows; top++)
        multiply_rows(a, top, 1, b, width, beta, c);
}

void VARIANT(narrow_combine)(view a, view b, double beta, view c)
{
    UNROLL
    for (int width = 1; width <= NARROW_COLUMNS; width++)
        if (c.columns == width)
            multiply(a, b, width, beta, c);
}

INLINE void add_symmetric_rows(view a, int64_t top, int rows, const double *x, double *y)
{
    lanes sums[DOT_ROWS] = {{0}};
    for (int64_t p = top + rows; p < a.columns; p += LANES) {
        const int count = (int)least(LANES, a.columns - p);
        const lanes right = load(x + p, count);
        lanes mirrored = load(y + p, count);
        UNROLL
        for (int i = 0; i < rows; i++) {
            const lanes entries = load(view_at(a, top + i, p), count);
            sums[i] += entries * right;
            mirrored += entries * x[top + i];
        }
        store(mirrored, y + p, count);
    }
    UNROLL
    for (int i = 0; i < rows; i++) {
        double sum = lane_sum(sums[i]);
        UNROLL
        for (int j = 0; j < rows; j++)
            sum += *view_at(a, top + i, top + j) * x[top + j];
        y[top + i] += sum;
    }
}

void VARIANT(symmetric_product)(view a, const double *x, int part, int parts, double *y)
{
    const int64_t whole = a.rows - a.rows % DOT_ROWS;
    memset(y, 0, (size_t)a.rows * sizeof *y);
    for (int64_t top = (int64_t)part * DOT_ROWS; top < whole; top += (int64_t)parts * DOT_ROWS)
        add_symmetric_rows(a, top, DOT_ROWS, x, y);
    for (int64_t top = whole; top < a.rows && part == 0; top++)
        add_symmetric_rows(a, top, 1, x, y);
}

row_sizes_found VARIANT(measure_row)(const double *row, int64_t count)
{
    const int64_t below_single = (INT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG)) - 1;
    lanes sum = {0}, largest = {0};
    lane_mask needs_double = {0};
    for (int64_t p = 0; p < count; p += LANES) {
        const lanes sizes = magnitude(load(row + p, (int)least(LANES, count - p)));
        sum += sizes;
        largest = greatest(sizes, largest);
        needs_double |= ((lane_mask)sizes & below_single) | ((sizes < FLT_MIN) & (sizes > 0));
    }
    row_sizes_found found = {lane_sum(sum), 0, !any_lane(needs_double != 0)};
    for (int lane = 0; lane < LANES; lane++)
        found.largest = larger(found.largest, largest[lane]);
    return found;
}
