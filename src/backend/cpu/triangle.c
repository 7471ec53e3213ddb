/* Triangular solves: the threads share out each level, and meet after it. */
#include "backend/cpu/algebra.h"
#include "base/arithmetic.h"

ritz_status cpu_find_levels(device *d, const csr_view *a, triangle_side which, int32_t *levels,
                            int32_t *count)
{
    *count = 0;
    for (int64_t k = 0; k < a->rows; k++) {
        const int64_t i = which == TRIANGLE_LOWER ? k : a->rows - 1 - k;
        const entry_range part = strict_part(a, which, i);
        int64_t level = 0;
        for (int64_t p = part.begin; p < part.end; p++)
            level = most(level, levels[a->indices[p]] + 1);
        levels[i] = (int32_t)level;
        *count = (int32_t)most(*count, level + 1);
    }
    return RITZ_OK;
}

static inline void solve_row(const triangle_view *t, int64_t k, view b, view x)
{
    const int64_t i = t->order ? t->order[k] : k;
    double sum = b.data[i * b.stride];
    EACH_ENTRY (p, t->strict, k)
        sum -= t->strict.values[p] * t->work[t->strict.indices[p]];
    x.data[i * x.stride] = t->work[k] = t->diagonal ? sum / t->diagonal[k] : sum;
}

ritz_status cpu_solve_triangle(device *d, const triangle_view *t, view b, view x)
{
    if (t->levels == 0) {
        for (int64_t k = 0; k < t->strict.rows; k++)
            solve_row(t, k, b, x);
        return RITZ_OK;
    }
#pragma omp parallel
    for (int64_t level = 0; level < t->levels; level++) {
#pragma omp for
        for (int64_t k = t->starts[level]; k < t->starts[level + 1]; k++)
            solve_row(t, k, b, x);
    }
    return RITZ_OK;
}
