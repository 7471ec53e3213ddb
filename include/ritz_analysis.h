/* A section of ritz.h. */

/* ---- Spectral clustering ---- */

typedef struct {
    int64_t count; /* how many groups */
    double tolerance;
    int64_t max_iterations;
    uint64_t seed; /* of the eigensolver's start; the assignment draws nothing */
    ritz_format format;
    ritz_progress_callback progress;
    void *progress_user;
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

/* ---- Square matrices that stay in the caller's arrays ---- */

/* These copy nothing and check no entry. The result acts as a callback does: it can be multiplied, by the
 * library's own kernels, but not factorized. The arrays must not change, and they and the context must
 * outlive it; only that context may use it. Each row's indices must be in range, distinct and ascending. */
RITZ_API ritz_status ritz_matrix_borrow_csr(ritz_context *context, int64_t order, const int64_t *offsets,
                                            const int32_t *indices, const double *values, ritz_memory memory,
                                            ritz_matrix **result);
RITZ_API ritz_status ritz_matrix_borrow_dense(ritz_context *context, int64_t order, const double *values,
                                              ritz_memory memory, ritz_matrix **result);
