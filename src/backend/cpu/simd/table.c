#include "backend/cpu/simd/lanes.h"

const simd_table VARIANT(simd_table) = {
    .name = VARIANT_NAME,
#ifdef SCALAR_IS_COMPLEX
    .products = {VARIANT(csr_recur)},
#else
    .products = {VARIANT(product_double), VARIANT(product_mixed), VARIANT(product_single)},
#endif
    .csr_multiply = VARIANT(csr_multiply),
    .thin_combine = VARIANT(thin_combine),
    .thin_inner = VARIANT(thin_inner),
    .thin_dots = VARIANT(thin_dots),
};
