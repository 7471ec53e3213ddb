#include "analysis/pca/search.h"

#include "base/arithmetic.h"
#include "vectors/orthonormalize.h"

double pca_search_noise(const pca_search *search)
{
    return 16 * DBL_EPSILON * sqrt(search->table->squares);
}

ritz_status pca_orthonormalize(block x)
{
    bool independent = true;
    for (int pass = 0; pass < 2 && x.width > 0 && independent; pass++)
        TRY(orthonormalize_in_place(NULL, x, &independent));
    return independent ? RITZ_OK
                       : FAIL(RITZ_LIBRARY_ERROR, "the principal directions came out linearly dependent");
}

/* Leaves r = BᵀB v − λv for each column of v, with λ in `squares` and B v in `images`. */
static ritz_status form_residuals(pca_search *search, block v, block r)
{
    search->images = block_reshape(search->images, v.width);
    TRY(block_copy(v, r));
    TRY(centred_table_multiply(search->table, search->forward, r, search->images));
    TRY(block_dots(search->images, search->images, search->squares));
    TRY(centred_table_multiply(search->table, search->forward == AS_IS ? TRANSPOSED : AS_IS, search->images,
                               r));
    for (int c = 0; c < v.width; c++)
        search->residuals[c] = -search->squares[c];
    return block_add_scaled_columns(v, search->residuals, 1, r);
}

/* The rounding of v along a larger component leaves a residual c of that one's size, which no vector in
 * float64 could avoid, and which moves the variance by just c² / λ. So it is counted as that. */
static ritz_status discount_larger(const pca_search *search, block v, block r, double *shifts)
{
    LOCAL_SCOPE(temporary);
    const int64_t k = v.width;
    double *couplings = NEW(&temporary, double, k * k);
    TRY(temporary.status);
    TRY(block_inner(v, r, couplings));
    for (int64_t j = 0; j < k; j++) {
        shifts[j] = 0;
        for (int64_t i = 0; i < k; i++) {
            double *c = couplings + i * k + j;
            if (i < j && search->squares[i] > 2 * search->squares[j])
                shifts[j] += *c * *c / (search->squares[i] - search->squares[j]);
            else
                *c = 0;
        }
    }
    return block_combine(-1, v, couplings, 1, r);
}

/* Says how many columns of v pass before the first that does not, by the table alone. */
static ritz_status verify(pca_search *search, block v, block r, int *passed)
{
    LOCAL_SCOPE(temporary);
    double *shifts = NEW(&temporary, double, v.width);
    TRY(temporary.status);
    TRY(form_residuals(search, v, r));
    TRY(discount_larger(search, v, r, shifts));
    TRY(block_dots(r, r, search->residuals));
    const double noise = pca_search_noise(search), tolerance = search->options->tolerance;
    for (*passed = 0; *passed < v.width; ++*passed) {
        const double square = search->squares[*passed], rounding = noise * (sqrt(square) + noise);
        const double residual = sqrt(search->residuals[*passed]) + shifts[*passed];
        if (!(residual <= tolerance * square + rounding))
            break;
        search->residuals[*passed] = residual == 0            ? 0
                                     : square > noise * noise ? residual / square
                                                              : residual / search->table->squares;
    }
    return RITZ_OK;
}

/* One step of the power method. What is left of a small component in these vectors would be lost to the next
 * stage, and this shrinks it by the ratio of the variances. */
static ritz_status polish(pca_search *search, block v, block r)
{
    LOCAL_SCOPE(temporary);
    double *steps = NEW(&temporary, double, v.width);
    TRY(temporary.status);
    for (int c = 0; c < v.width; c++)
        steps[c] = sqrt(search->squares[c]) > 1e3 * pca_search_noise(search) ? 1 / search->squares[c] : 0;
    TRY(block_add_scaled_columns(r, steps, 1, v));
    return pca_orthonormalize(v);
}

static ritz_status run_stage(pca_search *search)
{
    LOCAL_SCOPE(temporary);
    const int before = search->found.size;
    int candidates = 0, passed = 0;
    TRY(pca_stage_solve(search, &candidates));
    if (candidates == 0)
        return RITZ_OK;
    profile_enter(search->short_side->backend->profile, "verify");
    const block v = block_columns(search->found.storage, 0, before + candidates);
    const block r = block_create(&temporary, v.space, v.width);
    TRY(temporary.status);
    if (before > 0)
        TRY(pca_orthonormalize(v));
    TRY(verify(search, v, r, &passed));
    search->found.size = passed;
    if (passed <= before && search->monitor.stop == RITZ_OK)
        search->monitor.stop = FAIL(RITZ_NOT_CONVERGED, "rounding keeps the residuals above the tolerance");
    if (passed == search->options->count || search->monitor.stop != RITZ_OK)
        return RITZ_OK;
    return polish(search, block_columns(v, 0, passed), block_columns(r, 0, passed));
}

ritz_status pca_search_run(scope *s, const centred_table *table, const ritz_pca_options *options,
                           pca_search *search)
{
    const bool tall = table->rows.global >= table->columns.global;
    const int count = (int)options->count;
    *search = (pca_search){.table = table,
                           .options = options,
                           .monitor = MONITOR_OF(table->rows.backend->profile, options),
                           .forward = tall ? AS_IS : TRANSPOSED,
                           .short_side = tall ? &table->columns : &table->rows,
                           .long_side = tall ? &table->rows : &table->columns,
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
