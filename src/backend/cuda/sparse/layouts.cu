/* Products in the tuned layouts, and the way into those. */
#include "backend/cuda/sparse/sparse.cuh"
#include "backend/kernels/layout_steps.h"

ritz_status cuda_sparse_recur(device *d, const sparse_layout *a, const recurrence *r)
{
    switch (a->by) {
    case BY_ROWS:
        return r->width == 1 ? cuda_rows_times_vector(d, a, r) : cuda_rows_times_block(d, a, r);
    case BY_SLICES:
        TRY(cuda_multiply_slices(d, a, r));
        return a->stream.items > 0 ? cuda_multiply_stream(d, a, r) : RITZ_OK;
    case BY_DIAGONALS:
        return cuda_multiply_diagonals(d, a, r);
    case BY_STREAM:
        return cuda_multiply_stream(d, a, r);
    default:
        return cuda_multiply_columns(d, a, r);
    }
}

__global__ static void take_steps(conversion_step step, const __grid_constant__ layout_conversion c,
                                  int64_t count)
{
    for (int64_t i = thread_index(); i < count; i += thread_count())
        take_step(step, &c, i);
}

ritz_status cuda_sparse_convert(device *d, conversion_step step, const layout_conversion *c, int64_t count)
{
    take_steps<<<blocks_for(d, count), THREADS, 0, d->stream>>>(step, *c, count);
    return LAUNCHED();
}

__global__ static void triad(int64_t pairs, const double2 *x, double alpha, double2 *y)
{
    const int64_t i = thread_index();
    if (i < pairs)
        y[i] = {x[i].x + alpha * y[i].x, x[i].y + alpha * y[i].y};
}

ritz_status cuda_sparse_triad(device *d, int64_t count, const double *x, double alpha, double *y)
{
    triad<<<(unsigned)groups_of(count / 2, THREADS), THREADS, 0, d->stream>>>(count / 2, (const double2 *)x,
                                                                              alpha, (double2 *)y);
    return LAUNCHED();
}
