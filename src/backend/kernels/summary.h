/* Steps that survey and mend a matrix where it lies on the backend. */
#ifndef RITZ_BACKEND_KERNELS_SUMMARY_H
#define RITZ_BACKEND_KERNELS_SUMMARY_H

#include "backend/steps/batch.h"
#include "backend/steps/batch_reduce.h"
#include "backend/steps/codes.h"
#include "backend/steps/summary.h"

// clang-format off
#define OTHER_SUMMARY_STEPS(X) \
    X(compare_row) X(average_row) X(mirror_row) X(clear_row) X(shift_exponents) X(keep_unknowns) X(largest_scaled) \
    X(flip_member) X(accept_member) X(reduce_small) X(restore_small) X(sample_value) X(encode_value)
#define SUMMARY_STEPS(X) X(find_faults) X(hash_row) X(summarize_row) OTHER_SUMMARY_STEPS(X)
// clang-format on

struct summary_kernels {
    SUMMARY_STEPS(DECLARE_STEP)
};

#endif
