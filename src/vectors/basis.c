#include "vectors/basis.h"

#include "base/arithmetic.h"

ritz_status basis_create(scope *s, const row_space *space, int capacity, basis *v)
{
    *v = (basis){.storage.space = space, .memory = scope_child(s)};
    TRY(s->status);
    v->storage = block_create(v->memory, space, capacity);
    return v->memory->status;
}

ritz_status basis_reserve(basis *v, int capacity)
{
    if (capacity <= v->storage.width)
        return RITZ_OK;
    LOCAL_SCOPE(grown);
    const block wider = block_create(&grown, v->storage.space, capacity);
    TRY(grown.status);
    TRY(block_copy(basis_vectors(v), block_columns(wider, 0, v->size)));
    scope_close(v->memory);
    *v->memory = scope_move(&grown);
    v->storage = wider;
    return RITZ_OK;
}

ritz_status basis_append(basis *v, block x)
{
    TRY(block_copy(x, block_columns(v->storage, v->size, x.width)));
    v->size += x.width;
    return RITZ_OK;
}

ritz_status basis_project_out(const basis *v, block mass_x, block x, scalar *coefficients)
{
    if (v->size == 0)
        return RITZ_OK;
    TRY(block_inner(basis_vectors(v), mass_x, coefficients));
    return block_combine(-1, basis_vectors(v), coefficients, 1, x);
}

ritz_status basis_rotate(basis *v, int used, const scalar *rotation, int kept)
{
    LOCAL_SCOPE(temporary);
    backend *b = v->storage.space->backend;
    const view all = block_view(v->storage);
    const int64_t panel_rows = least(all.rows, b->tuning->rotation_rows);
    const scalar *coefficients =
        backend_borrow(b, &temporary, rotation, (int64_t)used * kept, sizeof *rotation);
    const view panel = view_create(b, &temporary, panel_rows, kept);
    TRY(temporary.status);
    for (int64_t first = 0; first < all.rows; first += panel_rows) {
        const int64_t rows = least(panel_rows, all.rows - first);
        TRY(KERNEL(b, gemm, 1, AS_IS, view_part(all, first, rows, 0, used), AS_IS,
                   view_packed(coefficients, used, kept), 0, view_rows(panel, 0, rows)));
        TRY(KERNEL(b, add, 1, view_rows(panel, 0, rows), 0, view_part(all, first, rows, 0, kept)));
    }
    return RITZ_OK;
}
