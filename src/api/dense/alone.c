#include <string.h>

#include "api/dense/stack.h"
#include "backend/kernels/summary.h"
#include "dense/choice.h"
#include "dense/product.h"
#include "sparse/csr.h"

/* As for SciPy's callers, who expect the values to the last digits. */
static const double tolerance = 1e-12;

static void release_matrix(void *owner, void *a)
{
    (void)owner;
    ritz_matrix_free(a);
}

static void release_result(void *owner, void *result)
{
    (void)owner;
    ritz_eig_result_free(result);
}

static ritz_status mirror(scope *memory, const stack *s, const scalar *triangle, view *whole)
{
    *whole = view_create(s->home, memory, s->order, s->order);
    TRY(memory->status);
    return RUN_SUBGROUPS(s->home, summary, mirror_row, s->order, view_packed(triangle, s->order, s->order),
                         s->options->upper, *whole);
}

static ritz_status borrow(scope *memory, const stack *s, const scalar *triangle, ritz_matrix **a)
{
    view whole;
    TRY(mirror(memory, s, triangle, &whole));
    TRY(SCALAR_PUBLIC(matrix_borrow_dense)(s->context, s->order, s->order, (double *)whole.data,
                                           backend_memory(s->home), a));
    return scope_adopt(memory, release_matrix, NULL, *a);
}

/* From the nearer end of the spectrum, with a count to vouch for the ranks. */
static ritz_eig_options options_for(const stack *s)
{
    const int64_t n = s->order, from_below = s->part.first + s->part.count, from_above = n - s->part.first;
    ritz_eig_options o = ritz_eig_defaults();
    o.certify = DENSE_SHARE * least(from_below, from_above) < n;
    o.which = !o.certify ? RITZ_ALL : from_below <= from_above ? RITZ_SMALLEST : RITZ_LARGEST;
    o.count = o.certify ? least(from_below, from_above) : n;
    o.tolerance = tolerance;
    o.max_iterations = most(o.max_iterations, 10 * n);
    o.values_only = !s->vectors;
    o.symmetric_only = true;
    o.vectors_memory = backend_memory(s->home);
    o.vectors_out = o.count == s->part.count && s->part.low == s->part.high ? (double *)s->vectors : NULL;
    o.progress = s->options->progress;
    o.progress_user = s->options->progress_user;
    return o;
}

static ritz_status solve_pencil(const stack *s, int *found)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = s->order;
    const ritz_eig_options options = options_for(s);
    ritz_matrix *a = NULL, *b = NULL;
    ritz_eig_result *result = NULL;
    TRY(borrow(&temporary, s, s->a, &a));
    if (s->b)
        TRY(borrow(&temporary, s, s->b, &b));
    const ritz_status status = ritz_eig(s->context, a, b, &options, &result);
    TRY(scope_adopt(&temporary, release_result, NULL, result));
    TRY(status);
    if (result->count < options.count)
        return FAIL(RITZ_BAD_INPUT, "b is not positive definite");
    const dense_part part = dense_part_within(s->part, (int)n, result->values);
    const int64_t first = options.which == RITZ_LARGEST ? 0 : part.first;
    *found = part.count;
    TRY(backend_upload(s->home, result->values + first, s->values, (size_t)part.count * sizeof(double)));
    if (!result->vectors || part.count == 0)
        return RITZ_OK;
    return KERNEL(
        s->home, add, 1,
        view_part(view_packed((const scalar *)result->vectors, n, result->count), 0, n, first, part.count), 0,
        view_packed(s->vectors, n, part.count));
}

static ritz_status solve_product(const stack *s, bool is_direct, int *found)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = s->order;
    view a, b;
    dense_product p;
    TRY(mirror(&temporary, s, s->a, &a));
    TRY(mirror(&temporary, s, s->b, &b));
    TRY(product_reduce(&temporary, s->home, a, b, &p));
    stack standard = *s;
    standard.a = p.standard.data;
    standard.b = NULL;
    standard.vectors = NEW_ON(s->home, &temporary, scalar, n * s->part.count);
    TRY(temporary.status);
    const dense_request request = stack_first(&standard);
    *found = -1;
    if (is_direct)
        TRY(dense_solve_directly(&request, found));
    if (*found < 0)
        TRY(solve_pencil(&standard, found));
    if (*found == 0)
        return RITZ_OK;
    const double *values = backend_fetch(s->home, &temporary, s->values, *found, sizeof *values);
    TRY(temporary.status);
    return product_restore(&p, s->options->form == RITZ_A_TIMES_B, values,
                           view_packed(standard.vectors, n, *found), view_packed(s->vectors, n, *found));
}

ritz_status stack_solve_alone(const stack *s, bool is_direct, int *found)
{
    return s->b && s->options->form != RITZ_PENCIL ? solve_product(s, is_direct, found)
                                                   : solve_pencil(s, found);
}
