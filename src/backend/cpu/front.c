#include <omp.h>
#include <string.h>

#include "backend/backend.h"
#include "backend/cpu/blas.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/front.h"
#include "backend/cpu/simd/simd.h"
#include "base/arithmetic.h"

enum { BLOCK = CPU_FRONT_BLOCK, TILE_ROWS = 4 * BLOCK, TILE_COLUMNS = 12 * BLOCK };

static int tiles(int count, int size)
{
    return (count + size - 1) / size;
}

static bool is_large(const wave *w, int64_t work_per_row)
{
    return (w->end_row - w->first_row) * work_per_row >= PARALLEL_WORK;
}

static void add_entries(const front_plan *p, front f, int32_t pivot, const csr_view *a, double weight,
                        scalar *row)
{
    const int32_t i = p->original[pivot];
    for (int64_t q = a->offsets[i]; q < a->offsets[i + 1]; q++) {
        const int32_t j = a->indices[q];
        if (p->position[j] >= pivot)
            row[front_slot(p, f, p->position[j])] += weight * a->values[q] * p->scaling[i] * p->scaling[j];
    }
}

static void assemble_row(const front_plan *p, int32_t r, const front_source *source)
{
    const front f = p->fronts[p->row_front[r]];
    const int slot = r - f.first_row;
    int skipped = 0, child_skipped = 0;
    scalar *row = front_row(p, f, slot, &skipped);
    memset(row, 0, (size_t)(f.size - skipped) * sizeof *row);
    for (int k = 0; k < 2 && slot < f.pivots; k++)
        add_entries(p, f, f.first_pivot + slot, &source->matrix[k], source->weight[k], row);
    for (int32_t q = p->children.starts[r]; q < p->children.starts[r + 1]; q++) {
        const int32_t from = p->children.rows[q];
        const front child = p->fronts[p->row_front[from]];
        const scalar *values = front_row(p, child, from - child.first_row, &child_skipped);
        const int32_t *slots = p->parent_slot + child.first_row;
        for (int j = from - child.first_row; j < child.size; j++)
            row[slots[j] - skipped] += values[j - child_skipped];
    }
}

static ritz_status assemble(device *d, const front_plan *p, const wave *w, const front_source *source)
{
#pragma omp parallel for schedule(dynamic, 32) if (is_large(w, w->largest))
    for (int32_t r = w->first_row; r < w->end_row; r++)
        assemble_row(p, r, source);
    return RITZ_OK;
}

/* A diagonal block beside T, so that one row operation serves both. */
typedef struct {
    int order;
    bool done[BLOCK];
    scalar rows[BLOCK][2 * BLOCK];
} pivot_block;

static int largest_entry(const pivot_block *b, int row, bool on_diagonal)
{
    int best = -1;
    double largest = -1;
    for (int j = 0; j < b->order; j++) {
        const double size = scalar_abs(b->rows[on_diagonal ? j : row][j]);
        if (!b->done[j] && (best < 0 || size > largest)) {
            best = j;
            largest = size;
        }
    }
    return best;
}

/* The row that holds the largest entry of all that are left. */
static int row_of_largest(const pivot_block *b)
{
    int best = -1;
    double largest = -1;
    for (int i = 0; i < b->order; i++) {
        const double size = scalar_abs(b->rows[i][largest_entry(b, i, false)]);
        if (!b->done[i] && (best < 0 || size > largest)) {
            best = i;
            largest = size;
        }
    }
    return best;
}

/* See backend/kernels/front.h for the rule. */
static int choose_pivot(pivot_block *b)
{
    const int first_choice = largest_entry(b, 0, true);
    const scalar *tried = b->rows[first_choice];
    if (!(scalar_abs(tried[largest_entry(b, first_choice, false)]) > 2 * scalar_abs(tried[first_choice])))
        return first_choice;
    const int k = row_of_largest(b), j = largest_entry(b, k, false);
    scalar *row = b->rows[k];
    const scalar sign = scalar_sign(row[j]) * copysign(1, scalar_real(row[k] + b->rows[j][j]));
    for (int c = 0; c < 2 * b->order; c++)
        row[c] += sign * b->rows[j][c];
    for (int i = 0; i < b->order; i++)
        b->rows[i][k] += scalar_conj(sign) * b->rows[i][j];
    return k;
}

static void factorize_block(scalar *a, int64_t stride, int order, double *signs)
{
    pivot_block b;
    b.order = order;
    for (int i = 0; i < order; i++) {
        b.done[i] = false;
        for (int j = 0; j < order; j++) {
            b.rows[i][j] = i <= j ? a[i * stride + j] : scalar_conj(a[j * stride + i]);
            b.rows[i][order + j] = i == j;
        }
    }
    for (int step = 0; step < order; step++) {
        const int k = choose_pivot(&b);
        const scalar *row = b.rows[k];
        const double pivot = scalar_real(row[k]);
        const bool usable = isnormal(pivot);
        b.done[k] = true;
        signs[k] = usable ? copysign(1, pivot) : 0;
        scalar multipliers[BLOCK];
        for (int i = 0; i < order; i++)
            multipliers[i] = b.done[i] || !usable ? 0 : scalar_conj(row[i]) / pivot;
        const view all = {b.rows[0], order, 2 * (int64_t)order, 2 * (int64_t)BLOCK};
        simd_best()->thin_combine(-1, view_packed(multipliers, order, 1), view_rows(all, k, 1), 1, all);
        const double scale = usable ? 1 / sqrt(fabs(pivot)) : 0;
        for (int j = 0; j < order; j++)
            a[j * stride + k] = scale * scalar_conj(row[order + j]);
    }
}

static view strided(const scalar *data, int64_t stride)
{
    return (view){.data = (scalar *)data, .stride = stride};
}

/* Columns `left` … of the step's rows. Returns the largest entry of U. */
static double solve_right(const front_plan *p, front f, int first, int order, int left)
{
    const int64_t stride = front_stride(f.size), corner = first * stride + left;
    const int columns = (int)least(TILE_COLUMNS, f.size - left);
    scalar *panel = p->panels + f.panel, *u = p->workspace + f.work + corner,
           *signed_u = u + f.pivots * stride;
    blas_gemm(1, TRANSPOSED, strided(panel + first * stride + first, stride), AS_IS,
              strided(panel + corner, stride), order, 0, (view){signed_u, order, columns, stride});
    double largest = 0;
    for (int64_t i = 0; i < order; i++) {
        const double sign = p->signs[f.first_pivot + first + i];
#pragma omp simd reduction(max : largest)
        for (int j = 0; j < columns; j++) {
            u[i * stride + j] = sign * signed_u[i * stride + j];
            largest = larger(scalar_abs_bound(signed_u[i * stride + j]), largest);
        }
        memset(panel + corner + i * stride, 0, (size_t)columns * sizeof *panel);
    }
    return largest;
}

/* Rows `top` … of the step's columns. It also clears their mirror image, which whole tiles have spoiled. */
static void solve_above(const front_plan *p, front f, int first, int order, int top)
{
    const int64_t stride = front_stride(f.size);
    const int rows = (int)least(TILE_ROWS, first - top);
    scalar *panel = p->panels + f.panel, *above = panel + top * stride + first, product[TILE_ROWS * BLOCK];
    blas_gemm(1, AS_IS, strided(above, stride), AS_IS, strided(panel + first * stride + first, stride), order,
              0, view_packed(product, rows, order));
    for (int64_t i = 0; i < rows; i++)
        memcpy(above + i * stride, product + i * order, (size_t)order * sizeof *product);
    for (int64_t i = first; i < first + order; i++)
        memset(panel + i * stride + top, 0, (size_t)rows * sizeof *panel);
}

static ritz_status pivot(device *d, const front_plan *p, const wave *w, int first, bool inverts)
{
    const int right = tiles(w->largest - first, TILE_COLUMNS), above = inverts ? tiles(first, TILE_ROWS) : 0;
    double growth = *p->growth;
#pragma omp parallel if (w->count * (right + above) > 1)
    {
#pragma omp for schedule(dynamic)
        for (int index = w->first; index < w->first + w->count; index++) {
            const front f = p->fronts[index];
            factorize_block(p->panels + f.panel + first * ((int64_t)front_stride(f.size) + 1),
                            front_stride(f.size), (int)least(BLOCK, f.pivots - first),
                            p->signs + f.first_pivot + first);
        }
#pragma omp for schedule(dynamic) collapse(2) reduction(max : growth)
        for (int index = w->first; index < w->first + w->count; index++) {
            for (int tile = 0; tile < right + above; tile++) {
                const front f = p->fronts[index];
                const int order = (int)least(BLOCK, f.pivots - first),
                          left = first + order + tile * TILE_COLUMNS;
                if (tile >= right)
                    solve_above(p, f, first, order, (tile - right) * TILE_ROWS);
                else if (left < f.size)
                    growth = larger(growth, solve_right(p, f, first, order, left));
            }
        }
    }
    *p->growth = growth;
    return RITZ_OK;
}

typedef struct {
    int rows, columns;
} tile_shape;

static void multiply_tile(const front_product *r, front_operation operation, tile_shape shape, int top,
                          int left)
{
    const bool transposed = front_is_symmetric(operation);
    const view c = {r->c + (int64_t)top * r->c_stride + left, least(shape.rows, r->rows - top),
                    least(shape.columns, r->columns - left), r->c_stride};
    blas_gemm(-1, transposed ? TRANSPOSED : AS_IS,
              strided(r->a + (transposed ? top : (int64_t)top * r->stride), r->stride), AS_IS,
              strided(r->b + left, r->stride), r->depth, 1, c);
}

static ritz_status multiply(device *d, const front_plan *p, const wave *w, front_operation operation,
                            int first)
{
    const int rows = operation == FRONT_UPDATE ? w->largest : w->most_pivots, columns = w->largest;
    const int threads = omp_get_max_threads();
    tile_shape shape = {TILE_ROWS, TILE_COLUMNS};
    /* The few fronts at the top of the tree must still give each thread some tiles. */
    while (threads > 1 && shape.rows > BLOCK &&
           w->count * tiles(rows, shape.rows) * tiles(columns, shape.columns) < 6 * threads)
        shape = (tile_shape){shape.rows / 2, shape.columns / 2};
    const int down = tiles(rows, shape.rows), across = tiles(columns, shape.columns);
#pragma omp parallel for schedule(dynamic) collapse(2) if (w->count * down * across > 1)
    for (int index = w->first; index < w->first + w->count; index++) {
        for (int tile = 0; tile < down * across; tile++) {
            const front_product r = front_product_of(p, p->fronts[index], operation, first, BLOCK);
            const int top = tile / across * shape.rows;
            const int left = tile % across * shape.columns + (front_is_symmetric(operation) ? top : 0);
            if (top < r.rows && left < r.columns)
                multiply_tile(&r, operation, shape, top, left);
        }
    }
    return RITZ_OK;
}

const struct front_kernels cpu_front_kernels = {BLOCK, assemble, pivot, multiply, cpu_front_solve};
