#include "backend/cpu/simd/lanes.h"

const simd_table VARIANT(simd_table) = {
    .name = VARIANT_NAME,
#ifdef SCALAR_IS_COMPLEX
    .products = {VARIANT(csr_recur)},
#else
    .products = {VARIANT(product_double), VARIANT(product_mixed), VARIANT(product_single)},
    .narrow_combine = VARIANT(narrow_combine),
    .symmetric_product = VARIANT(symmetric_product),
    .measure_row = VARIANT(measure_row),
    .reflect = VARIANT(reflect),
    .undo_reflections = VARIANT(undo_reflections),
    .francis = VARIANT(francis),
    .bisect = VARIANT(bisect),
    .twist = VARIANT(twist),
    .part_neighbours = VARIANT(part_neighbours),
    .jacobi_lanes = VARIANT(jacobi_lanes),
#endif
    .csr_multiply = VARIANT(csr_multiply),
    .thin_combine = VARIANT(thin_combine),
    .thin_inner = VARIANT(thin_inner),
    .sweep = VARIANT(sweep),
    .subtract_rows = VARIANT(subtract_rows),
    .add_dots = VARIANT(add_dots),
    .thin_dots = VARIANT(thin_dots),
};
