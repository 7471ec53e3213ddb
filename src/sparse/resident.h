/* A stored matrix, sparse or dense, with its arrays on a backend. */
#ifndef RITZ_SPARSE_RESIDENT_H
#define RITZ_SPARSE_RESIDENT_H

#include "matrix/share.h"
#include "sparse/formats.h"

typedef struct resident_matrix resident_matrix;

/* Takes over these calls for a shared matrix, of which the resident arrays are the diagonal block. */
typedef struct remote_part {
    ritz_status (*tune)(scope *s, struct remote_part *remote, const product_use *use);
    ritz_status (*recur)(const resident_matrix *a, const recurrence *r);
    ritz_status (*multiply)(const resident_matrix *a, product_mode mode, view x, view y);
    ritz_status (*scale)(scope *s, const resident_matrix *a, const double *factors,
                         struct remote_part **scaled);
} remote_part;

struct resident_matrix {
    backend *backend;
    const matrix *host; /* outlives this: the CPU backend reads its arrays. Null if wrapped. */
    bool is_dense, symmetric;
    csr_view sparse;
    view dense;
    const sparse_layout *tuned[2][2]; /* by the type of the vectors, and by whether there are several */
    remote_part *remote;              /* null unless it is shared */
};

/* Also for a row summary or a borrowed matrix, whose arrays it shares if they lie on that backend. */
ritz_status resident_create(scope *s, backend *b, const matrix *host, resident_matrix **a);

/* Between a matrix and its arrays, of which a dense one has no offsets or indices. */
resident_matrix resident_of(backend *b, csr_view arrays, bool symmetric);
csr_view resident_arrays(const resident_matrix *a);

/* Shares arrays that already lie on the backend, with ascending, distinct indices in each row. `symmetric`
 * promises symmetry bit for bit. */
ritz_status resident_wrap(scope *s, backend *b, const csr_view *on_backend, bool symmetric,
                          resident_matrix **a);

/* diag(factors) A diag(factors), for a symmetric sparse A and factors on the backend. It shares A's indices.
 */
ritz_status resident_scale(scope *s, const resident_matrix *a, const double *factors,
                           resident_matrix **scaled);

/* Chooses and builds, in `s`, the layout for later products of that type. A matrix keeps one for single
 * vectors and one for blocks, in each type. Tune again if the values change. A dense matrix stays as it is.
 */
ritz_status resident_tune(scope *s, resident_matrix *a, const product_use *use);

/* The layout that such a product would use; null for CSR as it is. */
const sparse_layout *resident_layout(const resident_matrix *a, float_type type, int width);

/* One fused pass, for a sparse matrix. FLOAT32 needs an earlier resident_tune for it. */
ritz_status resident_recur(const resident_matrix *a, const recurrence *r);

/* y = A x, for packed x and y. A dense matrix takes PRODUCT_COMPENSATED for PRODUCT_PLAIN. */
ritz_status resident_multiply(const resident_matrix *a, product_mode mode, view x, view y);

/* y = αA + βB, for a dense y. A null B is the identity. */
ritz_status resident_combine_dense(double alpha, const resident_matrix *a, scalar beta,
                                   const resident_matrix *b, view y);

#endif
