#ifndef RITZ_DENSE_JACOBI_H
#define RITZ_DENSE_JACOBI_H

#include "backend/backend.h"
#include "backend/kernels/jacobi.h"
#include "base/monitor.h"

typedef struct {
    int64_t sweeps;
    double off_diagonal; /* what is left there, as a share of the matrix's norm */
} jacobi_record;

/* Two-sided block Jacobi, in place of the symmetric_eigen kernel, but `a` must hold both triangles. It takes
 * 2n² more numbers, or n²/2 without vectors. If
 * the monitor stops first, the pairs are whatever they then are, for verification to sort out. */
ritz_status jacobi_diagonalize(monitor *m, backend *b, bool double_only, view a, bool with_vectors,
                               double *values, jacobi_record *record);
/* Many small real matrices, side by side. */
ritz_status jacobi_solve_batch(backend *b, const jacobi_batch *batch);

#endif
