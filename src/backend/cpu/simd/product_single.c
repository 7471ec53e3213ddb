/* Float32 throughout. */
typedef float stored;
typedef float element;

#include "backend/cpu/simd/product_formats.h"

void VARIANT(product_single)(const sparse_layout *a, const recurrence *r, const void *source, int part,
                             int parts)
{
    multiply_part(a, r, source, part, parts);
}
