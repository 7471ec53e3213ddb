/* What the layouts of a real matrix need beside their products. */
#include "backend/cpu/cpu.h"
#include "backend/kernels/layout_steps.h"
#include "base/arithmetic.h"

/* By counting, where the step would compare each row with all others of its window. */
static void sort_window(const layout_conversion *c, int64_t first, int64_t end)
{
    enum { LENGTHS = 256 };
    int32_t places[LENGTHS + 1] = {(int32_t)first};
    int64_t longest = 0;
    for (int64_t row = first; row < end; row++)
        longest = most(longest, length_of(&c->to.csr, row));
    if (longest >= LENGTHS) {
        for (int64_t row = first; row < end; row++)
            sort_row(c, row);
        return;
    }
    for (int64_t row = first; row < end; row++)
        places[longest - length_of(&c->to.csr, row) + 1]++;
    for (int64_t k = 0; k < longest; k++)
        places[k + 1] += places[k];
    for (int64_t row = first; row < end; row++)
        c->to.slices.order[places[longest - length_of(&c->to.csr, row)]++] = (int32_t)row;
}

ritz_status cpu_sparse_convert(device *d, conversion_step step, const layout_conversion *c, int64_t count)
{
    if (step == STEP_SORT_ROW) {
        PARALLEL_FOR_IF(count >= PARALLEL_WORK, (int64_t first = 0; first < count; first += SORTING_WINDOW),
                        sort_window(c, first, least(first + SORTING_WINDOW, count)));
        return RITZ_OK;
    }
    const layout_conversion held = *c; /* a copy cannot alias what the steps write */
#pragma omp parallel for schedule(dynamic, 1 + count / 256)                                                  \
    firstprivate(held) if (c->to.csr.entries + count >= PARALLEL_WORK)
    for (int64_t i = 0; i < count; i++)
        take_step(step, &held, i);
    return RITZ_OK;
}

ritz_status cpu_sparse_triad(device *d, int64_t count, const double *x, double alpha, double *y)
{
#pragma omp parallel for simd
    for (int64_t i = 0; i < count; i++)
        y[i] = x[i] + alpha * y[i];
    return RITZ_OK;
}
