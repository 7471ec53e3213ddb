/* The summary group. A dense real matrix has quicker ways through the three steps that every solve takes. */
#include "backend/kernels/summary.h"

#include "backend/cpu/simd/simd.h"
#include "backend/cpu/steps.h"
#include "base/arithmetic.h"

SUMMARY_STEPS(DEFINE_STEP)

#ifdef SCALAR_IS_COMPLEX
const struct summary_kernels cpu_summary_kernels = {SUMMARY_STEPS(LIST_STEP)};
#else
enum { SQUARE = 16 };

static bool is_large(const csr_view *a)
{
    return a->entries >= 8L * PARALLEL_WORK;
}

static row_sizes_found measure(const csr_view *a, int64_t i)
{
    return simd_best()->measure_row(a->values + i * a->columns, a->columns);
}

static ritz_status find_faults(device *d, int64_t items, const find_faults_arguments *s)
{
    if (s->a.offsets)
        return cpu_find_faults(d, items, s);
#pragma omp parallel for if (is_large(&s->a))
    for (int64_t i = 0; i < items; i++)
        if (!isfinite(measure(&s->a, i).sum))
            find_faults_step(s, i);
    return RITZ_OK;
}

static ritz_status summarize_row(device *d, int64_t items, const summarize_row_arguments *s)
{
    if (s->a.offsets)
        return cpu_summarize_row(d, items, s);
#pragma omp parallel for if (is_large(&s->a))
    for (int64_t i = 0; i < items; i++) {
        const row_sizes_found row = measure(&s->a, i);
        shared_raise(s->needs_double, !row.is_single || row.sum > FLT_MAX);
        s->diagonal[i] = stored_entry(&s->a, i, i);
        s->sums[i] = fmin(row.sum, DBL_MAX);
        s->largest[i] = row.largest;
    }
    return RITZ_OK;
}

/* The bits in which some rows differ from their columns. */
static uint64_t compare_rows(const csr_view *a, int64_t top)
{
    const int64_t n = a->rows, end = least(top + SQUARE, n);
    uint64_t differing = 0;
    for (int64_t j = top; j < n; j++) {
        for (int64_t i = top; i < end; i++) {
            uint64_t entry = 0, image = 0;
            memcpy(&entry, a->values + i * n + j, sizeof entry);
            memcpy(&image, a->values + j * n + i, sizeof image);
            differing |= entry ^ image;
        }
    }
    return differing;
}

static ritz_status hash_row(device *d, int64_t items, const hash_row_arguments *s)
{
    if (s->a.offsets)
        return cpu_hash_row(d, items, s);
    uint64_t differing = 0;
#pragma omp parallel for schedule(dynamic) reduction(| : differing) if (is_large(&s->a))
    for (int64_t top = 0; top < items; top += SQUARE)
        differing |= differing ? 0 : compare_rows(&s->a, top);
    *s->hashes = differing;
    return RITZ_OK;
}

const struct summary_kernels cpu_summary_kernels = {.find_faults = find_faults,
                                                    .hash_row = hash_row,
                                                    .summarize_row = summarize_row,
                                                    OTHER_SUMMARY_STEPS(LIST_STEP)};
#endif
