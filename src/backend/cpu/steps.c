/* The groups that consist of steps alone. */
#include "backend/cpu/steps.h"

#include "backend/kernels/analysis.h"
#include "backend/kernels/precond.h"
#include "backend/kernels/tridiagonal.h"

PRECOND_STEPS(DEFINE_STEP)
ANALYSIS_STEPS(DEFINE_STEP)
TRIDIAGONAL_STEPS(DEFINE_STEP)
const struct precond_kernels cpu_precond_kernels = {PRECOND_STEPS(LIST_STEP)};
const struct analysis_kernels cpu_analysis_kernels = {ANALYSIS_STEPS(LIST_STEP)};
const struct tridiagonal_kernels cpu_tridiagonal_kernels = {.subgroup = SUBGROUP,
                                                            TRIDIAGONAL_STEPS(LIST_STEP)};
