/* The public calls on dense arrays. A problem goes the quickest way that can vouch for it, and failing that
 * to the eigensolver. */
#include "api/dense/stack.h"

#include <inttypes.h>
#include <omp.h>

/* A piece bounds the memory that is taken beside the caller's, the size of a launch, and the wait for Ctrl-C.
 */
enum { PIECE_ENTRIES = 1 << 25, PIECE_MATRICES = 1 << 20, HOST_PIECE_WORK = 1 << 30 };
/* On the host, few values of a matrix past the first order are found sooner by products. */
enum { LARGEST_REDUCED_FOR_FEW = 3000, FEW_SHARE = 50, LARGEST_UNSHARED_ORDER = 400 };
/* Of count · order³: the CPU does this much in the time that opening a GPU takes, or a trip to an open one.
 */
static const double worth_opening = 6e9, worth_sending = 2e7;

static ritz_status choose_backend(const stack *s, backend **b)
{
    ritz_context *context = s->context;
    const double work =
        (double)s->count * SCALAR_FLOPS * pow((double)most(s->order, 16), 2) * (double)s->order;
    backend *gpu = NULL;
    *b = s->home;
    if (context->choice == DEVICE_CUDA)
        return context_gpu(context, b);
    if (*b == &context->cpu && context->choice == DEVICE_AUTO &&
        work >= (context->gpu ? worth_sending : worth_opening) && context_gpu(context, &gpu) == RITZ_OK)
        *b = gpu;
    return RITZ_OK;
}

static bool suits_direct(const stack *s, const backend *b)
{
    const int64_t from_an_end = least(s->part.first + s->part.count, s->order - s->part.first);
    return b == &s->context->cpu &&
           (s->order <= LARGEST_REDUCED_FOR_FEW || FEW_SHARE * from_an_end > s->order);
}

/* A failure is met again, and named, when the problem is solved alone. */
static void solve_member(const stack *s, int64_t member, int *found)
{
    if (found[member] >= 0)
        return;
    const stack one = stack_part(s, member, 1);
    const dense_request request = stack_first(&one);
    if (dense_solve_directly(&request, found + member) != RITZ_OK)
        found[member] = -1;
}

static ritz_status solve_directly(const stack *s, int *found)
{
    const double cube = pow((double)s->order, 3);
    const bool shares = s->count > 1 && (double)s->count * cube > 4 * PARALLEL_WORK &&
                        (s->order <= LARGEST_UNSHARED_ORDER || s->count >= omp_get_max_threads());
    TRY(backend_require(s->home,
                        (shares ? omp_get_max_threads() : 1) * (s->b ? 7.0 : 4.0) * sizeof(scalar) * cube /
                            (double)s->order,
                        "this problem"));
    PARALLEL_FOR_IF(shares, (int64_t member = 0; member < s->count; member++),
                    solve_member(s, member, found));
    return RITZ_OK;
}

static ritz_status solve_piece(const stack *whole, backend *b, int64_t first, int64_t count,
                               int64_t *last_found)
{
    LOCAL_SCOPE(temporary);
    const stack s = stack_part(whole, first, count);
    int *found = NEW(&temporary, int, s.count);
    TRY(temporary.status);
    for (int64_t i = 0; i < s.count; i++)
        found[i] = -1;
    if (stack_suits_side_by_side(whole, b))
        TRY(stack_solve_side_by_side(&s, b, found));
    if (suits_direct(whole, b) && (!s.b || s.options->form == RITZ_PENCIL))
        TRY(solve_directly(&s, found));
    for (int64_t i = 0; i < s.count; i++) {
        if (found[i] >= 0)
            continue;
        const stack one = stack_part(&s, i, 1);
        const ritz_status status = stack_solve_alone(&one, suits_direct(whole, b), found + i);
        if (status != RITZ_OK)
            return whole->count == 1
                       ? status
                       : FAIL(status, "matrix %" PRId64 " of the batch: %s", first + i, status_message());
    }
    *last_found = found[s.count - 1];
    return RITZ_OK;
}

static ritz_status solve_stack(const stack *s, int64_t *found)
{
    const ritz_dense_options *o = s->options;
    const int64_t square = s->order * s->order;
    backend *b = NULL;
    TRY(choose_backend(s, &b));
    int64_t piece = most(1, least(PIECE_MATRICES, PIECE_ENTRIES / square));
    if (!b->tuning->queues_work)
        piece = least(piece, omp_get_max_threads() * most(1, HOST_PIECE_WORK / square / most(s->order, 256)));
    s->context->profile.count = 0;
    for (int64_t first = 0; first < s->count; first += piece) {
        const ritz_progress progress = {.phase = "reduce", .converged = first, .wanted = s->count};
        if (first > 0 && o->progress && o->progress(o->progress_user, &progress) != 0)
            return FAIL(RITZ_INTERRUPTED, "interrupted after %" PRId64 " of %" PRId64 " matrices", first,
                        s->count);
        TRY(solve_piece(s, b, first, piece, found));
    }
    return backend_synchronize(s->home);
}

static ritz_status check(int64_t count, int64_t order, const ritz_dense_options *o)
{
    TRY(CHECK_RESERVED(*o));
    if (count < 0 || order < 0 || order > INT32_MAX || (double)count * (double)order * (double)order > 0x1p59)
        return FAIL(RITZ_BAD_INPUT, "there can be no batch of %" PRId64 " matrices of order %" PRId64, count,
                    order);
    if ((unsigned)o->form > RITZ_B_TIMES_A)
        return FAIL(RITZ_BAD_INPUT, "`form` is none of its constants");
    if (o->first < 0 || o->count < 0 || o->first > order || o->count > order - o->first)
        return FAIL(RITZ_BAD_INPUT,
                    "a matrix of order %" PRId64 " has no %" PRId64 " values from rank %" PRId64 " on", order,
                    o->count, o->first);
    if (!(o->low <= o->high) || (o->low < o->high && (count > 1 || o->first > 0 || o->count > 0)))
        return FAIL(RITZ_BAD_INPUT, "an interval must ascend, and serves one matrix, with no ranks");
    return RITZ_OK;
}

ritz_status SCALAR_PUBLIC(eig_dense)(ritz_context *context, int64_t count, int64_t order, const double *a,
                                     const double *b, const ritz_dense_options *options, double *values,
                                     double *vectors, int64_t *found)
{
    REQUIRE(context);
    const ritz_dense_options o = options ? *options : (ritz_dense_options){0};
    int64_t unread = 0;
    found = found ? found : &unread;
    *found = 0;
    TRY(check(count, order, &o));
    const dense_part part = {(int)o.first, (int)(o.count > 0 ? o.count : order - o.first), o.low, o.high};
    if (count == 0 || part.count == 0)
        return RITZ_OK;
    REQUIRE(a);
    REQUIRE(values);
    ENTER_LIBRARY(context);
    WITH_THREADS_FOR((double)count * pow((double)most(order, 50), 2) * (double)order * SCALAR_FLOPS / 2);
    stack s = {context,          NULL, &o, count, order, part, (const scalar *)a, (const scalar *)b, values,
               (scalar *)vectors};
    TRY(context_backend(context, o.memory, &s.home));
    return solve_stack(&s, found);
}

ritz_status SCALAR_PUBLIC(eig_batch)(ritz_context *context, int64_t count, int64_t order,
                                     const double *matrices, ritz_memory memory, double *values,
                                     double *vectors)
{
    return SCALAR_PUBLIC(eig_dense)(context, count, order, matrices, NULL,
                                    &(ritz_dense_options){.memory = memory}, values, vectors, NULL);
}
