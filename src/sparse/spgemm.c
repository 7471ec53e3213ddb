/* Products of two sparse matrices, which are real. */
#include "sparse/csr.h"

/* Asking what is free costs as much as a product of a few hundred megabytes. */
static const double checked_bytes = 2e9;

ritz_status product_count(scope *s, backend *b, const csr_view *x, const csr_view *y, csr_view *c)
{
    int64_t *offsets = NEW_ON(b, s, int64_t, x->rows + 1);
    TRY(s->status);
    *c = (csr_view){.rows = x->rows, .columns = y->columns, .offsets = offsets};
    TRY(KERNEL_OF(b, algebra, product_lengths, x, y, offsets));
    return KERNEL_OF(b, algebra, lengths_to_offsets, x->rows, offsets, &c->entries);
}

ritz_status product_pattern(scope *s, backend *b, const csr_view *x, const csr_view *y, csr_view *c)
{
    const double bytes = (double)c->entries * (sizeof *c->indices + sizeof *c->values);
    if (bytes > checked_bytes)
        TRY(backend_require(b, bytes, "the product of two sparse matrices"));
    TRY(csr_allocate(s, b, c));
    return KERNEL_OF(b, algebra, product_pattern, x, y, c);
}

ritz_status product_values(backend *b, const csr_view *x, const csr_view *y, const csr_view *c)
{
    return KERNEL_OF(b, algebra, product_values, x, y, c);
}

ritz_status csr_product(scope *s, backend *b, const csr_view *x, const csr_view *y, csr_view *c)
{
    TRY(product_count(s, b, x, y, c));
    TRY(product_pattern(s, b, x, y, c));
    return product_values(b, x, y, c);
}

ritz_status reorder_create(scope *s, scope *result_scope, backend *b, const csr_view *a, const int64_t *order,
                           reordering *r)
{
    TRY(csr_selection(s, b, a->rows, a->rows, order, 1, &r->forward));
    TRY(csr_transpose(s, b, &r->forward, &r->backward));
    TRY(csr_product(s, b, &r->forward, a, &r->half));
    return csr_product(result_scope, b, &r->half, &r->backward, &r->matrix);
}

ritz_status reorder_values(backend *b, const csr_view *a, const reordering *r)
{
    TRY(product_values(b, &r->forward, a, &r->half));
    return product_values(b, &r->half, &r->backward, &r->matrix);
}
