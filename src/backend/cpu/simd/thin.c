/* Products of a tall matrix with few columns. The tall one is streamed once, and never copied. */
#include "backend/cpu/simd/lanes.h"
#include "base/arithmetic.h"

enum {
    WIDE_VECTORS = REGISTERS == 32 ? 4 : 2,
    TILE_ROWS = 6, /* with WIDE_VECTORS, as many sums as the registers hold beside the operands */
    STRIP_ROWS = 48,
    LOOKAHEAD = 24,
    DOT_OTHERS = REGISTERS / 8 / SCALAR_PARTS,
    DOT_STRIP = 4096
};

/* One tile of c ← α op(a) b + βc, where entry (i, p) of op(a) is a[i · row_step + p · depth_step]. Steps,
 * strides and columns count doubles. */
typedef struct {
    const double *a, *b;
    double *c;
    int64_t row_step, depth_step, b_stride, c_stride, depth;
    int64_t prefetch; /* from an entry of a to one that a later tile needs */
    scalar alpha, beta;
    double turn; /* −1 conjugates a */
} tile;

INLINE void multiply_tile(const tile *t, int64_t row, int64_t column, int rows, int vectors, int count)
{
    lanes sums[TILE_ROWS][WIDE_VECTORS] = {{{0}}};
    const double *a = t->a + row * t->row_step, *b = t->b + column;
    for (int64_t p = 0; p < t->depth; p++, a += t->depth_step, b += t->b_stride) {
        if (t->prefetch)
            __builtin_prefetch(a + t->prefetch, 0, 2);
        lanes right[WIDE_VECTORS];
        UNROLL
        for (int v = 0; v < vectors; v++)
            right[v] = load(b + v * LANES, count);
        UNROLL
        for (int part = 0; part < SCALAR_PARTS; part++) {
            UNROLL
            for (int v = 0; v < vectors && part > 0; v++)
                right[v] = times_i(right[v], t->turn);
            UNROLL
            for (int i = 0; i < rows; i++) {
                UNROLL
                for (int v = 0; v < vectors; v++)
                    sums[i][v] += a[i * t->row_step + part] * right[v];
            }
        }
    }
    UNROLL
    for (int i = 0; i < rows; i++) {
        UNROLL
        for (int v = 0; v < vectors; v++) {
            double *to = t->c + (row + i) * t->c_stride + column + v * LANES;
            const lanes product = times_scalar(t->alpha, sums[i][v]);
            store(t->beta == 0 ? product : product + times_scalar(t->beta, load(to, count)), to, count);
        }
    }
}

INLINE void multiply_rows(const tile *t, int64_t row, int rows, int64_t columns)
{
    int64_t j = 0;
    for (; j + WIDE_VECTORS * LANES <= columns; j += WIDE_VECTORS * LANES)
        multiply_tile(t, row, j, rows, WIDE_VECTORS, LANES);
    for (; WIDE_VECTORS > 2 && j + 2 * LANES <= columns; j += 2 * LANES)
        multiply_tile(t, row, j, rows, 2, LANES);
    for (; j + LANES <= columns; j += LANES)
        multiply_tile(t, row, j, rows, 1, LANES);
    if (j < columns)
        multiply_tile(t, row, j, rows, 1, (int)(columns - j));
}

INLINE void multiply_panel(const tile *t, int64_t rows, int64_t columns)
{
    int64_t i = 0;
    for (; i + TILE_ROWS <= rows; i += TILE_ROWS)
        multiply_rows(t, i, TILE_ROWS, columns);
    for (; i + 4 <= rows; i += 4)
        multiply_rows(t, i, 4, columns);
    for (; i < rows; i++)
        multiply_rows(t, i, 1, columns);
}

void VARIANT(thin_combine)(scalar alpha, view a, view b, scalar beta, view c)
{
    const real_view left = view_parts(a), right = view_parts(b), out = view_parts(c);
    const tile t = {left.data,  right.data, out.data, left.stride, SCALAR_PARTS, right.stride,
                    out.stride, a.columns,  0,        alpha,       beta,         1};
    multiply_panel(&t, out.rows, out.columns);
}

void VARIANT(thin_inner)(view a, view b, scalar *c)
{
    const real_view left = view_parts(a), right = view_parts(b);
    memset(c, 0, (size_t)(a.columns * b.columns) * sizeof *c);
    for (int64_t p = 0; p < a.rows; p += STRIP_ROWS) {
        const tile t = {left.data + p * left.stride,
                        right.data + p * right.stride,
                        (double *)c,
                        SCALAR_PARTS,
                        left.stride,
                        right.stride,
                        right.columns,
                        least(STRIP_ROWS, a.rows - p),
                        LOOKAHEAD,
                        1,
                        1,
                        -1};
        multiply_panel(&t, a.columns, right.columns);
    }
}

/* Adds to `rows` × `others` entries of c. The lanes of a and b times i hold the terms of the imaginary parts.
 */
INLINE void add_dots(real_view a, real_view b, int rows, int others, scalar *c, int64_t c_stride)
{
    lanes sums[DOT_ROWS][DOT_OTHERS][SCALAR_PARTS] = {{{{0}}}};
    for (int64_t p = 0; p < a.columns; p += LANES) {
        UNROLL
        for (int j = 0; j < others; j++) {
            const lanes other = load(b.data + j * b.stride + p, LANES);
            UNROLL
            for (int i = 0; i < rows; i++) {
                const lanes own = load(a.data + i * a.stride + p, LANES);
                sums[i][j][0] += own * other;
                if (SCALAR_PARTS == 2)
                    sums[i][j][SCALAR_PARTS - 1] += own * times_i(other, 1);
            }
        }
    }
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < others; j++) {
            double parts[2] = {0};
            for (int lane = 0; lane < SCALAR_PARTS * LANES; lane++)
                parts[lane / LANES] += sums[i][j][lane / LANES][lane % LANES];
            c[i * c_stride + j] += scalar_of(parts[0], parts[1]);
        }
    }
}

void VARIANT(thin_dots)(view a, view b, scalar *c)
{
    const int64_t whole = a.columns - a.columns % LANES;
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < b.rows; j++) {
            c[i * b.rows + j] = 0;
            for (int64_t p = whole; p < a.columns; p++)
                c[i * b.rows + j] += *view_at(a, i, p) * scalar_conj(*view_at(b, j, p));
        }
    }
    for (int64_t p = 0; p < whole; p += DOT_STRIP) {
        for (int64_t j = 0, others = 0; j < b.rows; j += others) {
            others = j + DOT_OTHERS <= b.rows ? DOT_OTHERS : 1;
            for (int64_t i = 0; i < a.rows; i += DOT_ROWS) {
                const real_view own =
                    view_parts((view){view_at(a, i, p), DOT_ROWS, least(DOT_STRIP, whole - p), a.stride});
                const real_view other =
                    view_parts((view){view_at(b, j, p), others, least(DOT_STRIP, whole - p), b.stride});
                if (others == 1)
                    add_dots(own, other, DOT_ROWS, 1, c + i * b.rows + j, b.rows);
                else
                    add_dots(own, other, DOT_ROWS, DOT_OTHERS, c + i * b.rows + j, b.rows);
            }
        }
    }
}
