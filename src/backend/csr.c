#include "backend/csr.h"

ritz_status csr_from_dense(scope *s, backend *b, view dense, csr_view *a)
{
    const int64_t entries = dense.rows * dense.columns;
    int64_t *offsets = NEW_ON(b, s, int64_t, dense.rows + 1);
    int32_t *indices = NEW_ON(b, s, int32_t, entries);
    TRY(s->status);
    *a = (csr_view){dense.rows, dense.columns, entries, offsets, indices, dense.data};
    return RUN_STEP(b, full_pattern, dense.rows + 1, dense.rows, dense.columns, offsets, indices);
}
