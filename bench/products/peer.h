/* A library that Ritz's products are raced against, in each of its formats and algorithms. */
#ifndef RITZ_BENCH_PRODUCTS_PEER_H
#define RITZ_BENCH_PRODUCTS_PEER_H

#include "backend/kernels/layout.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A symmetric matrix with fewer than 2³¹ entries. */
typedef struct {
    csr_view host, device;
    row_layout blocks; /* on the device; of size 1 if it has none */
    int width;
    const double *x; /* on the device, like y */
    double *y;
} contest;

extern const bool peer_is_on_gpu;

/* Null past the last one. */
const char *peer_variant_name(int variant);
/* False if the variant cannot take this contest. One is prepared at a time, and released in either case. */
bool peer_prepare(const contest *c, int variant);
bool peer_multiply(void);
void peer_release(void);

/* Queues y = A x on the default stream, and says whether the launch succeeded. */
bool spmv_naive(const csr_view *a, const double *x, double *y);

#ifdef __cplusplus
}
#endif

#endif
