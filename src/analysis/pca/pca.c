#include "analysis/pca/pca.h"

#include <inttypes.h>

#include "analysis/pca/table.h"
#include "analysis/svd/output.h"
#include "analysis/svd/search.h"
#include "base/arithmetic.h"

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

static ritz_status report_vectors(const singular_search *search, const ritz_pca_options *options,
                                  const int32_t *order, ritz_memory memory, pca_result *r)
{
    LOCAL_SCOPE(temporary);
    const rectangle *t = search->a;
    const int count = search->found.size;
    const block loadings = block_create(&temporary, &t->columns, count),
                scores = block_create(&temporary, &t->rows, count);
    double *signs = NEW_ZEROS(&temporary, double, count);
    TRY(temporary.status);
    if (search->forward == AS_IS) {
        TRY(block_gather(basis_vectors(&search->found), order, loadings));
        TRY(block_gather(search->images, order, scores));
    } else {
        TRY(singular_long_vectors(search, order, loadings));
        TRY(rectangle_multiply(t, AS_IS, loadings, scores));
    }
    TRY(singular_signs(loadings, signs));
    TRY(block_add_scaled_columns(loadings, signs, 0, loadings));
    for (int c = 0; c < count; c++)
        signs[c] = ldexp(signs[c], t->exponent);
    TRY(block_add_scaled_columns(scores, signs, 0, scores));
    TRY(singular_deliver(loadings, options->loadings_out, memory, &r->owned, &r->visible.loadings));
    TRY(singular_deliver(scores, options->scores_out, memory, &r->owned, &r->visible.scores));
    return backend_synchronize(t->rows.backend);
}

static double variance_of(const rectangle *t, double squares)
{
    return ldexp(squares / (double)(t->rows.global - 1), 2 * t->exponent);
}

static const char *method_of(const singular_search *search)
{
    if (search->is_whole)
        return "dense";
    return search->filters      ? "chebyshev (covariance matrix)"
           : search->forms_gram ? "lanczos (covariance matrix)"
                                : "lanczos (table)";
}

static ritz_status report(const singular_search *search, const ritz_pca_options *options, ritz_memory memory,
                          pca_result *r)
{
    LOCAL_SCOPE(temporary);
    const rectangle *t = search->a;
    const int count = search->found.size;
    double *variances = NEW(&r->owned, double, 3 * (int64_t)count);
    int32_t *order = NULL;
    r->visible.device = scope_format(&r->owned, "%s", t->rows.backend->name);
    TRY(r->owned.status);
    TRY(singular_order(&temporary, search, &order));
    double *explained = variances + count, *residuals = explained + count;
    for (int c = 0; c < count; c++) {
        variances[c] = variance_of(t, search->squares[order[c]]);
        explained[c] = t->squares > 0 ? search->squares[order[c]] / t->squares : 0;
        residuals[c] = search->residuals[order[c]];
    }
    r->visible.count = count;
    r->visible.variances = variances;
    r->visible.explained = explained;
    r->visible.residuals = residuals;
    r->visible.method = method_of(search);
    r->visible.converged = search->monitor.stop == RITZ_OK;
    return count > 0 ? report_vectors(search, options, order, memory, r) : RITZ_OK;
}

static ritz_status run(backend *b, const matrix *table, ritz_memory memory, const ritz_pca_options *options,
                       pca_result *r)
{
    LOCAL_SCOPE(work);
    singular_search search;
    centred_table t = {
        .a = {.rows = row_space_whole(b, table->rows), .columns = row_space_whole(b, table->columns)},
        .means = NEW(&r->owned, double, table->columns), .scales = NEW(&r->owned, double, table->columns)};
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
                                   .total_variance = variance_of(&t.a, t.a.squares)};
    if (!isfinite(r->visible.total_variance))
        return FAIL(RITZ_BAD_INPUT,
                    "the variance lies past %.1e, the largest float64; standardize the columns", DBL_MAX);
    const ritz_svd_options asked = {.count = options->count,
                                    .tolerance = options->tolerance,
                                    .max_iterations = options->max_iterations,
                                    .seed = options->seed,
                                    .progress = options->progress,
                                    .progress_user = options->progress_user};
    TRY(rectangle_tune(&work, &t.a, options->format));
    TRY(singular_search_run(&work, &t.a, &asked, &search));
    const char *cause = scope_format(&work, "%s", monitor_cause(&search.monitor));
    TRY(work.status);
    profile_enter(b->profile, "report");
    TRY(report(&search, options, memory, r));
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
