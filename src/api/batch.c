/* Many small symmetric matrices in one call. */
#include <inttypes.h>

#include "api/context.h"
#include "backend/kernels/jacobi.h"
#include "backend/kernels/summary.h"
#include "base/arithmetic.h"
#include "dense/jacobi.h"
#include "sparse/csr.h"

/* A piece bounds the memory that is taken beside the caller's, and the size of a launch. */
enum { PIECE_ENTRIES = 1 << 25, PIECE_MATRICES = 1 << 20 };

/* Of count · order³: the CPU does this much in the time that opening a GPU takes, or a trip to an open one.
 */
static const double worth_opening = 4e8, worth_sending = 1e6;

typedef struct {
    int64_t count, order;
    const scalar *matrices;
    double *values;
    scalar *vectors;
} stack;

static stack stack_part(stack whole, int64_t first, int64_t count)
{
    const int64_t n = whole.order;
    return (stack){least(count, whole.count - first), n, whole.matrices + first * n * n,
                   whole.values + first * n, whole.vectors ? whole.vectors + first * n * n : NULL};
}

static ritz_status solve_alone(ritz_context *context, backend *home, stack one, int64_t number)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = one.order;
    const view whole = view_create(home, &temporary, n, n);
    ritz_matrix *a = NULL;
    TRY(temporary.status);
    TRY(RUN_SUBGROUPS(home, summary, mirror_row, n, view_packed(one.matrices, n, n), whole));
    ritz_status status =
        SCALAR_PUBLIC(matrix_borrow_dense)(context, n, n, (double *)whole.data, backend_memory(home), &a);
    ritz_eig_options options = ritz_eig_defaults();
    options.which = RITZ_ALL;
    options.values_only = !one.vectors;
    options.vectors_out = (double *)one.vectors;
    options.vectors_memory = backend_memory(home);
    ritz_eig_result *result = NULL;
    if (status == RITZ_OK)
        status = ritz_eig(context, a, NULL, &options, &result);
    if (status == RITZ_OK)
        status = backend_upload(home, result->values, one.values, (size_t)n * sizeof(double));
    ritz_eig_result_free(result);
    ritz_matrix_free(a);
    return status == RITZ_OK ? RITZ_OK
                             : FAIL(status, "matrix %" PRId64 " of the batch: %s", number, status_message());
}

static ritz_status judge(const double *errors, stack part, int64_t first)
{
    const double allowed = 32 * DBL_EPSILON * (4 + sqrt((double)part.order));
    for (int64_t i = 0; i < part.count; i++) {
        if (errors[i] < 0)
            return FAIL(RITZ_BAD_INPUT,
                        "matrix %" PRId64 " of the batch has an entry or an eigenvalue that is not finite",
                        first + i);
        if (!(errors[i] <= allowed) && !isinf(errors[i]))
            return FAIL(RITZ_NOT_CONVERGED,
                        "matrix %" PRId64 " of the batch was left with a relative error of %.1e", first + i,
                        errors[i]);
    }
    return RITZ_OK;
}

/* Jacobi's rotations are real, so a complex matrix is first reduced to a real one. */
static ritz_status diagonalize(backend *b, stack part, double *errors)
{
    LOCAL_SCOPE(temporary);
    const int64_t n = part.order;
    jacobi_batch batch = {
        part.count, (int)n, (const double *)part.matrices, part.values, (double *)part.vectors, errors};
    if (SCALAR_PARTS == 1)
        return jacobi_solve_batch(b, &batch);
    const int64_t entries = part.count * n * n;
    scalar *reflectors = NEW_ON(b, &temporary, scalar, entries + part.count * n);
    double *tridiagonal = NEW_ON(b, &temporary, double, entries);
    batch.matrices = tridiagonal;
    batch.vectors = part.vectors ? NEW_ON(b, &temporary, double, entries) : NULL;
    TRY(temporary.status);
    TRY(RUN_SUBGROUPS(b, summary, reduce_small, part.count, n, part.matrices, reflectors, tridiagonal));
    TRY(jacobi_solve_batch(b, &batch));
    return RUN_SUBGROUPS(b, summary, restore_small, part.count, n, part.matrices, reflectors, part.values,
                         batch.vectors, part.vectors, errors);
}

/* The arrays lie at home. */
static ritz_status solve_piece(ritz_context *context, backend *home, backend *b, stack part, int64_t first)
{
    LOCAL_SCOPE(temporary);
    const bool travels = b != home;
    const int64_t rows = part.count * part.order, entries = rows * part.order;
    stack batch = part;
    double *found_errors = NEW_ON(b, &temporary, double, part.count);
    double *errors = NEW(&temporary, double, part.count);
    if (travels) {
        batch.matrices = backend_borrow(b, &temporary, part.matrices, entries, sizeof(scalar));
        batch.values = NEW_ON(b, &temporary, double, rows);
        batch.vectors = part.vectors ? NEW_ON(b, &temporary, scalar, entries) : NULL;
    }
    TRY(temporary.status);
    TRY(diagonalize(b, batch, found_errors));
    TRY(RUN_STEP(b, summary, mark_drowned, part.count, (int)batch.order, batch.matrices, batch.values,
                 found_errors));
    TRY(backend_download(b, found_errors, errors, (size_t)part.count * sizeof(double)));
    TRY(judge(errors, part, first));
    if (travels)
        TRY(backend_download(b, batch.values, part.values, (size_t)rows * sizeof(double)));
    if (travels && part.vectors)
        TRY(backend_download(b, batch.vectors, part.vectors, (size_t)entries * sizeof(scalar)));
    for (int64_t i = 0; i < part.count; i++)
        if (isinf(errors[i]))
            TRY(solve_alone(context, home, stack_part(part, i, 1), first + i));
    return RITZ_OK;
}

static ritz_status solve_side_by_side(ritz_context *context, backend *home, stack whole)
{
    backend *b = home, *gpu = NULL;
    const double work = (double)whole.count * pow((double)whole.order, 3);
    if (context->choice == DEVICE_CUDA)
        TRY(context_gpu(context, &b));
    else if (home == &context->cpu && context->choice == DEVICE_AUTO &&
             work >= (context->gpu ? worth_sending : worth_opening) && context_gpu(context, &gpu) == RITZ_OK)
        b = gpu;
    context->profile.count = 0;
    const int64_t piece = least(PIECE_MATRICES, PIECE_ENTRIES / (whole.order * whole.order));
    for (int64_t first = 0; first < whole.count; first += piece)
        TRY(solve_piece(context, home, b, stack_part(whole, first, piece), first));
    return RITZ_OK;
}

ritz_status SCALAR_PUBLIC(eig_batch)(ritz_context *context, int64_t count, int64_t order,
                                     const double *matrices, ritz_memory memory, double *values,
                                     double *vectors)
{
    REQUIRE(context);
    if (count < 0 || order < 0 || (double)count * (double)order * (double)order > 0x1p59)
        return FAIL(RITZ_BAD_INPUT, "there can be no batch of %" PRId64 " matrices of order %" PRId64, count,
                    order);
    if (count == 0 || order == 0)
        return RITZ_OK;
    REQUIRE(matrices);
    REQUIRE(values);
    ENTER_LIBRARY(context);
    const stack whole = {count, order, (const scalar *)matrices, values, (scalar *)vectors};
    backend *home = NULL;
    TRY(context_backend(context, memory, &home));
    if (order <= JACOBI_PAIR)
        TRY(solve_side_by_side(context, home, whole));
    for (int64_t i = 0; i < count && order > JACOBI_PAIR; i++)
        TRY(solve_alone(context, home, stack_part(whole, i, 1), i));
    return backend_synchronize(home);
}
