#include "backend/cpu/dense/narrow.h"

#include <omp.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/simd/simd.h"
#include "base/arithmetic.h"
#include "base/scope.h"

static int parts_for(view a)
{
    return (int)least(omp_get_max_threads(), 1 + a.rows * a.columns / (8L * PARALLEL_WORK));
}

void cpu_narrow_combine(view a, view b, double beta, view c)
{
    const int parts = parts_for(a);
    PARALLEL_FOR_IF(parts > 1, (int part = 0; part < parts; part++),
                    simd_best()->narrow_combine(row_part(a, part, parts), b, beta, row_part(c, part, parts)));
}

ritz_status cpu_real_symmetric_product(view a, const double *x, double *y)
{
    LOCAL_SCOPE(temporary);
    const int parts = parts_for(a);
    const int64_t pitch = round_up(a.rows, MOST_LANES);
    double *others = NEW(&temporary, double, (parts - 1) * pitch);
    TRY(temporary.status);
    PARALLEL_FOR_IF(
        parts > 1, (int part = 0; part < parts; part++),
        simd_best()->symmetric_product(a, x, part, parts, part == 0 ? y : others + (part - 1) * pitch));
    for (int part = 1; part < parts; part++)
        for (int64_t i = 0; i < a.rows; i++)
            y[i] += others[(part - 1) * pitch + i];
    return RITZ_OK;
}
