#include "analysis/svd/search.h"

#include "base/arithmetic.h"
#include "base/sort.h"
#include "vectors/orthonormalize.h"

enum { FILLER_SEED = 8 };

ritz_status singular_orthonormalize(block x)
{
    bool independent = true;
    for (int pass = 0; pass < 2 && x.width > 0 && independent; pass++)
        TRY(orthonormalize_in_place(NULL, x, &independent));
    return independent ? RITZ_OK
                       : FAIL(RITZ_LIBRARY_ERROR, "the singular vectors came out linearly dependent");
}

/* Leaves r = BᵀB v − λv for each column of v, with λ in `squares` and B v in `images`. */
static ritz_status form_residuals(singular_search *search, block v, block r)
{
    search->images = block_reshape(search->images, v.width);
    TRY(block_copy(v, r));
    TRY(rectangle_multiply(search->a, search->forward, r, search->images));
    TRY(block_dots(search->images, search->images, search->squares));
    TRY(rectangle_multiply(search->a, opposite(search->forward), search->images, r));
    for (int c = 0; c < v.width; c++)
        search->residuals[c] = -search->squares[c];
    return block_add_scaled_columns(v, search->residuals, 1, r);
}

/* The rounding of v along a larger component leaves a residual c of that one's size, which no vector in
 * float64 could avoid, and which moves λ by just c² / λ. So it is counted as that. */
static ritz_status discount_larger(const singular_search *search, block v, block r, double *shifts)
{
    LOCAL_SCOPE(temporary);
    const int64_t k = v.width;
    scalar *couplings = NEW(&temporary, scalar, k * k);
    TRY(temporary.status);
    TRY(block_inner(v, r, couplings));
    for (int64_t j = 0; j < k; j++) {
        shifts[j] = 0;
        for (int64_t i = 0; i < k; i++) {
            scalar *c = couplings + i * k + j;
            if (i < j && search->squares[i] > 2 * search->squares[j])
                shifts[j] += scalar_abs_squared(*c) / (search->squares[i] - search->squares[j]);
            else
                *c = 0;
        }
    }
    return block_combine(-1, v, couplings, 1, r);
}

/* Says how many columns of v pass before the first that does not, by the matrix alone. */
static ritz_status verify(singular_search *search, block v, block r, int *passed)
{
    LOCAL_SCOPE(temporary);
    double *shifts = NEW(&temporary, double, v.width);
    TRY(temporary.status);
    TRY(form_residuals(search, v, r));
    TRY(discount_larger(search, v, r, shifts));
    TRY(block_dots(r, r, search->residuals));
    const double noise = rectangle_noise(search->a), tolerance = search->options->tolerance;
    for (*passed = 0; *passed < v.width; ++*passed) {
        const double square = search->squares[*passed], rounding = noise * (sqrt(square) + noise);
        const double residual = sqrt(search->residuals[*passed]) + shifts[*passed];
        if (!(residual <= tolerance * square + rounding))
            break;
        search->residuals[*passed] = residual == 0            ? 0
                                     : square > noise * noise ? residual / square
                                                              : residual / search->a->squares;
    }
    return RITZ_OK;
}

/* One step of the power method. What is left of a small component in these vectors would be lost to the next
 * stage, and this shrinks it by the ratio of the squares. */
static ritz_status polish(singular_search *search, block v, block r)
{
    LOCAL_SCOPE(temporary);
    double *steps = NEW(&temporary, double, v.width);
    TRY(temporary.status);
    for (int c = 0; c < v.width; c++)
        steps[c] = sqrt(search->squares[c]) > 1e3 * rectangle_noise(search->a) ? 1 / search->squares[c] : 0;
    TRY(block_add_scaled_columns(r, steps, 1, v));
    return singular_orthonormalize(v);
}

static ritz_status run_stage(singular_search *search)
{
    LOCAL_SCOPE(temporary);
    const int before = search->found.size;
    int candidates = 0, passed = 0;
    TRY(singular_stage_solve(search, &candidates));
    if (candidates == 0)
        return RITZ_OK;
    profile_enter(search->short_side->backend->profile, "verify");
    const block v = block_columns(search->found.storage, 0, before + candidates);
    const block r = block_create(&temporary, v.space, v.width);
    TRY(temporary.status);
    if (before > 0)
        TRY(singular_orthonormalize(v));
    TRY(verify(search, v, r, &passed));
    search->found.size = passed;
    if (passed <= before && search->monitor.stop == RITZ_OK)
        search->monitor.stop = FAIL(RITZ_NOT_CONVERGED, "rounding keeps the residuals above the tolerance");
    if (passed == search->options->count || search->monitor.stop != RITZ_OK)
        return RITZ_OK;
    return polish(search, block_columns(v, 0, passed), block_columns(r, 0, passed));
}

ritz_status singular_search_run(scope *s, const rectangle *a, const ritz_svd_options *options,
                                singular_search *search)
{
    const bool tall = a->rows.global >= a->columns.global;
    const int count = (int)options->count;
    *search = (singular_search){.a = a,
                                .options = options,
                                .monitor = MONITOR_OF(a->rows.backend->profile, options),
                                .forward = tall ? AS_IS : TRANSPOSED,
                                .short_side = tall ? &a->columns : &a->rows,
                                .long_side = tall ? &a->rows : &a->columns,
                                .squares = NEW(s, double, count), .residuals = NEW(s, double, count)};
    search->images = block_create(s, search->long_side, count);
    TRY(s->status);
    TRY(basis_create(s, search->short_side, count, &search->found));
    while (search->found.size < count && search->monitor.stop == RITZ_OK)
        TRY(run_stage(search));
    if (search->found.size == count)
        search->monitor.stop = RITZ_OK;
    return RITZ_OK;
}

ritz_status singular_long_vectors(const singular_search *search, const int32_t *order, block x)
{
    LOCAL_SCOPE(temporary);
    double *factors = NEW(&temporary, double, x.width);
    TRY(temporary.status);
    int real = 0;
    for (; real < x.width && sqrt(search->squares[order[real]]) > rectangle_noise(search->a); real++)
        factors[real] = 1 / sqrt(search->squares[order[real]]);
    const block leading = block_columns(x, 0, real);
    TRY(block_random(FILLER_SEED, -1, 1, x));
    TRY(block_gather(search->images, order, leading));
    TRY(block_add_scaled_columns(leading, factors, 0, leading));
    return singular_orthonormalize(x);
}

ritz_status singular_order(scope *s, const singular_search *search, int32_t **order)
{
    double *keys = NEW(s, double, search->found.size);
    *order = NEW(s, int32_t, search->found.size);
    TRY(s->status);
    for (int c = 0; c < search->found.size; c++)
        keys[c] = -search->squares[c];
    sort_positions(search->found.size, keys, *order);
    return RITZ_OK;
}
