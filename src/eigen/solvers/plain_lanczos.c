#include "eigen/solvers/plain_lanczos.h"

#include "backend/cpu/dense/tridiagonal.h"
#include "base/arithmetic.h"
#include "linear/iteration.h"

static span *chunk_of(plain_lanczos *l, int j)
{
    return &l->request.room->chunks[least(j, l->request.stored) / PLAIN_CHUNK];
}

static block vector_at(plain_lanczos *l, int j)
{
    return span_vector(chunk_of(l, j), j % PLAIN_CHUNK);
}

static ritz_status make_room(plain_lanczos *l, int j)
{
    return chunk_of(l, j)->space
               ? RITZ_OK
               : span_create(l->request.room->memory, l->space, PLAIN_CHUNK, chunk_of(l, j));
}

/* So that the next step starts from vector j. */
static ritz_status rewind_to(const plain_lanczos *l, int j)
{
    const krylov_scalars s = {
        .steps = j, .length = l->lengths[j], .rho = j > 0 ? l->lengths[j - 1] : INFINITY};
    return backend_upload(l->space->backend, &s, &l->state->scalars, sizeof s);
}

static ritz_status take_out(const basis *locked, block x)
{
    LOCAL_SCOPE(temporary);
    scalar *along = NEW(&temporary, scalar, locked->size);
    TRY(temporary.status);
    return basis_project_out(locked, x, x, along);
}

ritz_status plain_lanczos_start(scope *s, monitor *m, plain_request request, block given, plain_lanczos *l)
{
    request.stored = (int)least(request.stored - request.stored % PLAIN_CHUNK, PLAIN_MOST_STORED);
    *l = (plain_lanczos){
        .request = request, .monitor = m, .space = request.locked->storage.space, .norm = request.norm};
    l->diagonal = NEW(s, double, PLAIN_MOST_STEPS);
    l->lengths = NEW(s, double, PLAIN_MOST_STEPS + 1);
    TRY(krylov_state_create(s, l->space->backend, &l->state));
    TRY(make_room(l, 0));
    const block start = vector_at(l, 0);
    TRY(given.data ? block_copy(given, start) : block_random(monitor_next_seed(m), -1, 1, start));
    TRY(take_out(request.locked, start));
    TRY(block_dots(start, start, l->lengths));
    l->lengths[0] = sqrt(l->lengths[0]);
    l->is_over = !(l->lengths[0] > 0);
    return rewind_to(l, 0);
}

/* Takes the locked vectors and all before it out of vector j. The recurrence has left only rounding along
 * those. */
static ritz_status orthogonalize(plain_lanczos *l, int j)
{
    const block next = vector_at(l, j);
    TRY(take_out(l->request.locked, next));
    for (int first = 0; first < j; first += PLAIN_CHUNK)
        TRY(span_take_out(chunk_of(l, first), (int)least(PLAIN_CHUNK, j - first), l->lengths + first, next));
    return RITZ_OK;
}

/* Queues the step that makes vector j + 1. */
static ritz_status step_from(plain_lanczos *l, int j)
{
    TRY(make_room(l, j + 1));
    const block newest = vector_at(l, j), next = vector_at(l, j + 1);
    const krylov_vectors v = {.r = newest.data, .p = vector_at(l, (int)most(j - 1, 0)).data, .q = next.data};
    /* The last two that are stored must stay as they were used, for the later ones to come out the same
     * again. */
    if (j > 0 && !l->request.orthogonalizes && j % l->request.deflation_steps == 0 &&
        j != l->request.stored && j + 1 != l->request.stored) {
        TRY(take_out(l->request.locked, newest));
        TRY(take_out(l->request.locked, vector_at(l, j - 1)));
    }
    TRY(operator_apply(l->request.op, newest, next));
    TRY(krylov_run_sweep(l->space, SWEEP_LANCZOS_ALPHA, v, l->state));
    return krylov_run_sweep(l->space, SWEEP_LANCZOS_BETA, v, l->state);
}

/* Takes steps up to that one, and then waits for their numbers. */
static ritz_status run_until(plain_lanczos *l, int end)
{
    krylov_scalars s;
    for (; l->made < end; l->made++)
        TRY(step_from(l, l->made));
    TRY(backend_download(l->space->backend, &l->state->scalars, &s, sizeof s));
    for (; l->steps < s.steps && !l->is_over; l->steps++) {
        const double *made = s.history + 2 * l->steps % KRYLOV_BATCH;
        if (!isfinite(made[0] + made[1]))
            return FAIL(RITZ_BAD_INPUT, "a product with the matrix is not finite");
        l->diagonal[l->steps] = made[0];
        l->lengths[l->steps + 1] = made[1];
        l->norm = larger(l->norm, fabs(made[0]) + 2 * made[1]);
        l->is_over = made[1] <= 64 * ROUNDING * l->norm; /* a long sum errs by that much */
    }
    l->is_over |= s.outcome != KRYLOV_RUNNING;
    return RITZ_OK;
}

ritz_status plain_lanczos_advance(plain_lanczos *l, int steps)
{
    const bool orthogonalizes = l->request.orthogonalizes;
    const int limit = orthogonalizes
                          ? (int)least(l->request.stored, l->space->global - l->request.locked->size)
                          : PLAIN_MOST_STEPS;
    for (const int end = (int)least(l->steps + steps, limit); l->steps < end && !l->is_over;) {
        TRY(run_until(l, orthogonalizes ? l->steps + 1 : end));
        if (orthogonalizes && !l->is_over)
            TRY(orthogonalize(l, l->steps));
    }
    l->is_over |= l->steps == limit;
    return RITZ_OK;
}

ritz_status plain_lanczos_pairs(scope *s, const plain_lanczos *l, int end, int first, int count,
                                plain_pair **pairs)
{
    LOCAL_SCOPE(temporary);
    const int m = l->steps;
    host_tridiagonal t = {m, NEW(&temporary, double, m), NEW(&temporary, double, m), 0};
    double *values = NEW(&temporary, double, count);
    const real_view vectors = {NEW(s, double, (int64_t)m * count), m, count, count};
    *pairs = NEW(s, plain_pair, count);
    TRY(temporary.status);
    TRY(s->status);
    for (int j = 0; j < m; j++) {
        t.diagonal[j] = end * l->diagonal[j];
        t.off_diagonal[j] = j + 1 < m ? end * l->lengths[j + 1] : 0;
    }
    host_tridiagonal_scale(&t);
    TRY(host_tridiagonal_values(&t, first, count, values));
    TRY(host_tridiagonal_twist(&t, values, vectors));
    for (int i = 0; i < count; i++)
        (*pairs)[i] = (plain_pair){end * ldexp(values[i], t.exponent),
                                   l->lengths[m] * fabs(vectors.data[(int64_t)(m - 1) * count + i]),
                                   {vectors.data + i, m, 1, count}};
    return RITZ_OK;
}

int plain_lanczos_count_below(const plain_lanczos *l, int end, double value)
{
    int count = 0;
    double pivot = INFINITY;
    for (int j = 0; j < l->steps && isfinite(value); j++) {
        pivot = end * l->diagonal[j] - value - l->lengths[j] / pivot * l->lengths[j];
        count += pivot < 0;
    }
    return count;
}

/* Vector j is pⱼ(A) times the start, so no share can pass 1 / ‖p(value)‖. The polynomials also make Sturm's
 * sequence. */
double plain_lanczos_hidden_share(const plain_lanczos *l, int end, double value)
{
    double ratio = INFINITY, squared = 1, sum = 1; /* pⱼ / pⱼ₋₁, and pⱼ² */
    for (int j = 0; j < l->steps; j++) {
        ratio = (end * l->diagonal[j] - value - l->lengths[j] / ratio) / larger(l->lengths[j + 1], DBL_MIN);
        if (!(ratio > 0))
            return INFINITY;
        squared = fmin(squared * ratio * ratio, 1e200);
        sum += squared;
    }
    return 1 / sqrt(sum);
}

/* x += those of the vectors first … end − 1, which lie in one chunk. */
static ritz_status add_chunk(plain_lanczos *l, const plain_pair *pairs, int first, int end, block x)
{
    LOCAL_SCOPE(temporary);
    backend *b = l->space->backend;
    const int64_t count = (int64_t)(end - first) * x.width;
    scalar *weights = NEW(&temporary, scalar, count);
    TRY(temporary.status);
    for (int j = first; j < end; j++)
        for (int c = 0; c < x.width; c++)
            weights[(j - first) * x.width + c] =
                j < pairs[c].coefficients.rows
                    ? pairs[c].coefficients.data[j * pairs[c].coefficients.stride] / l->lengths[j]
                    : 0;
    const view sent =
        view_packed(backend_borrow(b, &temporary, weights, count, sizeof *weights), end - first, x.width);
    TRY(temporary.status);
    return KERNEL(b, gemm, 1, FLIPPED, view_rows(chunk_of(l, first)->vectors, 0, end - first), AS_IS, sent,
                  first > 0, block_view(x));
}

ritz_status plain_lanczos_vectors(plain_lanczos *l, const plain_pair *pairs, block x)
{
    const int stored = l->request.stored;
    const bool has_overflowed = l->made >= stored + PLAIN_CHUNK;
    int steps = 0;
    for (int c = 0; c < x.width; c++)
        steps = (int)most(steps, pairs[c].coefficients.rows);
    if (has_overflowed)
        TRY(rewind_to(l, stored - 1));
    for (int first = 0; first < steps; first += PLAIN_CHUNK) {
        const int end = (int)least(first + PLAIN_CHUNK, steps);
        for (int j = first; j < end && has_overflowed && first >= stored; j++)
            TRY(step_from(l, j - 1));
        TRY(add_chunk(l, pairs, first, end, x));
    }
    return RITZ_OK;
}
