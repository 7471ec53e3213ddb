#ifndef RITZ_BACKEND_CUDA_SPARSE_WALK_CUH
#define RITZ_BACKEND_CUDA_SPARSE_WALK_CUH

#include "backend/cuda/cuda.cuh"

/* A grid-stride walk over a view that divides only once: a 64-bit division costs more than the entry. */
struct walk {
    int64_t i, j, row_step, column_step;
};

__device__ static inline walk walk_start(view y)
{
    const unsigned first = (unsigned)thread_index(), step = (unsigned)thread_count(),
                   columns = (unsigned)y.columns;
    return {first / columns, first % columns, step / columns, step % columns};
}

__device__ static inline void walk_on(walk *w, view y)
{
    w->i += w->row_step;
    w->j += w->column_step;
    if (w->j >= y.columns) {
        w->j -= y.columns;
        w->i++;
    }
}

#define FOR_EACH_ENTRY(w, y) for (walk w = walk_start(y); w.i < (y).rows; walk_on(&w, y))

#define LAUNCH_OVER(y, kernel, ...)                                                                          \
    ((y).rows * (y).columns == 0                                                                             \
         ? RITZ_OK                                                                                           \
         : (kernel<<<blocks_for(d, (y).rows *(y).columns), THREADS, 0, d->stream>>>(__VA_ARGS__),            \
            LAUNCHED()))

__device__ static inline scalar &at(view v, walk w)
{
    return v.data[w.i * v.stride + w.j];
}

#endif
