/* CSR × block: each entry scales a row of x into sums held in registers. The imaginary parts of the entries
 * have sums of their own, which are turned once at the end. */
#include "backend/cpu/simd/lanes.h"

enum { WIDEST_POWER = 4 - SCALAR_PARTS, MOST_VECTORS = 1 << WIDEST_POWER };

/* What a recurrence does with the product. */
typedef struct {
    double alpha, shift, beta;
    const scalar *forcing, *weights;
} terms;

INLINE scalar entry(const csr_view *a, int64_t p, bool absolute)
{
    return absolute ? scalar_abs(a->values[p]) : a->values[p];
}

INLINE void add_entry(scalar value, const double *x, int vectors, int count, lanes *sums, lanes *turned)
{
    UNROLL
    for (int v = 0; v < vectors; v++) {
        const lanes from = load(x + v * LANES, count);
        sums[v] += scalar_real(value) * from;
        if (SCALAR_PARTS == 2)
            turned[v] += scalar_imaginary(value) * from;
    }
}

/* For the columns from `left` on. Narrow tiles keep several chains of sums, since each addition waits for the
 * one before. */
INLINE void multiply_tile(const csr_view *a, int64_t row, bool absolute, const terms *t, real_view x,
                          real_view y, int left, int vectors, int count)
{
    const int chains = vectors * SCALAR_PARTS <= 2 ? 4 / SCALAR_PARTS / vectors : 1;
    lanes sums[MOST_VECTORS] = {{0}}, turned[MOST_VECTORS] = {{0}};
    int64_t p = a->offsets[row];
    for (const int64_t end = a->offsets[row + 1]; p + chains <= end; p += chains) {
        UNROLL
        for (int k = 0; k < chains; k++)
            add_entry(entry(a, p + k, absolute), x.data + a->indices[p + k] * x.stride + left, vectors, count,
                      sums + k * vectors, turned + k * vectors);
    }
    for (; chains > 1 && p < a->offsets[row + 1]; p++)
        add_entry(entry(a, p, absolute), x.data + a->indices[p] * x.stride + left, vectors, count, sums,
                  turned);
    UNROLL
    for (int k = 0; k < chains * vectors; k++) {
        if (SCALAR_PARTS == 2)
            sums[k] += times_i(turned[k], 1);
        if (k >= vectors)
            sums[k % vectors] += sums[k];
    }
    UNROLL
    for (int v = 0; v < vectors; v++) {
        const int64_t at = row * y.stride + left + v * LANES;
        if (t && t->shift != 0)
            sums[v] -= t->shift * load(x.data + at, count);
        if (t)
            sums[v] =
                t->beta == 0 ? t->alpha * sums[v] : t->alpha * sums[v] + t->beta * load(y.data + at, count);
        store(sums[v], y.data + at, count);
    }
}

INLINE void multiply_row(const csr_view *a, int64_t row, bool absolute, const terms *t, real_view x,
                         real_view y)
{
    int left = 0;
    UNROLL
    for (int power = WIDEST_POWER; power >= 0; power--)
        for (const int width = LANES << power; left + width <= x.columns; left += width)
            multiply_tile(a, row, absolute, t, x, y, left, 1 << power, LANES);
    if (left < x.columns)
        multiply_tile(a, row, absolute, t, x, y, left, 1, (int)x.columns - left);
}

INLINE scalar multiply_vector(const csr_view *a, int64_t row, bool absolute, const scalar *x)
{
    scalar even = 0, odd = 0;
    int64_t p = a->offsets[row];
    const int64_t end = a->offsets[row + 1];
    for (; p + 2 <= end; p += 2) {
        even += entry(a, p, absolute) * x[a->indices[p]];
        odd += entry(a, p + 1, absolute) * x[a->indices[p + 1]];
    }
    if (p < end)
        even += entry(a, p, absolute) * x[a->indices[p]];
    return even + odd;
}

INLINE void multiply_rows(const csr_view *a, bool absolute, int64_t first, int64_t end, view x, view y)
{
    if (x.columns == 1)
        for (int64_t row = first; row < end; row++)
            y.data[row] = multiply_vector(a, row, absolute, x.data);
    else
        for (int64_t row = first; row < end; row++)
            multiply_row(a, row, absolute, NULL, view_parts(x), view_parts(y));
}

void VARIANT(csr_multiply)(const csr_view *a, product_mode mode, int64_t first, int64_t end, view x, view y)
{
    const csr_view held = *a; /* a copy cannot alias y, so its members stay in registers */
    if (mode == PRODUCT_COMPENSATED)
        VARIANT(csr_multiply_compensated)(a, first, end, x, y);
    else if (mode == PRODUCT_ABSOLUTE)
        multiply_rows(&held, true, first, end, x, y);
    else
        multiply_rows(&held, false, first, end, x, y);
}

#ifdef SCALAR_IS_COMPLEX
typedef double two_parts __attribute__((vector_size(sizeof(scalar)), aligned(sizeof(double))));

/* A whole vector register would be mostly empty. */
INLINE void recur_vector(const csr_view *a, value_codes coded, const terms *t, int64_t first, int64_t end,
                         const two_parts *x, two_parts *restrict y)
{

    for (int64_t row = first, p = a->offsets[first]; row < end; row++) {
        two_parts sum = {0}, turned = {0};
        for (const int64_t row_end = a->offsets[row + 1]; p < row_end; p++) {
            const double *value =
                (const double *)(coded.codes && coded.codes[p] != NO_CODE ? coded.table + coded.codes[p]
                                                                          : a->values + p);
            sum += value[0] * x[a->indices[p]];
            turned += value[1] * x[a->indices[p]];
        }
        sum += (two_parts){-turned[1], turned[0]};
        if (t->shift != 0)
            sum -= t->shift * x[row];
        y[row] = t->beta == 0 ? t->alpha * sum : t->alpha * sum + t->beta * y[row];
    }
}

/* Real matrices have kernels for each layout instead. Here the forcing may not be y. */
void VARIANT(csr_recur)(const sparse_layout *a, const recurrence *r, const void *source, int part, int parts)
{
    const csr_view held = a->csr;
    const terms t = {r->alpha, r->shift, r->beta, r->forcing, r->weights};
    const view x = {(scalar *)source, held.columns, r->width, r->width},
               y = {r->y, held.rows, r->width, r->width};
    const int64_t first = part_start(held.offsets, held.rows, part, parts),
                  end = part_start(held.offsets, held.rows, part + 1, parts);
    if (x.columns == 1 && a->coded.codes)
        recur_vector(&held, a->coded, &t, first, end, source, r->y);
    else if (x.columns == 1)
        recur_vector(&held, (value_codes){0}, &t, first, end, source, r->y);
    for (int64_t row = first; row < end && (x.columns > 1 || t.forcing); row++) {
        if (x.columns > 1)
            multiply_row(&held, row, false, &t, view_parts(x), view_parts(y));
        for (int j = 0; t.forcing && j < x.columns; j++)
            *view_at(y, row, j) += (t.weights ? t.weights[j] : 1) * t.forcing[row * x.columns + j];
    }
}
#endif
