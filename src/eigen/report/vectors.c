/* The result's vectors: their signs and lengths, and where they go. */
#include "base/random.h"
#include "eigen/report/report.h"
#include "eigen/verify/verify.h"
#include "sparse/csr.h"

/* One column of positive numbers, which depend on the user's number of each row alone. */
static ritz_status draw_weights(block weights)
{
    LOCAL_SCOPE(temporary);
    const row_space *space = weights.space;
    if (!space->original) {
        TRY(block_random(SIGN_SEED, 0, 1, weights));
        return block_entrywise(ENTRY_ABSOLUTE, weights, weights);
    }
    double *drawn = NEW(&temporary, double, space->local);
    TRY(temporary.status);
    for (int64_t i = 0; i < space->local; i++)
        drawn[i] = random_sign_weight((uint64_t)space->original[i]);
    return block_upload_real(drawn, weights);
}

ritz_status report_prepare(scope *s, const eigenproblem *p, report *r)
{
    const int64_t count = p->reported_space->local * p->goal.count;
    if (!backend_needs_copy(p->space->backend, p->options.vectors_memory) || p->options.values_only ||
        p->options.vectors_out || p->options.loads || p->goal.which == RITZ_INTERVAL ||
        p->structure == STRUCTURE_GENERAL)
        return RITZ_OK;
    r->host_vectors = NEW(&r->result->owned, scalar, count);
    TRY(r->result->owned.status);
    return prefault_create(s, r->host_vectors, (size_t)count * sizeof(scalar), &r->mapping);
}

/* Each vector gets a real, positive sum under fixed positive weights. Unlike the sign of the largest entry,
 * that does not turn on rounding where a mode is antisymmetric. Those of a general problem get unit length.
 */
static ritz_status find_factors(const found_set *found, double complex *factors)
{
    LOCAL_SCOPE(temporary);
    const eigenproblem *p = found->problem;
    const block weights = block_create(&temporary, p->space, 1), x = basis_vectors(&found->locked);
    scalar *sums = NEW(&temporary, scalar, x.width);
    double *squares = NEW(&temporary, double, x.width);
    TRY(temporary.status);
    TRY(draw_weights(weights));
    TRY(block_inner(x, weights, sums));
    if (p->structure == STRUCTURE_GENERAL)
        TRY(verify_squared_lengths(x, found->pairs, squares));
    for (int c = 0; c < x.width; c++) {
        const double complex sum = sums[c] - (pair_partner(&found->pairs[c]) > 0 ? sums[c + 1] : 0) * I;
        const double size =
            p->structure == STRUCTURE_GENERAL ? 1 / sqrt(squares[c]) : ldexp(1, -p->mass_exponent / 2);
        factors[c] = size * (sum == 0 ? 1 : sum / cabs(sum));
    }
    return RITZ_OK;
}

/* The column of the value with the negative imaginary part gets the real part of its conjugate's vector. */
static ritz_status write_sorted(const found_set *found, const int32_t *order, block sorted)
{
    LOCAL_SCOPE(temporary);
    const int count = sorted.width;
    double complex *factors = NEW(&temporary, double complex, count);
    scalar *weights = NEW(&temporary, scalar, 2 * (int64_t)count);
    int32_t *picks = NEW(&temporary, int32_t, 2 * (int64_t)count);
    bool has_conjugates = false;
    TRY(temporary.status);
    TRY(find_factors(found, factors));
    for (int c = 0; c < count; c++) {
        const int partner = pair_partner(&found->pairs[order[c]]);
        picks[c] = order[c] - (partner < 0);
        picks[count + c] = picks[c] + (partner != 0);
        const double complex turn = factors[picks[c]];
        weights[c] = partner > 0 ? cimag(turn) : (scalar)turn;
        weights[count + c] = partner > 0 ? creal(turn) : -cimag(turn);
        has_conjugates |= partner != 0;
    }
    TRY(block_gather(found->locked.storage, picks, sorted));
    TRY(block_add_turned_columns(sorted, weights, 0, sorted));
    if (!has_conjugates)
        return RITZ_OK;
    const block second = block_create(&temporary, sorted.space, count);
    TRY(temporary.status);
    TRY(block_gather(found->locked.storage, picks + count, second));
    return block_add_turned_columns(second, weights + count, 1, sorted);
}

/* With zeros in the empty rows that were set aside. */
static ritz_status write_all_rows(const found_set *found, const int32_t *order, block out)
{
    LOCAL_SCOPE(temporary);
    const eigenproblem *p = found->problem;
    if (!p->reported_rows)
        return write_sorted(found, order, out);
    const block sorted = block_create(&temporary, p->space, out.width);
    TRY(temporary.status);
    TRY(write_sorted(found, order, sorted));
    return expand_rows(p->space->backend, block_view(sorted), p->reported_rows, block_view(out));
}

ritz_status report_vectors(const found_set *found, const int32_t *order, const report *r)
{
    LOCAL_SCOPE(temporary);
    const eigenproblem *p = found->problem;
    const row_space *space = p->reported_space;
    const int count = found->locked.size;
    const bool stays = !backend_needs_copy(space->backend, p->options.vectors_memory);
    scope *owned = &r->result->owned;
    prefault_end(r->mapping);
    scalar *vectors = p->options.vectors_out ? (scalar *)p->options.vectors_out : r->host_vectors;
    if (!vectors)
        vectors = stays ? block_create(owned, space, count).data : NEW(owned, scalar, space->local * count);
    const block out = stays ? (block){space, vectors, count, count} : block_create(&temporary, space, count);
    TRY(owned->status);
    TRY(temporary.status);
    r->result->visible.vectors = p->options.vectors_out ? NULL : (const double *)vectors;
    if (count == 0)
        return RITZ_OK;
    TRY(write_all_rows(found, order, out));
    return stays ? backend_synchronize(space->backend) : block_download(out, vectors);
}
