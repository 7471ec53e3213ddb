/* Ritz: verified eigenpairs of large matrices, on CPUs and NVIDIA GPUs.
 *
 * The library never prints, exits or aborts. A context serves one thread at a time; matrices do not change
 * once made, and may be shared. Indices count from 0, and dense arrays are row-major. */
#ifndef RITZ_H
#define RITZ_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RITZ_VERSION "0.1.0"
#define RITZ_API __attribute__((visibility("default")))

/* ---- Status ---- */

typedef enum {
    RITZ_OK = 0,
    RITZ_BAD_INPUT,       /* an argument, a file's content, or a request with no answer */
    RITZ_NO_MEMORY,       /* on the host or on the device */
    RITZ_DEVICE_ERROR,    /* no usable GPU, or one that failed */
    RITZ_IO_ERROR,        /* the disk refused a read or a write */
    RITZ_LIBRARY_ERROR,   /* LAPACK, MUMPS or METIS failed */
    RITZ_CALLBACK_FAILED, /* an operator's callback returned non-zero */
    RITZ_NOT_CONVERGED,   /* the result holds what did converge */
    RITZ_INTERRUPTED      /* by the progress callback; likewise */
} ritz_status;

/* The cause of this thread's latest failure, as a sentence. */
RITZ_API const char *ritz_message(void);
RITZ_API const char *ritz_version(void);

/* ---- Contexts and devices ---- */

typedef struct ritz_context ritz_context;

typedef struct {
    const char *device; /* "auto", "cpu", "cuda" or "cuda:N" */
    int threads;        /* 0: as many as OpenMP offers */
    bool profile;       /* time each kernel; this waits for the GPU after every one */
} ritz_context_options;

RITZ_API ritz_context_options ritz_context_defaults(void);
/* Null options mean the defaults. */
RITZ_API ritz_status ritz_context_create(const ritz_context_options *options, ritz_context **context);
RITZ_API void ritz_context_free(ritz_context *context);

typedef struct {
    char name[16];         /* as ritz_context_options takes it */
    char description[240]; /* the processor, and the kernels and libraries in use */
    int64_t free_bytes;
} ritz_device;

/* Device 0 is the CPU, and the GPUs follow. Past the last one it fails, and the message says why. */
RITZ_API ritz_status ritz_device_describe(const ritz_context *context, int index, ritz_device *about);

typedef struct {
    const char *name;
    bool is_kernel; /* otherwise a phase; the phases add up to the solve, and the kernels lie inside them */
    int64_t calls;
    double seconds;
} ritz_timing;

/* The timings of the context's latest solve, valid until its next one. Returns their number. */
RITZ_API int ritz_context_timings(const ritz_context *context, const ritz_timing **timings);

/* ---- Matrices ---- */

typedef struct ritz_matrix ritz_matrix;

typedef enum { RITZ_HOST_MEMORY, RITZ_DEVICE_MEMORY } ritz_memory;

/* These three copy their arrays. Entries may come in any order, and duplicates are summed. */
RITZ_API ritz_status ritz_matrix_from_csr(ritz_context *context, int64_t rows, int64_t columns,
                                          const int64_t *offsets, const int32_t *indices,
                                          const double *values, ritz_memory memory, ritz_matrix **result);
RITZ_API ritz_status ritz_matrix_from_coo(ritz_context *context, int64_t rows, int64_t columns,
                                          int64_t entries, const int32_t *row_indices,
                                          const int32_t *column_indices, const double *values,
                                          ritz_memory memory, ritz_matrix **result);
RITZ_API ritz_status ritz_matrix_from_dense(ritz_context *context, int64_t rows, int64_t columns,
                                            const double *values, ritz_memory memory, ritz_matrix **result);

/* Sets y = A x, where x and y are packed order × width arrays. Returns 0, or anything else to end the solve.
 * On device memory x is ready when it is called, and it may leave its work queued on any stream. */
typedef int (*ritz_apply_callback)(void *user, int64_t order, int width, const double *x, double *y);

/* A symmetric operator with no stored entries. `memory` is where the callback wants x and y. */
RITZ_API ritz_status ritz_matrix_from_callback(int64_t order, ritz_apply_callback apply, void *user,
                                               ritz_memory memory, ritz_matrix **result);

/* Builds a model such as "solid:40x10x10". `mass` may be null; it is set to null for a model without one. */
RITZ_API ritz_status ritz_matrix_generate(ritz_context *context, const char *model, ritz_matrix **result,
                                          ritz_matrix **mass);
/* Whether the text starts like the name of a model. */
RITZ_API bool ritz_is_model(const char *text);

/* Reads FILE, or FILE:NAME for one of several matrices in it, plain or gzipped. `format` is one of mtx, npy,
 * npz, mat, petsc, hb, op4, dmig, abaqus, calculix, triplets, edges, metis and csv; null goes by the file's
 * header, else by its ending, else by its first lines. */
RITZ_API ritz_status ritz_matrix_read(ritz_context *context, const char *path, const char *format,
                                      ritz_matrix **result);
/* These two write whole or not at all, in the format of the ending: .mtx, .npy, .npz (SciPy's CSR), .csv or
 * .tsv, and .gz after any of them. */
RITZ_API ritz_status ritz_matrix_write(ritz_context *context, const ritz_matrix *a, const char *path);
RITZ_API ritz_status ritz_array_write(ritz_context *context, int64_t rows, int64_t columns,
                                      const double *values, const char *path);
/* Fails as a write would for an unknown ending or a place that cannot be written, but writes nothing. */
RITZ_API ritz_status ritz_check_output(const char *path);

RITZ_API int64_t ritz_matrix_rows(const ritz_matrix *a);
RITZ_API int64_t ritz_matrix_columns(const ritz_matrix *a);
RITZ_API int64_t ritz_matrix_entries(const ritz_matrix *a);
RITZ_API void ritz_matrix_free(ritz_matrix *a);

/* How a sparse matrix is laid out for products. */
typedef enum {
    RITZ_FORMAT_AUTO,
    RITZ_FORMAT_CSR,
    RITZ_FORMAT_CSC,
    RITZ_FORMAT_COO,
    RITZ_FORMAT_ELL,
    RITZ_FORMAT_HYB,
    RITZ_FORMAT_DIA,
    RITZ_FORMAT_BSR,
    RITZ_FORMAT_SELL,
    RITZ_FORMAT_MERGE
} ritz_format;

/* ---- Eigenproblems: K x = λ M x ---- */

typedef enum {
    RITZ_SMALLEST,
    RITZ_LARGEST,
    RITZ_MAGNITUDE,
    RITZ_NEAREST,
    RITZ_ALL,
    RITZ_INTERVAL
} ritz_which;

typedef enum {
    RITZ_METHOD_AUTO,
    RITZ_METHOD_LANCZOS,      /* K is never factorized, unless `certify` asks for a count */
    RITZ_METHOD_SHIFT_INVERT, /* Lanczos on a factorization of K − σM */
    RITZ_METHOD_DENSE,        /* LAPACK or cuSOLVER */
    RITZ_METHOD_CHEBYSHEV,    /* filtered subspace iteration, which needs no factorization either */
    RITZ_METHOD_ARNOLDI,      /* for a matrix that need not be symmetric */
    RITZ_METHOD_JACOBI        /* dense, and keeps the small values of a graded matrix */
} ritz_method;

typedef enum { RITZ_FACTOR_AUTO, RITZ_FACTOR_MUMPS, RITZ_FACTOR_DENSE, RITZ_FACTOR_MULTIFRONTAL } ritz_factor;

/* What shows that no wanted value was missed. */
typedef enum {
    RITZ_COMPLETENESS_NONE,
    RITZ_COMPLETENESS_PROBE,   /* a search from fresh random vectors found nothing more */
    RITZ_COMPLETENESS_INERTIA, /* a factorization counted them */
    RITZ_COMPLETENESS_FULL     /* the whole spectrum was computed */
} ritz_completeness;

typedef struct {
    const char *phase;
    int64_t iterations, converged, wanted;
} ritz_progress;

/* Called between steps. Returns 0 to go on, or anything else to stop and keep what has converged. */
typedef int (*ritz_progress_callback)(void *user, const ritz_progress *progress);

typedef struct {
    int64_t count; /* how many eigenpairs; RITZ_ALL and RITZ_INTERVAL ignore it */
    ritz_which which;
    double shift; /* what RITZ_NEAREST is nearest to */
    ritz_method method;
    ritz_factor factor;
    double tolerance;       /* of ‖Kx − λMx‖ against |λ|‖Mx‖ */
    int64_t max_iterations; /* block Lanczos steps */
    uint64_t seed;
    bool values_only;
    bool certify; /* demand the inertia count even where the solve needs no factorization */
    bool mirror;  /* a matrix that holds one triangle stands for the symmetric one */
    const ritz_matrix *shifted_inverse; /* optional with RITZ_NEAREST: applies (K − shift·M)⁻¹ */
    const ritz_matrix *mass_inverse;    /* optional: applies M⁻¹ */
    ritz_progress_callback progress;
    void *progress_user;
    double low, high; /* the edges of RITZ_INTERVAL, which belong to it */
    ritz_format format;
    bool double_only;  /* use no float32 on the way; the result meets the same test either way */
    bool nonsymmetric; /* take the matrix as written, also if it is one triangle or a callback */
    /* Optional, for a symmetric problem with a known count: room for order × count numbers. The vectors then
     * go there, packed to the result's count, and the result has none. Device memory puts the solve on the
     * GPU. */
    double *vectors_out;
    ritz_memory vectors_memory;
} ritz_eig_options;

/* Only the library allocates a result, so later releases can add members at its end. */
typedef struct {
    int64_t order, count;
    const double *values;    /* ascending */
    const double *vectors;   /* order × count, one M-normalized vector a column; null if values_only */
    const double *residuals; /* ‖Kx − λMx‖ / (|λ|‖Mx‖); null if no vector was ever computed */
    const double *rounding_bounds; /* how far rounding the matrices' entries can move each value */
    double orthogonality;          /* ‖XᵀMX − I‖_F; NaN if no vector was ever computed */
    bool converged;
    ritz_completeness completeness;
    const char *method, *device;
    int64_t iterations, factorizations;
    int note_count;
    const char *const *notes; /* sentences on what was found out about the problem, or done to it */
    /* Null unless the matrix was taken as not symmetric. The two columns of a conjugate pair then hold the
     * real and the imaginary part of the vector of the value whose imaginary part is positive. */
    const double *imaginary;
    const char *reason; /* why this method, as a clause; may be null */
} ritz_eig_result;

RITZ_API ritz_eig_options ritz_eig_defaults(void);

/* `mass` may be null. RITZ_OK means verified and complete. RITZ_NOT_CONVERGED and RITZ_INTERRUPTED also give
 * a result, of the pairs that passed; every other status sets it to null. */
RITZ_API ritz_status ritz_eig(ritz_context *context, const ritz_matrix *a, const ritz_matrix *mass,
                              const ritz_eig_options *options, ritz_eig_result **result);
RITZ_API void ritz_eig_result_free(ritz_eig_result *result);

#include "ritz_algebra.h"
#include "ritz_analysis.h"
#include "ritz_files.h"
#include "ritz_solve.h"
#include "ritz_sparse.h"

#ifdef __cplusplus
}
#endif

#endif
