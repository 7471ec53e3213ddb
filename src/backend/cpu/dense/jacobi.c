#include <cblas.h>
#include <string.h>

#include "backend/cpu/cpu.h"
#include "backend/cpu/dense/jacobi_small.h"
#include "backend/cpu/simd/simd.h"
#include "backend/kernels/jacobi_tiles.h"
#include "base/arithmetic.h"
#include "base/scope.h"

enum { SIDE = JACOBI_PAIR, HALF = JACOBI_BLOCK, PARALLEL_ORDER = 2 * SIDE };

/* Row-major, in the matrix's precision. */
typedef union {
    double fine[SIDE * SIDE];
    float coarse[SIDE * SIDE];
} square;

/* The pair's rows become R times themselves. Where R has a diagonal entry near 1, the vectors get that 1
 * apart from the product, so that a small turn rounds them once, and not once for each term. */
typedef struct {
    square whole, without_ones;
    bool keeps[SIDE], is_active;
} rotation;

struct jacobi_sweeper {
    jacobi_matrix m;
    int pairs;
    rotation *rotations;
    scope owned;
};

static ritz_status transfer(device *d, const jacobi_matrix *m, const jacobi_transfer *t)
{
#pragma omp parallel for schedule(dynamic, HALF) if (m->padded >= PARALLEL_ORDER)
    for (int i = 0; i < (int)m->padded; i++)
        for (int j = 0; j < (int)m->padded; j++)
            transfer_entry(m, t, i, j);
    return RITZ_OK;
}

static ritz_status measure(device *d, const jacobi_matrix *m, double unit, jacobi_row *rows)
{
#pragma omp parallel for if (m->padded >= PARALLEL_ORDER)
    for (int i = 0; i < (int)m->order; i++) {
        jacobi_row row = {0};
        for (int j = 0; j < (int)m->order; j++)
            weigh_entry(m, unit, i, j, &row);
        rows[i] = row;
    }
    return RITZ_OK;
}

static ritz_status open_sweeper(device *d, const jacobi_matrix *m, jacobi_sweeper **sweeper)
{
    LOCAL_SCOPE(owned);
    const int pairs = (int)(m->padded / SIDE);
    jacobi_sweeper *s = NEW(&owned, jacobi_sweeper, 1);
    rotation *rotations = NEW(&owned, rotation, pairs);
    TRY(owned.status);
    *s = (jacobi_sweeper){*m, pairs, rotations, scope_move(&owned)};
    *sweeper = s;
    return RITZ_OK;
}

static void close_sweeper(void *d, void *sweeper)
{
    scope owned = ((jacobi_sweeper *)sweeper)->owned;
    scope_close(&owned);
}

static void store_rotation(bool coarse, const small_matrix *s, const int32_t *origins, rotation *r)
{
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++) {
            const double entry = i < s->order && j < s->order ? s->vectors[origins[i]][j] : i == j;
            if (i == j)
                r->keeps[i] = entry > 0.5;
            write_number(coarse, &r->whole, i * SIDE + j, entry);
            write_number(coarse, &r->without_ones, i * SIDE + j, entry - (i == j && entry > 0.5));
        }
    }
}

static void turn_pair(const jacobi_matrix *m, jacobi_partners blocks, rotation *r)
{
    small_matrix s;
    int32_t origins[SIDE] = {0};
    small_start(&s, real_rows(m, blocks));
    for (int i = 0; i < s.order; i++) {
        const int row = row_of_pair(blocks, i);
        s.a[i][i] = m->diagonal[row];
        origins[i] = i;
        for (int j = i + 1; j < s.order; j++)
            s.a[i][j] = s.a[j][i] =
                read_number(m->coarse, m->entries, entry_place(row, row_of_pair(blocks, j)));
    }
    r->is_active = small_sweep(&s, HALF, m->threshold);
    for (int more = 0; blocks.is_thorough && more < JACOBI_THOROUGH_SWEEPS; more++)
        r->is_active |= small_sweep(&s, 0, m->threshold);
    if (r->is_active)
        small_sort(&s, m->sorts_by_size, origins);
    store_rotation(m->coarse, &s, origins, r);
    for (int i = 0; i < s.order && r->is_active; i++) {
        const int row = row_of_pair(blocks, i);
        m->diagonal[row] = s.a[origins[i]][origins[i]];
        for (int j = i / HALF * HALF; j < s.order; j++)
            write_number(m->coarse, m->entries, entry_place(row, row_of_pair(blocks, j)),
                         i == j ? 0 : s.a[origins[i]][origins[j]]);
    }
}

/* Between a tile and a quarter of a square. It is inlined, so that `size` and `stores` are constants. */
__attribute__((always_inline)) static inline void copy_tile(size_t size, bool stores, bool flipped,
                                                            char *tile, char *quarter)
{
    for (int i = 0; i < HALF; i++) {
        for (int j = 0; j < HALF; j += PATCH_SIDE) {
            char *run = tile + size * place_in_tile(i, j);
            char *held = quarter + size * (flipped ? j * SIDE + i : i * SIDE + j);
            if (!flipped)
                memcpy(stores ? run : held, stores ? held : run, size * PATCH_SIDE);
            for (int k = 0; k < PATCH_SIDE && flipped; k++, run += size, held += size * SIDE)
                memcpy(stores ? run : held, stores ? held : run, size);
        }
    }
}

__attribute__((always_inline)) static inline void exchange(const jacobi_matrix *m, bool of_vectors,
                                                           bool stores, jacobi_partners rows,
                                                           jacobi_partners columns, square *x)
{
    for (int quarter = 0; quarter < 4; quarter++) {
        const int down = quarter / 2 ? rows.high : rows.low,
                  across = quarter % 2 ? columns.high : columns.low;
        const int corner = quarter / 2 * HALF * SIDE + quarter % 2 * HALF;
        const int64_t start = of_vectors ? vector_tile(m, down, across) : entry_tile(down, across);
        const bool flipped = !of_vectors && down > across;
        char *tiles = of_vectors ? m->vectors : m->entries;
        if (m->coarse)
            copy_tile(sizeof(float), stores, flipped, tiles + sizeof(float) * start,
                      (char *)(x->coarse + corner));
        else
            copy_tile(sizeof(double), stores, flipped, tiles + sizeof(double) * start,
                      (char *)(x->fine + corner));
    }
}

static void multiply(bool coarse, const square *left, enum CBLAS_TRANSPOSE op, const square *right,
                     square *product)
{
    if (coarse)
        cblas_sgemm(CblasRowMajor, CblasNoTrans, op, SIDE, SIDE, SIDE, 1, left->coarse, SIDE, right->coarse,
                    SIDE, 0, product->coarse, SIDE);
    else
        cblas_dgemm(CblasRowMajor, CblasNoTrans, op, SIDE, SIDE, SIDE, 1, left->fine, SIDE, right->fine, SIDE,
                    0, product->fine, SIDE);
}

static void update_entries(const jacobi_sweeper *s, const jacobi_partners *pairs, int down, int across)
{
    square x, half_turned;
    exchange(&s->m, false, false, pairs[down], pairs[across], &x);
    multiply(s->m.coarse, &s->rotations[down].whole, CblasNoTrans, &x, &half_turned);
    multiply(s->m.coarse, &half_turned, CblasTrans, &s->rotations[across].whole, &x);
    exchange(&s->m, false, true, pairs[down], pairs[across], &x);
}

static void update_vectors(const jacobi_sweeper *s, const jacobi_partners *pairs, int down, int across)
{
    const rotation *r = &s->rotations[across];
    const jacobi_partners rows = {.low = 2 * down, .high = 2 * down + 1};
    square x, turned;
    exchange(&s->m, true, false, rows, pairs[across], &x);
    multiply(s->m.coarse, &x, CblasTrans, s->m.coarse ? &r->whole : &r->without_ones, &turned);
    for (int i = 0; i < SIDE && !s->m.coarse; i++)
        for (int j = 0; j < SIDE; j++)
            turned.fine[i * SIDE + j] += r->keeps[j] * x.fine[i * SIDE + j];
    exchange(&s->m, true, true, rows, pairs[across], &turned);
}

static ritz_status run_rounds(device *d, jacobi_sweeper *s, const jacobi_partners *pairs, int count)
{
#pragma omp parallel if (s->pairs > 1)
    for (int round = 0; round < count; round++) {
        const jacobi_partners *matched = pairs + (int64_t)round * s->pairs;
#pragma omp for schedule(dynamic)
        for (int pair = 0; pair < s->pairs; pair++)
            turn_pair(&s->m, matched[pair], &s->rotations[pair]);
#pragma omp for schedule(dynamic) collapse(2)
        for (int across = 0; across < s->pairs; across++) {
            for (int down = 0; down < s->pairs; down++) {
                if (down < across && (s->rotations[down].is_active || s->rotations[across].is_active))
                    update_entries(s, matched, down, across);
                if (s->m.vectors && s->rotations[across].is_active)
                    update_vectors(s, matched, down, across);
            }
        }
    }
    return RITZ_OK;
}

static ritz_status solve_batch(device *d, const jacobi_batch *batch)
{
    enum { MEMBERS = 16 * MOST_LANES };
#pragma omp parallel for schedule(guided) if (batch->count * batch->order * batch->order > PARALLEL_WORK / 8)
    for (int64_t first = 0; first < batch->count; first += MEMBERS)
        simd_best()->jacobi_lanes(batch, first, (int)least(MEMBERS, batch->count - first));
    return RITZ_OK;
}

const struct jacobi_kernels cpu_jacobi_kernels = {FLT_EPSILON / 2, transfer,   measure,    open_sweeper,
                                                  close_sweeper,   run_rounds, solve_batch};
