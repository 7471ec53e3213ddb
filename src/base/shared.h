#ifndef RITZ_BASE_SHARED_H
#define RITZ_BASE_SHARED_H

/* For a function that C and CUDA both compile. */
#ifdef __CUDACC__
#define SHARED_FUNCTION __host__ __device__ static inline
#else
#define SHARED_FUNCTION static inline
#endif

#endif
