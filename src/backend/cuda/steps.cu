/* The groups that consist of steps alone. */
#include "backend/cuda/steps.cuh"
#include "backend/kernels/summary.h"

const struct summary_kernels cuda_summary_kernels = {SUMMARY_STEPS(LIST_STEP)};

#ifndef SCALAR_IS_COMPLEX
#include "backend/kernels/analysis.h"
#include "backend/kernels/precond.h"
#include "backend/kernels/tridiagonal.h"

const struct precond_kernels cuda_precond_kernels = {PRECOND_STEPS(LIST_STEP)};
const struct analysis_kernels cuda_analysis_kernels = {ANALYSIS_STEPS(LIST_STEP)};
const struct tridiagonal_kernels cuda_tridiagonal_kernels = {.subgroup = SUBGROUP,
                                                             TRIDIAGONAL_STEPS(LIST_STEP)};
#endif
