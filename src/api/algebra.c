#include <inttypes.h>
#include <stdatomic.h>

#include "api/context.h"
#include "matrix/matrix.h"
#include "sparse/triangle.h"

struct ritz_csr {
    ritz_context *context;
    backend *backend;
    csr_view arrays;
    /* Patterns never change, so a serial number shows that one is what a symbolic pass saw. */
    uint64_t serial, factors[2];
    scope owned;
};

struct ritz_triangle {
    ritz_context *context;
    triangle solver;
    uint64_t source;
    scope owned;
};

/* Each call waits for the device on its way in, since the arrays may be the user's, and on its way out. */
static ritz_status wait_for(const backend *b)
{
    return backend_synchronize(b);
}

static ritz_status hand_over(scope *s, ritz_context *context, backend *b, csr_view arrays, ritz_csr **result)
{
    static atomic_uint_fast64_t serials;
    ritz_csr *a = NEW(s, ritz_csr, 1);
    TRY(s->status);
    TRY(wait_for(b));
    *a = (ritz_csr){.context = context, .backend = b, .arrays = arrays, .serial = ++serials};
    a->owned = scope_move(s);
    *result = a;
    return RITZ_OK;
}

static ritz_status check_memory(const backend *b, ritz_memory memory)
{
    if (memory == RITZ_DEVICE_MEMORY && backend_is_host(b))
        return FAIL(RITZ_BAD_INPUT, "the array is in device memory, and the matrix is on the CPU");
    return RITZ_OK;
}

static ritz_status check_square(const ritz_csr *a)
{
    if (a->arrays.rows != a->arrays.columns)
        return FAIL(RITZ_BAD_INPUT, "the matrix is %" PRId64 " x %" PRId64 ", not square", a->arrays.rows,
                    a->arrays.columns);
    return RITZ_OK;
}

static ritz_status upload_matrix(scope *s, backend *b, const matrix *a, csr_view *copy)
{
    const int64_t entries = matrix_entries(a);
    if (a->kind == MATRIX_DENSE) {
        TRY(csr_from_dense(s, b, view_create(b, s, a->rows, a->columns), copy));
    } else {
        int64_t *offsets = NEW_ON(b, s, int64_t, a->rows + 1);
        *copy = (csr_view){.rows = a->rows, .columns = a->columns, .entries = entries, .offsets = offsets};
        TRY(csr_allocate(s, b, copy));
        TRY(backend_upload(b, a->offsets, offsets, (size_t)(a->rows + 1) * sizeof *offsets));
        TRY(backend_upload(b, a->indices, csr_indices(*copy), (size_t)entries * sizeof *a->indices));
    }
    return backend_upload(b, a->values, csr_values(*copy), (size_t)entries * sizeof *a->values);
}

ritz_status ritz_csr_create(ritz_context *context, const ritz_matrix *a, ritz_csr **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    REQUIRE(a);
    TRY(matrix_check_whole(a));
    TRY(context_check_real(a, "sparse algebra"));
    ENTER_LIBRARY(context);
    if (a->kind == MATRIX_CALLBACK)
        return FAIL(RITZ_BAD_INPUT, "a matrix given as a callback has no entries to copy");
    backend *b = &context->cpu;
    if (context->choice == DEVICE_CUDA)
        TRY(context_gpu(context, &b));
    csr_view copy;
    TRY(upload_matrix(&owned, b, a, &copy));
    return hand_over(&owned, context, b, copy, result);
}

ritz_status ritz_csr_to_matrix(const ritz_csr *a, ritz_matrix **result)
{
    REQUIRE(a);
    const ritz_csr_arrays c = ritz_csr_get_arrays(a);
    return ritz_matrix_from_csr(a->context, c.rows, c.columns, c.offsets, c.indices, c.values, c.memory,
                                result);
}

ritz_csr_arrays ritz_csr_get_arrays(const ritz_csr *a)
{
    const csr_view c = a->arrays;
    return (ritz_csr_arrays){
        c.rows, c.columns, c.entries, c.offsets, c.indices, c.values, backend_memory(a->backend)};
}

ritz_status ritz_csr_set_values(ritz_csr *a, const double *values, ritz_memory memory)
{
    REQUIRE(a);
    REQUIRE(values);
    ENTER_LIBRARY(a->context);
    const int64_t entries = a->arrays.entries;
    TRY(check_memory(a->backend, memory));
    TRY(wait_for(a->backend));
    if (values == a->arrays.values)
        return RITZ_OK;
    if (memory == RITZ_DEVICE_MEMORY)
        TRY(KERNEL(a->backend, add, 1, view_packed(values, entries, 1), 0,
                   view_packed(a->arrays.values, entries, 1)));
    else
        TRY(backend_upload(a->backend, values, csr_values(a->arrays), (size_t)entries * sizeof *values));
    return wait_for(a->backend);
}

void ritz_csr_free(ritz_csr *a)
{
    if (a)
        scope_close(&a->owned);
}

ritz_status ritz_csr_transpose(const ritz_csr *a, ritz_csr **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE(result);
    *result = NULL;
    REQUIRE(a);
    ENTER_LIBRARY(a->context);
    csr_view transposed;
    TRY(wait_for(a->backend));
    TRY(csr_transpose(&owned, a->backend, &a->arrays, &transposed));
    return hand_over(&owned, a->context, a->backend, transposed, result);
}

static ritz_status multiply(const ritz_csr *a, const ritz_csr *b, bool with_values, ritz_csr **product)
{
    LOCAL_SCOPE(owned);
    ENTER_LIBRARY(a->context);
    if (a->context != b->context)
        return FAIL(RITZ_BAD_INPUT, "the two factors belong to different contexts");
    if (a->arrays.columns != b->arrays.rows)
        return FAIL(RITZ_BAD_INPUT,
                    "the first factor has %" PRId64 " columns, and the second %" PRId64 " rows",
                    a->arrays.columns, b->arrays.rows);
    csr_view c;
    TRY(wait_for(a->backend));
    TRY(product_count(&owned, a->backend, &a->arrays, &b->arrays, &c));
    TRY(product_pattern(&owned, a->backend, &a->arrays, &b->arrays, &c));
    if (with_values)
        TRY(product_values(a->backend, &a->arrays, &b->arrays, &c));
    else
        TRY(KERNEL_OF(a->backend, algebra, set_bytes, csr_values(c), 0,
                      (size_t)c.entries * sizeof *c.values));
    TRY(hand_over(&owned, a->context, a->backend, c, product));
    (*product)->factors[0] = a->serial;
    (*product)->factors[1] = b->serial;
    return RITZ_OK;
}

ritz_status ritz_csr_multiply(const ritz_csr *a, const ritz_csr *b, ritz_csr **product)
{
    REQUIRE(product);
    *product = NULL;
    REQUIRE(a);
    REQUIRE(b);
    return multiply(a, b, true, product);
}

ritz_status ritz_csr_multiply_symbolic(const ritz_csr *a, const ritz_csr *b, ritz_csr **product)
{
    REQUIRE(product);
    *product = NULL;
    REQUIRE(a);
    REQUIRE(b);
    return multiply(a, b, false, product);
}

ritz_status ritz_csr_multiply_numeric(const ritz_csr *a, const ritz_csr *b, ritz_csr *product)
{
    REQUIRE(a);
    REQUIRE(b);
    REQUIRE(product);
    ENTER_LIBRARY(a->context);
    if (product->factors[0] != a->serial || product->factors[1] != b->serial)
        return FAIL(RITZ_BAD_INPUT, "the pattern of the product was not made from these two factors");
    TRY(wait_for(a->backend));
    TRY(product_values(a->backend, &a->arrays, &b->arrays, &product->arrays));
    return wait_for(a->backend);
}

ritz_status ritz_csr_colour(const ritz_csr *a, int32_t *colours, int32_t *order, int32_t *count)
{
    LOCAL_SCOPE(temporary);
    REQUIRE(a);
    REQUIRE(count);
    ENTER_LIBRARY(a->context);
    backend *b = a->backend;
    const int64_t n = a->arrays.rows;
    colouring c;
    TRY(check_square(a));
    TRY(wait_for(b));
    int32_t *narrow = NEW_ON(b, &temporary, int32_t, n);
    TRY(colouring_create(&temporary, b, &a->arrays, &c));
    TRY(RUN_STEP(b, algebra, pick_indices, n, c.order, NULL, narrow));
    if (colours)
        TRY(counters_read(b, c.colours, n, colours));
    if (order)
        TRY(counters_read(b, narrow, n, order));
    *count = c.count;
    return RITZ_OK;
}

static ritz_status widen_permutation(scope *s, int64_t n, const int32_t *order, int64_t **wide)
{
    bool *taken = NEW_ZEROS(s, bool, n);
    *wide = NEW(s, int64_t, n);
    TRY(s->status);
    for (int64_t k = 0; k < n; k++) {
        if (order[k] < 0 || order[k] >= n || taken[order[k]])
            return FAIL(RITZ_BAD_INPUT,
                        "the order is no permutation: its entry %" PRId64 ", %d, is out of range or repeated",
                        k, order[k]);
        taken[order[k]] = true;
        (*wide)[k] = order[k];
    }
    return RITZ_OK;
}

ritz_status ritz_csr_reorder(const ritz_csr *a, const int32_t *order, ritz_csr **result)
{
    LOCAL_SCOPE(temporary);
    LOCAL_SCOPE(owned);
    REQUIRE(result);
    *result = NULL;
    REQUIRE(a);
    REQUIRE(order);
    ENTER_LIBRARY(a->context);
    backend *b = a->backend;
    int64_t *wide = NULL;
    reordering r;
    TRY(check_square(a));
    TRY(widen_permutation(&temporary, a->arrays.rows, order, &wide));
    TRY(wait_for(b));
    const int64_t *picks = backend_borrow(b, &temporary, wide, a->arrays.rows, sizeof *wide);
    TRY(reorder_create(&temporary, &owned, b, &a->arrays, picks, &r));
    return hand_over(&owned, a->context, b, r.matrix, result);
}

ritz_status ritz_triangle_create(const ritz_csr *a, ritz_triangle_part part, ritz_triangle **result)
{
    LOCAL_SCOPE(owned);
    REQUIRE(result);
    *result = NULL;
    REQUIRE(a);
    ENTER_LIBRARY(a->context);
    if ((unsigned)part > RITZ_UNIT_UPPER)
        return FAIL(RITZ_BAD_INPUT, "%d names no triangle", (int)part);
    TRY(check_square(a));
    ritz_triangle *t = NEW(&owned, ritz_triangle, 1);
    TRY(owned.status);
    *t = (ritz_triangle){.context = a->context, .source = a->serial};
    const triangle_side which =
        part == RITZ_LOWER || part == RITZ_UNIT_LOWER ? TRIANGLE_LOWER : TRIANGLE_UPPER;
    TRY(wait_for(a->backend));
    TRY(triangle_analyse(&owned, a->backend, &a->arrays, which, part >= RITZ_UNIT_LOWER, &t->solver));
    TRY(triangle_fill(&t->solver, &a->arrays, NULL));
    t->owned = scope_move(&owned);
    *result = t;
    return RITZ_OK;
}

ritz_status ritz_triangle_refresh(ritz_triangle *t, const ritz_csr *a)
{
    REQUIRE(t);
    REQUIRE(a);
    ENTER_LIBRARY(t->context);
    if (t->source != a->serial)
        return FAIL(RITZ_BAD_INPUT, "the triangle was not made from this matrix");
    TRY(wait_for(a->backend));
    return triangle_fill(&t->solver, &a->arrays, NULL);
}

ritz_status ritz_triangle_solve(ritz_triangle *t, int width, const double *b, double *x, ritz_memory memory)
{
    LOCAL_SCOPE(temporary);
    REQUIRE(t);
    REQUIRE(b);
    REQUIRE(x);
    ENTER_LIBRARY(t->context);
    backend *on = t->solver.backend;
    const int64_t n = t->solver.laid_out.strict.rows;
    if (width < 0)
        return FAIL(RITZ_BAD_INPUT, "an array cannot have %d columns", width);
    TRY(check_memory(on, memory));
    TRY(wait_for(on));
    if (!backend_needs_copy(on, memory)) {
        TRY(triangle_solve(&t->solver, view_packed(b, n, width), view_packed(x, n, width)));
        return wait_for(on);
    }
    const view copy = view_packed(backend_borrow(on, &temporary, b, n * width, sizeof *b), n, width);
    TRY(temporary.status);
    TRY(triangle_solve(&t->solver, copy, copy));
    return backend_download(on, copy.data, x, (size_t)(n * width) * sizeof *x);
}

int64_t ritz_triangle_levels(const ritz_triangle *t)
{
    return t->solver.levels;
}

void ritz_triangle_free(ritz_triangle *t)
{
    if (t)
        scope_close(&t->owned);
}
