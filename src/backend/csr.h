/* Sparse matrices made from others, without leaving the backend. Rows have ascending, distinct indices. */
#ifndef RITZ_BACKEND_CSR_H
#define RITZ_BACKEND_CSR_H

#include "backend/backend.h"
#include "backend/kernels_algebra.h"

/* Runs a step of backend/steps/ for each item. The members of its arguments follow. */
#define RUN_STEP(b, name, items, ...) KERNEL_OF(b, algebra, name, items, &(name##_arguments){__VA_ARGS__})

/* Shares the values of a packed matrix. */
ritz_status csr_from_dense(scope *s, backend *b, view dense, csr_view *a);

#endif
