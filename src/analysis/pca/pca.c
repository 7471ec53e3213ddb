#include "analysis/pca/pca.h"

#include <inttypes.h>

#include "analysis/pca/search.h"
#include "base/arithmetic.h"
#include "base/sort.h"

enum { FILLER_SEED = 8 };

typedef struct {
    ritz_pca_result visible;
    scope owned;
} pca_result;

ritz_status pca_check_request(const matrix *table, const ritz_pca_options *options)
{
    const int64_t limit = least(table->rows, table->columns);
    if (!matrix_has_entries(table))
        return FAIL(RITZ_BAD_INPUT, "principal components need the entries of the table, not a callback");
    if (table->rows < 2)
        return FAIL(RITZ_BAD_INPUT, "a variance needs at least 2 rows, and the table has %" PRId64,
                    table->rows);
    if (options->count < 1 || options->count > limit)
        return FAIL(RITZ_BAD_INPUT,
                    "k is %" PRId64 ", and must lie between 1 and %" PRId64 " for a table of %" PRId64
                    " rows and %" PRId64 " columns",
                    options->count, limit, table->rows, table->columns);
    return RITZ_OK;
}

bool pca_suits_gpu(const matrix *table, const ritz_pca_options *options, bool started)
{
    const double vectors =
        fmin((double)least(table->rows, table->columns), 3000 + 100 * (double)options->count);
    return vectors * (double)matrix_entries(table) > (started ? 1e10 : 2e11) && vectors > 200;
}

/* For a wide table the search gives the left vectors. Where the variance is zero any direction will do. */
static ritz_status loadings_of_wide(const pca_search *search, const int32_t *order, block loadings)
{
    LOCAL_SCOPE(temporary);
    double *factors = NEW(&temporary, double, loadings.width);
    TRY(temporary.status);
    int real = 0;
    for (; real < loadings.width && sqrt(search->squares[order[real]]) > pca_search_noise(search); real++)
        factors[real] = 1 / sqrt(search->squares[order[real]]);
    const block leading = block_columns(loadings, 0, real);
    TRY(block_random(FILLER_SEED, -1, 1, loadings));
    TRY(block_gather(search->images, order, leading));
    TRY(block_add_scaled_columns(leading, factors, 0, leading));
    return pca_orthonormalize(loadings);
}

/* The first entry that is as large as any, to well within rounding, becomes positive. */
static ritz_status find_signs(block loadings, double *signs)
{
    LOCAL_SCOPE(temporary);
    const int64_t k = loadings.width, p = loadings.space->local;
    double *v = NEW(&temporary, double, p * k), *tops = NEW_ZEROS(&temporary, double, k);
    TRY(temporary.status);
    TRY(block_download(loadings, v));
    for (int64_t i = 0; i < p; i++)
        for (int64_t c = 0; c < k; c++)
            tops[c] = larger(tops[c], fabs(v[i * k + c]));
    for (int64_t i = p - 1; i >= 0; i--)
        for (int64_t c = 0; c < k; c++)
            if (fabs(v[i * k + c]) >= (1 - 1e-6) * tops[c])
                signs[c] = copysign(1, v[i * k + c]);
    return RITZ_OK;
}

static ritz_status deliver(block x, double *given, ritz_memory memory, scope *owned, const double **visible)
{
    double *array = given ? given : NEW(owned, double, x.space->local * x.width);
    TRY(owned->status);
    *visible = array;
    if (given && memory == RITZ_DEVICE_MEMORY)
        return block_copy(x, (block){x.space, given, x.width, x.width});
    return block_download(x, array);
}

static ritz_status report_vectors(const pca_search *search, const int32_t *order, ritz_memory memory,
                                  pca_result *r)
{
    LOCAL_SCOPE(temporary);
    const centred_table *t = search->table;
    const int count = search->found.size;
    const block loadings = block_create(&temporary, &t->columns, count),
                scores = block_create(&temporary, &t->rows, count);
    double *signs = NEW_ZEROS(&temporary, double, count);
    TRY(temporary.status);
    if (search->forward == AS_IS) {
        TRY(block_gather(basis_vectors(&search->found), order, loadings));
        TRY(block_gather(search->images, order, scores));
    } else {
        TRY(loadings_of_wide(search, order, loadings));
        TRY(centred_table_multiply(t, AS_IS, loadings, scores));
    }
    TRY(find_signs(loadings, signs));
    TRY(block_add_scaled_columns(loadings, signs, 0, loadings));
    for (int c = 0; c < count; c++)
        signs[c] = ldexp(signs[c], t->exponent);
    TRY(block_add_scaled_columns(scores, signs, 0, scores));
    TRY(deliver(loadings, search->options->loadings_out, memory, &r->owned, &r->visible.loadings));
    TRY(deliver(scores, search->options->scores_out, memory, &r->owned, &r->visible.scores));
    return backend_synchronize(t->rows.backend);
}

static double variance_of(const centred_table *t, double squares)
{
    return ldexp(squares / (double)(t->rows.global - 1), 2 * t->exponent);
}

static ritz_status report(const pca_search *search, ritz_memory memory, pca_result *r)
{
    LOCAL_SCOPE(temporary);
    const centred_table *t = search->table;
    const int count = search->found.size;
    double *variances = NEW(&r->owned, double, 3 * (int64_t)count), *keys = NEW(&temporary, double, count);
    int32_t *order = NEW(&temporary, int32_t, count);
    r->visible.device = scope_format(&r->owned, "%s", t->rows.backend->name);
    TRY(r->owned.status);
    TRY(temporary.status);
    double *explained = variances + count, *residuals = explained + count;
    for (int c = 0; c < count; c++)
        keys[c] = -search->squares[c];
    sort_positions(count, keys, order);
    for (int c = 0; c < count; c++) {
        variances[c] = variance_of(t, search->squares[order[c]]);
        explained[c] = t->squares > 0 ? search->squares[order[c]] / t->squares : 0;
        residuals[c] = search->residuals[order[c]];
    }
    r->visible.count = count;
    r->visible.variances = variances;
    r->visible.explained = explained;
    r->visible.residuals = residuals;
    r->visible.method = search->method;
    r->visible.converged = search->monitor.stop == RITZ_OK;
    return count > 0 ? report_vectors(search, order, memory, r) : RITZ_OK;
}

static ritz_status run(backend *b, const matrix *table, ritz_memory memory, const ritz_pca_options *options,
                       pca_result *r)
{
    LOCAL_SCOPE(work);
    pca_search search;
    centred_table t = {.rows = row_space_whole(b, table->rows),
                       .columns = row_space_whole(b, table->columns),
                       .means = NEW(&r->owned, double, table->columns),
                                    .scales = NEW(&r->owned, double, table->columns)};
    TRY(r->owned.status);
    TRY(backend_require(
        b, 3.0 * sizeof(double) * (double)(table->rows + table->columns) * (double)options->count,
        "this many components"));
    profile_enter(b->profile, "centre");
    TRY(centred_table_fill(&work, table, !backend_needs_copy(b, memory), options->standardize, &t));
    r->visible = (ritz_pca_result){.rows = table->rows,
                                   .columns = table->columns,
                                   .means = t.means,
                                   .scales = t.scales,
                                   .total_variance = variance_of(&t, t.squares)};
    if (!isfinite(r->visible.total_variance))
        return FAIL(RITZ_BAD_INPUT,
                    "the variance lies past %.1e, the largest float64; standardize the columns", DBL_MAX);
    TRY(centred_table_tune(&work, &t, options));
    TRY(pca_search_run(&work, &t, options, &search));
    const char *cause = scope_format(&work, "%s", monitor_cause(&search.monitor));
    TRY(work.status);
    profile_enter(b->profile, "report");
    TRY(report(&search, memory, r));
    if (search.monitor.stop == RITZ_OK)
        return RITZ_OK;
    return FAIL(search.monitor.stop, "%s; %d of %" PRId64 " components are verified", cause,
                search.found.size, options->count);
}

ritz_status pca_solve(backend *b, const matrix *table, ritz_memory memory, const ritz_pca_options *options,
                      ritz_pca_result **result)
{
    LOCAL_SCOPE(first);
    pca_result *r = NEW_ZEROS(&first, pca_result, 1);
    TRY(first.status);
    r->owned = scope_move(&first);
    const ritz_status status = run(b, table, memory, options, r);
    profile_enter(b->profile, NULL);
    if (status_has_result(status))
        *result = &r->visible;
    else
        pca_free_result(&r->visible);
    return status;
}

void pca_free_result(ritz_pca_result *result)
{
    scope_close(&((pca_result *)result)->owned);
}
