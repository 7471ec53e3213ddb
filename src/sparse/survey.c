#include "sparse/survey.h"

#include "base/arithmetic.h"
#include "sparse/csr.h"

enum { BLOCK_SAMPLES = 512, GRID_SAMPLES = 15, LONGEST_STENCIL = 1024 };

int64_t *tallies_create(backend *b, scope *s, int64_t count)
{
    const view zeros = view_create(b, s, count, 1); /* the bits of 0.0 are those of 0 */
    if (s->status == RITZ_OK)
        s->status = KERNEL(b, fill, 0, 0, zeros);
    return s->status == RITZ_OK ? (int64_t *)zeros.data : NULL;
}

static ritz_status find_extremes(const sparse_survey *v, conversion_step step, int64_t extremes[EXTREMES])
{
    LOCAL_SCOPE(temporary);
    const layout_conversion c = {.to.csr = v->a, .tallies = tallies_create(v->backend, &temporary, EXTREMES)};
    TRY(temporary.status);
    TRY(KERNEL_OF(v->backend, sparse, convert, step, &c, v->a.rows));
    return backend_download(v->backend, c.tallies, extremes, EXTREMES * sizeof *extremes);
}

ritz_status survey_start(scope *memory, backend *b, const csr_view *a, bool symmetric, sparse_survey *v)
{
    int64_t extremes[EXTREMES];
    *v = (sparse_survey){.backend = b, .memory = memory, .a = *a, .symmetric = symmetric};
    TRY(find_extremes(v, STEP_MEASURE_ROW, extremes));
    v->longest = extremes[EXTREME_LENGTH];
    v->below = extremes[EXTREME_BELOW];
    v->above = extremes[EXTREME_ABOVE];
    return RITZ_OK;
}

ritz_status survey_symmetry(sparse_survey *v)
{
    int64_t extremes[EXTREMES];
    if (v->symmetric || v->a.rows != v->a.columns || v->below != v->above)
        return RITZ_OK;
    TRY(find_extremes(v, STEP_CHECK_SYMMETRY, extremes));
    v->symmetric = !extremes[EXTREME_ASYMMETRY];
    return RITZ_OK;
}

bool survey_has_blocks(const sparse_survey *v)
{
    return v->block_size > 1 && v->block_fill < 1.4;
}

bool survey_is_narrow(const sparse_survey *v)
{
    return most(most(v->below, v->above), v->a.rows - v->a.columns) <= INT16_MAX;
}

bool survey_is_skewed(const sparse_survey *v)
{
    return v->longest > 64 + 16 * (v->a.entries / most(v->a.rows, 1));
}

ritz_status survey_diagonals(sparse_survey *v)
{
    if (v->diagonal_numbers)
        return RITZ_OK;
    backend *b = v->backend;
    const int64_t band = v->below + v->above + 1;
    const layout_conversion c = {
        .to.csr = v->a, .counts = tallies_create(b, v->memory, band + 1), .parameter = v->below};
    TRY(v->memory->status);
    int64_t lower = 0;
    TRY(KERNEL_OF(b, sparse, convert, STEP_MARK_DIAGONALS, &c, v->a.rows));
    TRY(KERNEL_OF(b, algebra, lengths_to_offsets, band, c.counts, &v->diagonals));
    TRY(backend_download(b, c.counts + v->below, &lower, sizeof lower));
    v->upper_diagonals = v->diagonals - lower;
    v->diagonal_numbers = c.counts;
    return RITZ_OK;
}

static ritz_status sample_fill(const sparse_survey *v, int size, double *fill)
{
    LOCAL_SCOPE(temporary);
    backend *b = v->backend;
    const int64_t block_rows = v->a.rows / size, stride = block_rows / BLOCK_SAMPLES | 1;
    const int64_t samples = (block_rows + stride - 1) / stride;
    const layout_conversion c = {.to = {.csr = v->a, .rows.size = size},
                                 .counts = NEW_ON(b, &temporary, int64_t, samples + 1),
                                                  .tallies = NEW_ON(b, &temporary, int64_t, samples + 1),
                                                                    .parameter = stride};
    TRY(temporary.status);
    int64_t blocks = 0, entries = 0;
    TRY(KERNEL_OF(b, sparse, convert, STEP_COUNT_BLOCKS, &c, samples));
    TRY(KERNEL_OF(b, algebra, lengths_to_offsets, samples, c.counts, &blocks));
    TRY(KERNEL_OF(b, algebra, lengths_to_offsets, samples, c.tallies, &entries));
    *fill = size * size * (entries > 0 ? (double)blocks / (double)entries : 1);
    return RITZ_OK;
}

ritz_status survey_blocks(sparse_survey *v)
{
    static const int sizes[] = {2, 3, 4, 6};
    if (v->block_size)
        return RITZ_OK;
    v->block_size = 1;
    v->block_fill = 1;
    double fewest = INFINITY;
    for (const int *size = sizes; size < sizes + LENGTH(sizes); size++) {
        double fill = 0;
        if (v->a.rows % *size != 0 || v->a.columns % *size != 0)
            continue;
        TRY(sample_fill(v, *size, &fill));
        const double bytes = fill * (8 + 4.0 / (*size * *size));
        if (bytes < fewest) {
            fewest = bytes;
            v->block_size = *size;
            v->block_fill = fill;
        }
    }
    return RITZ_OK;
}

ritz_status slices_measure(scope *s, const sparse_survey *v, int64_t length, slice_layout *slices)
{
    backend *b = v->backend;
    slices->height = b->tuning->slice_height;
    slices->narrow = survey_is_narrow(v);
    slices->count = round_up(v->a.rows, slices->height) / slices->height;
    slices->offsets = NEW_ON(b, s, int64_t, slices->count + 1);
    TRY(s->status);
    const layout_conversion c = {.to = {.csr = v->a, .slices = *slices}, .parameter = length};
    if (slices->order)
        TRY(KERNEL_OF(b, sparse, convert, STEP_SORT_ROW, &c, v->a.rows));
    TRY(KERNEL_OF(b, sparse, convert, STEP_MEASURE_SLICE, &c, slices->count));
    return KERNEL_OF(b, algebra, lengths_to_offsets, slices->count, slices->offsets, &slices->steps);
}

/* Sorted rows cost an index each and scatter y, so they must save more than that. */
ritz_status survey_slices(sparse_survey *v)
{
    if (v->slices.offsets)
        return RITZ_OK;
    TRY(slices_measure(v->memory, v, -1, &v->slices));
    const int64_t height = v->slices.height, worthwhile = v->a.rows + v->a.entries / 16;
    if (v->slices.steps * height <= v->a.entries + worthwhile)
        return RITZ_OK;
    slice_layout sorted = {.order = NEW_ON(v->backend, v->memory, int32_t, v->a.rows)};
    TRY(slices_measure(v->memory, v, -1, &sorted));
    if (sorted.steps * height + worthwhile < v->slices.steps * height)
        v->slices = sorted;
    return RITZ_OK;
}

/* The neighbours after a grid point come in runs: on its own line, then around the same point of the next
 * line, and at last around that of the next plane. */
static grid_strides strides_of_row(const int32_t *indices, int64_t length, int64_t point, int size)
{
    int64_t runs = 0, previous = 0, first[2] = {0}, last[2] = {0};
    for (int64_t p = 0; p < length; p++) {
        const int64_t distance = indices[p] / size - point;
        if (distance > previous + 1 && ++runs <= 2)
            first[runs - 1] = distance;
        if (runs > 0)
            last[runs > 1] = distance;
        previous = most(distance, 0);
    }
    return (grid_strides){(first[0] + last[0]) / 2, (first[1] + last[1]) / 2};
}

static ritz_status sample_strides(const sparse_survey *v, int size, int64_t point, grid_strides *strides)
{
    int64_t offsets[2];
    int32_t indices[LONGEST_STENCIL];
    TRY(backend_download(v->backend, v->a.offsets + point * size, offsets, sizeof offsets));
    const int64_t length = offsets[1] - offsets[0];
    TRY(backend_download(v->backend, v->a.indices + offsets[0], indices, (size_t)length * sizeof *indices));
    *strides = strides_of_row(indices, length, point, size);
    return RITZ_OK;
}

/* Any strides give a valid order of the rows, so a wrong guess costs only speed. */
ritz_status survey_grid(const sparse_survey *v, int block_size, grid_strides *grid)
{
    const int64_t points = v->a.rows / block_size;
    grid_strides seen[GRID_SAMPLES];
    *grid = (grid_strides){0};
    if (v->longest > LONGEST_STENCIL || v->a.rows != v->a.columns || points == 0)
        return RITZ_OK;
    for (int k = 0; k < GRID_SAMPLES; k++) {
        const double spread = fmod((k + 1) * 0.6180339887498949, 1); /* falls in step with no grid */
        TRY(sample_strides(v, block_size, (int64_t)(spread * (double)points), seen + k));
        int alike = 0;
        for (int other = 0; other <= k; other++)
            alike += seen[other].line == seen[k].line && seen[other].plane == seen[k].plane;
        if (3 * alike >= GRID_SAMPLES && seen[k].line > 0) {
            *grid = (grid_strides){seen[k].line, seen[k].plane ? seen[k].plane : points};
            break;
        }
    }
    return RITZ_OK;
}
