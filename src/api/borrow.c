/* Matrices that stay in the caller's arrays, as callbacks that the library itself answers. */
#include "api/context.h"
#include "backend/outline.h"

/* An iterative solve takes at least about this many products. */
enum { EXPECTED_PRODUCTS = 200 };

typedef struct {
    matrix visible;
    resident_matrix arrays;
    scope *layouts;
    bool tuned[2]; /* for single vectors, and for blocks */
} borrowed;

static ritz_status multiply(borrowed *a, view x, view y)
{
    if (!a->tuned[x.columns > 1]) {
        a->tuned[x.columns > 1] = true;
        const product_use use = {.width = (int)x.columns, .products = EXPECTED_PRODUCTS};
        TRY(resident_tune(a->layouts, &a->arrays, &use));
    }
    return resident_multiply(&a->arrays, PRODUCT_PLAIN, x, y);
}

static int apply(void *user, int64_t order, int width, const double *x, double *y)
{
    return (int)multiply(user, view_packed(x, order, width), view_packed(y, order, width));
}

static ritz_status create(scope *s, ritz_context *context, int64_t order, ritz_memory memory,
                          borrowed **result)
{
    TRY(matrix_check_shape(order, order));
    borrowed *a = *result = NEW_ZEROS(s, borrowed, 1);
    scope *layouts = scope_child(s);
    TRY(s->status);
    a->layouts = layouts;
    a->visible = (matrix){.kind = MATRIX_CALLBACK,
                          .rows = order,
                          .columns = order,
                          .apply = apply,
                          .user = a,
                          .callback_memory = memory,
                          .borrowed = &a->arrays};
    a->arrays.backend = &context->cpu;
    return memory == RITZ_DEVICE_MEMORY ? context_gpu(context, &a->arrays.backend) : RITZ_OK;
}

ritz_status context_upload_borrowed(scope *s, ritz_context *context, const matrix **given)
{
    if (!*given || !(*given)->borrowed || !backend_is_host((*given)->borrowed->backend))
        return RITZ_OK;
    const resident_matrix *host = (*given)->borrowed;
    const int64_t n = (*given)->rows, entries = host->sparse.entries;
    borrowed *a = NULL;
    TRY(create(s, context, n, RITZ_DEVICE_MEMORY, &a));
    backend *b = a->arrays.backend;
    a->arrays.is_dense = host->is_dense;
    if (host->is_dense)
        a->arrays.dense = view_packed(backend_borrow(b, s, host->dense.data, n * n, sizeof(double)), n, n);
    else
        a->arrays.sparse = (csr_view){n,
                                      n,
                                      entries,
                                      backend_borrow(b, s, host->sparse.offsets, n + 1, sizeof(int64_t)),
                                      backend_borrow(b, s, host->sparse.indices, entries, sizeof(int32_t)),
                                      backend_borrow(b, s, host->sparse.values, entries, sizeof(double))};
    *given = &a->visible;
    return s->status;
}

ritz_status ritz_matrix_borrow_csr(ritz_context *context, int64_t order, const int64_t *offsets,
                                   const int32_t *indices, const double *values, ritz_memory memory,
                                   ritz_matrix **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    REQUIRE(offsets);
    USE_THREADS(context);
    borrowed *a = NULL;
    csr_view arrays = {
        .rows = order, .columns = order, .offsets = offsets, .indices = indices, .values = values};
    TRY(create(&owned, context, order, memory, &a));
    TRY(KERNEL(a->arrays.backend, download, offsets + order, &arrays.entries, sizeof arrays.entries));
    if (arrays.entries != 0) {
        REQUIRE(indices);
        REQUIRE(values);
    }
    a->arrays.sparse = arrays;
    TRY(outline_check(&a->arrays));
    a->visible.owned = scope_move(&owned);
    *result = &a->visible;
    return RITZ_OK;
}

ritz_status ritz_matrix_borrow_dense(ritz_context *context, int64_t order, const double *values,
                                     ritz_memory memory, ritz_matrix **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    REQUIRE(values);
    USE_THREADS(context);
    borrowed *a = NULL;
    TRY(create(&owned, context, order, memory, &a));
    a->arrays.is_dense = true;
    a->arrays.dense = view_packed(values, order, order);
    TRY(outline_check(&a->arrays));

    a->visible.owned = scope_move(&owned);
    *result = &a->visible;
    return RITZ_OK;
}
