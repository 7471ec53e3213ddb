/* CSR × block with the rounding error of every product and sum carried along (Ogita, Rump and Oishi's Dot2).
 * The build turns contraction off for this file: a fused sum would lose the errors. */
#include <math.h>

#include "backend/cpu/simd/lanes.h"

enum { TILE = 32 };

INLINE void add_products(double value, const double *from, int width, double *sums, double *errors)
{
    for (int j = 0; j < width; j++) {
        const double product = value * from[j], sum = sums[j] + product, taken = sum - sums[j];
        errors[j] += fma(value, from[j], -product) + ((sums[j] - (sum - taken)) + (product - taken));
        sums[j] = sum;
    }
}

static void multiply_tile(const csr_view *a, int64_t row, const double *x, int64_t stride, int width,
                          double *y)
{
    double sums[TILE] = {0}, errors[TILE] = {0};
    for (int64_t p = a->offsets[row]; p < a->offsets[row + 1]; p++) {
        const double *from = x + a->indices[p] * stride;
        add_products(scalar_real(a->values[p]), from, width, sums, errors);
        if (scalar_imaginary(a->values[p]) == 0)
            continue;
        double turned[TILE];
        for (int j = 0; j < width; j++)
            turned[j] = j % 2 ? from[j - 1] : -from[j + 1];
        add_products(scalar_imaginary(a->values[p]), turned, width, sums, errors);
    }
    for (int j = 0; j < width; j++)
        y[j] = sums[j] + errors[j];
}

void VARIANT(csr_multiply_compensated)(const csr_view *a, int64_t first, int64_t end, view x, view y)
{
    const real_view in = view_parts(x), out = view_parts(y);
    for (int64_t row = first; row < end; row++)
        for (int64_t j = 0; j < in.columns; j += TILE)
            multiply_tile(a, row, in.data + j, in.stride,
                          in.columns - j < TILE ? (int)(in.columns - j) : TILE,
                          out.data + row * out.stride + j);
}
