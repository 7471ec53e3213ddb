#include "sparse/resident.h"

#include "backend/kernels/filter.h"
#include "base/arithmetic.h"
#include "sparse/codes.h"
#include "sparse/summary.h"

static csr_view upload(scope *s, backend *b, csr_view a)
{
    a.values = backend_borrow(b, s, a.values, a.entries, sizeof *a.values);
    if (a.offsets) {
        a.offsets = backend_borrow(b, s, a.offsets, a.rows + 1, sizeof *a.offsets);
        a.indices = backend_borrow(b, s, a.indices, a.entries, sizeof *a.indices);
    }
    return a;
}

ritz_status resident_create(scope *s, backend *b, const matrix *host, resident_matrix **a)
{
    const resident_matrix *given = host->summary ? &host->summary->resident : host->borrowed;
    if (given && given->backend != b && !backend_is_host(given->backend))
        return FAIL(RITZ_BAD_INPUT, "a borrowed matrix serves only the context that made it");
    csr_view arrays =
        given ? resident_arrays(given) : (csr_view){host->rows,    host->columns, matrix_entries(host),
                                                    host->offsets, host->indices, host->values};
    if (!given || given->backend != b)
        arrays = upload(s, b, arrays);
    TRY(resident_wrap(s, b, &arrays, host->symmetric, a));
    (*a)->host = host;
    return host->coupling ? host->share->calls->connect(s, *a) : RITZ_OK;
}

resident_matrix resident_of(backend *b, csr_view arrays, bool symmetric)
{
    resident_matrix a = {.backend = b, .is_dense = !arrays.offsets, .symmetric = symmetric};
    if (a.is_dense)
        a.dense = view_packed(arrays.values, arrays.rows, arrays.columns);
    else
        a.sparse = arrays;
    return a;
}

csr_view resident_arrays(const resident_matrix *a)
{
    const view d = a->dense;
    return a->is_dense ? (csr_view){.rows = d.rows,
                                    .columns = d.columns,
                                    .entries = d.rows * d.columns,
                                    .values = d.data}
                       : a->sparse;
}

ritz_status resident_wrap(scope *s, backend *b, const csr_view *on_backend, bool symmetric,
                          resident_matrix **a)
{
    *a = NEW(s, resident_matrix, 1);
    TRY(s->status);
    **a = resident_of(b, *on_backend, symmetric);
    return RITZ_OK;
}

ritz_status resident_scale(scope *s, const resident_matrix *a, const double *factors,
                           resident_matrix **scaled)
{
    csr_view entries = a->sparse;
    scalar *values = NEW_ON(a->backend, s, scalar, entries.entries);
    TRY(s->status);
    TRY(KERNEL_OF(a->backend, filter, scale_entries, &entries, (scales){factors, factors}, values));
    entries.values = values;
    TRY(resident_wrap(s, a->backend, &entries, true, scaled));
    return a->remote ? a->remote->scale(s, a, factors, &(*scaled)->remote) : RITZ_OK;
}

ritz_status resident_tune(scope *s, resident_matrix *a, const product_use *use)
{
    if (!format_name(use->format))
        return FAIL(RITZ_BAD_INPUT, "there is no sparse format number %d", (int)use->format);
    if (a->remote)
        TRY(a->remote->tune(s, a->remote, use));
    if (a->is_dense || (a->remote && a->sparse.rows == 0))
        return RITZ_OK;
#ifdef SCALAR_IS_COMPLEX
    if (use->format > RITZ_FORMAT_CSR)
        return FAIL(RITZ_BAD_INPUT, "a complex matrix has only the format csr");
    return codes_build(s, a->backend, &a->sparse, use, &a->tuned[use->type][use->width > 1]);
#else
    LOCAL_SCOPE(temporary);
    sparse_survey v;
    format_choice choice;
    sparse_layout *built = NEW(s, sparse_layout, 1);
    TRY(s->status);
    TRY(survey_start(&temporary, a->backend, &a->sparse, a->symmetric, &v));
    TRY(format_choose(&v, use, &choice));
    TRY(layout_build(s, &v, choice.format, use, built));
    a->tuned[use->type][use->width > 1] = built;
    if (use->format != RITZ_FORMAT_AUTO)
        a->tuned[use->type][use->width <= 1] = built;
    return RITZ_OK;
#endif
}

const sparse_layout *resident_layout(const resident_matrix *a, float_type type, int width)
{
    const sparse_layout *own = a->tuned[type][width > 1], *other = a->tuned[type][width <= 1];
    if (own || !other)
        return own;
    /* Slices and diagonals take a block one vector at a time, which is slower than CSR. */
    return other->value_type == FLOAT32 || other->by == BY_ROWS || other->by == BY_STREAM ? other : NULL;
}

ritz_status resident_recur(const resident_matrix *a, const recurrence *r)
{
    if (a->remote)
        return a->remote->recur(a, r);
    const sparse_layout *tuned = resident_layout(a, r->type, r->width), plain = layout_plain(&a->sparse);
    if (a->is_dense || (!tuned && r->type == FLOAT32))
        return FAIL(RITZ_BAD_INPUT,
                    "a fused product needs a sparse matrix, prepared for the type of its vectors");
    if (a->sparse.rows == 0 || r->width == 0)
        return RITZ_OK;
    return KERNEL_OF(a->backend, sparse, recur, tuned ? tuned : &plain, r);
}

static ritz_status multiply_dense_absolute(backend *b, view a, view x, view y)
{
    LOCAL_SCOPE(temporary);
    const int64_t panel_rows = most(4 * x.columns, b->tuning->chunk_entries / 16 / most(a.columns, 1) + 4);
    const view storage = view_create(b, &temporary, least(a.rows, panel_rows), a.columns);
    TRY(temporary.status);
    for (int64_t first = 0; first < a.rows; first += panel_rows) {
        const view panel = view_rows(storage, 0, least(panel_rows, a.rows - first));
        TRY(KERNEL(b, entrywise, ENTRY_ABSOLUTE, view_rows(a, first, panel.rows), panel));
        TRY(KERNEL(b, gemm, 1, AS_IS, panel, AS_IS, x, 0, view_rows(y, first, panel.rows)));
    }
    return RITZ_OK;
}

ritz_status resident_multiply(const resident_matrix *a, product_mode mode, view x, view y)
{
    if (a->remote)
        return a->remote->multiply(a, mode, x, y);
    if (!a->is_dense && mode == PRODUCT_PLAIN)
        return resident_recur(a,
                              &(recurrence){.width = (int)x.columns, .alpha = 1, .x = x.data, .y = y.data});
    if (!a->is_dense)
        return KERNEL_OF(a->backend, sparse, multiply, &a->sparse, mode, x, y);
    if (mode == PRODUCT_ABSOLUTE)
        return multiply_dense_absolute(a->backend, a->dense, x, y);
    return a->symmetric ? KERNEL(a->backend, symmetric_product, a->dense, x, y)
                        : KERNEL(a->backend, gemm, 1, AS_IS, a->dense, AS_IS, x, 0, y);
}

static ritz_status add_to_dense(scalar alpha, const resident_matrix *a, view y)
{
    if (!a->is_dense)
        return KERNEL_OF(a->backend, sparse, add_to_dense, alpha, &a->sparse, y);
    return KERNEL(a->backend, add, alpha, a->dense, 1, y);
}

ritz_status resident_combine_dense(double alpha, const resident_matrix *a, scalar beta,
                                   const resident_matrix *b, view y)
{
    if (a->is_dense && alpha != 0 && beta == 0)
        return KERNEL(a->backend, add, alpha, a->dense, 0, y);
    TRY(KERNEL(a->backend, fill, 0, b ? 0 : beta, y));
    if (alpha != 0)
        TRY(add_to_dense(alpha, a, y));
    return b && beta != 0 ? add_to_dense(beta, b, y) : RITZ_OK;
}
