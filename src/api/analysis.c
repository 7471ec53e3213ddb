#include <inttypes.h>

#include "analysis/cluster/cluster.h"
#include "analysis/pca/pca.h"
#include "analysis/svd/svd.h"
#include "api/context.h"
#include "api/core.h"
#include "eigen/plan/plan.h"

static ritz_status check_limits(double tolerance, int64_t max_iterations, ritz_format format)
{
    if (!(tolerance > 0 && tolerance < 1))
        return FAIL(RITZ_BAD_INPUT, "the tolerance must lie between 0 and 1, and it is %g", tolerance);
    if (max_iterations < 1)
        return FAIL(RITZ_BAD_INPUT, "the iteration limit must be positive, and it is %" PRId64,
                    max_iterations);
    if ((unsigned)format > RITZ_FORMAT_MERGE)
        return FAIL(RITZ_BAD_INPUT, "there is no format %d", (int)format);
    return RITZ_OK;
}

/* Where a job runs. One that went to the GPU only for speed returns to the CPU if memory runs out. */
typedef struct {
    backend *backend, *fallback;
    ritz_status status;
    bool has_run;
} placement;

static placement placement_of(ritz_context *context, bool needs_gpu, bool suits_gpu)
{
    placement p = {.backend = &context->cpu};
    backend *gpu = NULL;
    context->profile.count = 0;
    if (needs_gpu || context->choice == DEVICE_CUDA)
        p.status = context_gpu(context, &p.backend);
    else if (context->choice == DEVICE_AUTO && suits_gpu && context_gpu(context, &gpu) == RITZ_OK)
        p = (placement){.backend = gpu, .fallback = &context->cpu};
    return p;
}

static bool placement_goes_on(placement *p)
{
    if (p->status == RITZ_NO_MEMORY && p->fallback)
        *p = (placement){.backend = p->fallback};
    const bool goes_on = !p->has_run && p->status == RITZ_OK;
    p->has_run = true;
    return goes_on;
}

ritz_cluster_options ritz_cluster_defaults(void)
{
    const ritz_eig_options eig = ritz_eig_defaults();
    return (ritz_cluster_options){
        .count = 2, .tolerance = eig.tolerance, .max_iterations = eig.max_iterations};
}

ritz_status ritz_cluster(ritz_context *context, const ritz_matrix *graph, const ritz_cluster_options *options,
                         ritz_cluster_result **result)
{
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    REQUIRE(graph);
    TRY(matrix_check_whole(graph));
    TRY(context_check_real(graph, "clustering"));
    ENTER_LIBRARY(context);
    const ritz_cluster_options o = options ? *options : ritz_cluster_defaults();
    TRY(CHECK_RESERVED(o));
    TRY(cluster_check_request(graph, &o));
    TRY(check_limits(o.tolerance, o.max_iterations, o.format));
    WITH_THREADS_FOR(context_work(graph, 100 + 10 * (double)o.count));
    const bool suits_gpu = plan_suits_gpu(graph, NULL, &(ritz_eig_options){.count = o.count}, context->gpu);
    placement p = placement_of(context, context_needs_gpu(graph), suits_gpu);
    while (placement_goes_on(&p))
        p.status = cluster_solve(p.backend, graph, &o, result);
    return p.status;
}

void ritz_cluster_result_free(ritz_cluster_result *result)
{
    if (result)
        cluster_free_result(result);
}

ritz_pca_options ritz_pca_defaults(void)
{
    const ritz_eig_options eig = ritz_eig_defaults();
    return (ritz_pca_options){.count = 2, .tolerance = eig.tolerance, .max_iterations = eig.max_iterations};
}

static ritz_status pca_anywhere(ritz_context *context, const matrix *table, ritz_memory memory,
                                const ritz_pca_options *options, ritz_pca_result **result)
{
    ENTER_LIBRARY(context);
    const ritz_pca_options o = options ? *options : ritz_pca_defaults();
    TRY(CHECK_RESERVED(o));
    TRY(pca_check_request(table, &o));
    TRY(check_limits(o.tolerance, o.max_iterations, o.format));
    WITH_THREADS_FOR(context_work(table, 50 + 5 * (double)o.count));
    placement p = placement_of(context, memory == RITZ_DEVICE_MEMORY, pca_suits_gpu(table, &o, context->gpu));
    while (placement_goes_on(&p))
        p.status = pca_solve(p.backend, table, memory, &o, result);
    return p.status;
}

ritz_status ritz_pca(ritz_context *context, const ritz_matrix *table, const ritz_pca_options *options,
                     ritz_pca_result **result)
{
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    REQUIRE(table);
    TRY(matrix_check_whole(table));
    TRY(context_check_real(table, "PCA"));
    return pca_anywhere(context, table, context_needs_gpu(table) ? RITZ_DEVICE_MEMORY : RITZ_HOST_MEMORY,
                        options, result);
}

ritz_status ritz_pca_array(ritz_context *context, int64_t rows, int64_t columns, const double *values,
                           ritz_memory memory, const ritz_pca_options *options, ritz_pca_result **result)
{
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    REQUIRE(values);
    TRY(matrix_check_shape(rows, columns));
    const matrix table = {.kind = MATRIX_DENSE, .rows = rows, .columns = columns, .values = (double *)values};
    return pca_anywhere(context, &table, memory, options, result);
}

void ritz_pca_result_free(ritz_pca_result *result)
{
    if (result)
        pca_free_result(result);
}

ritz_svd_options ritz_svd_defaults(void)
{
    const ritz_eig_options eig = ritz_eig_defaults();
    return (ritz_svd_options){.count = eig.count,
                              .which = RITZ_LARGEST,
                              .tolerance = eig.tolerance,
                              .max_iterations = eig.max_iterations};
}

ritz_status ritz_svd(ritz_context *context, const ritz_matrix *a, const ritz_svd_options *options,
                     ritz_svd_result **result)
{
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    REQUIRE(a);
    TRY(matrix_check_whole(a));
    ENTER_LIBRARY(context);
    const ritz_svd_options o = options ? *options : ritz_svd_defaults();
    TRY(CHECK_RESERVED(o));
    const core_calls *calls = core_for(a->is_complex);
    TRY(calls->check_svd(a, &o));
    WITH_THREADS_FOR(
        context_work(a, 100 + 10 * (double)(o.which == RITZ_ALL ? least(a->rows, a->columns) : o.count)));
    TRY(check_limits(o.tolerance, o.max_iterations, o.format));
    placement p = placement_of(context, context_needs_gpu(a) || o.vectors_memory == RITZ_DEVICE_MEMORY,
                               svd_suits_gpu(a, &o, context->gpu));
    while (placement_goes_on(&p))
        p.status = calls->svd(p.backend, a, &o, result);
    return p.status;
}

void ritz_svd_result_free(ritz_svd_result *result)
{
    if (result)
        svd_free_result(result);
}
