#ifndef RITZ_SPARSE_CODES_H
#define RITZ_SPARSE_CODES_H

#include "sparse/formats.h"

/* Plain CSR with codes for its values. Null where too few values repeat, or the products would not repay it.
 */
ritz_status codes_build(scope *s, backend *b, const csr_view *a, const product_use *use,
                        const sparse_layout **layout);

#endif
