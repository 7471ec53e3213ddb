/* A section of ritz.h. */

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
