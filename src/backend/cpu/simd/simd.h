/* Single-threaded inner kernels. This folder is compiled once for each instruction set. */
#ifndef RITZ_BACKEND_CPU_SIMD_SIMD_H
#define RITZ_BACKEND_CPU_SIMD_SIMD_H

#include "backend/kernels.h"

enum { SIMD_VARIANTS = 3 };

typedef struct {
    const char *name;
    /* Rows first … end − 1 of y = A x. */
    void (*csr_multiply)(const csr_view *a, product_mode mode, int64_t first, int64_t end, view x, view y);
    /* c = αab + βc, for b of few columns. */
    void (*thin_combine)(double alpha, view a, view b, double beta, view c);
    /* c = aᵀb, packed, for b of few columns. */
    void (*thin_inner)(view a, view b, double *c);
} simd_table;

/* Those that this processor can run, slowest first. Returns their number. */
int simd_supported(const simd_table *tables[SIMD_VARIANTS]);
const simd_table *simd_best(void);

#endif
