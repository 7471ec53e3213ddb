/* backend/kernels/algebra.h says what each kernel does. */
#ifndef RITZ_BACKEND_CPU_ALGEBRA_H
#define RITZ_BACKEND_CPU_ALGEBRA_H

#include "backend/cpu/cpu.h"
#include "backend/kernels/algebra.h"

ritz_status cpu_set_bytes(device *d, void *memory, int byte, size_t count);
ritz_status cpu_lengths_to_offsets(device *d, int64_t count, int64_t *offsets, int64_t *total);
ritz_status cpu_group(device *d, int64_t count, const int32_t *keys, int64_t groups, int64_t *offsets,
                      int64_t *positions);

#ifndef SCALAR_IS_COMPLEX
ritz_status cpu_product_lengths(device *d, const csr_view *a, const csr_view *b, int64_t *lengths);
ritz_status cpu_product_pattern(device *d, const csr_view *a, const csr_view *b, const csr_view *c);
ritz_status cpu_product_values(device *d, const csr_view *a, const csr_view *b, const csr_view *c);

ritz_status cpu_find_levels(device *d, const csr_view *a, triangle_side which, int32_t *levels,
                            int32_t *count);
ritz_status cpu_solve_triangle(device *d, const triangle_view *t, view b, view x);
#endif

#endif
