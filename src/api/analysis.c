#include <inttypes.h>

#include "analysis/cluster/cluster.h"
#include "analysis/pca/pca.h"
#include "api/context.h"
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
    ENTER_LIBRARY(context);
    const ritz_cluster_options o = options ? *options : ritz_cluster_defaults();
    TRY(CHECK_RESERVED(o));
    TRY(cluster_check_request(graph, &o));
    TRY(check_limits(o.tolerance, o.max_iterations, o.format));
    context->profile.count = 0;
    backend *gpu = NULL;
    if (context->choice == DEVICE_CUDA || context_needs_gpu(graph)) {
        TRY(context_gpu(context, &gpu));
        return cluster_solve(gpu, graph, &o, result);
    }
    if (context->choice == DEVICE_AUTO &&
        plan_suits_gpu(graph, NULL, &(ritz_eig_options){.count = o.count}, context->gpu) &&
        context_gpu(context, &gpu) == RITZ_OK) {
        const ritz_status status = cluster_solve(gpu, graph, &o, result);
        if (status != RITZ_NO_MEMORY)
            return status;
    }
    return cluster_solve(&context->cpu, graph, &o, result);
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
    context->profile.count = 0;
    backend *gpu = NULL;
    if (context->choice == DEVICE_CUDA || memory == RITZ_DEVICE_MEMORY) {
        TRY(context_gpu(context, &gpu));
        return pca_solve(gpu, table, memory, &o, result);
    }
    if (context->choice == DEVICE_AUTO && pca_suits_gpu(table, &o, context->gpu) &&
        context_gpu(context, &gpu) == RITZ_OK) {
        const ritz_status status = pca_solve(gpu, table, memory, &o, result);
        if (status != RITZ_NO_MEMORY)
            return status;
    }
    return pca_solve(&context->cpu, table, memory, &o, result);
}

ritz_status ritz_pca(ritz_context *context, const ritz_matrix *table, const ritz_pca_options *options,
                     ritz_pca_result **result)
{
    REQUIRE(result);
    *result = NULL;
    REQUIRE(context);
    REQUIRE(table);
    TRY(matrix_check_whole(table));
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
