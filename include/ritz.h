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

typedef enum { RITZ_HOST_MEMORY, RITZ_DEVICE_MEMORY } ritz_memory;

/* Every struct of options ends in `reserved`, which must be zeros. Later options take their room from it, and
 * 0 is their default, so that a struct keeps its size and a compiled program keeps working. */

typedef struct {
    const char *device; /* "auto", "cpu", "cuda" or "cuda:N" */
    int threads;        /* 0: as many as OpenMP offers */
    bool profile;       /* time each kernel; this waits for the GPU after every one */
    /* The most memory to use on a GPU; 0 for all that is free. Where there is no GPU to use, it limits the
     * resident memory of the process. */
    int64_t memory_bytes;
    /* Starts the GPU beside the caller's next calls, such as reading. A failure then shows in the first
     * solve. */
    bool starts_in_background;
    uint64_t reserved[6];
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

/* The most that the context has held on its GPU, or that the process has held on the host. */
RITZ_API int64_t ritz_context_peak_bytes(const ritz_context *context, ritz_memory memory);

/* ---- Matrices ---- */

typedef struct ritz_matrix ritz_matrix;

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

/* An operator of any shape, for ritz_svd. The second callback applies Aᵀ. Each gets the rows of its x as
 * `order`. */
RITZ_API ritz_status ritz_matrix_from_callbacks(int64_t rows, int64_t columns, ritz_apply_callback apply,
                                                ritz_apply_callback apply_transposed, void *user,
                                                ritz_memory memory, ritz_matrix **result);

/* Builds a model such as "solid:40x10x10". `mass` may be null; it is set to null for a model without one. */
RITZ_API ritz_status ritz_matrix_generate(ritz_context *context, const char *model, ritz_matrix **result,
                                          ritz_matrix **mass);
/* Whether the text starts like the name of a model. */
RITZ_API bool ritz_is_model(const char *text);

/* Reads FILE, or FILE:NAME for one of several matrices in it, plain or gzipped. `format` is one of mtx, npy,
 * npz, mat, petsc, hb, op4, dmig, abaqus, calculix, triplets, edges, metis and csv; null goes by the file's
 * header, else by its ending, else by its first lines. A complex file gives a complex matrix, unless all its
 * imaginary parts are zero. */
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
    RITZ_INTERVAL,
    RITZ_ABOVE, /* the first values from the shift upwards; fewer if there are no more */
    RITZ_BELOW, /* and downwards */
    /* With these the problem is taken as not symmetric. In a real one the imaginary part counts by its size.
     * The last two compute the whole spectrum, unless completeness is waived.
     */
    RITZ_FARTHEST, /* from the shift */
    RITZ_LARGEST_IMAGINARY,
    RITZ_SMALLEST_IMAGINARY
} ritz_which;

typedef enum {
    RITZ_METHOD_AUTO,
    RITZ_METHOD_LANCZOS,      /* K is never factorized, unless `certify` asks for a count */
    RITZ_METHOD_SHIFT_INVERT, /* Lanczos on a factorization of K − σM */
    RITZ_METHOD_DENSE,        /* the fastest of LAPACK, cuSOLVER and the two-stage solver */
    RITZ_METHOD_CHEBYSHEV,    /* filtered subspace iteration, which needs no factorization either */
    RITZ_METHOD_ARNOLDI,      /* for a matrix that need not be symmetric */
    RITZ_METHOD_JACOBI,       /* dense, and keeps the small values of a graded matrix */
    RITZ_METHOD_TWO_STAGE,    /* dense, by way of a band */
    RITZ_METHOD_LOBPCG        /* an end of the spectrum, with a preconditioner in place of a factorization */
} ritz_method;

typedef enum { RITZ_FACTOR_AUTO, RITZ_FACTOR_MUMPS, RITZ_FACTOR_DENSE, RITZ_FACTOR_MULTIFRONTAL } ritz_factor;

typedef enum {
    RITZ_PRECOND_AUTO,
    RITZ_PRECOND_NONE,
    RITZ_PRECOND_JACOBI,
    RITZ_PRECOND_ILU0,
    RITZ_PRECOND_AMG,
    RITZ_PRECOND_BLOCK_JACOBI
} ritz_precond;

/* What shows that no wanted value was missed. */
typedef enum {
    RITZ_COMPLETENESS_NONE,
    RITZ_COMPLETENESS_PROBE,   /* a search from fresh random vectors found nothing more */
    RITZ_COMPLETENESS_INERTIA, /* a factorization counted them */
    RITZ_COMPLETENESS_FULL,    /* the whole spectrum was computed */
    RITZ_COMPLETENESS_WAIVED   /* nothing does, as `waives_completeness` allowed */
} ritz_completeness;

typedef struct {
    const char *phase;
    int64_t iterations, converged, wanted;
    /* Null, but once in each step of LOBPCG: its `wanted` values, most wanted first, and their ‖Kx − λMx‖. */
    const double *values, *residuals;
} ritz_progress;

/* Called between steps. Returns 0 to go on, or anything else to stop and keep what has converged. */
typedef int (*ritz_progress_callback)(void *user, const ritz_progress *progress);

/* Keeps the ordering of a sparse factorization from one solve for the next with the same pattern, where only
 * values have changed. Another pattern replaces it. It serves one call at a time, and changes no result. */
typedef struct ritz_ordering ritz_ordering;

RITZ_API ritz_status ritz_ordering_create(ritz_ordering **ordering);
RITZ_API void ritz_ordering_free(ritz_ordering *ordering);

typedef struct {
    int64_t count; /* how many eigenpairs; RITZ_ALL and RITZ_INTERVAL ignore it */
    ritz_which which;
    double shift; /* of RITZ_NEAREST, RITZ_FARTHEST, RITZ_ABOVE and RITZ_BELOW */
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
    /* Optional, for a problem with a known count: room for order × count numbers, and with `nonsymmetric`,
     * which a real problem with `damping` then needs, for a column more. The vectors then go there, packed to
     * the result's count, and the result has none. */
    double *vectors_out;
    /* Where they go, in that array or in the result. Device memory puts the solve on the GPU, and a result
     * that holds some must be freed before its context. */
    ritz_memory vectors_memory;
    ritz_ordering *ordering; /* optional, for a symmetric problem in one process */
    /* M must be positive definite, but may be as ill-conditioned as a stiffness matrix. It is never taken for
     * singular. */
    bool definite_mass;
    /* Verify each pair, but spend nothing on showing that none was missed. With a start, the search then
     * keeps to the space that the start reaches. */
    bool waives_completeness;
    /* Optional, in one process: order × start_count numbers on the host, one vector a column, for Lanczos,
     * Arnoldi or LOBPCG to start from. The vectors of a similar problem also save a factorization. */
    const double *start;
    int64_t start_count;
    /* Of the shift of RITZ_NEAREST and RITZ_FARTHEST. Unless it is 0, the problem is complex. */
    double imaginary_shift;
    /* Optional: C of the quadratic problem (K + λC + λ²M) x = 0, which has twice as many values. It takes
     * RITZ_NEAREST and RITZ_ALL. */
    const ritz_matrix *damping;
    const ritz_matrix *preconditioner; /* optional, for LOBPCG: a matrix or callback near K⁻¹ */
    ritz_precond precond;              /* or one of the library's own */
    /* Refuse a matrix that is not symmetric, or not Hermitian. With `nonsymmetric`, allow for no rounding. */
    bool symmetric_only;
    /* The last four serve only LOBPCG. It goes on until ‖Kx − λMx‖ is also below this, or down to rounding.
     */
    double absolute_tolerance;
    /* Optional: order × constraint_count numbers on the host, one eigenvector a column. The values are then
     * the first of those whose vectors are M-orthogonal to these. */
    const double *constraints;
    int64_t constraint_count;
    /* If it falls short, the result has its latest `count` pairs with their residuals, whether they pass or
     * not. */
    bool keeps_approximations;
    /* Optional, with RITZ_SMALLEST and `symmetric_only`, for a real problem in one process: order ×
     * load_count numbers on the host, one load f a column. The result is then the fewest pairs whose (xᵀf)²
     * add up to 1 for each load, and `count` is the most that it may have. */
    const double *loads;
    int64_t load_count;
    uint64_t reserved[19];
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
    /* Null unless the problem was taken as not symmetric. In a real one the two columns of a conjugate pair
     * hold the real and the imaginary part of the vector of the value whose imaginary part is positive. */
    const double *imaginary;
    const char *reason; /* why this method, as a clause; may be null */
    /* Of Jacobi, and otherwise 0: its sweeps, and the Frobenius norm that it left off the diagonal, as a
     * share of the matrix's. */
    int64_t sweeps;
    double off_diagonal;
    const double *mass_rounding_bounds; /* the part of `rounding_bounds` that is due to M; null without one */
    double factor_entries, factor_flops; /* of one factorization; 0 if none was made */
    bool is_complex; /* so are the entries of the vectors, and each value has a column of its own */
} ritz_eig_result;

RITZ_API ritz_eig_options ritz_eig_defaults(void);

/* `mass` may be null. RITZ_OK means verified and complete. RITZ_NOT_CONVERGED and RITZ_INTERRUPTED also give
 * a result, of the pairs that passed; every other status sets it to null. */
RITZ_API ritz_status ritz_eig(ritz_context *context, const ritz_matrix *a, const ritz_matrix *mass,
                              const ritz_eig_options *options, ritz_eig_result **result);
RITZ_API void ritz_eig_result_free(ritz_eig_result *result);

/* ---- Singular values: A v = σ u and Aᵀu = σ v ---- */

typedef struct {
    int64_t count;    /* how many; RITZ_ALL ignores it */
    ritz_which which; /* RITZ_LARGEST, RITZ_SMALLEST or RITZ_ALL */
    double tolerance; /* of the two residuals' root mean square, against σ */
    int64_t max_iterations;
    uint64_t seed;
    ritz_format format;
    bool values_only;
    ritz_progress_callback progress;
    void *progress_user;
    /* Optional room for rows × count and columns × count numbers. The vectors then go there, packed to the
     * result's count. */
    double *left_out, *right_out;
    ritz_memory vectors_memory; /* of those two. Device memory puts the solve on the GPU. */
    /* As for ritz_eig, and for the largest values. The start is one right vector, or a left one if those are
     * shorter. */
    bool waives_completeness;
    const double *start;
    uint64_t reserved[15];
} ritz_svd_options;

/* Only the library allocates a result, so later releases can add members at its end. */
typedef struct {
    int64_t rows, columns, count;
    const double *values;       /* descending */
    const double *left, *right; /* rows × count and columns × count, orthonormal; null if values_only */
    const double *residuals; /* against σ, or against the Frobenius norm of A where σ is zero to rounding */
    bool converged;
    ritz_completeness completeness;
    const char *method, *device;
    int64_t iterations;
    bool is_complex; /* so are the entries of the vectors */
} ritz_svd_result;

RITZ_API ritz_svd_options ritz_svd_defaults(void);

/* Statuses and partial results are as for ritz_eig. */
RITZ_API ritz_status ritz_svd(ritz_context *context, const ritz_matrix *a, const ritz_svd_options *options,
                              ritz_svd_result **result);
RITZ_API void ritz_svd_result_free(ritz_svd_result *result);

/* ---- Dense symmetric arrays, one or many ---- */

/* In the order of LAPACK's `itype`. B is positive definite. */
typedef enum {
    RITZ_PENCIL,    /* A x = λ B x, with xᵀB x = 1 */
    RITZ_A_TIMES_B, /* A B x = λ x, likewise */
    RITZ_B_TIMES_A  /* B A x = λ x, with xᵀB⁻¹x = 1 */
} ritz_dense_form;

/* All zeros ask for every pair, from lower triangles on the host. */
typedef struct {
    ritz_memory memory; /* of all the arrays. Device memory puts the work on the GPU. */
    ritz_dense_form form;
    bool upper;           /* read the upper triangles */
    int64_t first, count; /* the ranks wanted, from 0; a count of 0 takes all from the first on */
    double low, high;     /* unless they are equal: the values in (low, high], of a single matrix */
    ritz_progress_callback progress;
    void *progress_user;
    uint64_t reserved[8];
} ritz_dense_options;

/* Eigenpairs of `count` problems of one order, packed one after the other. `b` may be null, and so may the
 * options. Each problem's values ascend, and its vectors are the columns of a packed array. `vectors` may be
 * null. `found` may be null too, and otherwise gets how many pairs each has: for an interval, the arrays need
 * room for all. RITZ_OK means that every pair was verified. Otherwise the message names the first problem
 * that failed, and the outputs are undefined. */
RITZ_API ritz_status ritz_eig_dense(ritz_context *context, int64_t count, int64_t order, const double *a,
                                    const double *b, const ritz_dense_options *options, double *values,
                                    double *vectors, int64_t *found);

/* The same with no `b`, and no option but the memory. */
RITZ_API ritz_status ritz_eig_batch(ritz_context *context, int64_t count, int64_t order,
                                    const double *matrices, ritz_memory memory, double *values,
                                    double *vectors);

/* ---- Copies of a matrix, and the labels of its unknowns ---- */

RITZ_API bool ritz_matrix_is_sparse(const ritz_matrix *a);
RITZ_API bool ritz_matrix_is_complex(const ritz_matrix *a);
/* `values` has room for rows × columns entries. Here and in ritz_matrix_to_csr, an entry of a complex matrix
 * is a pair of numbers: the real part, then the imaginary one. */
RITZ_API ritz_status ritz_matrix_to_dense(const ritz_matrix *a, double *values);
/* `offsets` has room for rows + 1 numbers, and the other two for ritz_matrix_entries. Each row's indices
 * ascend. A dense matrix lists its zeros too. */
RITZ_API ritz_status ritz_matrix_to_csr(const ritz_matrix *a, int64_t *offsets, int32_t *indices,
                                        double *values);

/* Directions 1 to 3 are translations along x, y and z, and 4 to 6 rotations about them. Any other number is
 * the exporting program's own, and 0 is a direction that has none. */
typedef struct {
    int64_t node, direction;
} ritz_label;

/* One a row, valid as long as the matrix. Null unless its file or model names the unknowns. */
RITZ_API const ritz_label *ritz_matrix_labels(const ritz_matrix *a);

/* Gives a matrix a copy of these, in place of any that it has. Nothing may be using it. */
RITZ_API ritz_status ritz_matrix_set_labels(ritz_matrix *a, const ritz_label *labels);
/* Reads the .dof or .mapping file that has the stem of a matrix's file, and fails if there is none. */
RITZ_API ritz_status ritz_labels_read(const char *matrix_path, int64_t order, ritz_label *labels);

/* ---- Writing results, whole or not at all ---- */

/* Any bytes, whatever the ending; .gz compresses them. */
RITZ_API ritz_status ritz_text_write(const char *text, int64_t bytes, const char *path);
/* Fails as that would, but writes nothing. */
RITZ_API ritz_status ritz_check_text_output(const char *path);

/* Real symmetric matrices on the same unknowns, as Nastran's DMIG cards with 11 to 13 digits. The direction 0
 * makes a scalar point. */
RITZ_API ritz_status ritz_dmig_write(int count, const char *const *names, const ritz_matrix *const *matrices,
                                     const ritz_label *labels, const char *path);

typedef struct {
    const char *const *columns;    /* the title of each column of numbers */
    int key_count;                 /* columns of text before the numbers, which say what each row is */
    const char *const *key_titles; /* key_count */
    const char *const *keys;       /* rows × key_count */
} ritz_headings;

/* ritz_array_write with headings, which .csv and .tsv keep and the other formats leave out. */
RITZ_API ritz_status ritz_table_write(ritz_context *context, int64_t rows, int64_t columns,
                                      const double *values, const ritz_headings *headings, const char *path);

/* ---- Tables and graphs. Their names are UTF-8, and their members last until they are freed. ---- */

typedef struct {
    const ritz_matrix *matrix;       /* the complete rows of the chosen columns; sparse if the file is */
    const char *const *column_names; /* one for each of those: its title, or else its number in the file */
    const int64_t *row_numbers;      /* one for each of those; the file's first row of data is 1 */
    const char *row_title;           /* the title of the first column of text; null if there is none */
    const char *const *row_names;    /* that column's text in each of the matrix's rows; likewise */
    int64_t text_column_count;
    const char *const *text_columns; /* left out because they hold text; none if columns were chosen */
    int64_t gap_count;
    const int64_t *gap_rows; /* left out for a gap in a chosen column; counted as row_numbers are */
    int note_count;
    const char *const *notes; /* sentences on anything else that was left out or assumed */
} ritz_table;

/* Reads CSV, TSV or any matrix file. `columns` lists titles, numbers from 1 and ranges, as "1-64,weight";
 * null takes every column of numbers. `format` is as for ritz_matrix_read. A complex matrix is refused. */
RITZ_API ritz_status ritz_table_read(ritz_context *context, const char *path, const char *format,
                                     const char *columns, ritz_table **table);
RITZ_API void ritz_table_free(ritz_table *table);

typedef struct {
    /* Square. From an edge list it is symmetric and without self-loops, and an edge that is listed twice has
     * its largest weight. From any other file it is as written. */
    const ritz_matrix *matrix;
    const char *const *names; /* of each vertex, as the file has it; the rows of a matrix count from 1 */
    const int64_t *ids;       /* the same as numbers, ascending; null unless all are whole numbers */
    int note_count;
    const char *const *notes; /* sentences on anything that was left out or assumed */
} ritz_graph;

/* Reads an edge list, a METIS graph or any real matrix file. `format` is as for ritz_matrix_read. */
RITZ_API ritz_status ritz_graph_read(ritz_context *context, const char *path, const char *format,
                                     ritz_graph **graph);
RITZ_API void ritz_graph_free(ritz_graph *graph);

/* ---- Meshes ---- */

/* The nodes and elements of a model, and what its deck says of how the nodes can move. */
typedef struct ritz_mesh ritz_mesh;

/* The numbers are VTK's, and so is the order of each cell's nodes. */
typedef enum {
    RITZ_VERTEX = 1,
    RITZ_LINE = 3,
    RITZ_TRIANGLE = 5,
    RITZ_QUAD = 9,
    RITZ_TETRA = 10,
    RITZ_HEXAHEDRON = 12,
    RITZ_WEDGE = 13,
    RITZ_PYRAMID = 14,
    RITZ_LINE3 = 21,
    RITZ_TRIANGLE6 = 22,
    RITZ_QUAD8 = 23,
    RITZ_TETRA10 = 24,
    RITZ_HEXAHEDRON20 = 25,
    RITZ_WEDGE15 = 26,
    RITZ_PYRAMID13 = 27
} ritz_cell_type;

typedef struct {
    int64_t node_count, cell_count;
    const int64_t *numbers;    /* of the nodes, as labels name them */
    const double *coordinates; /* node_count × 3 */
    const ritz_cell_type *types;
    const int64_t *offsets; /* cell_count + 1 positions in the next */
    const int32_t *nodes;   /* of each cell in turn, as positions among the nodes */
} ritz_mesh_arrays;

/* Reads a deck of Abaqus or CalculiX, or Nastran bulk data, with the files that it includes. */
RITZ_API ritz_status ritz_mesh_read(const char *path, ritz_mesh **mesh);
/* Copies the arrays. Null numbers mean 1, 2, 3 and so on. */
RITZ_API ritz_status ritz_mesh_create(const ritz_mesh_arrays *arrays, ritz_mesh **mesh);
/* They last as long as the mesh. */
RITZ_API ritz_mesh_arrays ritz_mesh_get_arrays(const ritz_mesh *mesh);
/* What can be seen of a mesh: the same nodes, with triangles, lines and vertices for cells. */
RITZ_API ritz_status ritz_mesh_surface(const ritz_mesh *mesh, ritz_mesh **surface);
RITZ_API void ritz_mesh_free(ritz_mesh *mesh);

/* Vectors on the unknowns of a mesh, such as mode shapes. */
typedef struct {
    int64_t order, count;
    const ritz_label *labels; /* one a row */
    const double *vectors;    /* order × count, on the host */
    bool is_complex;
    const char *value_name; /* optional, with a value for each vector, such as its frequency */
    const double *values;
    uint64_t reserved[4];
} ritz_shapes;

/* How each node moves along x, y and z in one of the vectors, with the held and the tied nodes filled in.
 * `motions` has room for node_count × 3 numbers. Those of a complex vector are as many pairs. */
RITZ_API ritz_status ritz_mesh_motions(const ritz_mesh *mesh, const ritz_shapes *shapes, int64_t column,
                                       double *motions);
/* Writes the mesh and the motions of all vectors as a .vtu file, whole or not at all. */
RITZ_API ritz_status ritz_mesh_write(const ritz_mesh *mesh, const ritz_shapes *shapes, const char *path);

/* ---- Natural frequencies and mode shapes: K x = (2πf)² M x ---- */

typedef enum { RITZ_ALONG_X, RITZ_ALONG_Y, RITZ_ALONG_Z, RITZ_DIRECTIONS } ritz_direction;

typedef struct {
    /* Its `count` gives the lowest modes; the default, 0, means up to 10. With `which` set to RITZ_INTERVAL,
     * `low` and `high` are a band in hertz, and one that starts at 0 holds the rigid-body modes whatever
     * their sign. Its `vectors_memory` is where the shapes go, and it takes no `vectors_out`.
     * Its `start` has a row for each unknown, as the shapes of an earlier result do.
     *
     * With its `damping` the problem is (K + λC + λ²M) x = 0. A conjugate pair is then one mode, and so is a
     * real value. They ascend in |λ| = 2πf, and their shapes are complex. */
    ritz_eig_options solver;
    /* Unknowns are labelled by the first of these that there is: `labels`, the .dof or .mapping file at
     * `labels_path`, the matrices' own labels, and such a file beside that of K. */
    const ritz_label *labels; /* one for each row of K */
    const char *labels_path;
    /* Unknowns to hold at zero: rows of K, and those that the file at `fixed_path` lists. */
    int64_t fixed_count;
    const int64_t *fixed;
    const char *fixed_path;
    /* The mesh is `mesh`, or the deck at `mesh_path`, or the .inp file with the stem of K. The path "none"
     * leaves that one unread. */
    const ritz_mesh *mesh;
    const char *mesh_path;
    /* Unless it is 0: the fewest modes that hold this share of the free mass along each of x, y and z. A
     * `count` is then the most to find. */
    double mass_fraction;
    bool needs_mesh; /* the lack of one is an error, before the solve */
    uint64_t reserved[12];
} ritz_modes_options;

typedef enum {
    RITZ_MODE_ELASTIC,
    RITZ_MODE_RIGID,
    RITZ_MODE_UNRESOLVED /* the digits of K can move it to zero, and nothing shows that it is rigid */
} ritz_mode_kind;

/* Only the library allocates a result, so later releases can add members at its end. */
typedef struct {
    const ritz_eig_result *eig; /* its vectors are the shapes, with zeros at the unknowns that are held */
    const double *frequencies;  /* in hertz; −√|λ| / 2π for a negative λ */
    int64_t rigid_body_modes;   /* how many are of the kind RITZ_MODE_RIGID */
    int64_t first_rigid;        /* where those start; not 0 only if a value is truly negative */
    int64_t fixed_count;
    const ritz_label *labels; /* one for each row of the shapes; null if they are unknown */
    /* count × RITZ_DIRECTIONS: xᵀMr, for a unit translation r. Null without labels that give the directions.
     */
    const double *participation;
    const double *effective_mass;       /* its square; likewise */
    double total_mass[RITZ_DIRECTIONS]; /* rᵀMr, which the effective masses of all modes add up to */
    const double *uncertainties;        /* in hertz: how far the digits of K and M can move each frequency */
    const ritz_mode_kind *kinds;
    const int32_t
        *occurrences; /* for each row, from 1: which of those with its label it is; null if none repeats */
    const double *damping_ratios; /* −Re λ / |λ|; null without damping */
    const ritz_mesh *mesh;        /* that of the options, or the one that was read; may be null */
    /* As the three for translations, for unit rotations about the axes. Null without a mesh. */
    const double *rotary_participation, *rotary_mass;
    double total_rotary_mass[RITZ_DIRECTIONS];
    const bool *is_held; /* for each row of the shapes */
} ritz_modes_result;

RITZ_API ritz_modes_options ritz_modes_defaults(void);

/* If both matrices have labels, they are matched by them. Statuses and partial results are as for ritz_eig.
 */
RITZ_API ritz_status ritz_modes(ritz_context *context, const ritz_matrix *stiffness, const ritz_matrix *mass,
                                const ritz_modes_options *options, ritz_modes_result **result);
/* Writes the shapes, which must lie on the host and be whole, by the ending: .vtu with the mesh, .csv or .tsv
 * with the labels, or a plain array. An .svg file gets a plot, with the first shapes if there is a mesh. */
RITZ_API ritz_status ritz_modes_write(const ritz_modes_result *result, const char *path);
RITZ_API void ritz_modes_result_free(ritz_modes_result *result);

/* ---- Buckling: (K + λ KG) x = 0 ---- */

/* Only the library allocates a result, so later releases can add members at its end. */
typedef struct {
    /* Of KG x = μ K x, with μ = −1 / λ. Its vectors are the shapes, with xᵀK x = 1 and zeros at the unknowns
     * that are held. */
    const ritz_eig_result *eig;
    const double *load_factors; /* the lowest positive λ, ascending */
    int64_t fixed_count;
    const ritz_label *labels; /* one for each row of the shapes; null if they are unknown */
    const ritz_mesh *mesh;    /* as for modes */
} ritz_buckle_result;

/* K must be positive definite once the unknowns are held. KG may be indefinite and singular. The options are
 * those of modes, with no band and a default count of 1. Statuses and partial results are as for ritz_eig. */
RITZ_API ritz_status ritz_buckle(ritz_context *context, const ritz_matrix *stiffness,
                                 const ritz_matrix *geometric_stiffness, const ritz_modes_options *options,
                                 ritz_buckle_result **result);
/* As ritz_modes_write. */
RITZ_API ritz_status ritz_buckle_write(const ritz_buckle_result *result, const char *path);
RITZ_API void ritz_buckle_result_free(ritz_buckle_result *result);

/* ---- Sparse products: y = A x ---- */

typedef enum { RITZ_FORMATS = 10 } ritz_format_count;

/* Such as "sell"; null for a number that is no format. */
RITZ_API const char *ritz_format_name(ritz_format format);

typedef enum {
    RITZ_PRECISION_DOUBLE,
    RITZ_PRECISION_MIXED, /* the matrix is rounded to float32; vectors and sums are float64 */
    RITZ_PRECISION_SINGLE /* vectors and sums are float32 too */
} ritz_precision;

typedef struct {
    ritz_format format;
    ritz_precision precision;
    int width;          /* the usual number of vectors in x; any other works too */
    double products;    /* how many are expected: `auto` converts only if that pays for itself */
    bool transposed;    /* Aᵀ in place of A */
    ritz_memory memory; /* where the vectors will lie. On the device "auto", the products run there. */
    uint64_t reserved[8];
} ritz_product_options;

/* A matrix laid out on a device. It must be freed before its context and its matrix. */
typedef struct ritz_product ritz_product;

RITZ_API ritz_product_options ritz_product_defaults(void);
/* Null options mean the defaults. A format that would be mostly padding is refused, with its size. */
RITZ_API ritz_status ritz_product_create(ritz_context *context, const ritz_matrix *a,
                                         const ritz_product_options *options, ritz_product **product);
RITZ_API void ritz_product_free(ritz_product *product);

/* New values for the same pattern, row by row with ascending columns. The format stays. */
RITZ_API ritz_status ritz_product_set_values(ritz_product *product, const double *values, ritz_memory memory);

/* y = A x. Both are packed arrays of `width` columns, of float if the precision is single, else of double. */
RITZ_API ritz_status ritz_product_apply(ritz_product *product, int width, const void *x, void *y);

/* The terms of y = α (A x − shift · x) + β y + forcing · diag(weights). */
typedef struct {
    double alpha, shift, beta; /* a zero β does not read y; a shift needs a square matrix */
    const void *forcing;       /* null, or an array like y */
    const void *weights;       /* null for ones, or `width` numbers of the type of x, in the memory of x */
} ritz_recurrence;

/* A step of a three-term recurrence, in one pass over the matrix and the vectors. */
RITZ_API ritz_status ritz_product_recur(ritz_product *product, const ritz_recurrence *terms, int width,
                                        const void *x, void *y);

typedef struct {
    ritz_format format;
    const char *device;
    int block_size;
    bool one_triangle, narrow_indices;
    double matrix_bytes;  /* those that a product reads, padding included */
    double setup_seconds; /* from CSR on the device to this format */
} ritz_product_layout;

RITZ_API ritz_product_layout ritz_product_describe(const ritz_product *product);

/* The median time of a warm product, with vectors of its own on the product's device. */
RITZ_API ritz_status ritz_product_time(ritz_product *product, int width, double *seconds);
/* The ceiling for such products: the bytes a second of STREAM's triad, on arrays past the cache. */
RITZ_API ritz_status ritz_measure_bandwidth(ritz_context *context, ritz_memory memory,
                                            double *bytes_per_second);

typedef enum {
    RITZ_SYMMETRIC,
    RITZ_SYMMETRIC_TO_ROUNDING,
    RITZ_ONE_TRIANGLE,
    RITZ_NOT_SYMMETRIC,
    RITZ_NOT_SQUARE
} ritz_symmetry;

typedef struct {
    int64_t rows, columns, entries; /* of a dense matrix, those that are not zero */
    ritz_symmetry symmetry;
    int64_t shortest_row, median_row, longest_row, empty_rows;
    double mean_row, row_deviation;
    int64_t lower_bandwidth, upper_bandwidth, diagonals;
    double mean_distance;       /* of an entry from the main diagonal */
    int block_size;             /* of its dense blocks; 1 if it has none */
    double bytes[RITZ_FORMATS]; /* that a product would read; those of BSR are from a sample of the rows */
    bool refused[RITZ_FORMATS];
    ritz_format chosen;
    const char *reason;
    char device[16];
} ritz_matrix_summary;

/* What ritz_product_create would find and choose, with no conversion. */
RITZ_API ritz_status ritz_matrix_summarize(ritz_context *context, const ritz_matrix *a,
                                           const ritz_product_options *options, ritz_matrix_summary *summary);
/* Counts the entries in each cell of a grid laid over the matrix. */
RITZ_API ritz_status ritz_matrix_density(const ritz_matrix *a, int cell_rows, int cell_columns,
                                         double *counts);

/* ---- Sparse algebra on the device ---- */

/* A sparse matrix in CSR that stays on its context's device: the GPU for "cuda", otherwise the CPU. Rows have
 * ascending, distinct indices. Its values may change, and its pattern never does. Free it before its context.
 */
typedef struct ritz_csr ritz_csr;

typedef struct {
    int64_t rows, columns, entries;
    const int64_t *offsets;
    const int32_t *indices;
    const double *values;
    ritz_memory memory; /* where the three arrays lie, for as long as the matrix lives */
} ritz_csr_arrays;

/* Copies a sparse or a dense matrix to the device, and back. */
RITZ_API ritz_status ritz_csr_create(ritz_context *context, const ritz_matrix *a, ritz_csr **result);
RITZ_API ritz_status ritz_csr_to_matrix(const ritz_csr *a, ritz_matrix **result);
RITZ_API ritz_csr_arrays ritz_csr_get_arrays(const ritz_csr *a);
/* Copies a value for each entry, in their order. */
RITZ_API ritz_status ritz_csr_set_values(ritz_csr *a, const double *values, ritz_memory memory);
RITZ_API void ritz_csr_free(ritz_csr *a);

RITZ_API ritz_status ritz_csr_transpose(const ritz_csr *a, ritz_csr **result);

/* A B, with every entry that the patterns give, also where it cancels. The same factors give the same bits.
 */
RITZ_API ritz_status ritz_csr_multiply(const ritz_csr *a, const ritz_csr *b, ritz_csr **product);
/* Its two passes. The first gives the pattern, with zeros in it. The second takes the two matrices that the
 * product was made from, and may be called again whenever their values have changed. */
RITZ_API ritz_status ritz_csr_multiply_symbolic(const ritz_csr *a, const ritz_csr *b, ritz_csr **product);
RITZ_API ritz_status ritz_csr_multiply_numeric(const ritz_csr *a, const ritz_csr *b, ritz_csr *product);

/* Colours the rows of a square matrix so that no entry off the diagonal joins two of one colour. `colours`
 * takes each row's, from 0, and `order` the rows sorted by colour. Both are on the host, and may be null. */
RITZ_API ritz_status ritz_csr_colour(const ritz_csr *a, int32_t *colours, int32_t *order, int32_t *count);
/* Row and column k of the result are row and column order[k] of `a`. `order` is on the host. */
RITZ_API ritz_status ritz_csr_reorder(const ritz_csr *a, const int32_t *order, ritz_csr **result);

/* One triangle of a square matrix, copied and laid out by levels for solves. Free it before its context. */
typedef struct ritz_triangle ritz_triangle;

/* A unit triangle has ones on its diagonal, whatever the matrix holds there. */
typedef enum { RITZ_LOWER, RITZ_UPPER, RITZ_UNIT_LOWER, RITZ_UNIT_UPPER } ritz_triangle_part;

/* Ignores the other triangle, and refuses a zero on the diagonal. */
RITZ_API ritz_status ritz_triangle_create(const ritz_csr *a, ritz_triangle_part part, ritz_triangle **result);
/* Takes the present values of the matrix that it was made from, and keeps the levels. */
RITZ_API ritz_status ritz_triangle_refresh(ritz_triangle *t, const ritz_csr *a);
/* Solves T x = b for packed order × width arrays. x may be b. */
RITZ_API ritz_status ritz_triangle_solve(ritz_triangle *t, int width, const double *b, double *x,
                                         ritz_memory memory);
/* The steps of a solve that must follow each other. After colouring there are no more than colours. */
RITZ_API int64_t ritz_triangle_levels(const ritz_triangle *t);
RITZ_API void ritz_triangle_free(ritz_triangle *t);

/* ---- Linear systems: (A − shift·I) x = b ---- */

typedef enum {
    RITZ_SOLVE_AUTO,     /* picks from the matrix, and ends with a factorization if iteration fails */
    RITZ_SOLVE_CG,       /* symmetric and definite */
    RITZ_SOLVE_MINRES,   /* symmetric; its preconditioner must be positive definite */
    RITZ_SOLVE_BICGSTAB, /* any matrix, in little memory */
    RITZ_SOLVE_GMRES,    /* any matrix, with a residual that never grows */
    RITZ_SOLVE_DIRECT    /* LDLᵀ or LU, with iterative refinement */
} ritz_solve_method;

typedef struct {
    const char *phase;
    int column;         /* the right-hand side in hand */
    int64_t iterations; /* on that one; 0 during set-up */
    double residual;    /* the method's own estimate of ‖b − Ax‖ / ‖b‖ */
    const double *x;    /* its iterate, where the solution goes, if `wants_iterates`; otherwise null */
} ritz_solve_progress;

/* Called at the start of each phase and once for each iteration; on a GPU, a few iterations late unless
 * `wants_iterates`. Returns 0 to go on, or anything else to stop and keep the iterate. */
typedef int (*ritz_solve_callback)(void *user, const ritz_solve_progress *progress);

typedef struct {
    ritz_solve_method method;
    ritz_precond precond;
    /* Success is ‖b − Ax‖ ≤ max(tolerance · ‖b‖, absolute_tolerance), recomputed. Either may be 0. */
    double tolerance, absolute_tolerance;
    int64_t max_iterations; /* for each right-hand side; GMRES counts its inner steps. 0: from the order */
    int restart;            /* of GMRES. 0: it grows while progress is slow */
    double shift;
    const ritz_matrix *preconditioner; /* optional, in place of `precond`: a matrix or callback near A⁻¹ */
    const ritz_matrix *coordinates;    /* optional, for AMG on elasticity: 2 or 3 columns, a row a node */
    ritz_format format;
    bool double_only;    /* use no float32 in the preconditioner */
    bool mirror;         /* a matrix that holds one triangle stands for the symmetric one */
    bool nonsymmetric;   /* `auto` takes a callback as symmetric unless this is set */
    bool wants_iterates; /* show each iterate to `progress`, which waits for the GPU at every step */
    ritz_solve_callback progress;
    void *progress_user;
    bool complex_vectors; /* b and x are complex although the matrices are real */
    uint64_t reserved[15];
} ritz_solve_options;

/* Only the library allocates a result, so later releases can add members at its end. */
typedef struct {
    int64_t order;
    int width;
    bool converged;
    double residual;         /* the largest of `residuals` */
    const double *residuals; /* ‖b − Ax‖ / ‖b‖ for each right-hand side, recomputed; 0 where b is 0 */
    int64_t iterations;      /* the most that any right-hand side took */
    /* history[c] has steps[c] + 1 numbers: the relative residual at the start, and the method's estimate of
     * it after each iteration. */
    const int64_t *steps;
    const double *const *history;
    const char *method, *precond, *device; /* those that gave the answer */
    int note_count;
    const char *const *notes;
    double factor_entries, factor_flops; /* 0 unless a factorization gave the answer */
} ritz_solve_result;

RITZ_API ritz_solve_options ritz_solve_defaults(void);

/* b, guess and x are packed order × width arrays in `memory`. `guess` may be null for zero, and x may be
 * either of the others. RITZ_NOT_CONVERGED and RITZ_INTERRUPTED also give a result, and leave the best
 * iterate in x; every other failure sets the result to null. `result` itself may be null. */
RITZ_API ritz_status ritz_solve(ritz_context *context, const ritz_matrix *a,
                                const ritz_solve_options *options, int width, const double *b,
                                const double *guess, double *x, ritz_memory memory,
                                ritz_solve_result **result);
RITZ_API void ritz_solve_result_free(ritz_solve_result *result);

/* The same in two steps, so that the layout, the preconditioner and any factorization serve many solves. The
 * context, the matrix and those in the options must outlive the solver. */
typedef struct ritz_solver ritz_solver;

RITZ_API ritz_status ritz_solver_create(ritz_context *context, const ritz_matrix *a,
                                        const ritz_solve_options *options, ritz_solver **solver);
RITZ_API ritz_status ritz_solver_solve(ritz_solver *solver, int width, const double *b, const double *guess,
                                       double *x, ritz_memory memory, ritz_solve_result **result);
/* Goes on with a matrix of the same pattern, and keeps the set-up that depends on the pattern alone. The
 * matrix before it may be freed afterwards. Another pattern is refused and changes nothing; after any
 * other failure the solver can only be freed. */
RITZ_API ritz_status ritz_solver_update(ritz_solver *solver, const ritz_matrix *a);
/* Of a solver that holds a factorization, as one with RITZ_SOLVE_DIRECT does from the start. */
typedef struct {
    bool is_singular; /* a pivot was exactly zero */
    int64_t negative; /* eigenvalues; -1 if the matrix is singular or not symmetric */
    double entries, flops;
    const char *name; /* of the factorization */
    uint64_t reserved[4];
} ritz_factorization;

RITZ_API ritz_status ritz_solver_factorization(const ritz_solver *solver, ritz_factorization *about);
RITZ_API void ritz_solver_free(ritz_solver *solver);

/* ---- Spectral clustering ---- */

typedef struct {
    int64_t count; /* how many groups */
    double tolerance;
    int64_t max_iterations;
    uint64_t seed; /* of the eigensolver's start; the assignment draws nothing */
    ritz_format format;
    /* An optional array of vertices × count that takes the place of the result's own. It lies where the graph
     * does, and is packed by the result's count. */
    double *embedding_out;
    ritz_progress_callback progress;
    void *progress_user;
    uint64_t reserved[16];
} ritz_cluster_options;

/* Only the library allocates a result, so later releases can add members at its end. */
typedef struct {
    int64_t vertices, edges, components;
    int64_t count; /* of groups, and of eigenvalues */
    const int32_t
        *labels; /* for each vertex; group 0 is the largest, and −1 lies outside what was clustered */
    const int64_t *sizes;
    const double *conductances; /* weight of a group's cut over the lesser of its volume and the rest's */
    const double *eigenvalues;  /* the lowest of L = I − D^-½ A D^-½, ascending */
    const double *residuals;    /* ‖Lx − λx‖ / λ; 0 for the zeros, which are exact */
    const double *embedding;    /* vertices × count: the eigenvectors, and zeros where the label is −1 */
    bool converged;             /* otherwise there are fewer groups than were asked for */
    const char *method, *device;
    int note_count;
    const char *const *notes;
} ritz_cluster_result;

RITZ_API ritz_cluster_options ritz_cluster_defaults(void);

/* Entry (i, j) is the weight of an undirected edge: the larger one counts if (j, i) differs, and the diagonal
 * does not count. With more components than groups only the largest is clustered. RITZ_NOT_CONVERGED and
 * RITZ_INTERRUPTED also give a result, of a group for each eigenvector that passed. */
RITZ_API ritz_status ritz_cluster(ritz_context *context, const ritz_matrix *graph,
                                  const ritz_cluster_options *options, ritz_cluster_result **result);
RITZ_API void ritz_cluster_result_free(ritz_cluster_result *result);

/* ---- Principal components ---- */

typedef struct {
    int64_t count;    /* how many components */
    bool standardize; /* divide each column by its standard deviation; a constant one stays zero */
    double tolerance; /* of ‖Cv − λv‖ against λ, for the covariance matrix C */
    int64_t max_iterations;
    uint64_t seed;
    ritz_format format;
    /* Optional arrays of rows × count and columns × count that take the place of the result's own. They lie
     * where the table does, and are packed by the result's count. */
    double *scores_out, *loadings_out;
    ritz_progress_callback progress;
    void *progress_user;
    uint64_t reserved[16];
} ritz_pca_options;

/* Only the library allocates a result, so later releases can add members at its end. */
typedef struct {
    int64_t rows, columns, count;
    const double *variances; /* descending; sums of squares over rows − 1 */
    const double *explained; /* as fractions of the total variance */
    const double
        *residuals; /* ‖Cv − λv‖ / λ from the table itself; against its rounding if λ is below that */
    const double *means, *scales; /* of the columns: what was subtracted, and what was then divided by */
    const double *loadings;       /* columns × count, orthonormal; the largest entry of each is positive */
    const double *scores;         /* rows × count: the centred table times the loadings */
    double total_variance;
    bool converged;
    const char *method, *device;
} ritz_pca_result;

RITZ_API ritz_pca_options ritz_pca_defaults(void);

/* The table has a row for each observation. A sparse one stays sparse. RITZ_NOT_CONVERGED and
 * RITZ_INTERRUPTED also give a result, of the leading components that passed. */
RITZ_API ritz_status ritz_pca(ritz_context *context, const ritz_matrix *table,
                              const ritz_pca_options *options, ritz_pca_result **result);
/* The same for a dense array, which is read where it lies and left unchanged. */
RITZ_API ritz_status ritz_pca_array(ritz_context *context, int64_t rows, int64_t columns,
                                    const double *values, ritz_memory memory, const ritz_pca_options *options,
                                    ritz_pca_result **result);
RITZ_API void ritz_pca_result_free(ritz_pca_result *result);

/* ---- Matrices that stay in the caller's arrays ---- */

/* These copy nothing. The result serves ritz_eig, ritz_modes, ritz_cluster, ritz_pca and the linear solvers.
 * From device memory the host gets a few numbers a row, the pattern if a factorization is weighed, and the
 * values only for work that is done there, such as MUMPS's. The arrays must not change, and they and the
 * context must outlive the matrix; only that context may use it. Each row's indices must be in range,
 * distinct and ascending. */
RITZ_API ritz_status ritz_matrix_borrow_csr(ritz_context *context, int64_t rows, int64_t columns,
                                            const int64_t *offsets, const int32_t *indices,
                                            const double *values, ritz_memory memory, ritz_matrix **result);
RITZ_API ritz_status ritz_matrix_borrow_dense(ritz_context *context, int64_t rows, int64_t columns,
                                              const double *values, ritz_memory memory, ritz_matrix **result);

/* ---- Complex numbers ---- */

/* An entry is a pair of doubles, the real part first, as in C's `double complex`. Otherwise these are like
 * their real namesakes. Symmetric then means Hermitian, and a transpose is the conjugate one.
 *
 * A call of ritz_eig, ritz_svd or a linear solver is complex if any of its matrices is, or its shift. Then so
 * are the entries of all its vectors: starts, results and right-hand sides. Real matrices and callbacks may
 * take part; such a callback gets the two parts of a vector as two columns. */
RITZ_API ritz_status ritz_complex_matrix_from_csr(ritz_context *context, int64_t rows, int64_t columns,
                                                  const int64_t *offsets, const int32_t *indices,
                                                  const double *values, ritz_memory memory,
                                                  ritz_matrix **result);
RITZ_API ritz_status ritz_complex_matrix_from_coo(ritz_context *context, int64_t rows, int64_t columns,
                                                  int64_t entries, const int32_t *row_indices,
                                                  const int32_t *column_indices, const double *values,
                                                  ritz_memory memory, ritz_matrix **result);
RITZ_API ritz_status ritz_complex_matrix_from_dense(ritz_context *context, int64_t rows, int64_t columns,
                                                    const double *values, ritz_memory memory,
                                                    ritz_matrix **result);
RITZ_API ritz_status ritz_complex_matrix_from_callback(int64_t order, ritz_apply_callback apply, void *user,
                                                       ritz_memory memory, ritz_matrix **result);
RITZ_API ritz_status ritz_complex_matrix_from_callbacks(int64_t rows, int64_t columns,
                                                        ritz_apply_callback apply,
                                                        ritz_apply_callback apply_transposed, void *user,
                                                        ritz_memory memory, ritz_matrix **result);
RITZ_API ritz_status ritz_complex_matrix_borrow_csr(ritz_context *context, int64_t rows, int64_t columns,
                                                    const int64_t *offsets, const int32_t *indices,
                                                    const double *values, ritz_memory memory,
                                                    ritz_matrix **result);
RITZ_API ritz_status ritz_complex_matrix_borrow_dense(ritz_context *context, int64_t rows, int64_t columns,
                                                      const double *values, ritz_memory memory,
                                                      ritz_matrix **result);
RITZ_API ritz_status ritz_complex_table_write(ritz_context *context, int64_t rows, int64_t columns,
                                              const double *values, const ritz_headings *headings,
                                              const char *path);
/* The values are real. */
RITZ_API ritz_status ritz_complex_eig_dense(ritz_context *context, int64_t count, int64_t order,
                                            const double *a, const double *b,
                                            const ritz_dense_options *options, double *values,
                                            double *vectors, int64_t *found);
RITZ_API ritz_status ritz_complex_eig_batch(ritz_context *context, int64_t count, int64_t order,
                                            const double *matrices, ritz_memory memory, double *values,
                                            double *vectors);

#ifdef __cplusplus
}
#endif

#endif
