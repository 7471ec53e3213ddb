/* Steps of clustering and of principal components. */
#ifndef RITZ_BACKEND_KERNELS_ANALYSIS_H
#define RITZ_BACKEND_KERNELS_ANALYSIS_H

#include "backend/steps/assign.h"
#include "backend/steps/centre.h"
#include "backend/steps/graph.h"

// clang-format off
#define ANALYSIS_STEPS(X) \
    X(measure_point) X(lessen_tile) X(choose_centre) X(sum_groups) X(survey_column) X(centre_column) \
    X(weigh_edges) X(keep_edges) X(merge_edges) X(sum_edges) X(plant_vertex) X(join_vertices) X(find_root) \
    X(laplacian_row)
// clang-format on

struct analysis_kernels {
    ANALYSIS_STEPS(DECLARE_STEP)
};

#endif
