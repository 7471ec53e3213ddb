/* In place of elpa.c. Dense problems then go to rank 0. */
#include "mpi/spread.h"

dense_engine spread_dense_engine(void)
{
    return NO_DENSE_ENGINE;
}

ritz_status spread_diagonalize(const matrix *a, const matrix *b, bool on_gpu, int64_t count, double *values,
                               scalar *vectors, bool *definite)
{
    (void)a, (void)b, (void)on_gpu, (void)count, (void)values, (void)vectors, (void)definite;
    return FAIL(RITZ_LIBRARY_ERROR, "libritz_mpi was built without ELPA");
}
