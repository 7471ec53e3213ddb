/* Matrices that stay in the caller's arrays, as callbacks that the library itself answers. */
#include "api/context.h"
#include "sparse/summary.h"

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
    return (int)multiply(user, view_packed((const scalar *)x, order, width),
                         view_packed((scalar *)y, order, width));
}

static ritz_status borrow(backend *b, csr_view arrays, ritz_matrix **result)
{
    LOCAL_SCOPE(owned);
    borrowed *a = NEW_ZEROS(&owned, borrowed, 1);
    scope *layouts = scope_child(&owned);
    TRY(owned.status);
    a->layouts = layouts;
    a->arrays = resident_of(b, arrays, false);
    TRY(summary_check(&a->arrays));
    a->visible = (matrix){.kind = MATRIX_CALLBACK,
                          .rows = arrays.rows,
                          .columns = arrays.columns,
                          .is_complex = SCALAR_PARTS == 2,
                          .apply = apply,
                          .user = a,
                          .callback_memory = backend_memory(b),
                          .borrowed = &a->arrays,
                          .borrowed_entries = arrays.entries,
                          .owned = scope_move(&owned)};
    *result = &a->visible;
    return RITZ_OK;
}

ritz_status SCALAR_PUBLIC(matrix_borrow_csr)(ritz_context *context, int64_t rows, int64_t columns,
                                             const int64_t *offsets, const int32_t *indices,
                                             const double *values, ritz_memory memory, ritz_matrix **result)
{
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    REQUIRE(offsets);
    ENTER_LIBRARY(context);
    backend *b = NULL;
    csr_view arrays = {.rows = rows,
                       .columns = columns,
                       .offsets = offsets,
                       .indices = indices,
                       .values = (const scalar *)values};
    TRY(matrix_check_shape(rows, columns));
    TRY(context_backend(context, memory, &b));
    TRY(backend_download(b, offsets + rows, &arrays.entries, sizeof arrays.entries));
    if (arrays.entries != 0) {
        REQUIRE(indices);
        REQUIRE(values);
    }
    return borrow(b, arrays, result);
}

ritz_status SCALAR_PUBLIC(matrix_borrow_dense)(ritz_context *context, int64_t rows, int64_t columns,
                                               const double *values, ritz_memory memory, ritz_matrix **result)
{
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    REQUIRE(values);
    ENTER_LIBRARY(context);
    backend *b = NULL;
    TRY(matrix_check_shape(rows, columns));
    TRY(context_backend(context, memory, &b));
    return borrow(
        b,
        (csr_view){
            .rows = rows, .columns = columns, .entries = rows * columns, .values = (const scalar *)values},
        result);
}
