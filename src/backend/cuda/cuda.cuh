/* The CUDA backend. kernels.h says what each kernel does. */
#ifndef RITZ_BACKEND_CUDA_CUDA_CUH
#define RITZ_BACKEND_CUDA_CUDA_CUH

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusolverDn.h>

#include "backend/kernels/block.h"

enum { WARP = 32, THREADS = 256, STAGING_HALVES = 2, THIN_COLUMNS = 32 };
static const unsigned FULL_WARP = 0xffffffffU;

/* Pinned memory that transfers pass through. Its halves take turns, so that the host copies into one while
 * the other is in flight, and a small upload never waits for the device. */
struct staging {
    char *memory;
    cudaEvent_t finished[STAGING_HALVES];
    int half;
    size_t used;
};

struct device {
    int index, multiprocessors;
    double most_bytes;
    cudaStream_t stream;
    cudaMemPool_t pool;
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    cusolverDnParams_t solver_parameters;
    staging stage;
};

extern message_setter cuda_set_message;

ritz_status cuda_check(cudaError_t error, const char *call);
ritz_status cuda_check(cublasStatus_t error, const char *call);
ritz_status cuda_check(cusolverStatus_t error, const char *call);

static inline ritz_status cuda_check(ritz_status status, const char *)
{
    return status;
}

/* Takes the status of the runtime, of cuBLAS, of cuSOLVER or of Ritz. */
#define TRY(call)                                                                                            \
    do {                                                                                                     \
        const ritz_status try_status = cuda_check((call), #call);                                            \
        if (try_status != RITZ_OK)                                                                           \
            return try_status;                                                                               \
    } while (0)

#define LAUNCHED() cuda_check(cudaGetLastError(), __func__)

static inline int64_t groups_of(int64_t count, int64_t size)
{
    return (count + size - 1) / size;
}

/* Enough blocks for a grid-stride loop over `count` items to fill the chip. */
static inline unsigned blocks_for(const device *d, int64_t count)
{
    const int64_t wanted = groups_of(count, THREADS), limit = 32 * (int64_t)d->multiprocessors;
    return (unsigned)(wanted < 1 ? 1 : wanted < limit ? wanted : limit);
}

__device__ static inline int64_t thread_index()
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ static inline int64_t thread_count()
{
    return (int64_t)gridDim.x * blockDim.x;
}

/* For the intrinsics that move only real numbers. */
template <typename function> __device__ static inline scalar by_parts(scalar x, function move)
{
    return REAL_OR_COMPLEX(move(x), scalar_of(move(x.re), move(x.im)));
}

__device__ static inline scalar from_lane(scalar x, int lane)
{
    return by_parts(x, [=](double part) { return __shfl_sync(FULL_WARP, part, lane); });
}

__device__ static inline scalar from_partner(scalar x, int distance)
{
    return by_parts(x, [=](double part) { return __shfl_xor_sync(FULL_WARP, part, distance); });
}

__device__ static inline scalar sum_over_warp(scalar x)
{
    for (int step = WARP / 2; step > 0; step /= 2)
        x += from_partner(x, step);
    return x;
}

/* A scalar as the intrinsics load it. */
using scalar_word = REAL_OR_COMPLEX(double, double2);

__device__ static inline scalar scalar_from(scalar_word word)
{
    return REAL_OR_COMPLEX(word, scalar_of(word.x, word.y));
}

ritz_status cuda_open_memory(device *d);
void cuda_close_memory(device *d);
ritz_status cuda_available(device *d, double *bytes);
ritz_status cuda_peak(device *d, double *bytes);
ritz_status cuda_allocate(device *d, size_t bytes, void **memory);
void cuda_release(device *d, void *memory);
ritz_status cuda_upload(device *d, const void *host, void *memory, size_t bytes);
ritz_status cuda_download(device *d, const void *memory, void *host, size_t bytes);

/* Device memory that lasts to the end of the enclosing block. */
struct workspace {
    device *owner;
    void *memory = nullptr;
    ~workspace()
    {
        cuda_release(owner, memory);
    }
};

ritz_status cuda_fill(device *d, scalar value, scalar diagonal, view y);
ritz_status cuda_random(device *d, uint64_t seed, int64_t first_row, double low, double high, view y);
ritz_status cuda_add(device *d, scalar alpha, view x, scalar beta, view y);
ritz_status cuda_add_scaled_columns(device *d, view x, const scalar *alpha, scalar beta, view y);
ritz_status cuda_entrywise(device *d, entry_operation operation, view x, view y);
ritz_status cuda_gather(device *d, orientation op, view x, const int32_t *picks, view y);
ritz_status cuda_column_dots(device *d, view x, view y, scalar *dots);

ritz_status cuda_gemm(device *d, scalar alpha, orientation op_a, view a, orientation op_b, view b,
                      scalar beta, view c);
/* For up to THIN_COLUMNS columns of b and c, and no empty factor. Both compilations call the real one. */
extern "C" ritz_status cuda_thin_gemm(device *d, double alpha, orientation op_a, real_view a, real_view b,
                                      double beta, real_view c);
ritz_status cuda_symmetric_product(device *d, view a, view x, view y);
ritz_status cuda_syrk(device *d, double alpha, orientation op, view a, view c);
ritz_status cuda_trsm(device *d, side from, orientation op, view u, view b);
ritz_status cuda_cholesky(device *d, view a, bool *definite);
ritz_status cuda_lu(device *d, view a, int64_t *pivots, bool *singular);
ritz_status cuda_lu_solve(device *d, view lu, const int64_t *pivots, view x);
ritz_status cuda_symmetric_eigen(device *d, view a, bool with_vectors, double *values);

ritz_status cuda_symmetric_eigen_batch(device *d, const eigen_batch *batch);

extern const kernel_groups cuda_groups;
extern SCALAR_ENTRY const kernel_groups complex_cuda_groups;

extern const struct sparse_kernels cuda_sparse_kernels;
extern const struct algebra_kernels cuda_algebra_kernels;
extern const struct krylov_kernels cuda_krylov_kernels;
extern const struct front_kernels cuda_front_kernels;
extern const struct filter_kernels cuda_filter_kernels;
extern const struct jacobi_kernels cuda_jacobi_kernels;
extern const struct transfer_kernels cuda_transfer_kernels;
extern const struct band_kernels cuda_band_kernels;
extern const struct tridiagonal_kernels cuda_tridiagonal_kernels;
extern const struct summary_kernels cuda_summary_kernels;
extern const struct precond_kernels cuda_precond_kernels;
extern const struct analysis_kernels cuda_analysis_kernels;

#endif
