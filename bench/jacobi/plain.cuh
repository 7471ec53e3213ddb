#ifndef RITZ_BENCH_JACOBI_PLAIN_CUH
#define RITZ_BENCH_JACOBI_PLAIN_CUH

/* Diagonalizes `a`, on the device. Row i of `vectors` belongs to values[i]. Returns the sweeps. */
int plain_jacobi(int n, double *a, double *values, double *vectors);

#endif
