/* CSR × block: each entry scales a row of x into sums held in registers. */
#include <math.h>

#include "backend/cpu/simd/lanes.h"

enum { MOST_VECTORS = 8 };

INLINE double entry(const csr_view *a, int64_t p, bool absolute)
{
    return absolute ? fabs(a->values[p]) : a->values[p];
}

/* Narrow tiles keep several chains of sums, since each addition waits for the one before. */
INLINE void multiply_tile(const csr_view *a, int64_t row, bool absolute, view x, double *y, int vectors,
                          int count)
{
    const int chains = vectors <= 2 ? 4 / vectors : 1;
    lanes sums[MOST_VECTORS] = {{0}};
    int64_t p = a->offsets[row];
    for (const int64_t end = a->offsets[row + 1]; p + chains <= end; p += chains) {
        UNROLL
        for (int k = 0; k < chains * vectors; k++) {
            const int64_t q = p + k / vectors;
            sums[k] +=
                entry(a, q, absolute) * load(x.data + a->indices[q] * x.stride + k % vectors * LANES, count);
        }
    }
    for (; chains > 1 && p < a->offsets[row + 1]; p++) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[v] += entry(a, p, absolute) * load(x.data + a->indices[p] * x.stride + v * LANES, count);
    }
    UNROLL
    for (int k = vectors; k < chains * vectors; k++)
        sums[k % vectors] += sums[k];
    UNROLL
    for (int v = 0; v < vectors; v++)
        store(sums[v], y + v * LANES, count);
}

INLINE double multiply_vector(const csr_view *a, int64_t row, bool absolute, const double *x)
{
    double even = 0, odd = 0;
    int64_t p = a->offsets[row];
    const int64_t end = a->offsets[row + 1];
    for (; p + 2 <= end; p += 2) {
        even += entry(a, p, absolute) * x[a->indices[p]];
        odd += entry(a, p + 1, absolute) * x[a->indices[p + 1]];
    }
    if (p < end)
        even += entry(a, p, absolute) * x[a->indices[p]];
    return even + odd;
}

INLINE void multiply_row(const csr_view *a, int64_t row, bool absolute, view x, double *y)
{
    int left = (int)x.columns;
    UNROLL
    for (int power = 3; power >= 0; power--) {
        const int vectors = 1 << power, width = vectors * LANES;
        for (; left >= width; left -= width, x.data += width, y += width)
            multiply_tile(a, row, absolute, x, y, vectors, LANES);
    }
    if (left > 0)
        multiply_tile(a, row, absolute, x, y, 1, left);
}

INLINE void multiply_rows(const csr_view *a, bool absolute, int64_t first, int64_t end, view x, view y)
{
    if (x.columns == 1)
        for (int64_t row = first; row < end; row++)
            y.data[row] = multiply_vector(a, row, absolute, x.data);
    else
        for (int64_t row = first; row < end; row++)
            multiply_row(a, row, absolute, x, y.data + row * y.stride);
}

void VARIANT(csr_multiply)(const csr_view *a, product_mode mode, int64_t first, int64_t end, view x, view y)
{
    const csr_view held = *a; /* a copy cannot alias y, so its members stay in registers */
    if (mode == PRODUCT_COMPENSATED)
        VARIANT(csr_multiply_compensated)(a, first, end, x, y);
    else if (mode == PRODUCT_ABSOLUTE)
        multiply_rows(&held, true, first, end, x, y);
    else
        multiply_rows(&held, false, first, end, x, y);
}
