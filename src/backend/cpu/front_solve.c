#include <string.h>

#include "backend/backend.h"
#include "backend/cpu/front.h"
#include "backend/cpu/simd/simd.h"
#include "base/arithmetic.h"

enum { GATHERED_ENTRIES = 4096, WIDEST_GATHER = 64, TILES_FOR_A_TEAM = 8 };

static void scale_row(int64_t width, double factor, const scalar *from, scalar *to)
{
    for (int64_t j = 0; j < width; j++)
        to[j] = factor * from[j];
}

static void add_children(const front_plan *p, front_vectors v, int32_t row, scalar *restrict sum)
{
    for (int32_t q = p->children.starts[row]; q < p->children.starts[row + 1]; q++) {
        const scalar *child = v.at_rows + (int64_t)p->children.rows[q] * v.width;
        for (int j = 0; j < v.width; j++)
            sum[j] += child[j];
    }
}

static void gather(const front_plan *p, front f, front_tile t, front_vectors v)
{
    for (int slot = t.top; slot < t.top + t.rows; slot++) {
        const int64_t pivot = f.first_pivot + slot, original = p->original[pivot];
        scale_row(v.width, p->scaling[original], v.user + original * v.width, v.at_pivots + pivot * v.width);
        add_children(p, v, f.first_row + slot, v.at_pivots + pivot * v.width);
    }
}

static void forward(const front_plan *p, front f, front_tile t, front_vectors v)
{
    int from = 0, to = 0;
    front_depth_range(FRONT_FORWARD, f, t.top, t.top + t.rows, CPU_FRONT_BLOCK, &from, &to);
    scalar *row = v.at_rows + (int64_t)(f.first_row + t.top) * v.width;
    simd_best()->thin_inner((view){p->panels + f.panel + t.top, to, t.rows, front_stride(f.size)},
                            view_packed(v.at_pivots + (int64_t)f.first_pivot * v.width, to, v.width), row);
    for (int slot = t.top; slot < t.top + t.rows; slot++, row += v.width) {
        if (slot >= f.pivots)
            add_children(p, v, f.first_row + slot, row);
        else if (p->signs[f.first_pivot + slot] < 0)
            scale_row(v.width, -1, row, row);
    }
}

/* Adds the share of the border, for some columns. Its rows are gathered as many at a time as stay in the
 * cache. */
static void add_border(const front_plan *p, front f, view q, const scalar *solution, view x)
{
    _Alignas(64) scalar gathered[GATHERED_ENTRIES];
    for (int64_t slot = f.pivots, count = 0; slot < f.size; slot += count) {
        count = least(GATHERED_ENTRIES / x.columns, f.size - slot);
        for (int64_t i = 0; i < count; i++)
            scale_row(x.columns, 1, solution + p->row_pivot[f.first_row + slot + i] * x.stride,
                      gathered + i * x.columns);
        simd_best()->thin_combine(1, view_part(q, 0, q.rows, slot, count),
                                  view_packed(gathered, count, x.columns), 1, x);
    }
}

static void backward(const front_plan *p, front f, front_tile t, front_vectors v)
{
    const int64_t stride = front_stride(f.size);
    const view q = {p->panels + f.panel + t.top * stride, t.rows, f.size, stride};
    const view x = view_packed(v.at_pivots + (int64_t)(f.first_pivot + t.top) * v.width, t.rows, v.width);
    simd_best()->thin_combine(
        1, view_part(q, 0, t.rows, t.top, f.pivots - t.top),
        view_packed(v.at_rows + (int64_t)(f.first_row + t.top) * v.width, f.pivots - t.top, v.width), 0, x);
    for (int left = 0; left < v.width; left += WIDEST_GATHER)
        add_border(p, f, q, v.at_pivots + left,
                   view_part(x, 0, t.rows, left, least(WIDEST_GATHER, v.width - left)));
    for (int64_t i = 0; i < t.rows; i++) {
        const int64_t original = p->original[f.first_pivot + t.top + i];
        scale_row(v.width, p->scaling[original], x.data + i * v.width, v.user + original * v.width);
    }
}

ritz_status cpu_front_solve(device *d, const front_plan *p, front_pass pass, const front_tile *tiles,
                            int count, front_vectors v)
{
    void (*const work)(const front_plan *, front, front_tile, front_vectors) = pass == FRONT_GATHER ? gather
                                                                               : pass == FRONT_FORWARD
                                                                                   ? forward
                                                                                   : backward;
    if (count < TILES_FOR_A_TEAM) { /* see PARALLEL_FOR_IF */
        for (int i = 0; i < count; i++)
            work(p, p->fronts[tiles[i].front], tiles[i], v);
        return RITZ_OK;
    }
#pragma omp parallel for schedule(dynamic, 1 + count / 1024)
    for (int i = 0; i < count; i++)
        work(p, p->fronts[tiles[i].front], tiles[i], v);
    return RITZ_OK;
}
