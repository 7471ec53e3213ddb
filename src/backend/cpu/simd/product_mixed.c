/* Float32 values, with float64 vectors and sums. */
typedef float stored;
typedef double element;

#include "backend/cpu/simd/product_formats.h"

void VARIANT(product_mixed)(const sparse_layout *a, const recurrence *r, const void *source, int part,
                            int parts)
{
    multiply_part(a, r, source, part, parts);
}
