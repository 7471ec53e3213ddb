/* A section of ritz.h. */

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
